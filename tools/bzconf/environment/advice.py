"""The `environment` lines that would cure a missing or old compiler, toolkit or glibc."""

from bzconf.base.errors import Change, Fix
from bzconf.base.paths import PROJECT_FILE
from bzconf.base.version import Requirement, Version
from bzconf.machine.host import Host

# The one that works with most of the others comes first.
_VERSIONS = {
    "gcc": ("14", "15", "16", "13", "12", "11"),
    "clang": ("19", "20", "21", "22", "18", "17"),
    "cuda": ("12.9", "13.0", "13.1", "13.2", "12.8", "12.6", "12.4"),
}
_PACKAGES = {"gcc": "gxx", "clang": "clangxx", "cuda": "cuda-nvcc"}
_ANY = Requirement()


def for_missing(host: Host, fix: str, key: str, requirement: Requirement = _ANY) -> str:
    """`fix` is for the system. `key` is one of the section's, such as gcc."""
    fitting = [v for v in _VERSIONS.get(key, ()) if requirement.allows(Version.find(v) or ())]
    if not fitting:
        return _by_leaving(host) or fix
    if host.environment and not host.environment.is_locked:
        package = f"{_PACKAGES[key]}={fitting[0]}"
        return Fix(host.environment.how_to_add(package), "; or ", _TO_SYSTEM, ".")
    return with_line(host, fix, key, fitting[0])


def for_newer(host: Host, fix: str, family: str, version: Version) -> str:
    """For a compiler of a later major version than the one that has failed."""
    return for_missing(host, fix, family, Requirement.parse(f">{version.major}"))


def with_line(host: Host, fix: str, key: str, version: str) -> str:
    line = f'{key}: "{version}"' if "." in version else f"{key}: {version}"
    if host.environment and host.environment.is_locked:
        step = f"write `{line}` under `environment` in {PROJECT_FILE}, and run `bzconf lock`"
        return Fix(step, "; or ", _TO_SYSTEM, ".")
    if host.os != "linux":
        return fix
    step = f"write `environment: {{{line}}}` in {PROJECT_FILE}, and run `bzconf lock`"
    return Fix(fix, f" Or have bzconf fetch it: {step}.")


_TO_SYSTEM = Change("environment", "system")


def _by_leaving(host: Host) -> str | None:
    return host.environment and Fix(f"{host.environment} has none, so ", _TO_SYSTEM, ".")
