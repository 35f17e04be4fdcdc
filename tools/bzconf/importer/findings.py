"""What a run of upstream's own tool has shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bzconf.importer.templates import Template
from bzconf.importer.trees import Branch, Question, Tree

Entry = dict[str, object]  # A check's keys, as bzconf.yaml has them.


class Test(NamedTuple):
    """One of upstream's compile or link tests."""

    entries: Sequence[Entry]  # The checks that may stand for it, best first.
    when: Tree = True
    answer: bool | int | None = None  # Upstream's on this machine, if it ran the test.


class Filled(NamedTuple):
    """A template, and what upstream made of it."""

    template: Template
    syntax: str
    header: str
    header_name: str
    values: Mapping[str, str | None]  # On this machine.
    trees: Mapping[str, Tree]  # On any machine, for the names that depend on one.


@dataclass
class Findings:
    tests: dict[Question, Test] = field(default_factory=dict)
    filled: list[Filled] = field(default_factory=list)

    def add(self, name: str, test: Test) -> Branch:
        """Gives the tree that says whether the test ran and passed."""
        question = Question(len(self.tests), name)
        self.tests[question] = test
        return Branch(question, True, False)
