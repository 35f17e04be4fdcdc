"""Finds a library by the name that a user would first write, however its makers spell that."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bzconf.libraries import cmake, likely_headers, linking, names, pkg_config, prefix
from bzconf.libraries.dependency import NotFound
from bzconf.libraries.search import Found, Search

_LEAST_IN_A_SUITE = 3  # Fewer may be named alike by chance.


def find(search: Search, name: str, headers: Sequence[str] = ()) -> Found:
    """The user's prefixes come before the system, whichever way each describes the library."""
    places = pkg_config.where(search, name)
    if isinstance(places, NotFound):
        yield places
        places = pkg_config.Places([], [], [], [])
    chosen, system = (_pc_files(name, folders) for folders in (places.chosen, places.system))
    in_prefixes = _cmake_name(search, name, search.prefixes())
    slow = [file for file in chosen if in_prefixes and pkg_config.is_slow(file, places)]
    for file in chosen:
        if file not in slow:
            yield pkg_config.described_by(search, places, file.stem, file)
    if in_prefixes:
        yield from cmake.find(search, in_prefixes)
    for file in slow:
        yield pkg_config.described_by(search, places, file.stem, file)
    has_description = bool(chosen or in_prefixes)
    if not has_description and not headers:
        yield from _by_files(search, name, search.prefixes())

    for file in system:
        yield pkg_config.described_by(search, places, file.stem, file)
    if places.tool and not chosen and not system:
        yield places.lack(name, search)
    if not in_prefixes:
        yield from in_cmake(search, name)
    if headers:
        yield from prefix.find(search, name, headers, _libraries_anywhere(search, name))
    elif not search.prefix and not system:
        yield from _by_files(search, name, [None])


def in_cmake(
    search: Search, name: str, targets: Sequence[str] = (), components: Sequence[str] = ()
) -> Found:
    """`find_package` minds the case of a name."""
    roots = [*search.prefixes(), *map(Path, () if search.prefix else cmake.SYSTEM_PREFIXES)]
    return cmake.find(search, _cmake_name(search, name, roots) or name, targets, components)


def _entries(folder: str | Path) -> list[str]:
    return (
        sorted(os.listdir(folder)) if os.access(folder, os.R_OK) and os.path.isdir(folder) else []
    )


def _pc_files(name: str, folders: Sequence[str]) -> list[Path]:
    """The best spelling that any folder has, in each folder that has it."""
    stems = [entry[:-3] for f in folders for entry in _entries(f) if entry.endswith(".pc")]
    best = names.best(name, stems)
    paths = [Path(folder, f"{best}.pc") for folder in folders] if best else []
    return list({path.resolve(): path for path in paths if path.is_file()}.values())


def _cmake_name(search: Search, name: str, roots: Iterable[Path]) -> str | None:
    """The name of a config file below `roots`, spelled as `find_package` needs it."""
    spellings = []
    for root in roots:
        bases = [*search.library_dirs(root), root / "share"]
        parents = [*(base / "cmake" for base in bases), root / "share"]
        search.host.cache.watch(parents)
        for parent in parents:
            for entry in _entries(parent):
                if names.best(name, [entry, re.sub(r"-[\d.]+$", "", entry)]):
                    files = [*_entries(parent / entry), *_entries(parent / entry / "cmake")]
                    spellings += re.findall(
                        r"(?m)^(.+?)(?:Config|-config)\.cmake$", "\n".join(files)
                    )
    best = names.best(name, spellings)
    return name if best == name.lower() else best  # `zlib-config.cmake` answers to any case.


def _by_files(search: Search, name: str, roots: Sequence[Path | None]) -> Found:
    """A library with no description, if its headers and files are named like it.

    A root of None stands for the compiler's own folders.
    """
    for root in roots:
        include_dirs = list(
            map(str, search.include_dirs(root) if root else search.compiler.include_dirs)
        )
        library_dirs = (
            list(map(str, search.library_dirs(root))) if root else linking.usual_folders(search)
        )
        search.host.cache.watch([*include_dirs, *library_dirs])
        libraries = _libraries(search, name, library_dirs)
        headers = likely_headers.below(search, [name], include_dirs) if libraries else None
        folders = [
            f
            for f in include_dirs
            if headers and headers.names and Path(f, headers.names[0]).is_file()
        ]
        if not libraries:  # A suite has a folder of its name, with a header for each library.
            folders = [f"{f}/{name}" for f in include_dirs if os.path.isdir(f"{f}/{name}")][:1]
            stems = [Path(entry).stem.lower() for folder in folders for entry in _entries(folder)]
            libraries = [s for s in sorted(set(stems)) if linking.find(search, s, library_dirs)]
            if len(libraries) < _LEAST_IN_A_SUITE:
                continue
            folders.append(os.path.dirname(folders[0]))
        if folders:
            yield prefix.of_files(search, name, root, folders, library_dirs, libraries)


def _libraries(search: Search, name: str, folders: Sequence[str]) -> list[str]:
    for spelling in dict.fromkeys([name, name.lower(), name.removeprefix("lib")]):
        if linking.find(search, spelling, folders):
            return [spelling]
    return []


def _libraries_anywhere(search: Search, name: str) -> list[str]:
    """For an entry that gives only its header. It may well have no library."""
    folders = [str(folder) for root in search.prefixes() for folder in search.library_dirs(root)]
    return _libraries(
        search, name, folders + ([] if search.prefix else linking.usual_folders(search))
    )
