"""What the users of an installed library must be told, and the `.pc` file that tells them."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bzconf.base.render import render
from bzconf.libraries import from_flags
from bzconf.libraries.usage import Usage
from bzconf.shipping import headers

PREFIX = "\0"  # In a flag, the prefix. No real flag has it.
_WITH_VALUE = ("-Wl,-rpath", "-Wl,-rpath-link", "-Wl,-z", "-Wl,-u", "-Wl,--wrap", "-Wl,--defsym")


class Package(NamedTuple):
    folder: str
    name: str  # For pkg-config.
    version: str = "0"
    standard: str | None = None  # The least C++ standard that the project needs.
    cmake_name: str = ""
    cmake_target: str = ""
    file: str = ""  # A library of headers alone has none.
    soname: str = ""  # Only a shared library has one.
    link_name: str = ""  # What follows `-l`.
    has_headers: bool = False
    cflags: Sequence[str] = ()
    # These are linked in this order, with `file` after the first.
    whole_archive: str = ""
    libs: Sequence[str] = ()
    dependencies: Sequence[Usage] = ()
    last_libs: Sequence[str] = ()

    @property
    def other_libs(self) -> list[str]:
        """All that is linked after `file`."""
        return [*self.libs, *(f for one in self.dependencies for f in one.libs), *self.last_libs]


def link_flags(words: Iterable[str]) -> list[str]:
    """One word for each flag, since pkg-config and CMake drop a word that they have seen before."""
    flags: list[str] = []
    for first, *value in from_flags.grouped(list(words)):
        flag = f"-Wl,{value[0]}" if first == "-Xlinker" else "".join([first, *value])
        if flags and flags[-1] in _WITH_VALUE and flag.startswith("-Wl,"):
            flags[-1] += flag.removeprefix("-Wl")
        else:
            flags.append(flag)
    return flags


def pc_file(package: Package) -> str:
    """It finds the prefix from its own place."""
    unnamed = [one for one in package.dependencies if not one.pkg_config]
    cflags = [*([f"-I{PREFIX}/{headers.FOLDER}"] if package.has_headers else []), *package.cflags]
    for one in unnamed:
        cflags += [*(f"-I{folder}" for folder in one.include_dirs), *one.cflags, *one.cxxflags]
    libs, folder = [], os.path.normpath(f"{PREFIX}/{package.folder}")
    if package.whole_archive:
        libs.append(f"-Wl,--whole-archive,{package.whole_archive},--no-whole-archive")
    libs += [f"-L{folder}"] if package.whole_archive or package.file else []
    libs += [f"-l{package.link_name}"] if package.file else []
    for flag in package._replace(dependencies=unnamed).other_libs:
        libs += _kept_whole(flag)
    return render(
        "shipping/templates/library.pc",
        package=package,
        up=os.path.relpath(".", f"{package.folder}/pkgconfig"),
        requires=[one.pkg_config for one in package.dependencies if one.pkg_config],
        cflags=[_pc_word(word) for flag in from_flags.grouped(cflags) for word in _joined(flag)],
        libs=map(_pc_word, libs),
    )


def _may_have_space(word: str) -> bool:
    """pkgconf joins a path, `-Wl,` or `-include` with its neighbour, and then quotes no space."""
    return PREFIX in word or " " in word


def _kept_whole(flag: str) -> list[str]:
    if not _may_have_space(flag) or flag.startswith(("-L", "-l")):
        return [flag]
    if flag.startswith(PREFIX):
        return [f"-L{os.path.dirname(flag)}", f"-l:{os.path.basename(flag)}"]
    if flag.startswith("-Wl,"):
        parts = re.sub(r"^(-rpath(-link)?|--(version-)?script),", r"\1=", flag[4:]).split(",")
        return [f"--for-linker={part}" for part in parts]
    return [flag if flag.startswith("-") else f"--for-linker={flag}"]


def _joined(flag: Sequence[str]) -> Sequence[str]:
    is_forced = flag[0] in ("-include", "-imacros") and _may_have_space(flag[1])
    return [f"-{flag[0]}={flag[1]}"] if is_forced else flag


def _pc_word(word: str) -> str:
    return re.sub(r"""([\s"'\\#{])""", r"\\\1", word).replace(PREFIX, "${prefix}")
