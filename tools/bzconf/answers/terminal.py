"""Reads one reply from a terminal. It writes to stderr, so that stdout holds results only."""

import os
import sys
from collections.abc import Sequence
from typing import Protocol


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
    is_dumb = os.environ.get("TERM", "" if sys.platform == "win32" else "dumb") in (
        "dumb",
        "unknown",
    )
    if is_dumb or not sys.stderr.isatty():
        return PlainTerminal()
    from bzconf.answers.editing_terminal import EditingTerminal

    return EditingTerminal()
