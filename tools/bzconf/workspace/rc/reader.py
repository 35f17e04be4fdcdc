"""Reads rc files in Bazel's order, following their imports."""

import codecs
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bzconf.base import rc_syntax
from bzconf.base.errors import Impossible, Malformed
from bzconf.base.textfile import MEGABYTE, read_bytes
from bzconf.base.version import Requirement, Version
from bzconf.machine.host import Host
from bzconf.workspace.bazel_version import Bazel

MOST_BYTES = 4 * MEGABYTE  # Of all files together, each counted as often as it is imported.
MOST_FILES = 1000
MOST_IMPORT_DEPTH = 100

_IMPORTED = "import"  # The `command` of a line that marks where one of our files is imported.
_CONDITIONAL = "try-import-if-bazel-version"
_RC_OPTIONS = ("--bazelrc=", "--nohome_rc", "--nosystem_rc")
_IMPORT_WORDS = {"import": 1, "try-import": 1, _CONDITIONAL: 2}


class RcLine(NamedTuple):
    """`source` says who asked for a line that bzconf writes on somebody's behalf."""

    file: str
    number: int  # 0 for a line that bzconf writes.
    command: str
    config: str | None
    words: tuple[str, ...]
    source: str = ""
    option: str | None = None  # The answer that would have to change to be rid of the line.

    @property
    def place(self) -> str:
        return self.source or (f"{self.file}:{self.number}" if self.number else self.file)

    @property
    def head(self) -> str:
        return f"{self.command}:{self.config}" if self.config else self.command

    @property
    def is_given(self) -> bool:
        """Whether a person or the project wrote it, and it is no choice of bzconf's."""
        return bool(self.number or self.source)


@dataclass
class RcFiles:
    """The user's own lines. Our files are not read, so the result does not depend on them."""

    system_lines: list[RcLine] = field(default_factory=list)
    lines: list[RcLine] = field(default_factory=list)  # The workspace's.
    later_lines: list[RcLine] = field(default_factory=list)  # The home file's, and BAZELRC's.
    # Those of the files and the flags on Bazel's command line, if this is for one build alone.
    passed_lines: list[RcLine] = field(default_factory=list)
    is_for_one_build: bool = False  # Its flags then outrank every answer.
    warnings: list[str] = field(default_factory=list)

    @property
    def all_lines(self) -> list[RcLine]:
        return self.around({})

    @property
    def configs(self) -> dict[str, str]:
        """Each config that the project defines, with the place of its first line."""
        return {line.config: line.place for line in reversed(self.lines) if line.config}

    def imports(self, name: str) -> bool:
        return any(line.command == _IMPORTED and line.words == (name,) for line in self.lines)

    def around(
        self, first: Mapping[str, Sequence[RcLine]], last: Mapping[str, Sequence[RcLine]] = {}
    ) -> list[RcLine]:
        """Every line that Bazel reads, with each of our files at the place of its import.

        A file that `.bazelrc` does not import yet will be imported `first` or `last` in it.
        """
        ours = {**first, **last}
        head = [line for name in first if not self.imports(name) for line in first[name]]
        tail = [line for name in last if not self.imports(name) for line in last[name]]
        merged: list[RcLine] = []
        for line in (*self.system_lines, *head, *self.lines, *tail, *self.later_lines):
            merged += ours.get(line.words[0], []) if line.command == _IMPORTED else [line]
        return merged + self.passed_lines


def parse(text: str, name: str) -> Iterator[RcLine]:
    for number, (head, *words) in rc_syntax.lines(text):
        command, _, config = head.partition(":")
        if words or command in _IMPORT_WORDS:
            yield RcLine(name, number, command, config or None, tuple(words))


def read(
    workspace: Path, host: Host, bazel: Bazel, ours: Sequence[str], passed: Sequence[str] = ()
) -> RcFiles:
    """Read every rc file that Bazel would, given the arguments `passed`.

    `ours` are relative to the workspace.
    """
    system = host.root / "etc/bazel.bazelrc"
    if host.os == "windows":
        system = Path(host.variable("PROGRAMDATA") or "", "bazel.bazelrc")
    later = [Path(home, ".bazelrc") for home in [host.home] if home and "--nohome_rc" not in passed]
    named = (host.variable("BAZELRC") or "").split(",") if bazel.is_at_least(9) else []
    later += [workspace / name for name in named if name]

    reader = _Reader(workspace, host, bazel, ours)
    system_lines = [] if "--nosystem_rc" in passed else reader.top_file(system)
    found = RcFiles(system_lines, reader.top_file(workspace / ".bazelrc"))
    for path in later:
        found.later_lines += reader.top_file(path)
    files = [word.partition("=")[2] for word in passed if word.startswith("--bazelrc=")]
    for name in itertools.takewhile(lambda name: name != os.devnull, files):
        found.passed_lines += reader.top_file(Path(name).absolute())
    if flags := tuple(word for word in passed if not word.startswith(_RC_OPTIONS)):
        place = "Bazel's command line"
        found.passed_lines.append(RcLine(place, 1, "build", None, flags, place))
    found.is_for_one_build = bool(passed)
    found.warnings = reader.warnings
    return found


def read_one(path: Path, workspace: Path, host: Host, bazel: Bazel) -> list[RcLine]:
    """The lines of one file, with those of its imports."""
    return _Reader(workspace, host, bazel, ()).top_file(path)


class _Reader:
    def __init__(self, workspace: Path, host: Host, bazel: Bazel, ours: Sequence[str]) -> None:
        self.warnings: list[str] = []
        self._workspace = workspace
        self._host = host
        self._bazel = bazel
        self._ours = {os.path.realpath(workspace / name): name for name in ours}
        self._top_files: set[str] = set()
        self._bytes = self._files = 0

    def top_file(self, path: Path) -> list[RcLine]:
        """Bazel reads a file once, though it be both the workspace's and the user's."""
        self._host.cache.watch([path])
        real = os.path.realpath(path)
        if real in self._top_files or not _is_readable(path):
            return []
        self._top_files.add(real)
        lines: list[RcLine] = []
        self._follow(path, lines, (real,))
        return lines

    def _follow(self, path: Path, into: list[RcLine], chain: tuple[str, ...]) -> None:
        inside = path.is_relative_to(self._workspace)
        name = str(path.relative_to(self._workspace) if inside else path)
        for line in parse(self._text(path, name), name):
            if line.command not in _IMPORT_WORDS:
                into.append(line)
            elif self._applies(line):
                self._import(line, into, chain)

    def _import(self, line: RcLine, into: list[RcLine], chain: tuple[str, ...]) -> None:
        target = self._workspace / line.words[-1].removeprefix("%workspace%/")
        real = os.path.realpath(target)
        if real in self._ours:
            into.append(line._replace(command=_IMPORTED, words=(self._ours[real],)))
            return
        self._host.cache.watch([target])
        self._files += 1
        if real in chain:
            raise Malformed(f"{line.place}: this import makes a loop.", "remove it.")
        if len(chain) > MOST_IMPORT_DEPTH or self._files > MOST_FILES:
            raise Malformed(
                f"{line.place}: by here, imports are over {MOST_IMPORT_DEPTH} deep or "
                f"over {MOST_FILES} in all.",
                "import each file once, from fewer files.",
            )
        if _is_readable(target):
            self._follow(target, into, (*chain, real))
        elif line.command == "import":
            raise Impossible(
                f"{line.place} imports {line.words[-1]}, which cannot be read.",
                "restore the file, or use try-import.",
            )

    def _text(self, path: Path, name: str) -> str:
        data = read_bytes(path, name, MOST_BYTES)
        self._bytes += len(data)
        if self._bytes > MOST_BYTES:
            raise Malformed(
                f"with {name}, the rc files are over {MOST_BYTES // MEGABYTE} MB in all.",
                "shorten them, or import each once.",
            )
        if b"\0" in data:
            line = data.count(b"\n", 0, data.index(b"\0")) + 1
            raise Malformed(
                f"{name}:{line}: this is UTF-16 or no text at all, and Bazel cannot read it.",
                "save it as UTF-8.",
            )
        text = data.decode("utf-8-sig", errors="surrogateescape")
        first_line = text.partition("\n")[0]
        if data.startswith(codecs.BOM_UTF8) and rc_syntax.split(first_line):
            # In the workspace's own file, bzconf's import will come before this line, and that
            # makes the line readable.
            if name == ".bazelrc" and not any(ours in text for ours in self._ours.values()):
                return text
            self.warnings.append(
                f"Bazel ignores {name}:1, which starts with a byte order mark. "
                "Fix: save the file as UTF-8 with no such mark."
            )
            return text[len(first_line) :]
        return text

    def _applies(self, line: RcLine) -> bool:
        if len(line.words) != _IMPORT_WORDS[line.command]:
            form = "a condition and a path" if line.command == _CONDITIONAL else "one path"
            raise Malformed(
                f"{line.place}: {line.command} takes {form}.", "put a path with spaces in quotes."
            )
        if line.command != _CONDITIONAL:
            return True
        if not self._bazel.version:
            self.warnings.append(f"{line.file} has an import that depends on Bazel's version.")
            return False
        is_read = self._bazel.is_at_least(8, 7) and self._bazel.knows_version
        return is_read and _holds(line, self._bazel.version)


def _is_readable(path: Path) -> bool:
    return os.access(path, os.R_OK) and not os.path.isdir(path)


def _holds(line: RcLine, version: Version) -> bool:
    """`~8.2` is any 8.2 release, `~8.2.1` one of those from 8.2.1 on, and `~8` any 8."""
    pattern = r"(~|[<>]=?|[=!]=)([0-9]{1,9}(?:\.[0-9]{1,9}){0,2})(?:[-+][\w.+-]+)?"
    match = re.fullmatch(pattern, line.words[0])
    if not match or (match[1] != "~" and match[2].count(".") < 2):
        raise Malformed(
            f"{line.place}: {line.words[0][:40]!r} is no condition on Bazel's version.",
            "write it like >=9.0.0 or ~9.",
        )
    series = ".".join(match[2].split(".")[:2])
    wanted = f">={match[2]}, =={series}" if match[1] == "~" else match[1] + match[2]
    newest = (*version, 999, 999)[:3]  # Of a series such as `8.x`.
    return Requirement.parse(wanted).allows(newest)
