"""Names such as `{cuda.path}` in an option's rc lines, which stand for texts of the JSON plan."""

import re
from collections.abc import Mapping
from typing import Any

from bzconf.base.errors import Impossible, Malformed, suggest
from bzconf.base.yamlfile import spelling
from bzconf.engine.request import Request

_NAME = re.compile(r"\{([a-z_]+)((?:\.[\w+-]+)*)\}")


def may_be_in(text: str) -> bool:
    """Before the plan is known, any name in braces may turn out to be one of its own."""
    return any(match[0] != "{value}" for match in _NAME.finditer(text))


def fill(word: str, value: str, plan: Mapping[str, Any], place: str) -> str:
    """In one pass, so that a user's value stays text."""
    texts = _flattened(plan)

    def text_of(match: re.Match[str]) -> str:
        name = spelling(match[1] + match[2])
        if name == "value":
            return value
        if texts.get(name) is not None:
            return str(texts[name])
        if not _is_meant(match, plan):
            return match[0]
        condition = match[1]
        if condition in ("dependencies", "locations"):
            condition = f"have_{match[2].split('.')[1]}"
        raise Impossible(
            f"{place}: {match[0]} has no value in this configuration.",
            f"give that option a `when`, such as `when: {condition}`, or turn it on.",
        )

    return _NAME.sub(text_of, word)


def check(text: str, plan: Mapping[str, Any], request: Request, place: str) -> None:
    """Refuse a name that is wrong on every machine, whether or not its line is in force."""
    declared = (name for one in request.declarations.values() for name in one.plan_names)
    known = {*_flattened(plan), *map(spelling, declared)}
    for match in _NAME.finditer(text):
        name = spelling(match[1] + match[2])
        if _is_meant(match, plan) and name not in known:
            alike = [
                other.replace("-", "_")
                for other in known
                if other.startswith(spelling(match[1]) + ".")
            ]
            raise Malformed(
                f"{place}: the plan has no text {match[0]}.", suggest(match[0][1:-1], alike)
            )


def _is_meant(match: re.Match[str], plan: Mapping[str, Any]) -> bool:
    return match[1] in plan and bool(match[2] or match[1] in ("cxx", "profile"))


def _flattened(value: Any, name: str = "") -> dict[str, str | None]:
    """A list is its items with commas between them."""
    if isinstance(value, Mapping):
        found: dict[str, str | None] = {}
        for key, inner in value.items():
            found |= _flattened(inner, f"{name}.{spelling(key)}".lstrip("."))
        return found
    if isinstance(value, list):
        return {name: ",".join(map(str, value))}
    return {
        name: None
        if value is None
        else str(value).lower()
        if isinstance(value, bool)
        else str(value)
    }
