"""What an interview talks to."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from bzconf.answers.option import Option, Value


class Suggestion(NamedTuple):
    """An answer that can be picked from a list."""

    value: str
    note: str = ""


class Asker(Protocol):
    @property
    def is_person(self) -> bool:
        """False until a key is pressed: a script must get only the questions that it knows."""

    def tell(self, text: str) -> None: ...

    def ask(
        self,
        option: Option,
        default: Value,
        accept: Callable[[str], None],
        suggestions: Sequence[Suggestion] = (),
    ) -> None:
        """Ask until `accept` takes the reply, which is empty for Enter."""
