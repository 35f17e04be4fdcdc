"""What the last run was given and gave, beyond its saved answers."""

import json
from pathlib import Path
from typing import NamedTuple

from bzconf.base.paths import LAST_RUN


class LastRun(NamedTuple):
    ambient: dict[str, str]  # The variables that steered its searches.
    seen: dict[str, str]  # A digest of each option's variable, which may hold a credential.
    outputs: list[str]  # Of the project's templates.
    results: dict[str, str]  # What it found, by the path of each value in the JSON plan.

    def text(self) -> str:
        return json.dumps(self._asdict(), indent=2, sort_keys=True) + "\n"


def read(workspace: Path) -> LastRun | None:
    try:
        data = json.loads((workspace / LAST_RUN).read_bytes())
        return LastRun(
            _texts(data["ambient"]),
            _texts(data["seen"]),
            list(map(str, data["outputs"])),
            _texts(data.get("results", {})),
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _texts(values: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}
