"""A library's `.pc` file and CMake package. Each finds the prefix from its own place."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bzconf.base.render import render
from bzconf.dependencies import from_flags, linking
from bzconf.dependencies.usage import Usage
from bzconf.shipping import headers

PREFIX = "\0"  # In a flag, the prefix. No real flag has it.
_WITH_VALUE = ("-Wl,-rpath", "-Wl,-rpath-link", "-Wl,-z", "-Wl,-u", "-Wl,--wrap", "-Wl,--defsym")


class Package(NamedTuple):
    version: str
    standard: str | None  # The least C++ standard that the project needs.
    name: str = ""
    folder: str = ""
    file: str = ""  # A library of headers alone has none.
    link_name: str = ""  # What follows `-l`.
    cflags: Sequence[str] = ()
    # These are linked in this order, with `file` after the first.
    first_libs: Sequence[str] = ()
    libs: Sequence[str] = ()
    dependencies: Sequence[Usage] = ()
    last_libs: Sequence[str] = ()


def of(package: Package) -> dict[str, str]:
    """The text of each file, by its path."""
    name, cmake_folder = package.name, f"{package.folder}/cmake/{package.name}"
    version = render("shipping/templates/config-version.cmake", version=_cmake(package.version))
    return {
        f"{package.folder}/pkgconfig/{name}.pc": _pc_file(package),
        f"{cmake_folder}/{name}Config.cmake": _cmake_config(package, cmake_folder),
        f"{cmake_folder}/{name}ConfigVersion.cmake": version,
    }


def link_flags(words: Iterable[str]) -> list[str]:
    """One word for each flag, since both tools drop a word that they have seen before."""
    flags: list[str] = []
    for first, *value in from_flags.grouped(list(words)):
        flag = f"-Wl,{value[0]}" if first == "-Xlinker" else "".join([first, *value])
        if flags and flags[-1] in _WITH_VALUE and flag.startswith("-Wl,"):
            flags[-1] += flag.removeprefix("-Wl")
        else:
            flags.append(flag)
    return flags


def _dependency_libs(dependencies: Iterable[Usage]) -> list[str]:
    return [flag for one in dependencies for flag in one.libs]


def _pc_file(package: Package) -> str:
    unnamed = [one for one in package.dependencies if not one.pkg_config]
    cflags = [f"-I{PREFIX}/{headers.FOLDER}", *package.cflags]
    for one in unnamed:
        cflags += [*(f"-I{folder}" for folder in one.include_dirs), *one.cflags, *one.cxxflags]
    folder = os.path.normpath(f"{PREFIX}/{package.folder}")
    libs = [
        *package.first_libs,
        *([f"-L{folder}", f"-l{package.link_name}"] if package.file else []),
    ]
    libs += [*package.libs, *_dependency_libs(unnamed), *package.last_libs]
    if any(word.startswith(PREFIX) for word in libs) or ".so" in package.file:
        libs.append(f"-Wl,-rpath,{folder}")
    return render(
        "shipping/templates/library.pc",
        package=package,
        up=os.path.relpath(".", f"{package.folder}/pkgconfig"),
        requires=[one.pkg_config for one in package.dependencies if one.pkg_config],
        cflags=map(_pc_word, cflags),
        libs=map(_pc_word, libs),
    )


def _pc_word(word: str) -> str:
    return re.sub(r"""([\s"'\\#{])""", r"\\\1", word).replace(PREFIX, "${prefix}")


def _cmake_config(package: Package, folder: str) -> str:
    location = f"{PREFIX}/{package.folder}/{package.file}"
    # The code that is always linked needs the archive after it.
    flags = [*package.first_libs, *([location] if package.first_libs and package.file else [])]
    flags += [*package.libs, *_dependency_libs(package.dependencies), *package.last_libs]
    # A dependency's file is sought again, so that CMAKE_PREFIX_PATH can say where it is now.
    sought = {
        path: re.sub(r"\W", "_", f"{package.name}_{linking.stem(path)}_LIBRARY")
        for path in flags
        if os.path.isabs(path)
    }
    cflags = [*package.cflags, *(flag for one in package.dependencies for flag in one.cflags)]
    cxxflags = [flag for one in package.dependencies for flag in one.cxxflags]
    folders = [folder for one in package.dependencies for folder in one.include_dirs]
    standards = [package.standard, *(one.standard for one in package.dependencies)]
    properties = {
        "IMPORTED_LOCATION": [_cmake(location)] if package.file else [],
        "INTERFACE_INCLUDE_DIRECTORIES": map(_cmake, [f"{PREFIX}/{headers.FOLDER}", *folders]),
        "INTERFACE_COMPILE_DEFINITIONS": [_cmake(f[2:]) for f in cflags if f.startswith("-D")],
        "INTERFACE_COMPILE_OPTIONS": [
            *_cmake_options("C,CXX", [flag for flag in cflags if not flag.startswith("-D")]),
            *_cmake_options("CXX", cxxflags),
        ],
        "INTERFACE_COMPILE_FEATURES": [f"cxx_std_{year}" for year in standards if year],
        "INTERFACE_LINK_LIBRARIES": [
            f"${{{sought[flag]}}}" if flag in sought else _cmake(flag) for flag in flags
        ],
    }
    kind = "INTERFACE" if not package.file else "SHARED" if ".so" in package.file else "STATIC"
    return render(
        "shipping/templates/config.cmake",
        package=package,
        kind=kind,
        up=os.path.relpath(".", folder),
        sought={name: [*map(_cmake, os.path.split(path))] for path, name in sought.items()},
        properties={name: ";".join(values) for name, values in properties.items()},
    )


def _cmake_options(languages: str, flags: Sequence[str]) -> list[str]:
    options = [" ".join(flag) for flag in from_flags.grouped(flags)]
    return [f"$<$<COMPILE_LANGUAGE:{languages}>:SHELL:{_cmake(option)}>" for option in options]


def _cmake(text: str) -> str:
    """One item of a list, within double quotes."""
    return re.sub(r'(["\\$;])', r"\\\1", text).replace(PREFIX, "${_bzconf_prefix}")
