"""The options that a Bazel command ends up with, in the order that Bazel applies them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bzconf.rcfile.reader import RcLine

_INHERITS = {"build": ("always", "common", "build"), "test": ("always", "common", "build", "test")}
# Flags of interest whose value may be the next word.
_TAKES_VALUE = {
    *("config", "copt", "cxxopt", "conlyopt", "linkopt", "host_copt", "host_cxxopt"),
    *("host_linkopt", "per_file_copt", "repo_env", "action_env", "test_env", "define", "jobs"),
    *("compilation_mode", "dynamic_mode", "platforms", "python_path", "local_resources"),
    *("disk_cache", "remote_cache", "remote_executor", "test_size_filters"),
    *("test_tag_filters", "build_tag_filters"),
}
_SHORT = {"-c": "--compilation_mode", "-j": "--jobs"}
_KEYED = {"repo_env", "action_env", "test_env", "define", "local_resources"}


class Flag(NamedTuple):
    name: str
    value: str
    line: RcLine

    @property
    def key(self) -> str:
        """Two flags with one key override each other, unless they are of a kind that adds up."""
        return f"{self.name}={self.value.partition('=')[0]}" if self.name in _KEYED else self.name

    def __str__(self) -> str:
        return f"--{self.name}={self.value}"


def flags_in(line: RcLine) -> Iterator[Flag]:
    """The flags of one line. `--x`, `--nox` and `--x=1` all become `true` or `false`."""
    for word in joined(line):
        name, equals, value = word.removeprefix("--").partition("=")
        if not equals:
            name, value = name.removeprefix("no"), "false" if name.startswith("no") else "true"
        elif name not in _TAKES_VALUE:
            spellings = {"1": "true", "yes": "true", "0": "false", "no": "false"}
            plain = value.lower() if value.lower() in ("true", "false") else value
            value = plain if "//" in name else spellings.get(plain, plain)
        yield Flag(name, value, line)


def expand(
    lines: list[RcLine], command: str, system: str, configs: Iterable[str] = ()
) -> list[Flag]:
    """All flags of `bazel COMMAND --config=...`, with each config expanded in place."""
    sections: dict[tuple[str, str | None], list[Flag]] = {}
    for line in lines:
        sections.setdefault((line.command, line.config), []).extend(flags_in(line))
    budget = iter(range(100_000))  # Configs that each name another twice grow exponentially.

    def section(config: str | None, active: tuple[str, ...]) -> Iterator[Flag]:
        for flag in (f for kind in _INHERITS[command] for f in sections.get((kind, config), [])):
            yield flag
            nested = flag.value if flag.name == "config" else None
            if (flag.name, flag.value) == ("enable_platform_specific_config", "true"):
                nested = system
            if nested and nested not in active and next(budget, None) is not None:
                yield from section(nested, (*active, nested))

    return [flag for config in (None, *configs) for flag in section(config, (config or "",))]


def last(flags: Iterable[Flag], key: str) -> Flag | None:
    return next((flag for flag in reversed(list(flags)) if flag.key == key), None)


def joined(line: RcLine) -> Iterator[str]:
    """The words of a line, with `--copt -O2` as `--copt=-O2`."""
    words = iter(line.words)
    for word in words:
        name = _SHORT.get(word, word)
        yield f"{name}={next(words, '')}" if name[2:] in _TAKES_VALUE and name[:2] == "--" else word
