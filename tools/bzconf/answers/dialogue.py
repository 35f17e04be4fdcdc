"""Holds an interview on a terminal, with a way back and a review.

To go back, the interview is run again from its start with the replies so far. Its proofs are
remembered, so that is quick, and every later question is judged anew.
"""

import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from bzconf.answers.asker import Asker, Suggestion
from bzconf.answers.option import Option, Value, show
from bzconf.answers.terminal import Terminal
from bzconf.base.errors import BzconfError, Change, Fix, redact

_T = TypeVar("_T")
_BACK = "<"
_HOW = f"Enter keeps the answer in brackets, and {_BACK} goes back."


class _Again(Exception):
    """The interview is to start again."""


class _Answered(NamedTuple):
    option: Option
    shown: str


class Dialogue:
    """An Asker."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._options: list[Option] = []
        self._replies: dict[str, str] = {}  # The last reply to each question, by the option's key.
        self._reopened: set[str] = set()  # The questions to ask again, though they have a reply.
        self._answered: list[_Answered] = []  # In this pass.
        self._told: set[str] = set()

    @property
    def is_person(self) -> bool:
        return self._terminal.is_person

    def hold(self, interview: Callable[[Asker], _T], options: Iterable[Option]) -> _T:
        self._options = list(options)
        while True:
            self._answered = []
            try:
                result = interview(self)
                self._review()
            except _Again:
                continue
            except EOFError:
                raise KeyboardInterrupt from None
            return result

    def tell(self, text: str) -> None:
        """Once only, however often the interview starts again."""
        if text not in self._told:
            self._told.add(text)
            _say(text)

    def ask(
        self,
        option: Option,
        default: Value,
        accept: Callable[[str], None],
        suggestions: Sequence[Suggestion] = (),
    ) -> None:
        earlier = self._replies.get(option.key)
        is_settled = earlier is not None and option.key not in self._reopened
        if not (is_settled and self._accepts(option, accept, earlier or "")):
            listed = suggestions or [Suggestion(choice) for choice in option.choices]
            self._put(option, earlier or _hint(option, default), accept, listed)
        self._reopened.discard(option.key)
        self._answered.append(_Answered(option, self._replies[option.key] or show(default)))

    def _put(
        self, option: Option, hint: str, accept: Callable[[str], None], listed: Sequence[Suggestion]
    ) -> None:
        self.tell(f"\n{_HOW}")
        _say("\n" + textwrap.fill(option.explanation, 79) if option.explanation else "")
        names = [suggestion.value for suggestion in listed]
        # Where the choices are numbers, a number in a reply is no position in the list.
        is_numbered = not any(name.isdigit() for name in names)
        for number, (value, note) in enumerate(listed if is_numbered else (), 1):
            _say(f"  {number}) {value.ljust(max(map(len, names)))}  {note}".rstrip())
        choices = f" ({', '.join(names)})" if option.choices else ""
        takes_path = option.kind in ("path", "paths") or option.metavar in ("COMPILER", "PROGRAM")
        while True:
            reply = self._terminal.read(
                f"{option.question}{choices} [{redact(hint)}]: ",
                names or (["yes", "no"] if option.kind == "bool" else []),
                takes_path=takes_path,
            ).strip()
            if reply == _BACK:
                self._reopened.add(option.key)
                self._reopened.update(answered.option.key for answered in self._answered[-1:])
                raise _Again
            if is_numbered and reply.isdecimal() and reply in map(str, range(1, len(names) + 1)):
                reply = names[int(reply) - 1]
            if self._accepts(option, accept, reply or self._replies.get(option.key, "")):
                return

    def _accepts(self, option: Option, accept: Callable[[str], None], reply: str) -> bool:
        try:
            accept(reply)
        except BzconfError as error:
            self._replies.pop(option.key, None)
            fix = _at_prompt(error.fix, option, self._options)
            for line in (error.cause, *error.details, f"Fix: {fix}"):
                _say(textwrap.indent(textwrap.fill(line, 77, break_long_words=False), "  "))
            return False
        self._replies[option.key] = reply
        return True

    def _review(self) -> None:
        """A script is shown the answers, but has no line left to confirm them."""
        if not self._answered:
            return
        _say("\nYour answers:")
        width = max(len(answered.option.question) for answered in self._answered)
        for number, (option, shown) in enumerate(self._answered, 1):
            _say(f"  {number}) {option.question.ljust(width)}  {shown}")
        by_number = {str(n): answered for n, answered in enumerate(self._answered, 1)}
        by_number[_BACK] = self._answered[-1]
        while self.is_person:
            prompt = "Write this configuration? A number changes that answer. [Y/n]: "
            reply = self._terminal.read(prompt, (), takes_path=False).strip().lower()
            if reply in by_number:
                self._reopened.add(by_number[reply].option.key)
                raise _Again
            if reply in ("n", "no"):
                raise KeyboardInterrupt
            if reply in ("", "y", "yes"):
                return


def _at_prompt(fix: str, asked: Option, options: Iterable[Option]) -> str:
    """A fix in the terms of the questions. An option that has none keeps its flag."""
    questions = {option.name: option.question for option in options if option.question}
    text = ""
    for part in fix.parts if isinstance(fix, Fix) else [fix]:
        if not isinstance(part, Change) or part.option not in questions:
            text += str(part)
            continue
        text += "" if part.value is None else f"answer {show(part.value)}"
        text += "" if part.option == asked.name else f' at "{questions[part.option]}"'
    return text


def _hint(option: Option, default: Value) -> str:
    if option.kind == "bool":
        return "Y/n" if default else "y/N"
    return "" if default is None else show(default)


def _say(text: str) -> None:
    print(redact(text), file=sys.stderr)
