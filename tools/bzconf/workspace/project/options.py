"""Reads the `options` section."""

import re
from pathlib import Path

from bzconf.answers.option import Option, OptionLine, Value, checked, parse_bool, show
from bzconf.base import rc_syntax
from bzconf.base.errors import suggest
from bzconf.base.yamlfile import Node, spelling
from bzconf.workspace.project import conditions, keys
from bzconf.workspace.project.model import choice_setting

_RC_COMMANDS = (
    *("always", "aquery", "build", "common", "coverage", "cquery", "fetch", "info", "query"),
    *("run", "startup", "test"),
)


def name_of(key: Node, what: str) -> str:
    name = key.text()
    if not re.fullmatch(r"[a-z][a-z0-9]*([_-][a-z0-9]+)*", name) or len(name) > 64:
        nearest = re.sub("[^a-z0-9]+", "_", name.lower()).lstrip("0123456789_")[:64].rstrip("_")
        raise key.error(
            f"{name[:70]!r} cannot be the name of {what}.",
            f"use lower-case letters, digits, _ and -, as in {nearest or 'my_name'}.",
        )
    return spelling(name)


def word_list(node: Node | None) -> tuple[str, ...]:
    """A list, or one text with commas or spaces between its items."""
    if node is None:
        return ()
    texts = node.texts()
    words = texts.replace(",", " ").split() if isinstance(texts, str) else texts
    with node.blamed():
        return tuple(checked(word.strip()) for word in words)


def named_entries(section: Node) -> list[tuple[Node, Node]]:
    """A mapping's entries. A list of names, or of such entries, will do too."""
    if section.kind != "list":
        return section.pairs()
    pairs = []
    for item in section.items():
        nothing = Node(item.file, item.line, "", empty=True)
        pairs += item.pairs() if item.kind == "mapping" else [(item, nothing)]
    return pairs


def boolean(node: Node | None, default: bool) -> bool:
    if node is None:
        return default
    with node.blamed():
        return parse_bool(node.text())


def one_line(node: Node | None) -> str:
    if node is None:
        return ""
    with node.blamed():
        return checked(" ".join(node.text().split()))


def one_of(node: Node | None, valid: tuple[str, ...], default: str) -> str:
    word = node.text().strip().lower() if node else default
    if node and word not in valid:
        raise node.error(f"{word[:40]!r} is not one of {', '.join(valid)}.", suggest(word, valid))
    return word


def read_option(key: Node, body: Node) -> Option:
    name, fields = name_of(key, "an option"), body.fields(keys.OPTION)
    kind = one_of(fields.get("type"), keys.TYPES, "choice" if "choices" in fields else "bool")
    for field, needs in (("choices", "choice"), ("min", "int"), ("max", "int")):
        if field in fields and kind != needs:
            raise fields[field].error(f"a {kind} has no `{field}`.", f"write `type: {needs}`.")
    choices = word_list(fields.get("choices"))
    if kind == "choice" and not (choices and all(choices)):
        raise key.error(f"{name} has no choices, or an empty one.", "write `choices: [a, b]`.")
    summary = one_line(fields.get("help"))
    option = Option(
        name,
        kind,
        summary,
        choices=choices,
        own_variables=_variables(fields.get("env")),
        question=f"{name}?" if kind == "bool" else name,
        explanation=summary,
        from_project=True,
        required=boolean(fields.get("required"), False),
        when=conditions.read(fields.get("when")),
        bazelrc=_rc_lines(fields.get("bazelrc"), choices),
    )
    _check_distinct(option, fields.get("choices", key))
    low, high = (
        _value(option, fields.get(field), bound)
        for field, bound in zip(("min", "max"), option.bounds, strict=True)
    )
    assert isinstance(low, int) and isinstance(high, int)
    if low > high:
        raise fields["min"].error(f"{name} has a min above its max.", "swap them.")
    option = option._replace(bounds=(low, high))
    natural: dict[str, Value] = {"bool": False, "int": min(max(0, low), high)}
    stated = fields.get("default")
    if stated and option.required:
        raise stated.error(f"{name} is required, so its default would never count.", "keep one.")
    if stated and stated.kind == "mapping":  # It goes by the CPU's family, as `defaults` may.
        stated = None
    default = _value(option, stated, natural.get(kind, (*choices, "")[0]))
    return option._replace(
        default=default,
        default_help=show(default),
        question=option.question if boolean(fields.get("prompt"), True) else "",
    )


def _check_distinct(option: Option, node: Node) -> None:
    owners: dict[str, str] = {}
    for choice in option.choices:
        setting = choice_setting(option, choice)
        if setting in owners:
            raise node.error(
                f"the choices {owners[setting]!r} and {choice!r} would both be :{setting}.",
                "make them differ in a letter or a digit, and not only in case or signs.",
            )
        owners[setting] = choice


def _value(option: Option, node: Node | None, fallback: Value) -> Value:
    if node is None:
        return fallback
    with node.blamed():
        # A path stays as written: the committed package must not name this machine's folders.
        literal = option._replace(kind="string") if option.kind == "path" else option
        value = literal.parse(node.text(), Path())
    return fallback if value is None else value


def variable_name(node: Node, name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise node.error(f"{name[:60]!r} is not a variable's name.", "write it like MY_NEED_FOO.")
    return name


def _variables(node: Node | None) -> tuple[str, ...]:
    return tuple(variable_name(node, name) for name in word_list(node)) if node else ()


def _rc_lines(node: Node | None, choices: tuple[str, ...]) -> tuple[OptionLine, ...]:
    if node is None:
        return ()
    groups: list[tuple[str | None, Node]] = [(None, node)]
    if node.kind == "mapping":
        for key, _ in node.pairs():
            if key.text() not in choices:
                raise key.error(f"{key.text()!r} is not a choice.", suggest(key.text(), choices))
        groups = [(key.text(), lines) for key, lines in node.pairs()]
    found = []
    for choice, item in ((choice, item) for choice, lines in groups for item in lines.items()):
        for offset, words in rc_syntax.lines(item.text()):
            number = item.line + (offset if "\n" in item.text() else 0)  # A block starts below.
            if words[0].partition(":")[0] not in _RC_COMMANDS or len(words) < 2:
                raise item.error(
                    "an rc line needs a command and a flag.", "write it like `build --define=a=b`."
                )
            with item.blamed():
                found.append(OptionLine(choice, checked(rc_syntax.join(words)), number))
    return tuple(found)
