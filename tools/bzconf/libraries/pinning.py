"""Has a library's own files win over others of the same names.

A pinned header is linked into a folder that is searched first. A pinned library is a file of the
target's own, which Bazel links and loads ahead of all that flags name.
"""

import filecmp
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from bzconf.base import elf
from bzconf.libraries import headers, linking
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.search import Search
from bzconf.toolchain.program import Program, Verdict

_STANDARD_HEADERS = ("stdio.h", "cstddef", "omp.h")  # The compiler's, though proofs include them.
_IN_THE_SYSTEM = ("/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/")


def own_headers(search: Search, found: Dependency, program: Program) -> dict[str, str]:
    """The file that is meant by each `#include` of its proof."""
    texts = [text for name, text in program.files.items() if name.startswith("check.")]
    included = re.findall(r"#include <([^>]+)>", "".join(texts))
    paths = {
        name: headers.locate(search, found.include_dirs, name)
        for name in included
        if name not in _STANDARD_HEADERS
    }
    return {name: path for name, path in paths.items() if path}


def is_same(path: str, other: str) -> bool:
    return os.path.samefile(path, other) or filecmp.cmp(path, other, shallow=False)


def stray(search: Search, found: Dependency, program: Program, verdict: Verdict) -> str | None:
    """What a proof that passed used in place of a file of the library's."""
    for name, path in own_headers(search, found, program).items():
        namesakes = [file for file in verdict.headers if file.endswith(f"/{name}")]
        if namesakes and not any(is_same(file, path) for file in namesakes):
            return f"the compiler reads {namesakes[0]} in place of {path}"
    for path in map(os.path.realpath, found.libraries[:1]):
        namesakes = [file for file in verdict.loaded if linking.stem(file) == linking.stem(path)]
        # Among the system's own, the loader may choose by the CPU or by the admin's wish.
        is_systems = all(file.startswith(_IN_THE_SYSTEM) for file in (path, *namesakes))
        is_shared = elf.built_for(path) and not path.endswith(".a")
        is_hidden = namesakes and not any(is_same(file, path) for file in namesakes)
        if is_shared and is_hidden and not is_systems:
            return f"the loader takes {namesakes[0]} in place of {path}"
    return None


def top_entry(name: str, path: str) -> tuple[str, str]:
    """For `a/b.h` at `/p/a/b.h`, the folder `a` and `/p/a`."""
    first = Path(name).parts[0]
    return first, path.removesuffix(name) + first


def with_own_files_first(search: Search, found: Dependency, program: Program) -> Dependency:
    entries = dict(top_entry(*item) for item in own_headers(search, found, program).items())
    return pinned(search, found, entries, found.libraries[:1])


def pinned(
    search: Search, found: Dependency, entries: Mapping[str, str], libraries: Iterable[str]
) -> Dependency:
    """`entries` are files or folders by their names in an include folder."""
    links: dict[str, str] = {}
    for name, path in entries.items():
        links |= headers.links_to(search, name, path)
    files = {}
    for path in filter(elf.built_for, libraries):  # A linker script cannot be loaded.
        library = elf.read(path)
        files[library.soname] = os.path.realpath(path)
        if library.has_runpath and not linking.is_systems(os.path.dirname(path)):
            # Its $ORIGIN is now a folder of Bazel's, so its neighbours must be there too.
            files = elf.needs_beside(path) | files
    return found._replace(
        pinned_headers={**links, **found.pinned_headers},
        pinned_libraries={**files, **found.pinned_libraries},
    )
