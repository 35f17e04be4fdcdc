"""The one record from which an option's flag, variable, prompt, saved key and help all come."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base import system
from bzconf.base.errors import Malformed, suggest

Value = bool | int | str | tuple[str, ...] | None  # None is `auto`.
Raw = str | Sequence[str]

_TRUTH = dict.fromkeys(("1", "y", "yes", "t", "true", "on"), True) | dict.fromkeys(
    ("0", "n", "no", "f", "false", "off"), False
)
# A line break cannot be written in an rc file, and a lone surrogate is no text at all.
_UNWRITABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_LONGEST = 4096
FALLBACK = ("fallback",)  # A list, so that no prefix can be taken for it.

# What `configure` takes besides options, and so what no option may be called.
CONTROLS = (
    *("profile", "workspace", "input", "no-input", "fresh", "unset", "dry-run", "check"),
    *("json", "help", "version"),
)


class OptionLine(NamedTuple):
    """An rc line of a project's option, with the choice that needs it and its line in the file."""

    choice: str | None
    text: str
    number: int


class Option(NamedTuple):
    """`kind` is bool, choice, string, int, path, or one of the lists `words` and `paths`.

    It is `wish` for what `--with`, `--without` and `--fallback` say of one dependency: yes, no, a
    prefix or FALLBACK.
    """

    name: str
    kind: str
    help: str
    default: Value = None
    default_help: str = ""
    metavar: str = ""
    choices: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()  # For shell completion.
    bounds: tuple[int, int] = (-(2**31), 2**31 - 1)  # Bazel's integer flags have 32 bits.
    tidy: Callable[[str, Path], str] | None = None  # Checks a text, and gives the form to keep.
    separator: str = ""  # Joins a list, or a repeated flag, into one text.
    flag_names: tuple[str, ...] = ()  # Another script's flags, which come ahead of ours.
    own_variables: tuple[str, ...] = ()
    ambient_variables: tuple[str, ...] = ()  # Set for other tools too: weaker, and never saved.
    # For an ambient variable that has another tool's syntax, what puts its text into ours. Its
    # value is checked only where it is used, and it turns on `turns_on` only where that can work.
    dialects: tuple[tuple[str, Callable[[str], str]], ...] = ()
    question: str = ""
    explanation: str = ""
    from_project: bool = False
    when: str | None = None
    bazelrc: tuple[OptionLine, ...] = ()
    turns_on: str | None = None  # The Boolean option that any value of this one switches on.
    names_tool: bool = False  # Left unstated, another tool may be found that works.
    is_url: bool = False
    required: bool = False  # It has no default.
    shadowed: bool = False  # A project has taken its name, so it has no flag and no variable.

    @property
    def key(self) -> str:
        """Tells a project's option from a built-in one of the same name."""
        return f"project:{self.name}" if self.from_project else self.name

    @property
    def flags(self) -> tuple[str, ...]:
        return self.flag_names or (f"--{self.name}",)

    @property
    def flag(self) -> str:
        return self.flags[0]

    @property
    def identifier(self) -> str:
        """The name in Bazel, JSON and templates."""
        return self.name.replace("-", "_")

    @property
    def variables(self) -> tuple[str, ...]:
        return () if self.shadowed else (f"BZCONF_{self.identifier.upper()}", *self.own_variables)

    @property
    def is_list(self) -> bool:
        return self.kind in ("words", "paths")

    def parse(self, raw: Raw, base: Path) -> Value:
        """Check what a user gave. Relative paths start at `base`."""
        if self.is_list:
            return self._parse_list(raw, base)
        if self.kind == "wish" and tuple(raw) == FALLBACK:
            return FALLBACK
        if not isinstance(raw, str):
            if len(raw) != 1 and not self.separator:
                raise Malformed(f"{self.name} takes one value, not a list.", "give one value.")
            raw = self.separator.join(raw)
        literal = self.from_project and self.kind in ("string", "path")
        text = checked(" ".join(raw.split()) if self.separator else raw if literal else raw.strip())
        if self.kind == "choice":
            return self._parse_choice(text)
        if self.kind == "wish":
            words = {"true": True, "false": False, "auto": None}
            return words[text] if text in words else absolute(text, base)
        if not literal and (text.lower() == "auto" or (not text and self.kind != "bool")):
            return None
        if self.kind == "bool":
            return parse_bool(text)
        return self._parse_int(text) if self.kind == "int" else self._parse_text(text, base)

    def _parse_list(self, raw: Raw, base: Path) -> Value:
        if isinstance(raw, str):
            try:
                raw = raw.split(os.pathsep) if self.kind == "paths" else system.split(raw)
            except ValueError:
                raise Malformed(f"{raw[:60]!r} has an unclosed quote.", "close it.") from None
        if list(raw) == ["auto"]:
            return None
        return tuple(self._parse_text(checked(item), base) for item in raw if item)

    def _parse_text(self, text: str, base: Path) -> str:
        if text and self.kind in ("path", "paths"):
            text = checked(absolute(text, base))
        return self.tidy(text, base) if self.tidy else text

    def _parse_choice(self, text: str) -> str | None:
        alike = [choice for choice in self.choices if choice.lower() == text.lower()]
        if text in self.choices or len(alike) == 1:
            return text if text in self.choices else alike[0]
        if text.lower() == "auto":
            return None
        raise Malformed(
            f"{text[:60]!r} is not a choice of {self.name} ({', '.join(self.choices[:12])}).",
            suggest(text, self.choices),
        )

    def _parse_int(self, text: str) -> int:
        low, high = self.bounds
        if not re.fullmatch(r"[+-]?[0-9]+", text):
            raise Malformed(f"{text[:60]!r} is not a whole number.", "write digits only.")
        if not low <= int(text) <= high:
            raise Malformed(f"{self.name} cannot be {text[:60]}.", f"give {low} to {high}.")
        return int(text)


def parse_bool(text: str) -> bool:
    if (truth := _TRUTH.get(text.strip().lower())) is None:
        raise Malformed(f"{text[:60]!r} is neither yes nor no.", "write yes or no (or 1 or 0).")
    return truth


def checked(text: str) -> str:
    """`text`, if it can be written in an rc file."""
    if len(text) > _LONGEST:
        raise Malformed(f"a value is longer than {_LONGEST} characters.", "shorten it.")
    if _UNWRITABLE.search(text):
        raise Malformed(
            f"{text[:200]!a} has a line break, a control character or a byte that is not UTF-8.",
            "remove it: Bazel's rc files cannot hold one.",
        )
    return text


def absolute(text: str, base: Path) -> str:
    return os.path.normpath(base / os.path.expanduser(text))


def tidy_program(text: str, base: Path) -> str:
    """A program's path is made absolute, and its bare name is left for PATH."""
    is_path = re.match(r"[^ ]*[/\\]", text) or ("/" in text and (base / text).exists())
    return absolute(text, base) if is_path and " /" not in text else text


def show(value: Value) -> str:
    """A value as a user would type it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        "auto" if value is None else system.join(value) if isinstance(value, tuple) else str(value)
    )
