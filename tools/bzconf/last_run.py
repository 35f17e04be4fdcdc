"""What the last run was given and wrote, beyond its saved answers."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.answers.option import Option
from bzconf.answers.resolve import Inputs
from bzconf.cache import digest
from bzconf.workspace import LAST_RUN

_AMBIENT = ("CC", "CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES")


class LastRun(NamedTuple):
    ambient: dict[str, str]
    seen: dict[str, str]  # A digest of each option's variable, which may hold a credential.
    outputs: list[str]  # Of the project's templates.

    def text(self) -> str:
        return json.dumps(self._asdict(), indent=2, sort_keys=True) + "\n"


def read(workspace: Path) -> LastRun | None:
    try:
        data = json.loads((workspace / LAST_RUN).read_bytes())
        ambient, seen = ({k: str(v) for k, v in data[key].items()} for key in ("ambient", "seen"))
        return LastRun(ambient, seen, list(map(str, data["outputs"])))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def record(inputs: Inputs, options: Sequence[Option], outputs: Iterable[str]) -> LastRun:
    before, env = read(inputs.workspace), inputs.env
    names = ["BZCONF_PROFILE", *(name for option in options for name in option.variables)]
    return LastRun(
        {name: env[name] for name in _AMBIENT if name in env},
        (before.seen if before and inputs.replayed else {})
        | {name: digest(env[name]) for name in names if name in env},
        sorted({*outputs, *(before.outputs if before else ())}),
    )


def replay(inputs: Inputs) -> tuple[Inputs, list[str]]:
    """`inputs` as the last run had them, and a warning of each variable that this sets aside.

    An option's variable still counts if it has changed: then somebody means it.
    """
    before = read(inputs.workspace)
    if not before:
        return inputs, []
    env = {
        name: value
        for name, value in inputs.env.items()
        if name not in _AMBIENT and before.seen.get(name) != digest(value)
    }
    warnings = [
        f"{name}={inputs.env[name]} is not used: it was set after the last configure."
        for name in _AMBIENT[:3]
        if inputs.env.get(name) and inputs.env[name] != before.ambient.get(name)
    ]
    return dataclasses.replace(inputs, env=env | before.ambient, replayed=True), warnings
