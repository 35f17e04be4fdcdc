"""Symlinks by which a library's headers reach Bazel's sandbox."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.dependencies.dependency import NotFound
from bzconf.dependencies.search import Search

# Bazel's glob stops at a BUILD file, and its labels cannot hold these signs.
_IN_THE_WAY = re.compile(r"BUILD(\.bazel)?|.*[:\\\x00-\x1f\x7f].*", re.DOTALL)


class Reached(NamedTuple):
    links: dict[str, str]
    includes: tuple[str, ...]


def reach(search: Search, folders: Sequence[str]) -> Reached | NotFound:
    """A folder that the compiler searches anyway needs no link, so /usr/include never gets one."""
    search.host.cache.watch(folders)
    present = [folder for folder in folders if os.path.isdir(folder)]
    if folders and not present:
        return NotFound(f"its headers are missing from {folders[0]}")
    own = set(map(os.path.realpath, search.compiler.include_dirs))
    wanted = [Path(folder) for folder in present if os.path.realpath(folder) not in own]
    for folder in wanted:
        if re.fullmatch(r"/usr/include(/\w+-linux-gnu\w*)?", os.path.realpath(folder)):
            return NotFound(f"its headers are in {folder}, which {search.compiler} does not use")

    # A folder inside another is reached through that one, so that `#include "../a.h"` works.
    tops = [folder for folder in wanted if not any(other in folder.parents for other in wanted)]
    links, includes = dict[str, str](), []
    for index, top in enumerate(tops):
        links |= _links(f"include{index}", top)
    for folder in wanted:
        index = next(i for i, top in enumerate(tops) if folder.is_relative_to(top))
        includes.append(Path(f"include{index}", folder.relative_to(tops[index])).as_posix())
    return Reached(links, tuple(includes))


def _links(name: str, folder: Path, above: tuple[str, ...] = ()) -> dict[str, str]:
    """One link to `folder`; or, if it holds what Bazel cannot take, links to all the rest."""
    real = os.path.realpath(folder)
    if real in above or not os.access(folder, os.R_OK | os.X_OK):  # A link that leads back up.
        return {}
    links, is_whole = dict[str, str](), True
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        inner = {f"{name}/{entry.name}": entry.path}
        if _IN_THE_WAY.fullmatch(entry.name):
            is_whole = False
        elif os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            found = _links(f"{name}/{entry.name}", Path(entry.path), (*above, real))
            is_whole = is_whole and found == inner
            links |= found
        else:
            links |= inner
    return {name: str(folder)} if is_whole else links


def locate(search: Search, folders: Sequence[str], header: str) -> str | None:
    """The file that `#include <header>` gives to a user of `folders`."""
    paths = [os.path.join(folder, header) for folder in (*folders, *search.compiler.include_dirs)]
    search.host.cache.watch(paths)
    return next(filter(os.path.isfile, paths), None)
