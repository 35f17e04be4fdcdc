"""A value that depends on yes-or-no questions, as a decision tree.

Every path asks its questions in one order, and no branch has two equal sides. So two trees that
mean the same are the same, and a question that makes no difference drops out.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeAlias


class Question(NamedTuple):
    """A built-in setting, or one of upstream's tests."""

    order: int  # Negative for a setting.
    name: str

    @property
    def is_setting(self) -> bool:
        return self.order < 0


class Number(NamedTuple):
    """What a test measures."""

    of: Question


class Branch(NamedTuple):
    question: Question
    yes: "Tree"
    no: "Tree"


Leaf: TypeAlias = bool | str | Number | None
Tree: TypeAlias = Branch | Leaf

_SETTINGS = ("windows", "macos", "freebsd", "msvc", "clang", "x86_64", "aarch64", "big_endian")
_EXCLUSIVE = (("windows", "macos", "freebsd"), ("msvc", "clang"), ("x86_64", "aarch64"))


def setting(name: str) -> Branch:
    return Branch(Question(_SETTINGS.index(name) - len(_SETTINGS), name), True, False)


def choose(condition: Tree, if_true: Tree, if_false: Tree) -> Tree:
    if not isinstance(condition, Branch):
        return if_true if condition else if_false
    trees = (condition, if_true, if_false)
    first = min(tree.question for tree in trees if isinstance(tree, Branch))
    sides = [
        (tree.yes, tree.no) if isinstance(tree, Branch) and tree.question == first else (tree, tree)
        for tree in trees
    ]
    yes, no = (choose(*side) for side in zip(*sides, strict=True))
    return yes if yes == no else Branch(first, yes, no)


def both(one: Tree, other: Tree) -> Tree:
    return choose(one, other, False)


def either(one: Tree, other: Tree) -> Tree:
    return choose(one, True, other)


def opposite(tree: Tree) -> Tree:
    return choose(tree, False, True)


def mapped(tree: Tree, change: Callable[[Leaf], Tree]) -> Tree:
    if not isinstance(tree, Branch):
        return change(tree)
    asked = Branch(tree.question, True, False)
    return choose(asked, mapped(tree.yes, change), mapped(tree.no, change))


def given(tree: Tree, answers: Mapping[Question, Tree]) -> Tree:
    """With these questions answered, each perhaps by a tree of earlier ones."""
    if not isinstance(tree, Branch):
        return tree
    asked = answers.get(tree.question, Branch(tree.question, True, False))
    return choose(asked, given(tree.yes, answers), given(tree.no, answers))


def simplified(tree: Tree, implied: Mapping[Question, Tree]) -> Tree:
    """Without each question that the others settle. `implied` has what a yes to each one means."""
    possible: Tree = True
    for question in questions(tree):
        follows = implied.get(question, True)
        for group in _EXCLUSIVE:
            for other in group if question.is_setting and question.name in group else ():
                follows = (
                    follows if other == question.name else both(follows, opposite(setting(other)))
                )
        if is_manageable(
            narrower := both(possible, choose(Branch(question, True, False), follows, True))
        ):
            possible = narrower
    meaning = choose(possible, tree, False)
    for question in questions(tree):
        for answer in (True, False):
            if choose(possible, shorter := given(tree, {question: answer}), False) == meaning:
                tree = shorter
    return tree


def _nodes(tree: Tree) -> Iterator[Tree]:
    yield tree
    if isinstance(tree, Branch):
        yield from _nodes(tree.yes)
        yield from _nodes(tree.no)


def questions(tree: Tree) -> list[Question]:
    return sorted({node.question for node in _nodes(tree) if isinstance(node, Branch)})


def leaves(tree: Tree) -> list[Leaf]:
    return list(dict.fromkeys(node for node in _nodes(tree) if not isinstance(node, Branch)))


def is_manageable(tree: Tree) -> bool:
    """A list that grows under each of many tests would double its tree each time."""
    return sum(1 for _ in _nodes(tree)) <= 60


def as_when(tree: Tree, names: Mapping[Question, str]) -> object:
    """A tree of True and False, as the value of `when`."""
    assert isinstance(tree, Branch)
    name = names.get(tree.question, tree.question.name)
    sides = [(name, tree.yes), (f"!{name}", tree.no)]
    for (word, side), (_, other) in (sides, sides[::-1]):
        if side is True:
            return word if other is False else _joined("any", word, as_when(other, names))
    ways = [_joined("all", word, as_when(side, names)) for word, side in sides if side is not False]
    return ways[0] if len(ways) == 1 else {"any": ways}


def _joined(operator: str, word: str, rest: object) -> object:
    if operator == "all":
        return [word, *(rest if isinstance(rest, list) else [rest])]
    return {"any": [word, *(rest["any"] if isinstance(rest, dict) else [rest])]}
