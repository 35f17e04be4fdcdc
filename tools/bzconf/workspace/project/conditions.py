"""What `when` says: a setting, or several that are joined with not, all and any."""

import re
from collections.abc import Callable, Iterator

from bzconf.base.yamlfile import Node

OPERATORS = ("not", "all", "any")
_ONE_SETTING = re.compile(
    r"(?P<not>! ?|not )?:?(?P<name>[a-z][\w.+-]*)( ?(?P<sign>==?|!=) ?(?P<choice>[^=!&|]+))?",
    re.ASCII,
)
_HOW = 'write a name, "!name" in quotes, a list for all of them, or {any: [a, b]}.'


class Condition(str):
    """Its text is a setting's name, or else words such as `linux and not avx2`.

    That text is among the matching settings while the condition holds.
    """

    operator: str  # Empty for a setting.
    operands: tuple["Condition", ...]

    def __new__(cls, text: str, operator: str = "", *operands: "Condition") -> "Condition":
        condition = super().__new__(cls, text)
        condition.operator, condition.operands = operator, operands
        return condition

    def holds(self, setting: Callable[[str], bool | None]) -> bool | None:
        """None where it turns on a setting that has no answer."""
        if not self.operator:
            return setting(self)
        answers = [operand.holds(setting) for operand in self.operands]
        if self.operator == "not":
            return None if answers[0] is None else not answers[0]
        decisive = self.operator == "any"
        if decisive in answers:
            return decisive
        return None if None in answers else not decisive

    def renamed(self, new_name: Callable[[str], str]) -> "Condition":
        if not self.operator:
            return Condition(new_name(self))
        return joined(self.operator, *(operand.renamed(new_name) for operand in self.operands))


def joined(operator: str, *operands: Condition) -> Condition:
    operands = tuple(dict.fromkeys(operands))
    if operator == "not" and operands[0].operator == "not":
        return operands[0].operands[0]
    if operator != "not" and len(operands) == 1:
        return operands[0]
    words = [f"({one})" if one.operator in ("all", "any") else one for one in operands]
    if operator == "not":
        return Condition(f"not {words[0]}", operator, *operands)
    return Condition((" and " if operator == "all" else " or ").join(words), operator, *operands)


def of(when: str) -> Condition:
    return when if isinstance(when, Condition) else Condition(when)


def names_in(when: str | None) -> Iterator[str]:
    """Every setting that it names."""
    if when and not of(when).operator:
        yield when
    for operand in of(when or "").operands:
        yield from names_in(operand)


def implied_by(when: str | None) -> Iterator[str]:
    """The settings that must match for it to hold."""
    if when and not of(when).operator:
        yield when
    elif when and of(when).operator == "all":
        for operand in of(when).operands:
            yield from implied_by(operand)


def read(node: Node | None) -> Condition | None:
    return _read(node) if node else None


def _read(node: Node) -> Condition:
    if node.kind == "text":
        return _read_setting(node)
    if node.kind == "list":
        return joined("all", *_read_each(node))
    parts = []
    for operator, body in node.fields(OPERATORS).items():
        operands = _read_each(body)
        if operator == "not" and len(operands) > 1:
            raise body.error(
                "`not` of a list could mean none of them, or not all of them.",
                "write {not: {any: [a, b]}} or {not: {all: [a, b]}}.",
            )
        parts.append(joined(operator, *operands))
    if not parts or len(parts) < len(node.pairs()):
        raise node.error("this condition is empty.", _HOW)
    return joined("all", *parts)


def _read_each(node: Node) -> list[Condition]:
    if not node.items():
        raise node.error("this condition is empty.", _HOW)
    return [_read(item) for item in node.items()]


def _read_setting(node: Node) -> Condition:
    """`:a`, `a-b` and `a = b` are the settings `a`, `a_b` and `a_b`."""
    text = " ".join(node.text().lower().split())
    if not (match := _ONE_SETTING.fullmatch(text)):
        raise node.error(f"{text[:60]!r} is not a condition.", _HOW)
    name = "_".join(filter(None, (match["name"], match["choice"])))
    setting = Condition(re.sub("[^a-z0-9]", "_", name.replace("+", "x")))
    is_negated = bool(match["not"]) != (match["sign"] == "!=")
    return joined("not", setting) if is_negated else setting
