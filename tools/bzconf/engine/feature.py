"""All that the engine knows of a feature: these four functions, and the methods of its Choices."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from bzconf.answers.answers import Answer
from bzconf.answers.asker import Suggestion
from bzconf.answers.option import Option
from bzconf.engine.records import Contribution, Line
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Choice, Selection

Choices = Callable[[Trial], Sequence[Choice]]


class Question(NamedTuple):
    suggestions: Sequence[Suggestion] = ()  # Answers to pick from. None is known to fail.


class Feature(NamedTuple):
    # Its candidates: the best first, and at least one.
    choices: Choices
    # Lines that follow from the answers alone, and that may bear on other features.
    given_lines: Callable[[Request], Iterable[Line]] = lambda request: ()
    # The answers that the workspace's own flags amount to, by each option's key.
    rc_answers: Callable[[Request], Mapping[str, Answer]] = lambda request: {}
    # How to ask for one of its options, or None if that does not matter. The Selection is what
    # the answers so far give, or None while that waits on a later answer.
    question: Callable[[Option, Request, Selection | None], Question | None] = (
        lambda option, request, outlook: Question()
    )


Features = Mapping[str, Feature]  # By name, in the order of their questions and rc lines.


class _OnlyChoice(Choice):
    def __init__(self, configure: Callable[[Selection], Contribution]) -> None:
        self._configure = configure

    def contribute(self, selection: Selection) -> Contribution:
        return self._configure(selection)


def only(configure: Callable[[Selection], Contribution]) -> Choices:
    """The choices of a feature that has one candidate, and no proof of its own."""
    return lambda trial: [_OnlyChoice(configure)]
