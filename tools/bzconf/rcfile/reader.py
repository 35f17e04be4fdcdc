"""Reads rc files in Bazel's order, following their imports."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bzconf.errors import Malformed
from bzconf.rcfile import syntax

IMPORTED = "import"  # The `command` of a line that marks where one of our files is imported.
_MOST_LINES = 100_000


class RcLine(NamedTuple):
    file: str
    number: int
    command: str
    config: str | None
    words: tuple[str, ...]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.number}" if self.number else self.file


@dataclass
class RcFiles:
    """The user's own lines. Our files are not read, so the result does not depend on them."""

    lines: list[RcLine] = field(default_factory=list)
    home_lines: list[RcLine] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    missing_imports: list[str] = field(default_factory=list)

    @property
    def configs(self) -> dict[str, str]:
        """Each config that the project defines, with the place of its first line."""
        return {line.config: line.place for line in reversed(self.lines) if line.config}

    def imports(self, name: str) -> bool:
        return any(line.command == IMPORTED and line.words == (name,) for line in self.lines)

    def around(self, ours: dict[str, list[RcLine]]) -> list[RcLine]:
        """Every line that Bazel reads, with each of our files at the place of its import."""
        merged = [line for name in ours if not self.imports(name) for line in ours[name]]
        for line in self.lines + self.home_lines:
            merged += ours.get(line.words[0], []) if line.command == IMPORTED else [line]
        return merged


def parse(text: str, name: str) -> Iterator[RcLine]:
    for number, (head, *words) in syntax.lines(text):
        command, _, config = head.partition(":")
        if words:
            yield RcLine(name, number, command, config or None, tuple(words))


def read(workspace: Path, home: str | None, ours: tuple[str, ...]) -> RcFiles:
    """Read the workspace's and the user's rc files. `ours` are relative to the workspace."""
    found = RcFiles()
    our_files = {os.path.realpath(workspace / name): name for name in ours}

    def follow(path: Path, into: list[RcLine], chain: tuple[str, ...]) -> bool:
        found.paths.append(path)
        name = str(path.relative_to(workspace) if path.is_relative_to(workspace) else path)
        try:
            text = path.read_bytes().decode("utf-8-sig", errors="surrogateescape")
        except OSError:
            return False
        for line in parse(text.replace("\0", ""), name):
            if line.command not in ("import", "try-import"):
                into.append(line)
                continue
            target = workspace / line.words[-1].removeprefix("%workspace%/")
            real = os.path.realpath(target)
            if real in our_files:
                into.append(line._replace(command=IMPORTED, words=(our_files[real],)))
            elif real in chain or len(found.paths) + len(into) > _MOST_LINES:
                raise Malformed(f"{line.place}: this import makes a loop.", "remove it.")
            elif not follow(target, into, (*chain, real)) and line.command == "import":
                found.missing_imports.append(f"{line.place} imports {line.words[-1]}")
        return True

    follow(workspace / ".bazelrc", found.lines, ())
    if home and Path(home) != workspace:
        follow(Path(home, ".bazelrc"), found.home_lines, ())
    return found
