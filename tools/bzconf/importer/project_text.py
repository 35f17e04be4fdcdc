"""Adds checks to the text of `bzconf.yaml`, and leaves every byte that was there."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Mapping

import yaml

from bzconf.base.errors import Impossible
from bzconf.base.paths import PROJECT_FILE
from bzconf.base.yamlfile import spelling
from bzconf.importer.findings import Entry
from bzconf.workspace.project import keys
from bzconf.workspace.project.checks import autoconf_name

_PLAIN = re.compile(r"[\w-][\w./+=-]*( [\w./*]+)*", re.ASCII)
_SHARED = 2  # A list of more words than this is written once, and then by its anchor.


def with_checks(text: str, checks: Mapping[str, Entry]) -> str:
    if not checks:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    root = _root(text)
    sections = {spelling(key.value): (key, value) for key, value in (root.value if root else ())}
    has_own = bool(sections.keys() & {"checks", "have", "check-defaults"})
    usual: Entry = {"language": "c++"}
    if "check-defaults" in sections:  # Nothing of the user's defaults may reach these checks.
        stated = sections["check-defaults"][1].value or ()
        usual = {spelling(key.value): None for key, _ in stated}
    elif not has_own:
        usual = _commonest(checks)
    in_brackets = bool(root and root.flow_style) or _is_in_brackets(sections.get("checks"))
    start = ""
    if not has_own:
        lists, checks = _short_lists(checks, usual)
        start = "".join(
            f"{line}{',' * in_brackets}\n" for line in [f"check-defaults: {_flow(usual)}", *lists]
        )
    lines = _Writer(text, usual, in_brackets=in_brackets).lines(checks)
    if "checks" in sections:
        at, added = _in_section(text, *sections["checks"], lines, in_brackets=in_brackets)
    else:
        added = start
        if root and in_brackets:
            at = text.index("{", root.start_mark.index) + 1
            added = f"\n{added}checks: {{\n{textwrap.indent(lines, '  ')}}},\n"
        else:
            at = root.end_mark.index if root else len(text)
            added = f"{added}checks:\n{textwrap.indent(lines, '  ')}"
            added = textwrap.indent(added, " " * (root.start_mark.column if root else 0))
            added = added if text[at - 1 : at] in ("", "\n") else f"\n{added}"
    return text[:at] + added.replace("\n", newline) + text[at:]


def with_empty_section(text: str) -> str:
    """The package has `configure_file` only if the file has a section for checks."""
    root = _root(text)
    at, line = root.start_mark.index if root else len(text), "check-defaults: {}"
    if root and root.flow_style:
        return f"{text[: at + 1]}{line}, {text[at + 1 :]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    start = "" if root or text[-1:] in ("", "\n") else newline
    return (
        text[:at]
        + start
        + line
        + newline
        + " " * (root.start_mark.column if root else 0)
        + text[at:]
    )


def _root(text: str) -> yaml.MappingNode | None:
    documents = yaml.compose_all(text, yaml.BaseLoader)
    return next((node for node in documents if isinstance(node, yaml.MappingNode)), None)


def _is_in_brackets(section: tuple[yaml.Node, yaml.Node] | None) -> bool:
    return bool(section and isinstance(section[1], yaml.MappingNode) and section[1].flow_style)


def _in_section(
    text: str, key: yaml.Node, value: yaml.Node, lines: str, *, in_brackets: bool
) -> tuple[int, str]:
    """Where to add to a section that exists, and what."""
    is_empty = isinstance(value, yaml.ScalarNode) and not value.value and not in_brackets
    is_alias = value.start_mark.index < key.start_mark.index
    if is_alias or not (is_empty or isinstance(value, yaml.MappingNode)):
        raise Impossible(
            f"import cannot add to `checks` as {PROJECT_FILE}:{key.start_mark.line + 1} has it.",
            "write its entries below it, or remove that line.",
        )
    column = key.start_mark.column + 2
    if in_brackets:
        return text.index("{", value.start_mark.index) + 1, "\n" + textwrap.indent(
            lines, " " * column
        ) + " " * column
    column = column if is_empty else value.value[0][0].start_mark.column
    end = text.find("\n", key.end_mark.index)
    return (end + 1 or len(text)), "\n" * (end < 0) + textwrap.indent(lines, " " * column)


def _is_short(name: str, entry: Entry) -> str | None:
    """The list under `have` that can say it, if one can."""
    for kind, (key, start) in keys.HAVE_KINDS.items():
        subject = entry.get(key)
        subject = subject[0] if isinstance(subject, list) and len(subject) == 1 else subject
        is_bare = entry.keys() <= {key, "language", "defines"} and isinstance(subject, str)
        if is_bare and name == start + autoconf_name(str(subject)).lower():
            return kind
    return None


def _commonest(checks: Mapping[str, Entry]) -> Entry:
    """The defaults that let the most checks go in the short lists."""
    asking = [entry for name, entry in checks.items() if _is_short(name, entry)]
    counts = Counter(json.dumps(_defaults_of(entry)) for entry in asking or [{"language": "c"}])
    usual: Entry = json.loads(counts.most_common(1)[0][0])
    return usual


def _defaults_of(entry: Entry) -> Entry:
    return {key: entry[key] for key in ("language", "defines") if key in entry}


def _short_lists(checks: Mapping[str, Entry], usual: Entry) -> tuple[list[str], dict[str, Entry]]:
    """The section `have`, if it has anything, and the other checks."""
    lists: dict[str, list[str]] = {}
    others = {}
    for name, entry in checks.items():
        if (kind := _is_short(name, entry)) and _defaults_of(entry) == usual:
            subject = entry[keys.HAVE_KINDS[kind][0]]
            lists.setdefault(kind, []).append(
                _flow(subject[0] if isinstance(subject, list) else subject)
            )
        else:
            others[name] = entry
    lines = []
    for kind, words in lists.items():
        text = ", ".join(word.replace(" ", "\0") for word in words)
        lines += textwrap.wrap(
            f"{kind}: [{text}],",
            100,
            initial_indent="  ",
            subsequent_indent="    ",
            break_on_hyphens=False,
            break_long_words=False,
        )
    section = "\n".join(["have: {", *lines, "}"]).replace("\0", " ")
    return [section] if lists else [], others


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    is_plain = _PLAIN.fullmatch(str(value)) and str(value).lower() not in ("null", "-")
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


class _Writer:
    """`usual` has the defaults in force. One whose value is not known is None."""

    def __init__(self, text: str, usual: Entry, *, in_brackets: bool) -> None:
        self._text, self._usual, self._in_brackets = text, usual, in_brackets
        self._anchors: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def lines(self, checks: Mapping[str, Entry]) -> str:
        entries = {name: self._stated(entry) for name, entry in checks.items()}
        self._uses = Counter(_flow(value) for entry in entries.values() for value in entry.values())
        return "".join(self._entry(name, entry) for name, entry in entries.items())

    def _stated(self, entry: Entry) -> Entry:
        if "language" not in entry:  # It only names a condition.
            return entry
        cleared: Entry = {key: [] for key in self._usual if key not in ("required", "when")}
        cleared |= {"required": "false"} if "required" in self._usual else {}
        stated = entry | {key: value for key, value in cleared.items() if key not in entry}
        return {key: value for key, value in stated.items() if value != self._usual.get(key)}

    def _entry(self, name: str, entry: Entry) -> str:
        code = str(entry.get("compiles", ""))
        is_block = (
            code.count("\n") > 1 and not self._in_brackets and code.replace("\n", "").isprintable()
        )
        parts = [
            f"{k}: {self._value(k, v)}" for k, v in entry.items() if k != "compiles" or not is_block
        ]
        if not is_block:
            return f"{name}: {{{', '.join(parts)}}}{',' * self._in_brackets}\n"
        block = f"compiles: |{'2' * code.startswith(' ')}\n{textwrap.indent(code, '  ')}"
        return f"{name}:\n" + textwrap.indent("".join(f"{part}\n" for part in parts) + block, "  ")

    def _value(self, key: str, value: object) -> str:
        text = _flow(value)
        if not isinstance(value, list) or key == "when":
            return text
        if len(value) == 1 and not re.search("[ ,]", value[0]):
            return _flow(value[0])
        if len(value) <= _SHARED or self._uses[text] < 2:
            return text
        if text in self._anchors:
            return f"*{self._anchors[text]}"
        number = len(self._anchors) + 1
        while f"&list{number}" in self._text or f"list{number}" in self._anchors.values():
            number += 1
        self._anchors[text] = f"list{number}"
        return f"&list{number} {text}"
