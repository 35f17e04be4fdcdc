"""Turns upstream's settled tests into named checks, and into the arguments of `configure_file`."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from bzconf.importer import settling, trees
from bzconf.importer.findings import Entry, Filled
from bzconf.importer.settling import Settled
from bzconf.importer.templates import is_true_for_cmake
from bzconf.importer.trees import Branch, Leaf, Number, Question, Tree


@dataclass
class Call:
    """A call of `configure_file`. What is in `values` and `undefined` is frozen."""

    filled: Filled
    values: dict[str, str] = field(default_factory=dict)
    undefined: list[str] = field(default_factory=list)
    checked_values: dict[str, dict[str, str]] = field(default_factory=dict)

    def leave_out(self, names: Collection[str]) -> None:
        self.values = {name: text for name, text in self.values.items() if name not in names}
        self.undefined = [name for name in self.undefined if name not in names]
        for condition, values in list(self.checked_values.items()):
            self.checked_values[condition] = {n: t for n, t in values.items() if n not in names}
            if not self.checked_values[condition]:
                del self.checked_values[condition]


class Port:
    """`reserved` are the names that no check may have."""

    def __init__(self, settled: Settled, reserved: Collection[str]) -> None:
        self.calls = [Call(filled) for filled in settled.filled]
        self._tests, self._reserved = settled.tests, set(reserved)
        self._in_templates = {name.lower() for filled in settled.filled for name in filled.values}
        self._names: dict[Question, str] = {}
        self._macros: dict[str, str] = {}  # Of each check that is a name in a template.
        self._copies: dict[str, tuple[Entry, Tree]] = {}  # Each other check, and its `when`.
        self._lines: dict[str, Tree] = {}  # The tree of each name that has a check.
        self._conditions: dict[Tree, str] = {}
        pending = [(call, name) for call in self.calls for name in call.filled.values]
        # A test takes the name that upstream gave it, before another name can take the test.
        pending.sort(key=lambda pair: not self._is_own(pair[1], pair[0].filled.trees.get(pair[1])))
        rest = [(call, name, self._name_check(call, name)) for call, name in pending]
        roots = [tree for filled in settled.filled for tree in filled.trees.values()]
        for question in settling.needed(self._tests, roots):
            if question not in self._names:
                self._names[question] = self._new_name(question.name)
        for call, name, tree in rest:
            self._state(call, name, tree)

    def checks(self) -> dict[str, Entry]:
        found = {
            self._names[question]: (self._tests[question].entries[0], self._tests[question].when)
            for question in sorted(self._names)
        }
        checks = {}
        for name, (entry, when) in (found | self._copies).items():
            checks[name] = dict(entry)
            if isinstance(when, Branch):
                checks[name]["when"] = trees.as_when(when, self._names)
            if self._macros.get(name, name.upper()) != name.upper():
                checks[name]["macro"] = self._macros[name]
        return checks

    def _is_own(self, name: str, tree: Tree) -> bool:
        return any(question.name == name for question in trees.questions(tree))

    def _new_name(self, words: str, *, is_macro: bool = False) -> str:
        stem = re.sub("[^a-z0-9]+", "_", words.lower()).strip("_")[:56].rstrip("_")
        stem = stem if stem[:1].isalpha() else f"has_{stem}".rstrip("_")
        name, number = stem, 1
        while name in self._reserved or (
            name in self._in_templates and not (is_macro and name == words.lower())
        ):
            number += 1
            name = f"{stem}_{number}"
        self._reserved.add(name)
        if is_macro:
            self._macros[name] = words
        return name

    def _name_check(self, call: Call, name: str) -> Tree:
        """Gives the name a check whose macro it is, if that can be. Returns what is left to say."""
        tree = call.filled.trees.get(name)
        if not isinstance(tree, Branch):
            return None
        leaves = trees.leaves(tree)
        numbers = [leaf for leaf in leaves if isinstance(leaf, Number)]
        has_zero = call.filled.syntax == "autoconf" and re.match(
            "HAVE_DECL_|SIZEOF_|ALIGNOF_", name
        )
        # The project's header has this macro too, where one such as `const` would do harm.
        is_switch = set(leaves) == {"1", "0" if has_zero else None} and re.match(
            r"_*[A-Z]\w*$", name
        )
        if not (numbers or is_switch) or self._lines.get(name, tree) != tree:
            return tree
        own: Leaf = min(numbers, key=lambda number: number.of.name != name) if numbers else "1"
        holds = trees.mapped(tree, lambda leaf: leaf == own)
        if name not in self._lines:
            self._lines[name] = tree
            self._add_check(name, holds, own)
        is_said = (own, "0" if has_zero else None)
        return (
            trees.mapped(
                tree, lambda leaf: leaf if leaf not in is_said and isinstance(leaf, str) else None
            )
            or False
        )

    def _add_check(self, macro: str, holds: Tree, own: Leaf) -> None:
        name = self._new_name(macro, is_macro=True)
        question = own.of if isinstance(own, Number) else trees.questions(holds)[0]
        is_whole = not question.is_setting and holds == Branch(question, True, False)
        is_number = is_whole and self._tests[question].entries[0].keys() & {"sizeof", "alignof"}
        if is_whole and question not in self._names and bool(is_number) == isinstance(own, Number):
            self._names[question] = name
        else:
            entry = self._tests[question].entries[0] if isinstance(own, Number) else {}
            self._copies[name] = (entry, holds)

    def _state(self, call: Call, name: str, tree: Tree) -> None:
        """`tree` is None for a frozen name, and False for one whose check says all."""
        if tree is None:
            text = call.filled.values[name]
            is_copied = name in call.filled.template.references(call.filled.syntax)
            if text is None or not (is_copied or is_true_for_cmake(text)):
                call.undefined.append(name)
            else:
                call.values[name] = text
            return
        for text in (leaf for leaf in trees.leaves(tree) if isinstance(leaf, str)):
            condition = self._condition(name, trees.mapped(tree, lambda leaf: leaf == text))  # noqa: B023
            call.checked_values.setdefault(condition, {})[name] = text

    def _condition(self, name: str, holds: Tree) -> str:
        """A condition of several settings becomes a check, to have a name."""
        when = trees.as_when(holds, self._names)
        if isinstance(when, str):
            return when
        if trees.opposite(holds) in self._conditions:
            return f"!{self._conditions[trees.opposite(holds)]}"
        if holds not in self._conditions:
            self._conditions[holds] = self._new_name(f"case_of_{name}")
            self._copies[self._conditions[holds]] = ({}, holds)
        return self._conditions[holds]
