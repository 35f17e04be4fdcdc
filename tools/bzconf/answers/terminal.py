"""Reads one reply from a terminal. It writes to stderr, so that stdout holds results only."""

import os
import sys
from collections.abc import Sequence
from typing import Protocol

from bzconf.base import system


class Terminal(Protocol):
    is_person: bool

    def read(self, prompt: str, names: Sequence[str], *, takes_path: bool) -> str:
        """`names` can be picked or completed. Raises EOFError at the end of the input."""


class PlainTerminal:
    """It cannot tell a person from a script."""

    is_person = False

    def read(self, prompt: str, names: Sequence[str], *, takes_path: bool) -> str:
        print(prompt, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            raise EOFError
        return line


def open_terminal() -> Terminal:
    kind = os.environ.get("TERM", "" if system.NAME == "windows" else "dumb")
    if kind in ("dumb", "unknown") or not system.is_terminal(sys.stderr):
        return PlainTerminal()
    from bzconf.answers.editing_terminal import EditingTerminal

    return EditingTerminal()
