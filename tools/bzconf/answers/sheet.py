"""The value that won for each option, and where it came from."""

import enum
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bzconf.answers.option import Option, Value


class Origin(enum.IntEnum):
    """In order of precedence."""

    FLAG = enum.auto()  # Or typed at a prompt.
    VARIABLE = enum.auto()
    PROFILE = enum.auto()
    SAVED = enum.auto()
    SAVED_PROFILE = enum.auto()
    AMBIENT = enum.auto()
    PROJECT = enum.auto()
    DEFAULT = enum.auto()


class Answer(NamedTuple):
    value: Value
    origin: Origin
    source: str


class Lost(NamedTuple):
    """A stated value that a stronger one beat."""

    option: str
    origin: Origin
    message: str


@dataclass(frozen=True)
class Sheet:
    options: dict[str, Option]
    answers: dict[str, Answer]
    profile: str | None = None
    configs: tuple[str, ...] = ()  # What the profile or the project turns on by default.
    lost: tuple[Lost, ...] = field(default=())

    def __getitem__(self, name: str) -> Answer:
        """The answer; for an option that nobody set, or that is `auto`, its default."""
        answer = self.answers.get(name)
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

    def credit(self, name: str) -> str:
        """Words for an error message, such as ` (from BZCONF_CPU)`."""
        return f" (from {self[name].source})" if self.stated(name) else ""

    def having(self, name: str, answer: Answer) -> "Sheet":
        return replace(self, answers={**self.answers, name: answer})

    def without(self, *names: str) -> "Sheet":
        return replace(self, answers={k: v for k, v in self.answers.items() if k not in names})
