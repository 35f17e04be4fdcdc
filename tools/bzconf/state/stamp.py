"""Knows, with no compiler and no slow import, that a run would change nothing.

The stamp lists all that the last run depended on: arguments, variables, files and hardware.
"""

import json
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bzconf.base.errors import redact
from bzconf.base.paths import JOURNAL, LOCAL, PROOF_PREFIX, STAGING, STAMP
from bzconf.state import cache


class Report(NamedTuple):
    """What a run prints."""

    summary: list[str]
    warnings: list[str]
    json: dict[str, Any]
    next_step: str


class Stamp(NamedTuple):
    report: Report
    commands: list[str]  # The `command_key` of each command line that gives this result.
    variables: list[str]
    environment: str  # The `environment_key` of those variables.
    files: dict[str, str]  # Each with its fingerprint.
    hardware: str
    unused: list[str]  # The features whose hardware was not sought.
    absent_configs: list[str]  # A build that names one of these needs a run first.
    # The features' variables are stored here, so that a build need not import the features.
    ambient_variables: list[str]
    weak_variables: list[str]

    def fits(self, workspace: Path, words: Sequence[str], env: Mapping[str, str]) -> bool:
        """Whether all but the hardware is as it was."""
        return (
            not os.path.lexists(workspace / JOURNAL)  # A killed run left a write to finish,
            and not os.path.lexists(workspace / STAGING)  # or files to clear away.
            and not any(name.startswith(PROOF_PREFIX) for name in os.listdir(workspace / LOCAL))
            and command_key(words) in self.commands
            and self.environment == environment_key(workspace, env, self.variables)
            and cache.unchanged(self.files)
        )


def command_key(words: Sequence[str]) -> str:
    return cache.digest(list(words), os.getcwd() if words else None)  # Paths may be relative.


def matching(env: Mapping[str, str], variables: Collection[str]) -> dict[str, str]:
    """The part of `env` that `variables` name. A name that ends in `*` stands for a prefix."""
    prefixes = tuple(name[:-1] for name in variables if name.endswith("*"))
    return {n: env[n] for n in sorted(env) if n in variables or n.startswith(prefixes)}


def environment_key(workspace: Path, env: Mapping[str, str], variables: Collection[str]) -> str:
    return cache.digest(str(workspace), matching(env, variables))


def write(workspace: Path, stamp: Stamp) -> None:
    """The report is kept as it was shown, with no credential."""
    shown = Report(*json.loads(redact(json.dumps(stamp.report))))
    cache.store(str(workspace / STAMP), stamp._replace(report=shown))


def read(workspace: Path) -> Stamp | None:
    fields = cache.load(str(workspace / STAMP))
    return Stamp(Report(*fields[0]), *fields[1:]) if fields else None
