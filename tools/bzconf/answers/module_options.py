"""`--set`. It is a list, but each entry answers one option of a module."""

from collections.abc import Iterable
from pathlib import Path

from bzconf.answers.option import Option, Raw, Value
from bzconf.base.errors import Malformed, suggest
from bzconf.base.yamlfile import spelling

LIST = "set"
_WORDS = Option(LIST, "words", "")


def is_of_module(name: str) -> bool:
    """A module's option is named `MODULE.OPTION`, and no other option has a dot."""
    return "." in name


def read(raw: Raw, base: Path, options: Iterable[Option]) -> dict[str, Value]:
    """What the list says, by each option's key. Relative paths start at `base`."""
    known = {option.name: option for option in options if is_of_module(option.name)}
    entries = _WORDS.parse(raw, base)
    values: dict[str, Value] = {}
    for entry in entries if isinstance(entries, tuple) else ():
        name, equals, text = entry.partition("=")
        option = known.get(spelling(name.strip().removeprefix("@").lower()))
        if not option:
            raise Malformed(
                f"set {entry[:80]}: no listed module has such an option.",
                suggest(name, known) if known else "list the module under `modules` first.",
            )
        if not equals:
            raise Malformed(f"set {name}: there is no value.", f"write {option.flag}.")
        try:
            values[option.key] = option.parse(text, base)
        except Malformed as error:
            raise Malformed(f"set {name}: {error.cause}", error.fix) from None
    return values
