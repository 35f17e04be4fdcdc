"""The errors that users see: each has a cause, a fix and an exit code."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from bzconf.base import system

EXIT_FOUND = 3
EXIT_WRAPPER = 125
EXIT_INTERRUPTED = 130

_T = TypeVar("_T")
_R = TypeVar("_R")

# In each pattern, the first group is what comes ahead of the credential. Each starts with plain
# text, which makes the search quick.
_VALUE = r"(?:(?i:bearer|basic|token) )?[^\s'\"\\]+"
_CREDENTIALS = (
    r"(://)[^\s/:'\"]*:[^\s'\"]*(?=@)",  # A password may hold any sign.
    *(rf"({scheme}s?://)[^\s/:'\"]+(?=@)" for scheme in ("http", "grpc")),  # A token stands alone.
    rf"(_header[= ][\w-]+=){_VALUE}",  # Bazel's --remote_header and its like.
    rf"(_env[= ]\w*(?i:password|passwd|secret|token|_key)=){_VALUE}",
)


class Finding(NamedTuple):
    """A fault that is reported, and does not end the run."""

    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.cause} Fix: {self.fix}"


class Change(NamedTuple):
    """An option to change, and its new value if that is known. `str` words it as a flag."""

    option: str
    value: str | bool | None = None

    def __str__(self) -> str:
        if self.value is None:
            return f" with --{self.option}"
        if isinstance(self.value, bool):
            return f"pass --{'' if self.value else 'no-'}{self.option}"
        return f"pass {system.join([f'--{self.option}', self.value])}"


class Fix(str):
    """A fix that names options. Its text is for a command line, and a prompt words its `parts`."""

    parts: tuple[str | Change, ...]

    def __new__(cls, *parts: str | Change) -> "Fix":
        fix = super().__new__(cls, "".join(map(str, parts)))
        fix.parts = tuple(one for part in parts for one in getattr(part, "parts", [part]))
        return fix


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
    """Hide the credentials in URLs and Bazel's flags. All that is shown passes through here."""
    for pattern in _CREDENTIALS:
        text = re.sub(pattern, r"\1***", text)
    return text


def has_credential(text: str) -> bool:
    return redact(text) != text


def suggest(word: str, valid: Iterable[str]) -> str:
    """A fix that names the valid word nearest to `word`, or else lists the valid ones."""
    import difflib

    names = sorted(valid)
    if nearest := difflib.get_close_matches(word, names, n=1, cutoff=0.5):
        return f"did you mean {nearest[0]}?"
    if not names:
        return "remove it; there are none to choose from."
    return f"use one of {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"
