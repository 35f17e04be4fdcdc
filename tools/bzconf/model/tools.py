"""The build tools that were found on this machine."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from bzconf.model.cpu import family_of
from bzconf.model.cuda_arch import CudaArch
from bzconf.model.machine import Machine
from bzconf.model.version import Version


def is_awkward(path: str) -> bool:
    """Bazel's C++ toolchain fails on a path with a space, or with letters beyond ASCII."""
    return not re.fullmatch(r"[\w/.+@-]*", path, re.ASCII)


@dataclass(frozen=True)
class Compiler:
    """A C and C++ compiler driver."""

    path: str
    family: str  # gcc, clang or msvc
    version: Version
    triple: str
    digest: str = ""  # Equal on machines that have the same compiler and system headers.
    cl: bool = False  # Takes MSVC's flags.
    apple: bool = False
    on_path: bool = False  # It is what plain `cc`, `gcc` or `clang` runs.
    cross: bool = False  # It builds for another CPU family than this machine's.
    target_flags: tuple[str, ...] = ()  # What makes a clang a cross compiler.
    known_features: frozenset[str] = frozenset()  # The x86 `-m` options that it takes.
    tune: str | None = None  # Its name for this machine's CPU.
    linkers: tuple[str, ...] = ()  # The `-fuse-ld` values worth trying, best first.
    include_dirs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # A change to any of these outdates its proofs.

    @property
    def cpu_family(self) -> str:
        return family_of(self.triple)

    @property
    def has_awkward_path(self) -> bool:
        return not self.cl and is_awkward(self.path)

    @property
    def os(self) -> str:
        if "windows" in self.triple or "mingw" in self.triple:
            return "windows"
        return "macos" if "apple" in self.triple else "linux" if "linux" in self.triple else "none"

    def __str__(self) -> str:
        return f"{'Apple ' if self.apple else ''}{self.family} {self.version} ({self.path})"


@dataclass(frozen=True)
class Toolkit:
    """A CUDA toolkit, in any layout."""

    root: str
    version: Version  # Major and minor.
    nvcc: str
    include_dir: str
    cudart: str  # The static runtime library.
    clang_root: str  # The folder that has `include` and `nvvm/libdevice`.
    layout: str  # standard, conda, wheel, debian or hpc-sdk
    archs: tuple[CudaArch, ...]
    digest: str = ""
    cudart_shared: str | None = None
    newest_gcc: int | None = None
    newest_clang: int | None = None
    files: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"CUDA {self.version} ({self.root})"


class Library(NamedTuple):
    """cuDNN, NCCL or TensorRT. `shared` is named as the dynamic loader will ask for it."""

    name: str
    version: Version
    headers: tuple[str, ...]
    shared: str


class Unusable(NamedTuple):
    """Something that looks like a compiler or a toolkit, and why it is not one."""

    path: str
    reason: str
    fix: str


class Bazel(NamedTuple):
    """`path` is None if Bazel is not installed; `pinned` comes from `.bazelversion`."""

    path: str | None = None
    installed: Version | None = None
    pinned: Version | None = None

    @property
    def version(self) -> Version | None:
        return self.installed or self.pinned


class Resources(NamedTuple):
    cpus: int
    memory_mb: int | None


@dataclass(frozen=True)
class Facts:
    """All that was detected. Compilers are in order of discovery, PATH's default first."""

    machine: Machine
    compilers: tuple[Compiler, ...]
    toolkits: tuple[Toolkit, ...]
    broken_compilers: tuple[Unusable, ...]
    broken_toolkits: tuple[Unusable, ...]
    bazel: Bazel
    resources: Resources
    google_credentials: bool = False
