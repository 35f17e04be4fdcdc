"""The flags that a Bazel command ends up with, in the order that Bazel applies them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bzconf.base.errors import Malformed
from bzconf.workspace.rc.flag_table import takes_value
from bzconf.workspace.rc.reader import RcLine

MOST_CONFIG_DEPTH = 100
MOST_FLAGS = 200_000

_BUILD = ("always", "common", "build")
_INHERITS = {"build": _BUILD, "test": (*_BUILD, "test"), "run": (*_BUILD, "run")}
_SHORT = {"-c": "--compilation_mode", "-j": "--jobs", "-k": "--keep_going"}
_KEYED = {"repo_env", "action_env", "host_action_env", "test_env", "define", "local_resources"}
_TRUTH = {
    **dict.fromkeys(("1", "yes", "y", "true", "t"), "true"),
    **dict.fromkeys(("0", "no", "n", "false", "f"), "false"),
}
_PLATFORM_CONFIG = "enable_platform_specific_config"


class Flag(NamedTuple):
    """`words` are the flag as Bazel takes it; `--x`, `--nox` and `--x=1` have a `value` too."""

    name: str
    value: str
    words: tuple[str, ...]
    line: RcLine
    position: int = 0  # On its line.

    @property
    def key(self) -> str:
        """Two flags with one key override each other, unless they are of a kind that adds up."""
        return f"{self.name}={self.value.partition('=')[0]}" if self.name in _KEYED else self.name

    @property
    def cited(self) -> str:
        """The flag and where it comes from, for a message."""
        return f"{' '.join(self.words)} (from {self.line.place})"

    def __str__(self) -> str:
        return f"--{self.name}={self.value}"


def flags_in(lines: Iterable[RcLine]) -> list[Flag]:
    return [flag for line in lines for flag in _flags_of(line)]


def _flags_of(line: RcLine) -> Iterator[Flag]:
    words, position = line.words, 0
    line = line._replace(words=())  # Without its words, a line is cheap to compare.
    while position < len(words):
        word, start = _SHORT.get(words[position], words[position]), position
        name, equals, value = word.removeprefix("--").partition("=")
        following = words[position + 1] if position + 1 < len(words) else None
        position += 1
        if not word.startswith("-"):  # A target.
            yield Flag("", word, (word,), line, start)
        elif equals:
            plain = value if takes_value(name) else _plain(name, value)
            yield Flag(name, plain, (word,), line, start)
        elif following is not None and takes_value(name):
            position += 1
            yield Flag(name, following, (f"{word}={following}",), line, start)
        elif following is not None and not following.startswith("-"):  # A value, or a target.
            position += 1
            yield Flag(name, following, (word, following), line, start)
        else:
            is_off = name.startswith("no")
            yield Flag(name.removeprefix("no"), str(not is_off).lower(), (word,), line, start)


def _plain(name: str, value: str) -> str:
    if "//" in name and value.lower() not in ("true", "false"):
        return value  # A Starlark flag may be a number or a text.
    return _TRUTH.get(value.lower(), value)


def expand(
    flags: Iterable[Flag], command: str, system: str, configs: Iterable[str] = ()
) -> list[Flag]:
    """All flags of `bazel COMMAND --config=...`, with each config expanded in place."""
    sections: dict[str | None, list[Flag]] = {}
    inherited = [flag for flag in flags if flag.line.command in _INHERITS[command]]
    for flag in sorted(inherited, key=lambda flag: _INHERITS[command].index(flag.line.command)):
        sections.setdefault(flag.line.config, []).append(flag)
    found: list[Flag] = []
    for config in (None, *configs):
        _expand_into(found, sections, config, ())
    switches = [index for index, flag in enumerate(found) if flag.name == _PLATFORM_CONFIG]
    if switches and found[switches[-1]].value == "true":
        platform: list[Flag] = []
        _expand_into(platform, sections, system, ())
        found[switches[-1] + 1 : switches[-1] + 1] = platform
    return found


def _expand_into(
    found: list[Flag],
    sections: dict[str | None, list[Flag]],
    config: str | None,
    outer: tuple[str | None, ...],
) -> None:
    for flag in sections.get(config, ()):
        found.append(flag)
        if len(found) > MOST_FLAGS:
            raise Malformed(
                f"{flag.line.place}: with its configs expanded, a build has over "
                f"{MOST_FLAGS} flags.",
                "name each config once.",
            )
        if flag.name != "config":
            continue
        if flag.value in (*outer, config):
            raise Malformed(
                f"{flag.line.place}: --config={flag.value} turns itself on, which Bazel rejects.",
                "remove it from that line.",
            )
        if len(outer) >= MOST_CONFIG_DEPTH:
            raise Malformed(
                f"{flag.line.place}: configs are nested over {MOST_CONFIG_DEPTH} deep here.",
                "flatten them.",
            )
        _expand_into(found, sections, flag.value, (*outer, config))


def last(flags: Sequence[Flag], key: str) -> Flag | None:
    return next((flag for flag in reversed(flags) if flag.key == key), None)


def is_on(flags: Sequence[Flag], name: str) -> bool | None:
    """What expanded `flags` have for a Boolean flag, or None if none of them sets it."""
    flag = last(flags, name)
    return None if flag is None else flag.value == "true"


def undefined_configs(used: Iterable[Flag], written: Iterable[Flag], command: str) -> list[Flag]:
    """Each `--config` among `used` that no line for `command` defines."""
    defined = {flag.line.config for flag in written if flag.line.command in _INHERITS[command]}
    return [flag for flag in used if flag.name == "config" and flag.value not in defined]
