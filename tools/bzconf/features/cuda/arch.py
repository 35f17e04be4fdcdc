"""CUDA architectures, in every spelling that people use."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bzconf.base.errors import Malformed

# Server and desktop members only: a Jetson's architecture is asked for by number.
FAMILIES = {
    "kepler": (35, 37),
    "maxwell": (50, 52),
    "pascal": (60, 61),
    "volta": (70,),
    "turing": (75,),
    "ampere": (80, 86),
    "ada": (89,),
    "lovelace": (89,),
    "hopper": (90,),
    "blackwell": (100, 103, 120, 121),
}
# Binary code for these runs on that very chip alone, and they run no desktop's.
_TEGRA = frozenset({32, 53, 62, 72, 87, 88, 101, 110})
KEYWORDS = ("native", "all", "all-major")

_ARCH = re.compile(
    r"(?P<prefix>sm|compute)?[_-]?"
    r"(?P<number>[1-9][0-9]?\.[0-9]|[2-9][0-9]|[1-9][0-9]{2})(?P<suffix>[af]?)"
    r"(?P<tail>-real|-virtual|\+ptx)?"
)


class CudaArch(NamedTuple):
    """A compute capability such as 86 or 90a. Sorts numerically."""

    number: int
    suffix: str = ""

    @classmethod
    def parse(cls, text: str) -> "CudaArch | None":
        """Read `8.6`, `86` or `sm_90a`."""
        match = _ARCH.fullmatch(text)
        return cls(int(match["number"].replace(".", "")), match["suffix"]) if match else None

    @property
    def dotted(self) -> str:
        return f"{self.number // 10}.{self.number % 10}{self.suffix}"

    @property
    def is_tegra(self) -> bool:
        return self.number in _TEGRA

    def binary_runs_on(self, gpu: "CudaArch") -> bool:
        if self.suffix == "a" or self.is_tegra or gpu.is_tegra:
            return self.number == gpu.number
        return self.number // 10 == gpu.number // 10 and self.number <= gpu.number

    def ptx_runs_on(self, gpu: "CudaArch") -> bool:
        return self.binary_runs_on(gpu) if self.suffix else self.number <= gpu.number

    def __str__(self) -> str:
        return f"{self.number}{self.suffix}"


class ArchEntry(NamedTuple):
    """One architecture as asked for. `plain` marks a bare number, which says nothing of PTX."""

    arch: CudaArch
    sass: bool
    ptx: bool
    plain: bool


class ArchRequest(NamedTuple):
    """What was asked for, before any toolkit is known. `words` are families and keywords."""

    entries: tuple[ArchEntry, ...] = ()
    words: tuple[str, ...] = ()


class Archs(NamedTuple):
    """The binary code (SASS) and PTX to build, each in numeric order."""

    sass: tuple[CudaArch, ...]
    ptx: tuple[CudaArch, ...]

    @classmethod
    def of(cls, sass: Iterable[CudaArch], ptx: Iterable[CudaArch]) -> "Archs":
        return cls(tuple(sorted(set(sass))), tuple(sorted(set(ptx))))

    @property
    def every(self) -> list[CudaArch]:
        return sorted({*self.sass, *self.ptx})

    def runs_on(self, gpu: CudaArch) -> bool:
        return any(arch.binary_runs_on(gpu) for arch in self.sass) or any(
            arch.ptx_runs_on(gpu) for arch in self.ptx
        )

    def __str__(self) -> str:
        """A spelling that `parse_archs` reads back to the same code."""
        both = set(self.sass) & set(self.ptx)
        return ",".join(
            a.dotted if a in both else f"sm_{a}" if a in self.sass else f"{a}-virtual"
            for a in self.every
        )


def parse_archs(text: str) -> ArchRequest:
    cleaned = re.sub("[\"'`\\[\\]\u2018\u2019\u201c\u201d]", " ", text.lower())
    cleaned = re.sub(r" ?\+ ?ptx", "+ptx", " ".join(cleaned.split()))
    entries, words = [], []
    for token in filter(None, re.split(r"[,; ]", cleaned)):
        word = token.removesuffix("+ptx").replace("_", "-")
        if word in FAMILIES or word in KEYWORDS:
            words.append(word)
        elif entry := _entry(token):
            entries.append(entry)
        else:
            raise _unreadable(token, cleaned)
    if not entries and not words:
        raise Malformed("the list of CUDA architectures is empty.", "name one, such as 8.6.")
    return ArchRequest(tuple(entries), tuple(words))


def _entry(token: str) -> ArchEntry | None:
    match, arch = _ARCH.fullmatch(token), CudaArch.parse(token)
    if not match or not arch:
        return None
    prefix, tail = match["prefix"], match["tail"]
    ptx = tail != "-real" and (prefix != "sm" or tail is not None)
    return ArchEntry(arch, sass=tail != "-virtual", ptx=ptx, plain=not prefix and not tail)


def _unreadable(token: str, text: str) -> Malformed:
    if comma := re.search(r"(?<![0-9.])(1?[0-9]), ?([0-9])(?![0-9.])", text):
        return Malformed(
            f"{comma[0]} is not a CUDA architecture: a comma separates architectures.",
            f"write {comma[1]}.{comma[2]}, with a dot.",
        )
    cause = f"{token[:40]!r} is not a CUDA architecture."
    from bzconf.features.cuda.products import capability_of

    for entry in re.split("[,;]", text):
        if token in entry and (capability := capability_of(entry)):
            cause = f"{entry.strip()[:40]!r} is a GPU's name, not a CUDA architecture."
            return Malformed(cause, f"write its compute capability, {capability}.")
    if re.fullmatch("1?[0-9]", token):
        return Malformed(cause, f"give the minor number too, as in {token}.0.")
    return Malformed(
        cause, "write it like 8.6, 86, sm_86, compute_86, 9.0a, Ampere, native or all-major."
    )
