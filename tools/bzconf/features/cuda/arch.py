"""CUDA architectures, in every spelling that people use."""

import enum
import re
from collections.abc import Iterable
from typing import NamedTuple

from bzconf.base.errors import Malformed
from bzconf.base.version import Version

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
    "rubin": (107,),
}
# Binary code for these runs on that very chip alone, and they run no desktop's.
_TEGRA = frozenset({32, 53, 62, 72, 87, 88, 101, 110})
KEYWORDS = ("native", "native-real", "all", "all-major")

_ARCH = re.compile(
    r"(?P<prefix>sm|compute)?[_-]?"
    r"(?P<number>[1-9][0-9]?\.[0-9]|[2-9][0-9]|[1-9][0-9]{2})(?P<suffix>[af]?)"
    r"(?P<tail>-real|-virtual|\+ptx)?"
)
# The first pattern that matches counts. Spaces and dashes are taken out before.
_PRODUCTS = (
    (r"g?b300", "10.3"),
    (r"g?b[12]00", "10.0"),
    (r"gb10|dgxspark", "12.1"),
    (r"rtx50[5-9]0|rtxpro\d000", "12.0"),
    (r"thor", "11.0"),
    (r"g?h[128]00|h20", "9.0"),
    (r"rtx40[5-9]0|rtx\d[05]00ada|l40s?|l[24]0?\b", "8.9"),
    (r"orin", "8.7"),
    (r"rtx30[5-9]0|a[2456][05]00", "8.6"),
    (r"a[18]00|a30\b", "8.0"),
    (r"a10g?\b|a16\b|a2\b|a40\b", "8.6"),
    (r"t4\b|rtx20[678]0|gtx16[356]0|titanrtx", "7.5"),
    (r"xavier", "7.2"),
    (r"v100|titanv", "7.0"),
    (r"p100", "6.0"),
    (r"gtx10[5-8]0|p40?\b", "6.1"),
    (r"k80", "3.7"),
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

    for entry in re.split("[,;]", text):
        if token in entry and (capability := _capability_of(entry)):
            cause = f"{entry.strip()[:40]!r} is a GPU's name, not a CUDA architecture."
            return Malformed(cause, f"write its compute capability, {capability}.")
    if re.fullmatch("1?[0-9]", token):
        return Malformed(cause, f"give the minor number too, as in {token}.0.")
    return Malformed(
        cause, "write it like 8.6, 86, sm_86, compute_86, 9.0a, Ampere, native or all-major."
    )


def _capability_of(text: str) -> str | None:
    name = re.sub(r"[ _-]", "", re.sub(r"[ -]\d+ ?gb\b|\b(pcie|sxm\d?)\b", "", text.lower()))
    return next((capability for pattern, capability in _PRODUCTS if re.search(pattern, name)), None)


class Fit(enum.Enum):
    BINARY = enum.auto()
    PTX = enum.auto()  # The driver compiles it when the program starts.
    PTX_TOO_NEW = enum.auto()  # Only binary code may be newer than the driver's minor version.
    NO_CODE = enum.auto()


def driver_is_too_old(toolkit: Version | None, driver: Version | None) -> bool:
    """`driver` is the newest CUDA that the driver runs."""
    return bool(driver and toolkit and driver.major < toolkit.major)


def fit_of(archs: Archs, toolkit: Version | None, gpu: CudaArch, driver: Version | None) -> Fit:
    if any(arch.binary_runs_on(gpu) for arch in archs.sass):
        return Fit.BINARY
    if not archs.runs_on(gpu):
        return Fit.NO_CODE
    return Fit.PTX_TOO_NEW if driver and toolkit and driver < toolkit[: len(driver)] else Fit.PTX
