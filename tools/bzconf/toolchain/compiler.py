"""A compiler that was found on this machine, or that Bazel resolved."""

import os
import re
from dataclasses import dataclass
from typing import NamedTuple

from bzconf.base.triple import Triple
from bzconf.base.version import Version

FAMILIES = ("gcc", "clang", "msvc")


def is_awkward(path: str) -> bool:
    """Bazel's Unix toolchain fails on a path with a space, or with letters beyond ASCII."""
    return not re.fullmatch(r"[\w/.+@-]*", path, re.ASCII)


@dataclass(frozen=True)
class Compiler:
    """A C and C++ compiler driver."""

    path: str
    family: str
    version: Version
    triple: Triple
    digest: str = ""  # Equal on machines that have the same compiler and system headers.
    cl: bool = False  # Takes MSVC's flags.
    apple: bool = False
    on_path: bool = False  # It is what plain `cc`, `gcc` or `clang` runs.
    cross: bool = False  # It builds for another CPU family than this machine's.
    registered: bool = False  # It belongs to a toolchain that the workspace registers.
    name_in_bazel: str = ""  # Its path as that toolchain has it.
    # The flags that make a clang a cross compiler, or the flags of a registered toolchain.
    own_flags: tuple[str, ...] = ()
    known_features: frozenset[str] = frozenset()  # The x86 `-m` options that it takes.
    tune: str | None = None  # Its name for this machine's CPU.
    include_dirs: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()  # The driver, and those behind it that `digest` covers.
    files: tuple[str, ...] = ()  # A change to any of these outdates its proofs.
    env: tuple[tuple[str, str], ...] = ()  # On Windows, the variables that its toolchain sets.

    @property
    def other_family(self) -> str:
        """The family that is offered as a config beside this compiler."""
        return "gcc" if self.family == "clang" else "clang"

    @property
    def is_for_windows(self) -> bool:
        return self.triple.os == "windows"

    @property
    def cl_linker(self) -> str:
        """Bazel links with this, and not through a compiler that takes MSVC's flags."""
        name = "link.exe" if self.family == "msvc" else "lld-link.exe"
        return os.path.join(os.path.dirname(self.path), name)

    @property
    def has_awkward_path(self) -> bool:
        return not self.is_for_windows and not self.registered and is_awkward(self.path)

    @property
    def no_warnings(self) -> str:
        return "/w" if self.cl else "-w"

    @property
    def warnings_as_errors(self) -> str:
        return "/WX" if self.cl else "-Werror"

    def library_flag(self, name: str) -> str:
        """Links a library. In `linkopts`, Bazel would take a bare `z.lib` for a label."""
        return f"-DEFAULTLIB:{name}.lib" if self.cl else f"-l{name}"

    def __str__(self) -> str:
        return f"{'Apple ' if self.apple else ''}{self.family} {self.version} ({self.path})"


class Unusable(NamedTuple):
    """Something that looks like a tool, and why it is not one."""

    path: str
    reason: str
    fix: str
