"""What the last run was given and gave, beyond its saved answers."""

import json
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from bzconf.base.paths import LAST_RUN
from bzconf.state.cache import digest
from bzconf.state.stamp import matching


class LastRun(NamedTuple):
    ambient: dict[str, str]  # The variables that steered its searches.
    seen: dict[str, str]  # A digest of each option's variable, which may hold a credential.
    outputs: list[str]  # Of the project's templates.
    results: dict[str, str]  # What it found, by the path of each value in the JSON plan.
    added_configs: list[str]  # Those that are offered because a build named them.

    def replayed(self, env: Mapping[str, str], ambient: Collection[str]) -> dict[str, str]:
        """`env` as this run had it. The variables named `ambient` are this run's, set or not.

        An option's variable still counts if it has changed: then somebody means it.
        """
        found, ignored = dict(self.ambient), matching(env, ambient)
        for name, value in env.items():
            is_as_seen = name in self.seen and self.seen[name] == digest(value)
            if name not in ignored and not is_as_seen:
                found[name] = value
        return found

    def set_since(self, env: Mapping[str, str], names: Iterable[str]) -> list[str]:
        return [name for name in names if env.get(name) and env[name] != self.ambient.get(name)]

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
            list(map(str, data.get("added_configs", []))),
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _texts(values: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}
