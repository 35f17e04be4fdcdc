"""The records that the proofs, the files and `explain` share: what is proved is what is written."""

import enum
from collections.abc import Iterable
from typing import NamedTuple

from bzconf.base.paths import LATE_RC, RC
from bzconf.workspace.rc.reader import RcLine


class Line(NamedTuple):
    """One line of an rc file. `topic` names the decision that caused it.

    `reason` must not say where an answer came from: a flag of one run is a saved answer in the
    next, and the file must not change. `source` says that, for a line that somebody spelled out.
    """

    flags: tuple[str, ...]
    reason: str
    topic: str
    config: str | None = None
    command: str = "build"
    source: str = ""
    late: bool = False  # It must follow the project's own lines.
    proved: bool = True  # False for what has no bearing on a proof, or would disturb one.

    @property
    def words(self) -> tuple[str, ...]:
        return (self.as_rc_line().head, *self.flags)

    def as_rc_line(self, file: str | None = None) -> RcLine:
        name = file or (LATE_RC if self.late else RC)
        return RcLine(name, 0, self.command, self.config, self.flags, self.source, self.topic)


class Depth(enum.Enum):
    """How far a config is proved."""

    NONE = enum.auto()  # Another proof covers it.
    COMPILE = enum.auto()
    LINK = enum.auto()


class Config(NamedTuple):
    """`assertions` replace those of the feature that offers the config."""

    name: str
    axis: str
    flags: tuple[str, ...]
    reason: str
    depth: Depth = Depth.NONE
    assertions: str | None = None

    def line(self) -> Line:
        return Line(self.flags, self.reason, self.axis, self.name)


class Decision(NamedTuple):
    """With no `source`, it is that of the option with this name."""

    name: str
    value: str
    source: str = ""
    remarks: tuple[str, ...] = ()  # What was passed over and why, and what held the value back.
    is_minor: bool = False  # `explain` shows it only when asked for it by name.


class Rejection(NamedTuple):
    """A candidate for an option that lost. `fix` is None if nothing is wrong with it."""

    option: str
    candidate: object
    reason: str
    fix: str | None = None

    def __str__(self) -> str:
        return f"passed over {self.candidate}: {self.reason.rstrip('.')}"


class Row(NamedTuple):
    """A heading of a summary, and its lines."""

    label: str
    values: Iterable[str]


def each(name: str, values: Iterable[str]) -> tuple[str, ...]:
    """`--name=value` for each value."""
    return tuple(f"--{name}={value}" for value in values)
