"""Knows, with no compiler and no slow import, that a run would change nothing.

The stamp lists all that the last run depended on: arguments, variables, files and hardware.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bzconf import cache
from bzconf.workspace import STAMP, split_off

_PREFIXES = ("BZCONF_", "CUDA", "CONDA_PREFIX", "PKG_CONFIG")
_VARIABLES = (
    *("PATH", "LD_LIBRARY_PATH", "HOME", "CC", "VIRTUAL_ENV", "PYTHONPATH", "SDKROOT"),
    *("DEVELOPER_DIR", "USE_BAZEL_VERSION", "GOOGLE_APPLICATION_CREDENTIALS", "INCLUDE", "LIB"),
)
_MODES = ("--check", "--json", "--no-input")


class Report(NamedTuple):
    """What a run prints."""

    summary: list[str]
    warnings: list[str]
    json: dict[str, Any]
    next_step: str


class Arguments(NamedTuple):
    """A command line, without the words that have no bearing on the configuration."""

    rest: list[str]
    modes: set[str]
    workspace: str | None

    @classmethod
    def parse(cls, argv: Sequence[str]) -> "Arguments":
        workspace, words = split_off(argv)
        words = words[1:] if words[:1] == ["configure"] else words
        return cls(
            [word for word in words if word not in _MODES], set(words) & set(_MODES), workspace
        )


def command_key(words: Sequence[str]) -> str:
    return cache.digest(list(words), os.getcwd() if words else None)  # Paths may be relative.


def _setting_key(workspace: Path, env: Mapping[str, str], names: Collection[str]) -> str:
    relevant = (n for n in sorted(env) if n.startswith(_PREFIXES) or n in _VARIABLES or n in names)
    return cache.digest(str(workspace), [(name, env[name]) for name in relevant])


def hardware_key(machine: Any, resources: object) -> str:
    cpu = machine.cpu
    return cache.digest(cpu.family, cpu.model, sorted(cpu.features), machine.gpus, resources)


def store(
    workspace: Path,
    env: Mapping[str, str],
    *,
    commands: Iterable[str],
    variables: Collection[str],
    files: dict[str, str],
    hardware: str,
    report: Report,
) -> None:
    stamp = {
        "commands": list(commands),
        "variables": list(variables),
        "setting": _setting_key(workspace, env, variables),
        "files": files,
        "hardware": hardware,
        "report": report,
    }
    cache.store(str(workspace / STAMP), stamp)


def recall(workspace: Path, words: Sequence[str], env: Mapping[str, str]) -> Report | None:
    """The last run's report, if running with `words` now would repeat that run."""
    stamp = cache.load(str(workspace / STAMP))
    if not (
        stamp
        and command_key(words) in stamp["commands"]
        and stamp["setting"] == _setting_key(workspace, env, stamp["variables"])
        and cache.unchanged(stamp["files"])
    ):
        return None
    from bzconf.probe import machine, resources
    from bzconf.probe.host import Host

    host = Host(env)
    same = stamp["hardware"] == hardware_key(machine.detect(host), resources.detect(host))
    return Report(*stamp["report"]) if same else None
