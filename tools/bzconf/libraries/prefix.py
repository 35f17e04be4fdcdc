"""Finds a library that has no description, by the names of its headers and files."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bzconf.base.textfile import read_system_file
from bzconf.base.version import Version
from bzconf.libraries import from_flags, headers, likely_headers, linking
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.search import Found, Search, listed

_COMPILERS_OWN = "the compiler's own folders"


def find(
    search: Search, name: str, wanted: Sequence[str], libraries: Sequence[str], *variables: str
) -> Found:
    """`wanted` are headers. `variables` may each name a prefix."""
    prefixes = search.prefixes(*variables)
    has_any = False
    for prefix in prefixes:
        include_dirs = [str(folder) for folder in (*search.include_dirs(prefix), prefix)]
        library_dirs = [str(folder) for folder in (*search.library_dirs(prefix), prefix)]
        holders = [_holder(search, include_dirs, header) for header in wanted]
        files = [linking.find(search, library, library_dirs) for library in libraries]
        # The first of each is its own. The others may be the system's, as `m` is.
        if all(holders[:1]) and all(files[:1]):
            has_any = True
            folders = list(filter(None, holders)) or list(filter(os.path.isdir, include_dirs[:1]))
            yield _found(search, name, str(prefix), wanted, folders, _flags(libraries, files))
    if not has_any and prefixes:
        sought = [*wanted[:1], *(f"lib{library}" for library in libraries[:1])]
        yield NotFound(f"there is no {' with '.join(sought)} below {listed(prefixes)}")
    if not search.prefix:
        # The linker finds a library through the user's own `-L`, but it needs a run path too.
        files = [linking.find(search, library, search.linker_folders) for library in libraries]
        libs = _flags(libraries, files)
        yield _found(search, name, _COMPILERS_OWN, wanted, [], libs)


def of_files(
    search: Search,
    name: str,
    root: Path | None,
    include_dirs: Sequence[str],
    library_dirs: Sequence[str],
    libraries: Sequence[str],
) -> Dependency | NotFound:
    """Libraries that are known to be there. A `root` of None is the compiler's own folders."""
    libs = _flags(libraries, (linking.find(search, library, library_dirs) for library in libraries))
    wanted = likely_headers.below(search, [name], include_dirs).names[:1]
    return _found(search, name, str(root or _COMPILERS_OWN), wanted, list(include_dirs), libs)


def _flags(libraries: Iterable[str], files: Iterable[str | None]) -> list[str]:
    """The folder of each file that was found, and then each library."""
    folders = [f"-L{os.path.dirname(file)}" for file in files if file]
    return [*folders, *(f"-l{library}" for library in libraries)]


def _holder(search: Search, folders: Sequence[str], header: str) -> str | None:
    return next((folder for folder in folders if search.host.glob(header, Path(folder))), None)


def _found(
    search: Search,
    name: str,
    place: str,
    wanted: Sequence[str],
    folders: list[str],
    libs: list[str],
) -> Dependency | NotFound:
    paths = list(filter(None, (headers.locate(search, folders, header) for header in wanted)))
    stems = [name, *(Path(header).stem for header in wanted)]
    version = version_in(map(Path, paths), f"(?:{'|'.join(map(re.escape, stems))})")
    base = Dependency(name, version, "prefix", place, files=tuple(paths))
    return from_flags.build(search, base, [f"-I{folder}" for folder in folders], libs)


def version_in(paths: Iterable[Path], macros: str) -> Version | None:
    """The version that headers state. `macros` is a pattern for the start of the macros' names."""
    text = "\n".join(map(read_system_file, paths))
    start = rf"(?i)#\s*define\s+{macros}_"
    parts = [
        re.search(rf"{start}(?:VER\w*_)?{part}\w*\s+\(?(\d+)", text)
        for part in ("MAJOR", "MINOR", "(?:PATCH|MICRO|RELEASE)")
    ]
    if parts[0]:
        return Version(int(part[1]) for part in parts if part)
    whole = re.search(rf'{start}VERSION\w*\s+"(.*?)"', text)
    return Version.find(whole[1]) if whole else None
