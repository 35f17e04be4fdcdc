"""Questions on the terminal."""

import sys
import textwrap
from collections.abc import Callable
from typing import Protocol

from bzconf.answers.option import Option, Value, show
from bzconf.base.errors import BzconfError, redact


class Asker(Protocol):
    def tell(self, text: str) -> None: ...

    def ask(self, option: Option, default: Value, accept: Callable[[str], None]) -> None:
        """Ask until `accept` takes the reply, which is empty for Enter."""


class TerminalAsker:
    """Writes to stderr, so that stdout holds results only."""

    def tell(self, text: str) -> None:
        print(redact(text), file=sys.stderr)

    def ask(self, option: Option, default: Value, accept: Callable[[str], None]) -> None:
        self.tell("\n" + textwrap.fill(option.explanation, 79) if option.explanation else "")
        hint = "" if default is None else show(default)
        if option.kind == "bool":
            hint = "Y/n" if default else "y/N"
        choices = f" ({', '.join(option.choices)})" if option.choices else ""
        while True:
            print(f"{option.question}{choices} [{hint}]: ", end="", file=sys.stderr, flush=True)
            reply = sys.stdin.readline()
            if not reply:  # Ctrl-D
                raise KeyboardInterrupt
            try:
                return accept(reply.strip())
            except BzconfError as error:
                for line in (error.cause, *error.details, f"Fix: {error.fix}"):
                    self.tell(
                        textwrap.indent(textwrap.fill(line, 77, break_long_words=False), "  ")
                    )
