"""YAML as text with line numbers.

No scalar is retyped, so `12.10` and `no` stay what was written: the reader of a value knows
its type. The tree is built from parser events, which lets the limits apply before the cost.
"""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from bzconf.base.errors import BzconfError, Impossible, Malformed, suggest
from bzconf.base.textfile import read_text

MOST_DEPTH = 50
MOST_NODES = 200_000

_TOO_DEEP = f"this is nested over {MOST_DEPTH} levels deep."
_USUAL_FIX = 'indent with spaces, and quote a value that starts with a sign, such as ">=7".'
_PASTED = {"```": "remove the ``` lines.", "\xa0": "replace its no-break spaces with plain ones."}
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def spelling(key: str) -> str:
    """The form in which names are compared."""
    return key.replace("_", "-")


class _Placed(Malformed):
    """An error whose cause starts with its place in the file."""


@dataclass
class Node:
    file: str
    line: int
    value: "str | list[Node] | list[tuple[Node, Node]]"
    kind: str = "text"  # text, list or mapping
    empty: bool = False
    size: int = 1  # With aliases expanded, as is `depth`.
    depth: int = 0

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def error(self, cause: str, fix: str) -> Malformed:
        return _Placed(f"{self.place}: {cause}", fix)

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Give this node's place to any error raised inside."""
        try:
            yield
        except _Placed:
            raise
        except BzconfError as error:
            raise self.error(error.cause, error.fix) from None

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.error(
                f"expected one value, but found a {self.kind}.",
                "write a single value, in quotes if it has a colon or brackets.",
            )
        return self.value

    def texts(self) -> str | list[str]:
        """One value, or a list of values."""
        items: Any = self.value
        return [item.text() for item in items] if self.kind == "list" else self.text()

    def items(self) -> "list[Node]":
        """A list's items; a single value counts as a list of one."""
        items: Any = self.value
        return items if self.kind == "list" else [] if self.empty else [self]

    def pairs(self) -> "list[tuple[Node, Node]]":
        if self.kind != "mapping" and not self.empty and self.value != []:
            found = repr(self.value[:40]) if isinstance(self.value, str) else "a list"
            raise self.error(
                f"expected `name: value` entries, but found {found}.",
                "write one entry a line, with a space after each colon and no leading dash.",
            )
        pairs: Any = self.value
        return pairs if self.kind == "mapping" else []

    def fields(self, valid: Collection[str], what: str = "key") -> "dict[str, Node]":
        """The entries that have a value. `_` and `-` in a key are the same."""
        found = {}
        for key, value in self.pairs():
            name = spelling(key.text())
            if name not in valid:
                raise key.error(f"unknown {what} {key.text()[:60]!r}.", suggest(name, valid))
            if not value.empty:
                found[name] = value
        return found


def load(path: Path, name: str, newest_format: int) -> Node:
    """Read a file of ours, refusing a `version` above `newest_format`."""
    return parse(read_text(path, name), name, newest_format)


def parse(text: str, name: str, newest_format: int) -> Node:
    try:
        root = _Builder(name, yaml.parse(text, _LOADER)).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = f"{name}:{mark.line + 1 if mark else 1}"
        if "nesting depth" in str(error.problem):  # The scanner reads ahead, and has a limit too.
            raise Malformed(f"{place}: {_TOO_DEEP}", "flatten it.") from None
        raise Malformed(
            f"{place}: this is not valid YAML: {error.problem}.",
            next((fix for sign, fix in _PASTED.items() if sign in text), _USUAL_FIX),
        ) from None
    except yaml.YAMLError:
        line = next((n for n, row in enumerate(text.split("\n"), 1) if not row.isprintable()), 1)
        raise Malformed(f"{name}:{line}: this has a control character.", "remove it.") from None
    for key, value in root.pairs():
        if key.text() == "version" and not value.empty:
            _check_format(value, newest_format)
    return root


def _check_format(node: Node, newest: int) -> None:
    number = node.text().strip().removesuffix(".0")
    if not number.isdecimal() or len(number) > 9 or int(number) < 1:
        raise node.error(f"{number[:20]!r} is not a format version.", f"write `version: {newest}`.")
    if int(number) > newest:
        raise Impossible(
            f"{node.place}: this file has format {number}; this bzconf reads up to {newest}.",
            "upgrade bzconf.",
        )


class _Builder:
    def __init__(self, file: str, events: Iterator[Any]) -> None:
        self._file = file
        self._events = events
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        starts = (event for event in self._events if isinstance(event, yaml.NodeEvent))
        roots = [root for event in starts if not (root := self._node(event, 0)).empty]
        if len(roots) > 1:
            raise roots[1].error("a second YAML document starts here.", "remove the `---` line.")
        return roots[0] if roots else Node(self._file, 1, "", empty=True)

    def _node(self, event: Any, level: int) -> Node:
        node = Node(self._file, event.start_mark.line + 1, "")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise node.error(f"*{event.anchor} names no earlier anchor.", "define it first.")
            return self._anchors[event.anchor]
        # YAML takes a leading `!` for a tag, and would drop it. Whoever typed it meant a text.
        tag = event.tag if (event.tag or "").startswith("!") else ""
        if isinstance(event, yaml.ScalarEvent):
            node.value = f"{tag} {event.value}".strip() if tag else event.value
            node.empty = not event.style and node.value in ("", "~", "null", "Null", "NULL")
        elif tag:
            raise node.error(f"{tag[:40]} cannot stand ahead of a list or a mapping.", "remove it.")
        else:
            self._fill(node, isinstance(event, yaml.MappingStartEvent), level + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _fill(self, node: Node, mapping: bool, level: int) -> None:
        children: list[Node] = []
        node.depth = 1
        while level + node.depth - 1 <= MOST_DEPTH:
            if isinstance(event := next(self._events), yaml.CollectionEndEvent):
                node.kind = "mapping" if mapping else "list"
                node.value = _merged(children) if mapping else children
                return
            children.append(child := self._node(event, level))
            node.size += child.size
            node.depth = max(node.depth, child.depth + 1)
            if node.size > MOST_NODES:
                raise child.error(
                    f"the file has over {MOST_NODES} values by here, with its aliases expanded.",
                    "use fewer nested aliases.",
                )
        raise node.error(_TOO_DEEP, "flatten it.")


def _merged(children: list[Node]) -> list[tuple[Node, Node]]:
    """A mapping's entries, with those that `<<` brings in."""
    entries: dict[str, tuple[Node, Node]] = {}
    inherited = []
    for key, value in zip(children[::2], children[1::2], strict=True):
        name = spelling(key.text())
        if name == "<<":
            inherited += [pair for source in value.items() for pair in source.pairs()]
        elif name in entries:
            raise key.error(
                f"duplicate key {key.text()[:60]!r}; it is also on line {entries[name][0].line}.",
                "keep one of the two.",
            )
        else:
            entries[name] = (key, value)
    for key, value in inherited:
        entries.setdefault(spelling(key.text()), (key, value))
    return list(entries.values())
