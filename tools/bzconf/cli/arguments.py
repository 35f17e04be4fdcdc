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
        names = [name for name, _ in _grouped(argv, in_a_build=False) if name != "--workspace"]
        command = names[0] if names and not names[0].startswith("-") else None
        groups = _grouped(argv, in_a_build=command in BAZEL_VERBS)
        workspace = os.environ.get("BZCONF_WORKSPACE")
        for name, words in groups:
            if name == "--workspace" and (words[1:] or "=" in words[0]):
                workspace = words[1] if words[1:] else words[0].partition("=")[2]
        rest = [(name, words) for name, words in groups if name != "--workspace"]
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

    def is_control(self, word: str) -> bool:
        """Whether `word` stands on its own, and says where or how to run."""
        is_named = word.partition("=")[0] in (*_MODES, "--workspace", "--dry-run")
        return is_named and word in self.for_click


def _grouped(argv: Sequence[str], *, in_a_build: bool) -> list[tuple[str, list[str]]]:
    """Each word's name, and the word with its value. All after `--` is one group.

    Bazel's flags count only in a build. Elsewhere the same name may be a switch of the project's.
    """
    groups = []
    words = iter(argv)
    for word in words:
        name, group = word.partition("=")[0], [word]
        if word == "--":
            group += words
        elif word == "--workspace" or (in_a_build and word == name and _has_value_in_a_build(name)):
            group += itertools.islice(words, 1)
        groups.append((name, group))
    return groups


def _has_value_in_a_build(name: str) -> bool:
    is_bazels = name.startswith("--") and takes_value(name[2:])
    return is_bazels or name in ("--profile", "--bazel-profile")
