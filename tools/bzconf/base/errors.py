"""The errors that users see: each has a cause, a fix and an exit code."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

EXIT_FOUND = 3
EXIT_WRAPPER = 125
EXIT_INTERRUPTED = 130

_T = TypeVar("_T")
_R = TypeVar("_R")

# A password may hold any sign. A token stands alone, before the host of a web or gRPC URL.
_USER_INFO = re.compile(r"(://)[^\s/:'\"]*:[^\s'\"]*@|((?:https?|grpcs?)://)[^\s/:'\"]+@")


class Finding(NamedTuple):
    """A fault that is reported, and does not end the run."""

    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.cause} Fix: {self.fix}"


class BzconfError(Exception):
    """A failure to report. `option` names the answer that would have to change."""

    exit_code = 1
    brief = False  # Shown on one line.

    def __init__(
        self, cause: str, fix: str, *, details: Iterable[str] = (), option: str | None = None
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.fix = fix
        self.details = tuple(details)
        self.option = option
        self.footer = ""

    @property
    def summary(self) -> str:
        return " ".join([self.cause, *self.details[:1]])


class Impossible(BzconfError):
    """The request is well formed, but cannot be met on this machine."""


class Missing(Impossible):
    """Something is not installed, so no other compiler would help."""


class Malformed(BzconfError):
    """The input is wrong on every machine."""

    exit_code = 2


class NoVerdict(BzconfError):
    """A tool ran out of disk, memory or time. That says nothing of the tool, so the run ends."""


def first(candidates: Iterable[_T], attempt: Callable[[_T], _R], if_none: Impossible) -> _R:
    """The first result that holds; or else the refusal of the best candidate."""
    refusals = []
    for candidate in candidates:
        try:
            return attempt(candidate)
        except Impossible as refusal:
            refusals.append(refusal)
    raise refusals[0] if refusals else if_none


def redact(text: str) -> str:
    """Hide the credentials in any URL. All that is printed or logged passes through here."""
    return _USER_INFO.sub(r"\1\2***@", text)


def suggest(word: str, valid: Iterable[str]) -> str:
    """A fix that names the valid word nearest to `word`, or else lists the valid ones."""
    import difflib

    names = sorted(valid)
    if nearest := difflib.get_close_matches(word, names, n=1, cutoff=0.5):
        return f"did you mean {nearest[0]}?"
    if not names:
        return "remove it; there are none to choose from."
    return f"use one of {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"
