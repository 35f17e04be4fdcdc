"""The condition of a CMake `if`, as a tree over upstream's tests."""

import operator
import re
from collections.abc import Callable, Sequence

from bzconf.importer import trees
from bzconf.importer.cmake_files import Quoted
from bzconf.importer.templates import is_true_for_cmake
from bzconf.importer.trees import Leaf, Number, Tree

_NUMERIC = {
    "EQUAL": ("==", operator.eq),
    "LESS": ("<", operator.lt),
    "GREATER": (">", operator.gt),
    "LESS_EQUAL": ("<=", operator.le),
    "GREATER_EQUAL": (">=", operator.ge),
}
_ENDS = ("AND", "OR", ")")


class _Unknown(Exception):
    """Only CMake can tell."""


def truth(value: Tree) -> Tree:
    return trees.mapped(value, lambda leaf: not isinstance(leaf, str) or is_true_for_cmake(leaf))


class Reader:
    """`variable` gives a variable's value, or None. `compare` asks that of a measured number."""

    def __init__(
        self, variable: Callable[[str], Tree], compare: Callable[[Number, str], Tree]
    ) -> None:
        self._variable, self._compare = variable, compare
        self._words: list[str] = []

    def read(self, words: Sequence[str]) -> Tree:
        """None where only CMake can tell."""
        self._words = list(words)
        try:
            tree = self._joined()
        except (_Unknown, IndexError, re.error):
            return None
        return None if self._words or not trees.is_manageable(tree) else tree

    def _joined(self) -> Tree:
        """In CMake, AND binds no tighter than OR."""
        tree = self._one()
        while self._words and self._words[0] in ("AND", "OR"):
            tree = (trees.both if self._words.pop(0) == "AND" else trees.either)(tree, self._one())
        return tree

    def _one(self) -> Tree:
        word = self._words.pop(0)
        if word == "NOT":
            return trees.opposite(self._one())
        if word == "(":
            tree = self._joined()
            self._words.pop(0)
            return tree
        if not self._words or self._words[0] in _ENDS:
            is_constant = re.fullmatch(r"(?i)on|yes|true|y|[1-9]\d*", word)
            return bool(is_constant) or truth(self._value(word, otherwise=""))
        if word == "DEFINED":
            raise _Unknown
        sign, other = self._words.pop(0), self._words.pop(0)
        right = other if sign == "MATCHES" else self._value(other, otherwise=other)
        return trees.mapped(
            self._value(word, otherwise=word),
            lambda a: trees.mapped(right, lambda b: self._comparison(a, sign, b)),
        )

    def _value(self, word: str, otherwise: str) -> Tree:
        if reference := re.fullmatch(r"\$\{(\w+)\}", word):
            return self._variable(reference[1]) or ""
        if "${" in word:
            raise _Unknown
        value = None if isinstance(word, Quoted) else self._variable(word)
        return otherwise if value is None else value

    def _comparison(self, left: Leaf, sign: str, right: Leaf) -> Tree:
        if isinstance(left, Number) and isinstance(right, str) and right.isdecimal():
            if sign not in _NUMERIC and sign != "STREQUAL":
                raise _Unknown
            return self._compare(left, f"{_NUMERIC.get(sign, ['=='])[0]} {right}")
        if not isinstance(left, str) or not isinstance(right, str):
            raise _Unknown
        if sign == "STREQUAL":
            return left == right
        if sign == "MATCHES":
            return bool(re.search(right, left))
        if sign not in _NUMERIC:
            raise _Unknown
        return left.isdecimal() and right.isdecimal() and _NUMERIC[sign][1](int(left), int(right))
