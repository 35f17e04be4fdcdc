"""The one reading of the command line that comes ahead of Click's.

The workspace decides which options Click is given, and most words of a build are Bazel's.
"""

import itertools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from bzconf.workspace.rc.flag_table import takes_value

BAZEL_VERBS = ("build", "test", "run")

_MODES = ("--check", "--json", "--no-input", "--help", "--fresh")
_OURS_IN_A_BUILD = ("--profile", "--workspace", "--json", "--help")


class Arguments(NamedTuple):
    command: str | None
    workspace: str | None
    modes: frozenset[str]
    for_click: list[str]
    for_bazel: list[str]
    for_stamp: list[str]  # Those that have a bearing on the configuration.

    @classmethod
    def parse(cls, argv: Sequence[str]) -> "Arguments":
        groups = _grouped(argv)
        workspace = os.environ.get("BZCONF_WORKSPACE")
        for name, words in groups:
            if name == "--workspace" and (words[1:] or "=" in words[0]):
                workspace = words[1] if words[1:] else words[0].partition("=")[2]
        rest = [(name, words) for name, words in groups if name != "--workspace"]
        command = rest[0][0] if rest and not rest[0][0].startswith("-") else None
        for_click: list[str] = []
        for_bazel: list[str] = []
        for group in groups:
            name, (first, *values) = group
            if command not in BAZEL_VERBS or name in _OURS_IN_A_BUILD or group[1] is rest[0][1]:
                for_click += [first, *values]
            else:
                for_bazel += [re.sub("^--bazel-profile(?==|$)", "--profile", first), *values]
        bearing = rest[1:] if command == "configure" else rest
        return cls(
            command,
            workspace,
            frozenset(name for name, _ in groups if name in _MODES),
            for_click,
            for_bazel,
            [word for name, words in bearing if name not in _MODES[:3] for word in words],
        )


def _grouped(argv: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each word's name, and the word with its value. All after `--` is one group."""
    groups = []
    words = iter(argv)
    for word in words:
        name, equals, _ = word.partition("=")
        group = [word]
        is_ours = name in ("--profile", "--workspace", "--bazel-profile")
        is_switch = name == "--strip" and "install" in argv[:3]  # Bazel's takes a value.
        if word == "--":
            group += words
        elif (
            not equals
            and not is_switch
            and name.startswith("--")
            and (is_ours or takes_value(name[2:]))
        ):
            group += itertools.islice(words, 1)
        groups.append((name, group))
    return groups
