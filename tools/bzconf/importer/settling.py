"""Holds each of upstream's tests against bzconf's answer, and freezes what does not agree."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from bzconf.importer import trees
from bzconf.importer.findings import Entry, Filled, Findings, Test
from bzconf.importer.templates import is_true_for_cmake
from bzconf.importer.trees import Branch, Leaf, Number, Question, Tree


class Answers(NamedTuple):
    checks: Mapping[str, bool | int | None]  # A check that bzconf cannot read is left out.
    settings: Collection[str]


class Settled(NamedTuple):
    tests: dict[Question, Test]  # Each with one entry.
    filled: list[Filled]  # Its trees give upstream's values on this machine.
    disputed: set[str]  # The names that were frozen since bzconf has another answer.


def needed(tests: Mapping[Question, Test], roots: Iterable[Tree]) -> list[Question]:
    """The tests that these trees ask, and those that decide whether they run."""
    found: set[Question] = set()
    pending = list(roots)
    while pending:
        tree = pending.pop()
        measured = [leaf.of for leaf in trees.leaves(tree) if isinstance(leaf, Number)]
        for question in (*trees.questions(tree), *measured):
            if not question.is_setting and question not in found:
                found.add(question)
                pending.append(tests[question].when)
    return sorted(found)


def settle(findings: Findings, ask: Callable[[Mapping[str, Entry]], Answers]) -> Settled:
    roots = [tree for filled in findings.filled for tree in filled.trees.values()]
    tests = {question: findings.tests[question] for question in needed(findings.tests, roots)}
    chosen, ours, settings = _choose(tests, ask)
    fixed: dict[Question, Tree] = {}  # For each test that no check can stand for.
    here: dict[Question, Tree] = {}
    implied: dict[Question, Tree] = {}

    def on_this_machine(tree: Tree) -> Tree:
        own = {q: q.name in settings for q in trees.questions(tree) if q.is_setting}
        return trees.given(tree, here | own)

    for question, test in tests.items():
        when = trees.simplified(trees.given(test.when, fixed), implied)
        answer = ours.get(question, test.answer)
        passes = answer is not False and answer is not None
        here[question] = passes and bool(on_this_machine(when))
        if question in chosen and when is not False:
            tests[question] = Test([chosen[question]], when, answer)
            implied[question] = when
        else:
            fixed[question] = when if passes else False

    def with_number(leaf: Leaf, which: Collection[Question]) -> Leaf:
        is_known = isinstance(leaf, Number) and leaf.of in which
        return str(tests[leaf.of].answer) if is_known and isinstance(leaf, Number) else leaf

    result = Settled({q: test for q, test in tests.items() if q not in fixed}, [], set())
    for filled in findings.filled:
        live, copied = {}, set(filled.template.references(filled.syntax))
        for name, whole in filled.trees.items():
            tree = trees.mapped(trees.given(whole, fixed), lambda leaf: with_number(leaf, fixed))
            theirs: Leaf = filled.values[name]
            if name not in copied and f"{name}_CODE" not in copied:
                tree, theirs = trees.mapped(tree, _as_switch), _as_switch(theirs)
            tree = trees.simplified(tree, implied)
            value = trees.mapped(on_this_machine(tree), lambda leaf: with_number(leaf, tests))
            if isinstance(tree, Branch) and value == theirs:
                live[name] = tree
            elif value != theirs or fixed.keys() & trees.questions(whole):
                result.disputed.add(name)
        result.filled.append(filled._replace(trees=live))
    return result


def _as_switch(leaf: Leaf) -> Leaf:
    return "1" if leaf and (not isinstance(leaf, str) or is_true_for_cmake(leaf)) else None


def _choose(
    tests: Mapping[Question, Test], ask: Callable[[Mapping[str, Entry]], Answers]
) -> tuple[dict[Question, Entry], dict[Question, bool | int], Collection[str]]:
    """Each test's first check that gives upstream's answer; that answer; and the settings."""
    chosen, ours, settings = {}, {}, ask({}).settings
    untried = {question: list(test.entries) for question, test in tests.items()}
    while trying := {question: rest.pop(0) for question, rest in untried.items() if rest}:
        answers = ask({f"test_{question.order}": entry for question, entry in trying.items()})
        for question, entry in trying.items():
            answer, theirs = answers.checks.get(f"test_{question.order}"), tests[question].answer
            if answer is not None and (theirs is None or repr(answer) == repr(theirs)):
                chosen[question], ours[question] = entry, answer
                del untried[question]
    return chosen, ours, settings
