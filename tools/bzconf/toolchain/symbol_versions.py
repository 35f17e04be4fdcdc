"""The symbol versions that a linked file needs of glibc and of libstdc++."""

from collections.abc import Mapping
from pathlib import Path

from bzconf.base import elf
from bzconf.base.version import Version

Versions = Mapping[str, Version]  # By kind: glibc, glibcxx or cxxabi.

TITLES = {"glibc": "glibc", "glibcxx": "libstdc++'s GLIBCXX", "cxxabi": "libstdc++'s CXXABI"}
# From each glibc on, the manylinux standard counts on a libstdc++ with this GLIBCXX and CXXABI.
_LIBSTDCXX = {
    (2, 5): ((3, 4, 8), (1, 3, 1)),
    (2, 12): ((3, 4, 13), (1, 3, 3)),
    (2, 17): ((3, 4, 19), (1, 3, 7)),
    (2, 24): ((3, 4, 22), (1, 3, 10)),
    (2, 27): ((3, 4, 24), (1, 3, 11)),
    (2, 31): ((3, 4, 28), (1, 3, 12)),
    (2, 34): ((3, 4, 29), (1, 3, 13)),
    (2, 35): ((3, 4, 30), (1, 3, 13)),
    (2, 39): ((3, 4, 33), (1, 3, 15)),
}


def needed_by(path: str | Path) -> dict[str, Version]:
    """A file that is not ELF, such as a linker script, needs nothing."""
    return newest(elf.read(str(path)))


def newest(binary: elf.Shared) -> dict[str, Version]:
    """The newest version of each kind that it needs."""
    needed: dict[str, Version] = {}
    for library, name in binary.versions:
        kind, _, number = name.replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36").lower().partition("_")
        version = Version.find(number) if number[:1].isdigit() else None
        if version and (kind == "glibc" or library == "libstdc++.so.6"):
            needed[kind] = max(version, needed.get(kind, version))
    return needed


def parsed(texts: Mapping[str, str]) -> dict[str, Version]:
    """From the form in which a verdict and the JSON plan hold them."""
    return {kind: Version(map(int, text.split("."))) for kind, text in texts.items()}


def of_system_with(glibc: Version) -> dict[str, Version]:
    """What every system that has this glibc provides."""
    glibcxx, cxxabi = _LIBSTDCXX[max((v for v in _LIBSTDCXX if v <= glibc), default=(2, 5))]
    return {"glibc": glibc, "glibcxx": Version(glibcxx), "cxxabi": Version(cxxabi)}


def beyond(needed: Versions, provided: Versions) -> str:
    """What is needed and not provided, in words. It is empty if nothing is."""
    kinds = [kind for kind in TITLES if kind in needed and needed[kind] > provided[kind]]
    return " and ".join(f"{TITLES[kind]} {needed[kind]}" for kind in kinds)
