"""Knows, with no compiler and no slow import, that a run would change nothing.

The stamp lists all that the last run depended on: arguments, variables, files and hardware.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bzconf.base.paths import JOURNAL, STAGING, STAMP
from bzconf.state import cache


class Report(NamedTuple):
    """What a run prints."""

    summary: list[str]
    warnings: list[str]
    json: dict[str, Any]
    next_step: str


def _command_key(words: Sequence[str]) -> str:
    return cache.digest(list(words), os.getcwd() if words else None)  # Paths may be relative.


def matching(env: Mapping[str, str], variables: Collection[str]) -> dict[str, str]:
    """The part of `env` that `variables` name. A name that ends in `*` stands for a prefix."""
    prefixes = tuple(name[:-1] for name in variables if name.endswith("*"))
    return {n: env[n] for n in sorted(env) if n in variables or n.startswith(prefixes)}


def _environment_key(workspace: Path, env: Mapping[str, str], variables: Collection[str]) -> str:
    return cache.digest(str(workspace), matching(env, variables))


def store(
    workspace: Path,
    env: Mapping[str, str],
    *,
    commands: Iterable[Sequence[str]],
    variables: Collection[str],
    files: dict[str, str],
    hardware: str,
    report: Report,
) -> None:
    stamp = {
        "commands": list(map(_command_key, commands)),
        "variables": list(variables),
        "environment": _environment_key(workspace, env, variables),
        "files": files,
        "hardware": hardware,
        "report": report,
    }
    cache.store(str(workspace / STAMP), stamp)


def recall(
    workspace: Path, words: Sequence[str], env: Mapping[str, str], hardware: Callable[[], str]
) -> Report | None:
    """The last run's report, if running with `words` now would repeat that run."""
    stamp = cache.load(str(workspace / STAMP))
    repeats = (
        stamp
        and not os.path.lexists(workspace / JOURNAL)  # A killed run left a write to finish,
        and not os.path.lexists(workspace / STAGING)  # or files to clear away.
        and _command_key(words) in stamp["commands"]
        and stamp["environment"] == _environment_key(workspace, env, stamp["variables"])
        and cache.unchanged(stamp["files"])
        and stamp["hardware"] == hardware()
    )
    return Report(*stamp["report"]) if repeats else None
