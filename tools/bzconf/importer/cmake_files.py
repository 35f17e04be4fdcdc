"""Reads a CMake file's commands and `if` blocks. The trace shows only the branches that ran."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bzconf.base.textfile import read_system_file

_TOKEN = re.compile(
    r"""(?sx) \s+ | \#\[(=*)\[.*?\]\1\] | \#[^\n]*
    | \[(=*)\[\n?(?P<bracket>.*?)\]\2\] | "(?P<quoted>(?:\\.|[^"\\])*)"
    | (?P<plain>[()] | (?:\\.|"(?:\\.|[^"\\])*"|[^\s()\#"\\])+)"""
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", ";": "\\;"}
_SKIPPED = {
    "macro": "endmacro",
    "function": "endfunction",
    "foreach": "endforeach",
    "while": "endwhile",
}


class Quoted(str):
    """An argument in quotes, which `if` does not take for a variable's name."""


@dataclass(eq=False)
class Command:
    name: str
    arguments: list[str]
    line: int
    # The `if` around it, from the outermost in, and which of its branches this is in.
    within: tuple[tuple["Command", int], ...] = ()
    # Of an `if`: itself, each `elseif` and the `else`, with the commands that run directly in it.
    branches: list[tuple["Command", list["Command"]]] = field(default_factory=list)


def read(path: Path) -> dict[int, Command]:
    """Each command by its first line."""
    found: dict[int, Command] = {}
    blocks: list[Command] = []
    for command in _commands(read_system_file(path)):
        innermost = blocks[-1].name if blocks else ""
        if command.name in ("elseif", "else") and innermost == "if":
            blocks[-1].branches.append((command, []))
        elif command.name == _SKIPPED.get(innermost, "endif") and blocks:
            blocks.pop()
        else:
            own = blocks[::-1]  # Around a macro, an `if` has ended by the time that the macro runs.
            own = own[
                : next((n for n, b in enumerate(own) if b.name in ("macro", "function")), None)
            ]
            command.within = tuple((b, len(b.branches) - 1) for b in own[::-1] if b.name == "if")
            if innermost == "if":
                blocks[-1].branches[-1][1].append(command)
            if command.name == "if":
                command.branches.append((command, []))
            if command.name == "if" or command.name in _SKIPPED:
                blocks.append(command)
        found.setdefault(command.line, command)
    return found


def _commands(text: str) -> Iterator[Command]:
    line, depth, command = 1, 0, Command("", [], 0)
    for match in _TOKEN.finditer(text.removeprefix("\ufeff")):
        word = match["plain"]
        if word == ")":
            depth -= 1
        if not depth and word == ")":
            yield command
        elif not depth and word and word != "(":
            command = Command(word.lower(), [], line)
        elif depth and match.lastgroup:
            argument = match[match.lastgroup]
            if match.lastgroup != "bracket":
                argument = re.sub(
                    r"(?s)\\(.)", lambda sign: _ESCAPES.get(sign[1], sign[1]), argument
                )
            command.arguments.append(argument if word else Quoted(argument))
        if word == "(":
            depth += 1
        line += match[0].count("\n")
