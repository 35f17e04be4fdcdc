"""Makes a lock of the section `environment`."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bzconf.base.errors import Impossible
from bzconf.base.version import Version
from bzconf.environment.conda import Conda
from bzconf.environment.lock_file import PLATFORMS, Lock, Package, Parts
from bzconf.workspace.project.model import EnvironmentSection

_SYSROOTS = ("2.39", "2.34", "2.28", "2.17")
CUDA_MARK = "cuda-version"  # Every package for CUDA depends on it.


class Specs(NamedTuple):
    tools: list[str]
    packages: list[str]
    cuda: list[str]
    bazel: list[str]
    system: dict[str, str]  # The virtual packages: what a machine that uses the lock has at least.


def _specs_of(section: EnvironmentSection, platform: str) -> Specs:
    glibc = Version.find(section.glibc) or ()
    sysroot = next(one for one in _SYSROOTS if (Version.find(one) or ()) <= glibc)
    tools = [*_compiler(section, platform), f"sysroot_{platform} {sysroot}.*", "pkg-config"]
    bazel = [spec for spec in section.packages if _name_in(spec) == "bazel"]
    system = {"__unix": "0", "__linux": "4.18", "__glibc": section.glibc}
    cuda = []
    if section.cuda:
        release = ".".join(section.cuda.split(".")[:2])
        cuda = [f"{CUDA_MARK} {release}.*", f"cuda-nvcc-impl {section.cuda}.*", "cuda-cudart-dev"]
        system["__cuda"] = release if "." in release else f"{release}.99"
    packages = [_for_solver(spec) for spec in section.packages if spec not in bazel]
    return Specs(tools, packages, cuda, bazel, system)


def _compiler(section: EnvironmentSection, platform: str) -> list[str]:
    version = f" {section.version}.*" if section.version else ""
    if section.family == "gcc":
        return [f"gxx_impl_{platform}{version}"]
    # The headers of a later libstdc++ than that of its own year may be beyond a clang.
    gcc = max(int(section.version.split(".")[0]) - 5, 12)
    runtimes = [f"lib{name}-devel_{platform} <{gcc + 1}" for name in ("stdcxx", "gcc")]
    return [f"clangxx{version}", f"compiler-rt{version}", f"binutils_impl_{platform}", *runtimes]


def _for_solver(spec: str) -> str:
    """rattler takes `=VERSION=BUILD` only in its long form."""
    if not (match := re.fullmatch(r"(\S+) (==?[^=,]+)=([^=,]+)", spec)):
        return spec
    version = "*" if match[2] == "=*" else match[2]
    return f"{match[1]}[version='{version}',build='{match[3]}']"


def _name_in(spec: str) -> str:
    return re.split(r"[ \[]", spec)[0]


def solve(
    conda: Conda, section: EnvironmentSection, before: Lock | None, here: str | None
) -> tuple[Lock, list[str]]:
    """The lock, and warnings. Another platform than `here` may be left out of it."""
    platforms, refusals = {}, {}
    for platform in PLATFORMS.values():
        old = before.platforms.get(platform, {}) if before else {}
        try:
            platforms[platform] = _parts(conda, _specs_of(section, platform), platform, old)
        except Impossible as refusal:
            refusal.cause = f"the environment cannot be solved for {platform}."
            refusals[platform] = refusal
    if here in refusals or not platforms:
        raise refusals.get(here or "") or next(iter(refusals.values()))
    warnings = [
        f"the lock leaves {platform} out, so such a machine needs `--environment system`. "
        + " ".join(" ".join(refusal.details[:3]).split())
        for platform, refusal in refusals.items()
    ]
    return Lock(section, platforms), warnings


def _parts(conda: Conda, wanted: Specs, platform: str, old: Parts) -> Parts:
    def solved(asked: list[str], *parts: str) -> dict[Package, list[str]]:
        kept = {package.path for part in parts for package in old.get(part, ())}
        return conda.solve(asked, platform, wanted.system, kept) if asked else {}

    everything = solved([*wanted.tools, *wanted.packages, *wanted.cuda], "base", "cuda")
    needs = {package.part_of_path("name"): names for package, names in everything.items()}
    base = _closure(needs, map(_name_in, wanted.tools))
    for name in map(_name_in, wanted.packages):
        its_own = _closure(needs, [name])
        if not wanted.cuda or CUDA_MARK not in its_own:
            base |= its_own
    in_base = {package for package in everything if package.part_of_path("name") in base}
    parts = {
        "base": in_base,
        "cuda": everything.keys() - in_base,
        # Solved with the rest, Bazel would choose the versions of the project's libraries.
        "bazel": set(solved(wanted.bazel, "bazel")),
    }
    return {name: tuple(sorted(packages)) for name, packages in parts.items() if packages}


def _closure(needs: Mapping[str, list[str]], names: Iterable[str]) -> set[str]:
    found: set[str] = set()
    pending = list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += needs.get(name, [])
    return found
