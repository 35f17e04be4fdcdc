"""Reads a source's headers, and theirs, to learn what they might ask of a compiler.

It follows every `#include`, whatever condition stands around it, so it reads all that any set of
flags could make a compiler read.
"""

import functools
import os
import re
from pathlib import Path

from bzconf.base.textfile import read_system_file
from bzconf.state.cache import Cache

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include(?:_next)?[ \t]*([<"]?)([^>"\n]*)', re.MULTILINE)
_MOST_FILES = 3000


class Included:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._text = functools.cache(lambda path: read_system_file(Path(path)))
        self._includes = functools.cache(lambda path: _INCLUDE.findall(self._text(path)))
        self._has = functools.cache(
            lambda path, pattern: bool(re.search(pattern, self._text(path)))
        )
        self._is_file = functools.cache(os.path.isfile)
        self._closure = functools.cache(self._read_closure)

    def mentions(self, source: str, folders: tuple[str, ...], pattern: str) -> bool:
        """Whether any header that `source` may read has the pattern. If in doubt, it has."""
        paths = self._closure(source, folders)
        return paths is None or any(self._has(path, pattern) for path in paths)

    def _read_closure(self, source: str, folders: tuple[str, ...]) -> set[str] | None:
        """None where a macro names a header, or there are too many to read."""
        found: set[str] = set()
        pending = [("", _INCLUDE.findall(source))]
        while pending:
            beside, includes = pending.pop()
            for bracket, name in includes:
                if not bracket or len(found) > _MOST_FILES:
                    return None
                near = [beside] if beside and bracket == '"' else []
                for folder in (*near, *folders):  # Each match counts, for `#include_next`.
                    path = os.path.normpath(os.path.join(folder, name))
                    if path not in found and self._is_file(path):
                        found.add(path)
                        pending.append((os.path.dirname(path), self._includes(path)))
        self._cache.watch(found)
        return found
