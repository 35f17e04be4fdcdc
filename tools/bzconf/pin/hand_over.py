"""Has the project's pinned bzconf take this one's place."""

import sys
from collections.abc import Sequence
from pathlib import Path

import bzconf
from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.paths import PIN, PIN_RUNNER
from bzconf.base.textfile import read_system_file


def own_pin() -> str:
    """The pin that this bzconf was fetched for, which its runner leaves beside it; or nothing."""
    return read_system_file(Path(bzconf.__file__).parents[1] / Path(PIN).name)


def is_due(workspace: Path) -> bool:
    ours = own_pin()
    return not ours or ours != read_system_file(workspace / PIN).removeprefix("\ufeff")


def command(workspace: Path) -> list[str]:
    """The runner is committed with the pin, so any bzconf can start any other."""
    if not (workspace / PIN_RUNNER).is_file():
        raise Impossible(
            f"the project pins a bzconf, and {PIN_RUNNER} is missing.",
            "restore that file, or run `bzconf pin`.",
        )
    return [sys.executable, "-I", "-S", str(workspace / PIN_RUNNER)]


def run(workspace: Path, words: Sequence[str]) -> int:
    return process.become([*command(workspace), *words])
