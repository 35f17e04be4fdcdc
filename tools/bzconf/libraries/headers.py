"""Symlinks by which a library's headers reach Bazel's sandbox."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base import process
from bzconf.libraries.dependency import NotFound
from bzconf.libraries.search import Search
from bzconf.state.cache import Cache
from bzconf.toolchain.program import HERE

# Bazel's glob stops at a BUILD file, and its labels cannot hold these signs.
_IN_THE_WAY = re.compile(r"BUILD(\.bazel)?|.*[:\\\x00-\x1f\x7f].*", re.DOTALL)


class Reached(NamedTuple):
    links: dict[str, str]
    includes: tuple[str, ...]
    forced: dict[str, str]  # The path that a flag must give for each forced header.


def reach(search: Search, folders: Sequence[str], forced: Sequence[str]) -> Reached | NotFound:
    """A folder that the compiler searches anyway needs no link, so /usr/include never gets one.

    `forced` are the files of flags such as `-include`.
    """
    search.host.cache.watch([*folders, *forced])
    # Debian keeps the headers that differ between CPU families in a folder below the others.
    multiarch = search.compiler.triple.multiarch
    below = [f"{folder}/{multiarch}" for folder in folders if folder.endswith("/include")]
    present = [folder for folder in dict.fromkeys([*folders, *below]) if os.path.isdir(folder)]
    if folders and not present:
        return NotFound(f"its headers are missing from {folders[0]}")
    own = set(map(os.path.realpath, search.compiler.include_dirs))
    wanted = [Path(folder) for folder in present if os.path.realpath(folder) not in own]
    for folder in wanted:
        if re.fullmatch(r"/usr/include(/\w+-linux-gnu\w*)?", os.path.realpath(folder)):
            return NotFound(f"its headers are in {folder}, which {search.compiler} does not use")
    outside = [
        file for file in forced if not any(Path(file).resolve().is_relative_to(top) for top in own)
    ]

    # A folder inside another is reached through that one, so that `#include "../a.h"` works.
    linked = list(dict.fromkeys([*wanted, *(Path(os.path.normpath(f)).parent for f in outside)]))
    tops = [folder for folder in linked if not any(other in folder.parents for other in linked)]
    links: dict[str, str] = {}
    for index, top in enumerate(tops):
        links |= links_to(search, f"include{index}", str(top))

    def through_link(path: Path) -> str:
        index = next(i for i, top in enumerate(tops) if path.is_relative_to(top))
        return Path(f"include{index}", path.relative_to(tops[index])).as_posix()

    paths = {file: f"{HERE}/{through_link(Path(os.path.normpath(file)))}" for file in outside}
    return Reached(links, tuple(map(through_link, wanted)), paths)


def _walk(
    cache: Cache, folder: Path, name: str = "", above: tuple[str, ...] = ()
) -> dict[str, str]:
    """One link to `folder`; or, if it holds what Bazel cannot take, links to all the rest."""
    real = os.path.realpath(folder)
    leads_back = any(f"{path}/".startswith(f"{real.rstrip('/')}/") for path in above)
    cache.watch([folder])
    if leads_back or not os.access(folder, os.R_OK | os.X_OK):
        return {}
    links, is_whole = dict[str, str](), True
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        inner = {f"{name}/{entry.name}": entry.path}
        if _IN_THE_WAY.fullmatch(entry.name) or (entry.is_symlink() and not os.path.exists(entry)):
            is_whole = False
        elif entry.is_dir():
            found = _walk(cache, Path(entry.path), f"{name}/{entry.name}", (*above, real))
            is_whole = is_whole and found == inner
            links |= found
        else:
            links |= inner
    return {name: str(folder)} if is_whole else links


_links_to = process.once(_walk)  # Each run has a cache of its own, so it walks a folder once.


def locate(search: Search, folders: Sequence[str], header: str) -> str | None:
    """The file that `#include <header>` gives to a user of `folders`."""
    paths = [os.path.join(folder, header) for folder in (*folders, *search.compiler.include_dirs)]
    search.host.cache.watch(paths)
    return next(filter(os.path.isfile, paths), None)


def links_to(search: Search, name: str, path: str) -> dict[str, str]:
    """The links that give Bazel a file, or all that it can take of a folder, under `name`."""
    if not os.path.isdir(path):
        return {name: path}
    return {name + rest: to for rest, to in _links_to(search.host.cache, Path(path)).items()}
