"""The value that won for each option, and where it came from."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from bzconf.answers.option import Option, Value


class Origin(enum.IntEnum):
    """In order of precedence."""

    FLAG = enum.auto()  # Or typed at a prompt.
    VARIABLE = enum.auto()
    PROFILE = enum.auto()
    SAVED = enum.auto()
    SAVED_PROFILE = enum.auto()
    RC_FILE = enum.auto()  # The workspace's own flags. A stronger value must agree with them.
    AMBIENT = enum.auto()
    PROJECT = enum.auto()
    DEFAULT = enum.auto()


class Answer(NamedTuple):
    value: Value
    origin: Origin
    source: str


class Preset(NamedTuple):
    """A profile or the project's defaults, by key. `configs` is None where it names none."""

    values: Mapping[str, Value]
    configs: tuple[str, ...] | None = None
    help: str = ""
    by_family: Mapping[str, Mapping[str, Value]] = {}  # The values that depend on the CPU's family.

    def under(self, stronger: "Preset") -> "Preset":
        """`stronger`, with this one's values for the options that it says nothing of."""
        by_family = {k: v for k, v in self.by_family.items() if k not in stronger.values}
        return stronger._replace(
            values={**self.values, **stronger.values}, by_family={**by_family, **stronger.by_family}
        )

    def for_family(self, family: str) -> "Preset":
        chosen = {
            key: values.get(family, values.get("other"))
            for key, values in self.by_family.items()
            if values.keys() & {family, "other"}
        }
        return self._replace(values={**self.values, **chosen}, by_family={})


class Lost(NamedTuple):
    """A stated value that a stronger one beat."""

    option: str
    origin: Origin
    message: str


@dataclass(frozen=True)
class Answers:
    """Both mappings go by each option's `key`."""

    options: dict[str, Option]
    given: dict[str, Answer]
    profile: str | None = None
    configs: tuple[str, ...] = ()  # What the profile or the project turns on by default.
    lost: tuple[Lost, ...] = ()

    def __getitem__(self, name: str) -> Answer:
        """The answer; for an option that nobody set, or that is `auto`, its default."""
        answer = self.given.get(name)
        if answer and answer.value is not None:
            return answer
        default = self.options[name].default
        return Answer(default, Origin.DEFAULT, "detection" if default is None else "its default")

    def text(self, name: str) -> str:
        value = self[name].value
        return "" if value is None else str(value)

    def words(self, name: str) -> tuple[str, ...]:
        value = self[name].value
        return value if isinstance(value, tuple) else ()

    def stated(self, name: str) -> bool:
        return self[name].origin < Origin.DEFAULT

    def asked_for(self, name: str) -> bool:
        """Whether somebody chose the value for this workspace, so that it may not give way."""
        return self[name].origin < Origin.AMBIENT

    def source_note(self, name: str) -> str:
        """Words for an error message, such as ` (from BZCONF_CPU)`."""
        return f" (from {self[name].source})" if self.stated(name) else ""

    def having(self, name: str, answer: Answer) -> "Answers":
        return replace(self, given={**self.given, name: answer})

    def without(self, *names: str) -> "Answers":
        return replace(self, given={k: v for k, v in self.given.items() if k not in names})
