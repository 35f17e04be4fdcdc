"""The CMake package of one or more installed libraries. It finds the prefix from its own place."""

import os
import re
import shlex
from collections.abc import Sequence

from bzconf.base.errors import Malformed
from bzconf.base.render import render
from bzconf.base.version import Version
from bzconf.libraries import from_flags, linking
from bzconf.shipping import headers
from bzconf.shipping.package import PREFIX, Package

_WITH_32_BITS = ("arm", "riscv32", "x86")


def files(packages: Sequence[Package], family: str) -> dict[str, str]:
    """The text of each file, by its path. `packages` have one CMake name and one folder."""
    first, name = packages[0], packages[0].cmake_name
    folder = os.path.normpath(f"{first.folder}/cmake/{name}")
    targets = [one.cmake_target for one in packages]
    for target in (target for target in targets if targets.count(target) > 1):
        raise Malformed(f"two libraries are CMake's {target}.", "give one another `cmake` name.")
    # A dependency's file is sought again, so that CMAKE_PREFIX_PATH can say where it is now.
    sought = {
        path: re.sub(r"\W", "_", f"{name}_{linking.stem(path)}_LIBRARY")
        for one in packages
        for path in one.other_libs
        if os.path.isabs(path)
    }
    config = render(
        "shipping/templates/config.cmake",
        name=name,
        needs=dict.fromkeys(need.title for one in packages for need in one.dependencies),
        up=os.path.relpath(".", folder),
        sought={variable: [*map(_item, os.path.split(path))] for path, variable in sought.items()},
        targets={one.cmake_target: (_kind(one), _properties(one, sought)) for one in packages},
    )
    has_code = any(one.file or one.whole_archive for one in packages)
    version = render(
        "shipping/templates/config-version.cmake",
        version=Version((Version.find(first.version) or (0,))[:4]),
        pointer_size=(4 if family in _WITH_32_BITS else 8) if has_code else None,
    )
    return {f"{folder}/{name}Config.cmake": config, f"{folder}/{name}ConfigVersion.cmake": version}


def _kind(package: Package) -> str:
    return "SHARED" if package.soname else "STATIC" if package.file else "INTERFACE"


def _properties(package: Package, sought: dict[str, str]) -> dict[str, str]:
    location, needs = f"{PREFIX}/{package.folder}/{package.file}", package.dependencies
    links = [f"${{{sought[f]}}}" if f in sought else _link_item(f) for f in package.other_libs]
    if package.whole_archive:
        # As one item, which CMake neither splits nor reorders. It needs the archive after it.
        whole = f"-Wl,--whole-archive {_quoted(package.whole_archive)} -Wl,--no-whole-archive"
        links = [_item(whole), *([_item(location)] if package.file else []), *links]
    flags = from_flags.grouped([*package.cflags, *(flag for one in needs for flag in one.cflags)])
    cxx_flags = from_flags.grouped([flag for one in needs for flag in one.cxxflags])
    # CMake refuses a folder that does not exist.
    folders = [f"{PREFIX}/{headers.FOLDER}"] if package.has_headers else []
    folders += [folder for one in needs for folder in one.include_dirs]
    standards = dict.fromkeys([package.standard, *(one.standard for one in needs)])
    properties = {
        "IMPORTED_LOCATION": [_item(location)] if package.file else [],
        "IMPORTED_SONAME": [_item(package.soname)],
        "INTERFACE_INCLUDE_DIRECTORIES": [*map(_item, folders)],
        "INTERFACE_COMPILE_DEFINITIONS": [_item(f[0][2:]) for f in flags if f[0][:2] == "-D"],
        "INTERFACE_COMPILE_OPTIONS": [
            *(_option("C,CXX,CUDA,HIP", flag) for flag in flags if flag[0] == "-include"),
            *(_option("C,CXX", f) for f in flags if not f[0].startswith(("-D", "-include"))),
            *(_option("CXX", flag) for flag in cxx_flags),
        ],
        "INTERFACE_COMPILE_FEATURES": [f"cxx_std_{year}" for year in standards if year],
        "INTERFACE_LINK_LIBRARIES": links,
    }
    return {name: ";".join(values) for name, values in properties.items() if any(values)}


def _option(languages: str, flag: Sequence[str]) -> str:
    words = _item(" ".join(map(_quoted, flag))).replace(">", "$<ANGLE-R>")
    return f"$<$<COMPILE_LANGUAGE:{languages}>:SHELL:{words}>"


def _link_item(word: str) -> str:
    """CMake quotes a path for the shell, and passes a flag on as it is."""
    return _item(word[:2] + _quoted(word[2:]) if word.startswith("-") and word[2:] else word)


def _quoted(word: str) -> str:
    return f'"{word}"' if PREFIX in word else shlex.quote(word)


def _item(text: str) -> str:
    """One item of a list, within double quotes."""
    return re.sub(r'(["\\$;])', r"\\\1", text).replace(PREFIX, "${_bzconf_prefix}")
