"""Chooses the libstdc++ of a library whose prefix has one, as a conda environment does.

The run path leads the loader to the prefix's copy. Only the newest copy serves both the library
and the code that this compiler makes.
"""

import mmap
import os
import re
from collections.abc import Sequence

from bzconf.base import elf
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.search import Search

SONAME = "libstdc++.so.6"
_UNWINDER = "libgcc_s.so.1"  # Of the same gcc release.
_OF_TWO_ABIS = ("/bits/basic_string.h", "/bits/stl_list.h")


def release(path: str) -> tuple[int, ...]:
    """By the name of the real file, such as libstdc++.so.6.0.30."""
    return tuple(map(int, re.findall(r"\.(\d+)", os.path.basename(os.path.realpath(path)))))


def first_in(search: Search, folders: Sequence[str], name: str = SONAME) -> str | None:
    paths = [os.path.join(folder, name) for folder in folders]
    search.host.cache.watch(paths)
    return next(filter(os.path.exists, paths), None)


def settled(search: Search, found: Dependency) -> Dependency:
    """With the prefix's copy linked if it is the newer, and the compiler's pinned if that is."""
    theirs = first_in(search, found.run_path)
    if not theirs:
        return found
    with_unwinder = [theirs, *filter(None, [first_in(search, found.run_path, _UNWINDER)])]
    found = found._replace(
        linkopts=tuple(word for word in found.linkopts if word not in with_unwinder),
        pinned_libraries={n: path for n, path in found.pinned_libraries.items() if n != SONAME},
    )
    ours = first_in(search, search.toolchain.binutils.library_dirs, "libstdc++.so")
    if ours and release(ours) > release(theirs):
        pinned = {**found.pinned_libraries, SONAME: os.path.realpath(ours)}
        return found._replace(pinned_libraries=pinned)
    if (not ours or release(ours) < release(theirs)) and _uses_it(search, found):
        return found._replace(linkopts=(*found.linkopts, *with_unwinder))
    return found


def other_abi(search: Search, found: Dependency, headers: Sequence[str]) -> str | None:
    """Why a build with the older ABI cannot use the library, whose proof read `headers`.

    Only a function with a string among its parameters fails to link. A struct with one links, and
    has two layouts.
    """
    depends_on_abi = any(path.endswith(_OF_TWO_ABIS) for path in headers)
    if not depends_on_abi or not search.has_old_abi or found.cxx11_abi == "0":
        return None
    for path in filter(os.path.getsize, found.libraries[:1]):
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data.find(b"St7__cxx11") >= 0:
                return f"{path} has libstdc++'s newer ABI, and this build has the older one"
    return None


def _uses_it(search: Search, found: Dependency) -> bool:
    key = ("uses libstdc++", found.libraries)
    known = search.host.cache.get(key)
    if known is None:
        known = any(
            file.endswith(".a") or SONAME in elf.needs_beside(file) for file in found.libraries
        )
        search.host.cache.put(key, known, found.libraries, share=True)
    return bool(known)
