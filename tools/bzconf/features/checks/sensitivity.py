"""Whether other flags can change a check's answer, by the macros that it and its headers name."""

import functools
import os
import re
from pathlib import Path

from bzconf.base.textfile import read_system_file
from bzconf.engine.records import Config
from bzconf.engine.selection import Selection
from bzconf.features.checks.cases import CheckResult, libraries_for, own_text
from bzconf.state.cache import Cache
from bzconf.toolchain import check_sources
from bzconf.workspace.project.model import Check

# What lets a check's own text, with no header's help, tell one set of flags from another.
_ASKS_THE_COMPILER = re.compile(r"#\s*(if|el|pragma)|\b(_[_A-Za-z]\w*|asm|NDEBUG|max_align_t)\b")
_INCLUDE = re.compile(r'\n[ \t]*#[ \t]*include(?:_next)?(?=[ \t<"])[ \t]*([<"]?)([^>"\n]*)')
_COMMENT = re.compile(r"(?s)\n/\*.*?\*/")  # Only one that starts a line, to spare strings.
_MOST_FILES = 3000
# Most of C++ includes this header of glibc's, which only defines FP_FAST_FMA from __FP_FAST_FMA.
_ONLY_RENAMES = "/bits/fp-fast.h"


class Included:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._text = functools.cache(self._read)
        self._has = functools.cache(
            lambda path, pattern: bool(re.search(pattern, self._text(path)))
        )
        self._find = functools.cache(_find)
        self._next = functools.cache(
            lambda path, folders: self._named_in(self._text(path), os.path.dirname(path), folders)
        )
        self._closure = functools.cache(self._read_closure)

    def mentions(self, source: str, folders: tuple[str, ...], pattern: str) -> bool:
        """Whether any header that `source` may read has the pattern. If in doubt, it has."""
        paths = self._closure(source, folders)
        if paths is None:
            return True
        return any(self._has(path, pattern) for path in paths if not path.endswith(_ONLY_RENAMES))

    def _read(self, path: str) -> str:
        self._cache.watch([path])
        return _COMMENT.sub("\n", read_system_file(Path(path)))

    def _named_in(self, text: str, beside: str, folders: tuple[str, ...]) -> set[str] | None:
        """The headers that a text includes itself, or None where a macro names one."""
        found: set[str] = set()
        for bracket, name in _INCLUDE.findall(f"\n{text}"):
            if not bracket:
                return None
            near = (beside,) if beside and bracket == '"' else ()
            found.update(self._find(name, (*near, *folders)))
        return found

    def _read_closure(self, source: str, folders: tuple[str, ...]) -> set[str] | None:
        """None where a macro names a header, or there are too many to read."""
        found: set[str] = set()
        pending = [self._named_in(source, "", folders)]
        while pending:
            named = pending.pop()
            if named is None or len(found) > _MOST_FILES:
                return None
            pending += [self._next(path, folders) for path in named - found]
            found |= named
        return found


def _find(name: str, folders: tuple[str, ...]) -> list[str]:
    """Each match counts, for `#include_next`."""
    paths = [os.path.normpath(os.path.join(folder, name)) for folder in folders]
    return list(filter(os.path.isfile, paths))


def can_differ(
    selection: Selection, check: Check, found: CheckResult, config: Config, included: Included
) -> bool:
    """False only where nothing that the check reads can notice the config."""
    compiler = selection.compiler
    if not found.was_asked:
        return False
    asked = own_text(check)
    if check.flags or _ASKS_THE_COMPILER.search(asked) or re.search(config.seen_by, asked):
        return True
    # A sanitizer's runtime defines functions of its own.
    lacks = found.stage == "link" or found.library
    if lacks and any(flag.startswith("--linkopt=") for flag in config.flags):
        return True
    is_cxx = check.language == "c++"
    folders = [one for one in compiler.include_dirs if is_cxx or "c++" not in Path(one).parts]
    for library in libraries_for(selection, check):
        folders = [*library.include_dirs, *library.links.values(), *folders]
    has_headers = check.headers or check.headers_if_present or check.snippet
    text = check_sources.start(check) if has_headers else ""
    if "include" in text and not compiler.include_dirs:  # MSVC names none.
        return True
    return included.mentions(text, tuple(folders), config.seen_by)
