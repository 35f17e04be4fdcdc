"""What comes of one cell of the toolchain matrix."""

from typing import NamedTuple

_MOST_LINES = 6


class Outcome(NamedTuple):
    """`builds` is true only if Bazel builds what was asked for, and what bzconf reported."""

    accepted: bool
    builds: bool
    message: str

    @property
    def is_right(self) -> bool:
        explained = "Fix: " in self.message and len(self.message.splitlines()) <= _MOST_LINES
        return self.accepted == self.builds and (self.accepted or explained)
