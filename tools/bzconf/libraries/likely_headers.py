"""Chooses the header that proves a library, where the project names none."""

import functools
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base.textfile import read_system_file
from bzconf.libraries import linking, names
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.search import Search
from bzconf.state.cache import fingerprint

_ENDINGS = (".h", ".hpp", ".hh", ".hxx")
_NOT_PUBLIC = re.compile(
    r"(?i)internal|detail|private|impl|_inl|-inl|test|mock|\.pb\.|^src$|^bits$"
)
_INCLUDE = re.compile(r'(?m)^\s*#\s*include\s*[<"]([^>"]+)')
_MOST_READ, _MOST_TRIED = 150, 3
_NAMESPACES = ("google",)  # Folders that hold the folders of several libraries.


class Likely(NamedTuple):
    """Best first. A header that is not named like the library is only a guess."""

    names: tuple[str, ...] = ()
    is_guess: bool = False


def of(search: Search, name: str, found: Dependency) -> Likely:
    titles = [found.title, name, *map(linking.stem, found.libraries[:1])]
    shared = list(search.compiler.include_dirs)
    # The deepest folder first: users write <glib.h>, and not <glib-2.0/glib.h>.
    stated = sorted(found.include_dirs, key=lambda folder: -folder.count("/"))
    own = [f for f in found.include_dirs if os.path.basename(f) != "include" and f not in shared]
    is_in_prefix = any(not folder.startswith("/usr/") for folder in found.include_dirs)
    likely = below(search, titles, stated)
    if not likely.names and not is_in_prefix:  # A description may leave the system's folders out.
        likely = below(search, titles, shared)
    if not likely.names and own:
        return Likely(_central(search, Path(own[0]), Path(own[0])), is_guess=True)
    return likely


def below(search: Search, titles: Sequence[str], folders: Sequence[str]) -> Likely:
    """A header that is named like one of `titles`; or else the central ones of such a folder."""
    search.host.cache.watch(folders)
    spellings = [spelling for title in titles for spelling in (title, names.without_version(title))]
    keys = list(dict.fromkeys(map(_key, spellings)))
    # `nlohmann_json` has <nlohmann/json.hpp>.
    maker, _, product = titles[0].replace("-", "_").removeprefix("lib").partition("_")
    listings = {Path(folder): _by_key(Path(folder)) for folder in folders}
    homes = []
    for key in keys:
        for top, listing in listings.items():
            entries = [*listing.get(key, [])]
            for namespace in listing.keys() & _NAMESPACES:
                entries += _by_key(top / namespace).get(key, [])
            for entry in entries:
                if header := _named(entry, keys):
                    return Likely((header.relative_to(top).as_posix(),))
                homes += [(top, entry)] if entry.is_dir() else []
    for top, listing in listings.items() if product else ():
        for entry in listing.get(_key(maker), []):
            if entry.is_dir() and (header := _named(entry, [_key(product)])):
                return Likely((header.relative_to(top).as_posix(),))
    for top, home in homes:
        if central := _central(search, top, home):
            return Likely(central, is_guess=True)
    return Likely()


def _named(entry: Path, keys: Sequence[str]) -> Path | None:
    """`entry` if it is a header; or the header in it that has one of these names."""
    if not entry.is_dir():
        return entry if entry.suffix in _ENDINGS else None
    inner = _by_key(entry)
    paths = (path for key in keys for path in inner.get(key, []))
    # Eigen's and Qt's have no ending.
    return next((path for path in paths if path.is_file() and path.suffix in (*_ENDINGS, "")), None)


def _key(name: str) -> str:
    """Alike for the library `jpeg` and the header `jpeglib`."""
    return re.sub(r"(?<=.)lib$", "", names.plain(name))


def _by_key(folder: Path) -> dict[str, list[Path]]:
    """Its entries by their plain names: `.h` before `.hpp`, and both before a folder."""
    return _listing(folder, fingerprint(str(folder)))


@functools.cache
def _listing(folder: Path, state: str) -> dict[str, list[Path]]:
    """Every library asks about /usr/include, so a folder is read once in each of its states."""
    found: dict[str, list[Path]] = {}
    entries = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    for entry in sorted(entries, key=lambda entry: (not entry.endswith(_ENDINGS), entry)):
        stem = os.path.splitext(entry)[0] if entry.endswith(_ENDINGS) else entry
        found.setdefault(_key(stem), []).append(folder / entry)
    return found


def _public_headers(home: Path) -> Iterator[Path]:
    """Those of the first level that has any."""
    level = [home]
    while level and len(level[0].relative_to(home).parts) < 3:
        paths = [p for folder in level for group in _by_key(folder).values() for p in group]
        paths = [path for path in paths if not _NOT_PUBLIC.search(path.name)]
        if headers := [path for path in paths if path.suffix in _ENDINGS]:
            yield from headers
            return
        level = [path for path in paths if path.is_dir()]


def _central(search: Search, top: Path, home: Path) -> tuple[str, ...]:
    """The headers that both include many of the library's others, and are included by many."""
    search.host.cache.watch([home])
    paths = list(_public_headers(home))[:_MOST_READ]
    included = {
        path: {os.path.basename(name) for name in _INCLUDE.findall(read_system_file(path))}
        for path in paths
    }
    users = Counter(name for inner in included.values() for name in inner)
    own = {path.name for path in paths}
    paths.sort(key=lambda path: -(users[path.name] + 1) * (len(included[path] & own) + 0.1))
    return tuple(path.relative_to(top).as_posix() for path in paths[:_MOST_TRIED])
