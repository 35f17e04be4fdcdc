"""The one source of command lines: those that Bazel's automatic toolchain forms.

The tests hold them against `bazel aquery`.
"""

import enum
import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from bzconf.toolchain.binutils import Binutils, Linker
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.flags import BuildFlags

MODE_FLAGS = {
    "fastbuild": (),
    "dbg": ("-g",),
    "opt": (
        *("-g0", "-O2", "-D_FORTIFY_SOURCE=1", "-DNDEBUG"),
        *("-ffunction-sections", "-fdata-sections"),
    ),
}
_MINGW_MODE_FLAGS = {
    "dbg": ("-g", "-Og"),
    "opt": ("-g0", "-O3", "-DNDEBUG", "-ffunction-sections", "-fdata-sections"),
}
_CL_MODE_FLAGS = {
    "fastbuild": ("/MD", "/Od"),
    "dbg": ("/MDd", "/Od", "/Z7"),
    "opt": ("/MD", "/O2", "/DNDEBUG"),
}
_NO_DATES = (
    "-Wno-builtin-macro-redefined",
    *(f'-D__{name}__="redacted"' for name in ("DATE", "TIMESTAMP", "TIME")),
)


class Kind(enum.Enum):
    CXX = enum.auto()
    C = enum.auto()
    ARCHIVE = enum.auto()
    LINK = enum.auto()


class Action(NamedTuple):
    """`options` are the target's own `copts` or `linkopts`."""

    kind: Kind
    inputs: tuple[str, ...]
    output: str
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Toolchain:
    """A compiler, with the linker that it is to use."""

    compiler: Compiler
    binutils: Binutils = field(default_factory=Binutils)
    linker: Linker | None = None

    def command(self, action: Action, flags: BuildFlags) -> list[str]:
        if self.compiler.cl:
            return self._cl_command(action, flags)
        if self.compiler.is_for_windows:
            return self._mingw_command(action, flags)
        if action.kind == Kind.ARCHIVE:
            archiver = flags.variables.get("AR") or self.binutils.archiver or "ar"
            return [archiver, "rcsD", action.output, *action.inputs]
        if action.kind == Kind.LINK:
            return self._link_command(action, flags)
        return [
            self.compiler.path,
            *self.own_compile_flags(action.kind, flags),
            *self.user_compile_flags(action.kind, flags),
            *action.options,
            *self.last_compile_flags(),
            *("-c", *action.inputs, "-o", action.output),
        ]

    def first_compile_flags(self) -> list[str]:
        clang = self.compiler.family == "clang"
        return [
            *self.compiler.own_flags,
            *("-fstack-protector", "-Wall"),
            *(["-Wthread-safety", "-Wself-assign"] if clang else []),
            *self._newer_warnings(),
            *(["-fcolor-diagnostics"] if clang else []),
            "-fno-omit-frame-pointer",
        ]

    def _newer_warnings(self) -> list[str]:
        if self.compiler.family == "clang" and self.compiler.version.major < 13:
            return []
        return ["-Wunused-but-set-parameter", "-Wno-free-nonheap-object"]

    def own_compile_flags(self, kind: Kind, flags: BuildFlags) -> list[str]:
        """What the toolchain passes ahead of the user's flags."""
        own = ["-U_FORTIFY_SOURCE", *self.first_compile_flags(), *MODE_FLAGS.get(flags.mode, ())]
        own += self._for_oldest_macos(flags)
        if not self.compiler.cross:  # Its toolchain is bzconf's, which reads no variable.
            own += _language_flags(kind, flags)
        return own + (["-fPIC"] if flags.mode != "opt" or flags.force_pic else [])

    def _for_oldest_macos(self, flags: BuildFlags) -> list[str]:
        is_needed = self.compiler.triple.os == "macos" and flags.oldest_macos
        return [f"-mmacosx-version-min={flags.oldest_macos}"] if is_needed else []

    def user_compile_flags(self, kind: Kind, flags: BuildFlags) -> list[str]:
        return [*flags.copts, *(flags.conlyopts if kind == Kind.C else flags.cxxopts)]

    def last_compile_flags(self) -> list[str]:
        gcc = self.compiler.family == "gcc"
        return ["-fno-canonical-system-headers" if gcc else "-no-canonical-prefixes", *_NO_DATES]

    def _link_command(self, action: Action, flags: BuildFlags) -> list[str]:
        """Bazel links with the C driver, and hands it no `--copt`."""
        compiler, is_mac = self.compiler, self.compiler.triple.os == "macos"
        libraries = ["-lc++" if is_mac else "-lstdc++", "-lm"]
        own = [*compiler.own_flags, *self._for_oldest_macos(flags)]
        if compiler.cross:
            own += self.runtime_link_flags()
        else:
            own += self._automatic_link_flags(flags)
            if flags.bazel >= 7 and not is_mac:
                libraries = [word for name in libraries for word in _as_needed(name)]
            libraries = flags.listed("BAZEL_LINKLIBS", libraries)
        if flags.mode == "opt":
            own.append("-Wl,-dead_strip" if is_mac else "-Wl,--gc-sections")
        return [
            *(compiler.path, "-o", action.output),
            *(["-pie"] if flags.force_pic else []),
            *(["-Wl,-S"] if flags.strip else []),
            *(*own, *action.inputs, *action.options, *flags.linkopts, *libraries),
        ]

    def _automatic_link_flags(self, flags: BuildFlags) -> list[str]:
        """Bazel also names a linker of its own finding, which bzconf's later flag overrides."""
        compiler, own = self.compiler, []
        if compiler.triple.os != "macos":
            # Of a compiler with an awkward path, Bazel names the folder of its alias.
            beside = None if compiler.has_awkward_path else os.path.dirname(compiler.path)
            search = [f"-B{folder}" for folder in (beside, self.binutils.forced_folder) if folder]
            options = ["-Wl,-no-as-needed", "-Wl,-z,relro,-z,now"]
            own += search + options if flags.bazel >= 7 else options + search
        if compiler.family == "gcc":
            own.append("-pass-exit-codes")
        return own + flags.listed("BAZEL_LINKOPTS")

    def runtime_link_flags(self) -> list[str]:
        """Bazel links C++ through the C driver, which in clang omits the sanitizers' C++ half."""
        return ["-fsanitize-link-c++-runtime"] if self.compiler.family == "clang" else []

    def _cl_command(self, action: Action, flags: BuildFlags) -> list[str]:
        if action.kind == Kind.LINK:
            runtime = f"/DEFAULTLIB:{'msvcrtd' if flags.mode == 'dbg' else 'msvcrt'}.lib"
            start = [self.compiler.cl_linker, "/nologo", f"/OUT:{action.output}", *action.inputs]
            return [*start, "/SUBSYSTEM:CONSOLE", *action.options, *flags.linkopts, runtime]
        own = ["/nologo", "/DNOMINMAX", "/EHsc", *_CL_MODE_FLAGS.get(flags.mode, ())]
        if action.kind == Kind.CXX and flags.bazel >= 8:
            own.append("/std:c++17")
        options = [*self.user_compile_flags(action.kind, flags), *action.options]
        return [self.compiler.path, *own, *options, f"/Fo{action.output}", "/c", *action.inputs]

    def _mingw_command(self, action: Action, flags: BuildFlags) -> list[str]:
        start = [self.compiler.path, "-o", action.output]
        if action.kind == Kind.LINK:
            options = [*action.options, *flags.linkopts]
            return [*start, *action.inputs, *options, "-lstdc++"]
        own = ["-std=gnu++14"] if action.kind == Kind.CXX else []
        own += _MINGW_MODE_FLAGS.get(flags.mode, ())
        options = [*self.user_compile_flags(action.kind, flags), *action.options]
        return [*start, *own, *options, "-c", *action.inputs]


def default_standard(flags: BuildFlags) -> str:
    return "-std=c++17" if flags.bazel >= 8 else "-std=c++14"


def _language_flags(kind: Kind, flags: BuildFlags) -> list[str]:
    if kind == Kind.C:
        return flags.listed("BAZEL_CONLYOPTS") if flags.bazel >= 7 else []
    folders = filter(None, flags.variables.get("CPLUS_INCLUDE_PATH", "").split(":"))
    stated = flags.listed("BAZEL_CXXOPTS", [default_standard(flags)])
    return [*stated, *(f"-I{os.path.normpath(folder)}" for folder in folders)]


def _as_needed(library: str) -> list[str]:
    return ["-Wl,--push-state,-as-needed", library, "-Wl,--pop-state"]


def guest_clang_flags(host: Compiler, clang: Compiler) -> list[str]:
    """Make clang compile for the host compiler's CPU, and against its C and C++ libraries."""
    found = [f"--target={host.triple.multiarch}"] if host.cross else []
    if host.family != "gcc" or clang.version.major < 16:
        return found
    for folder in map(os.path.normpath, host.include_dirs):
        if match := re.fullmatch(r"(.*/gcc(-cross)?/[^/]+/[0-9.]+)/include", folder):
            found.append(f"--gcc-install-dir={match[1]}")
        elif match := re.fullmatch(r"(.*/sysroot)/usr/include", folder):
            found.append(f"--sysroot={match[1]}")
    return found
