"""What the compiler, the linker and the loader read in a proof, and what they sought in vain."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base.textfile import read_system_file
from bzconf.toolchain.program import Program, Verdict

_MISSING_HEADER = re.compile(r"error: (?:'(.+)' file not found|(.+): No such file or directory)")
_IN_A_MESSAGE = re.compile(r"(?m)^(?:In file included from| +from)? ?([^\s:][^:\n]*):\d+[:,]")
_ASKED_FOR = re.compile(r'__has_include\s*\(\s*[<"]([^>"\n]+)')


class Reads(NamedTuple):
    headers: list[str]  # As the compiler names them.
    missing: list[str]  # The headers that it did not find.
    linked: list[str]
    loaded: list[str]
    tried: list[str]  # Where the loader looked.

    def _outside_headers(self, program: Program) -> list[str]:
        return list(filter(None, (_behind_links(program, name) for name in self.headers)))

    def added_to(self, verdict: Verdict, program: Program) -> Verdict:
        # Bazel's proof loads a pinned library through a link that has gone by now.
        pinned = {os.path.basename(name): program.links[name] for name in program.pinned}
        loaded = [
            path if os.path.exists(path) else pinned.get(os.path.basename(path), "")
            for path in self.loaded
        ]
        headers = self._outside_headers(program)
        return verdict._replace(headers=headers, loaded=list(filter(None, loaded)))

    def beyond_sandbox(self, program: Program, known: Sequence[str]) -> str | None:
        """A header that Bazel would refuse, or not have. `known` are its toolchain's folders."""
        tops = tuple(
            f"{spell(top)}/" for top in known for spell in (os.path.normpath, os.path.realpath)
        )
        for name in map(os.path.normpath, self.headers):
            if os.path.isabs(name):
                if not name.startswith(tops) and not os.path.realpath(name).startswith(tops):
                    return name
            elif name.startswith("outside/") and not (
                name in program.files or _behind_links(program, name)
            ):
                return "../" + name.split("/", 2)[-1]
        return None

    def to_watch(self, program: Program, folders: Iterable[str], scratch: str) -> list[str]:
        """A change to any of these may change the verdict.

        `folders` are searched for headers. What is below `scratch` was the proof's own.
        """
        headers = self._outside_headers(program)
        searched = {
            os.path.normpath(f) for f in (*program.header_dirs, *folders) if os.path.isabs(f)
        }
        beside = set(map(os.path.dirname, headers))  # `#include "a.h"` looks there first.
        # A header of the same name may come to be in any of the folders.
        below = {os.path.dirname(name) for name in (*self.missing, *_asked_for(program, headers))}
        for top in searched:
            below.update(path[len(top) + 1 :] for path in beside if path.startswith(f"{top}/"))
        places = {_nearest(top, name) for top in searched for name in below}
        paths = {*headers, *beside, *searched, *places, *self.linked, *self.tried}
        return sorted(path for path in paths if not f"{path}{os.sep}".startswith(scratch + os.sep))


def of(
    dependency_files: Iterable[Path], verdict: Verdict, *, link_trace: str, loader_trace: str
) -> Reads:
    """A compile that stops early writes no dependency file, but its errors name files too."""
    errors = verdict.output if verdict.stage == "compile" else ""
    headers = _IN_A_MESSAGE.findall(errors)
    for file in dependency_files:
        for word in re.findall(r"(?:\\.|[^\s\\])+", read_system_file(file).partition(": ")[2]):
            headers.append(re.sub(r"\\(.)", r"\1", word).replace("$$", "$"))
    tried = re.findall(r"\t +trying file=(/.*)", loader_trace)
    return Reads(
        headers=list(dict.fromkeys(headers)),
        missing=[clangs or gccs for clangs, gccs in _MISSING_HEADER.findall(errors)],
        linked=re.findall(r"(?m)^(?:trace: )?(/.*?)(?:\([^/]*\))?$", link_trace),
        # A pinned library is loaded through a link that goes with the proof's folder.
        loaded=list(map(os.path.realpath, re.findall(r"\tcalling init: (/.*)", loader_trace))),
        # Most tries are in folders for special CPUs, which hardly ever exist.
        tried=[path for path in tried if os.path.isdir(os.path.dirname(path))],
    )


def _behind_links(program: Program, name: str) -> str | None:
    """The file outside the proof's folder that the compiler calls `name`, if it is one."""
    if os.path.isabs(name):
        return os.path.normpath(name)
    link, rest = os.path.normpath(name[max(name.find("outside/"), 0) :]), ""
    while link and link not in program.links:
        link, last = os.path.split(link)
        rest = f"/{last}{rest}"
    return program.links[link] + rest if link else None


def _asked_for(program: Program, headers: Sequence[str]) -> Iterator[str]:
    """`__has_include` leaves no trace. The system's package records stand for its own headers."""
    own = (path for path in headers if not path.startswith(("/usr/include/", "/usr/lib/")))
    for text in (*program.files.values(), *(read_system_file(Path(path)) for path in own)):
        yield from _ASKED_FOR.findall(text)


def _nearest(top: str, below: str) -> str:
    """The folder whose entries change when a file comes to be in `top/below`."""
    while below.strip("/") and not os.path.isdir(f"{top}/{below}"):
        below = os.path.dirname(below)
    return os.path.normpath(f"{top}/{below}")
