"""`--with`, `--without` and `--fallback`. Each name in these lists is an answer of its own."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from bzconf.answers.option import FALLBACK, Option, Raw, Value
from bzconf.base.errors import Malformed, suggest

LISTS: dict[str, Value] = {"with": True, "without": False, "fallback": FALLBACK}
_START = "with:"
_WORDS = Option("with", "words", "")


def identifier(name: str) -> str:
    """A dependency's name as settings and macros have it: `gtk+-3.0` is `gtkx_3_0`."""
    return re.sub("[^a-z0-9]", "_", name.lower().replace("+", "x"))


def option_for(name: str) -> Option:
    """The option that holds one dependency's wish. It has no flag or variable of its own."""
    own = _START + identifier(name).replace("_", "-")
    return Option(own, "wish", "", from_project=True, shadowed=True)


def read(which: str, raw: Raw, base: Path, options: Iterable[Option]) -> dict[str, Value]:
    """What one of the lists says, by each option's key. Relative prefixes start at `base`."""
    known = {option.name: option for option in options if option.kind == "wish"}
    entries = _WORDS.parse(raw, base)
    values: dict[str, Value] = {}
    for entry in entries if isinstance(entries, tuple) else ():
        names, equals, prefix = entry.partition("=")
        if equals and (which != "with" or not prefix):
            raise Malformed(
                f"{which} {entry[:80]}: "
                + ("it takes no prefix." if prefix else "the prefix is empty."),
                f"write --{which} {names}, or --with {names}=PREFIX.",
            )
        for name in filter(None, map(str.strip, names.split(","))):
            option = known.get(option_for(name).name)
            if not option:
                valid = [own.removeprefix(_START) for own in known]
                raise Malformed(
                    f"the project has no dependency {name[:60]!r}.", suggest(name, valid)
                )
            values[option.key] = option.parse(prefix, base) if prefix else LISTS[which]
    return values


def combined(*lists: dict[str, Value]) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for key, value in (pair for one in lists for pair in one.items()):
        if key in values:
            name, first, second = key.rpartition(":")[2], _list_of(values[key]), _list_of(value)
            raise Malformed(f"--{first} {name} contradicts --{second} {name}.", "drop one.")
        values[key] = value
    return values


def _list_of(value: Value) -> str:
    return next((name for name, meant in LISTS.items() if value == meant), "with")


def meant_by(name: str, saved: Mapping[str, Raw]) -> list[str]:
    """The saved wishes that `--unset NAME` drops."""
    wishes = [key for key in saved if key.startswith(_START)]
    if name == "fallback":
        return [key for key in wishes if tuple(saved[key]) == FALLBACK]
    return wishes if name in LISTS else [w for w in wishes if w == option_for(name).name]
