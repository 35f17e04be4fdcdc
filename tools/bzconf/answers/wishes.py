"""`--with` and `--without`. They are lists, but each name in them is an answer of its own."""

import re
from collections.abc import Iterable
from pathlib import Path

from bzconf.answers.option import Option, Raw, Value
from bzconf.base.errors import Malformed, suggest

LISTS = ("with", "without")
_START = "with:"
_WORDS = Option("with", "words", "")


def identifier(name: str) -> str:
    """A dependency's name as settings and macros have it: `gtk+-3.0` is `gtkx_3_0`."""
    return re.sub("[^a-z0-9]", "_", name.lower().replace("+", "x"))


def option_for(name: str) -> Option:
    """It has no flag and no variable of its own."""
    own = _START + identifier(name).replace("_", "-")
    return Option(own, "wish", "", from_project=True, shadowed=True)


def read(which: str, raw: Raw, base: Path, options: Iterable[Option]) -> dict[str, Value]:
    """What one of the two lists says, by each option's key. Relative prefixes start at `base`."""
    known = {option.name: option for option in options if option.kind == "wish"}
    entries = _WORDS.parse(raw, base)
    values: dict[str, Value] = {}
    for entry in entries if isinstance(entries, tuple) else ():
        names, equals, prefix = entry.partition("=")
        if equals and (which == "without" or not prefix):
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
            values[option.key] = option.parse(prefix, base) if prefix else which == "with"
    return values


def combined(wanted: dict[str, Value], unwanted: dict[str, Value]) -> dict[str, Value]:
    for key in wanted.keys() & unwanted.keys():
        name = key.rpartition(":")[2]
        raise Malformed(f"--with {name} contradicts --without {name}.", "drop one.")
    return wanted | unwanted


def meant_by(name: str, saved_names: Iterable[str]) -> list[str]:
    """The saved wishes that `--unset NAME` drops."""
    wishes = [saved for saved in saved_names if saved.startswith(_START)]
    return wishes if name in LISTS else [w for w in wishes if w == option_for(name).name]
