"""Opens the locked environment, or a folder's, and fetches what is missing."""

import os
import platform
from functools import partial
from pathlib import Path

from bzconf.base.errors import Change, Fix, Impossible
from bzconf.base.paths import LOCK_FILE, PROJECT_FILE
from bzconf.base.triple import family_of
from bzconf.environment import lock_file, toolchain_copy
from bzconf.environment.lock_file import PLATFORMS, Parts
from bzconf.environment.store import BAZEL, Store
from bzconf.machine.environment import Environment
from bzconf.machine.host import Host
from bzconf.state.cache import digest
from bzconf.state.machine_package import Site
from bzconf.workspace.project.model import EnvironmentSection

_TO_SYSTEM = Change("environment", "system")


def this_platform(host: Host) -> str | None:
    return PLATFORMS.get(family_of(platform.machine())) if host.os == "linux" else None


def _platform(host: Host) -> str:
    if not (here := this_platform(host)):
        raise Impossible(
            "an environment works only on Linux, for x86-64 and Arm.",
            Fix(_TO_SYSTEM, ", which takes this machine's own tools."),
        )
    return here


def _store(host: Host) -> Store:
    host.variable("XDG_CACHE_HOME")
    return Store(host.env)


def _locked_parts(host: Host, workspace: Path, section: EnvironmentSection) -> Parts:
    here = _platform(host)
    host.cache.watch([workspace / LOCK_FILE])
    lock = lock_file.read(workspace)
    if not lock or lock.section != section:
        state = "was made for another" if lock else "is missing, and has to settle the"
        raise Impossible(
            f"{LOCK_FILE} {state} `environment` of {PROJECT_FILE}.",
            "run `bzconf lock`, and commit the result.",
        )
    if here not in lock.platforms:
        fix = Fix("run `bzconf lock` here, which adds them or says why not; or ", _TO_SYSTEM, ".")
        raise Impossible(f"{LOCK_FILE} has no packages for {here}.", fix)
    return lock.platforms[here]


def locked(host: Host, workspace: Path, section: EnvironmentSection) -> Environment:
    parts, store = _locked_parts(host, workspace, section), _store(host)
    base, cuda = parts["base"], parts.get("cuda", ())
    identity = digest(base, cuda)
    folder = store.folder(identity)
    prefix = store.installed(folder / "base", base, "the compiler and the libraries")
    toolkits = {"cuda": partial(store.installed, folder / "cuda", (*base, *cuda), "CUDA")}
    family = _family(prefix, section.family, "run `bzconf lock --upgrade`")
    copy = toolchain_copy.of(store, folder, prefix, family, _cpu(), _platform(host))
    host.cache.watch([prefix, copy.root])
    return Environment(Site(str(folder), identity), prefix, copy, True, toolkits if cuda else {})


def in_folder(host: Host, stated: str, wanted_family: str) -> Environment:
    """`stated` is a conda prefix, or a pixi project."""
    here, store = _platform(host), _store(host)
    places = [Path(stated), Path(stated, ".pixi/envs/default")]
    host.cache.watch(place / "conda-meta" for place in places)
    prefix = next((place for place in places if (place / "conda-meta").is_dir()), None)
    if not prefix:
        raise Impossible(
            f"{stated} is no conda or pixi environment: it has no conda-meta.",
            "give --environment the folder that has conda-meta, or else `locked` or `system`.",
        )
    family = _family(prefix, wanted_family, f"install gxx_{here} in it")
    names = [name for name in os.listdir(prefix / "conda-meta") if name.endswith(".json")]
    site = Site(os.path.realpath(prefix), digest(sorted(names)))
    copy = toolchain_copy.of(store, store.folder(digest(site)), prefix, family, _cpu(), here)
    host.cache.watch([copy.root])
    real = Path(site.path)
    toolkits = {"cuda": lambda: real} if (real / "bin/nvcc").exists() else {}
    return Environment(site, real, copy, False, toolkits)


def _cpu() -> str:
    return family_of(platform.machine())


def _family(prefix: Path, wanted: str, fix: str) -> str:
    found = toolchain_copy.families(prefix, _cpu())
    if not found:
        cause = f"the environment {prefix} has no C++ compiler with a sysroot."
        raise Impossible(cause, Fix(fix, ", or ", _TO_SYSTEM, "."))
    return wanted if wanted in found else found[0]


def bazel(host: Host, workspace: Path, section: EnvironmentSection | None) -> str | None:
    """The Bazel that `packages` names, if they name one."""
    if not section or not section.has_bazel or not this_platform(host):
        return None
    packages, store = _locked_parts(host, workspace, section).get("bazel", ()), _store(host)
    path = store.installed(store.folder(f"bazel-{digest(packages)}"), packages, "Bazel") / BAZEL
    host.cache.watch([path])
    return str(path)
