"""Carries the last run's environment over to commands that must not choose anew."""

import dataclasses
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from bzconf import features
from bzconf.answers.option import Option
from bzconf.answers.resolve import Inputs
from bzconf.base.yamlfile import spelling
from bzconf.machine.host import SEARCH_VARIABLES
from bzconf.state import last_run, stamp
from bzconf.state.cache import digest
from bzconf.state.last_run import LastRun
from bzconf.toolchain.variables import SHAPING_VARIABLES

# The keys of the JSON plan that hold answers, or that only follow from other keys.
_NOT_FOUND_BY_SEARCH = ("options", "profile", "settings", "configs", "jobs", "locations")
_ENVIRONMENTS = ("CONDA_PREFIX*", "VIRTUAL_ENV")


def weak_variables() -> list[str]:
    return [name for option in features.builtins().options for name in option.ambient_variables]


def ambient_variables() -> list[str]:
    declared = features.declarations().values()
    return [*weak_variables(), *(name for d in declared for name in d.ambient_variables)]


def steering_variables() -> list[str]:
    """Every variable that may change what a search finds."""
    own = [name for d in features.declarations().values() for name in d.search_variables]
    return [*ambient_variables(), *SEARCH_VARIABLES, *own]


def finding_variables() -> list[str]:
    """Those that bzconf alone reads. Bazel takes the others from the shell of each build."""
    return [name for name in steering_variables() if name not in SHAPING_VARIABLES]


def variables_of(names: Collection[str]) -> list[str]:
    """The variables of other tools that stand for these options."""
    options = [option for option in features.builtins().options if option.name in names]
    return [variable for option in options for variable in option.ambient_variables]


def unset_names(inputs: Inputs) -> list[str]:
    return [spelling(name.lstrip("-")).lower() for name in inputs.unset]


def record(
    inputs: Inputs,
    options: Sequence[Option],
    outputs: Iterable[str],
    plan: Mapping[str, Any],
    added_configs: list[str],
) -> LastRun:
    before, env = last_run.read(inputs.workspace), inputs.env
    names = ["BZCONF_PROFILE", *(name for option in options for name in option.variables)]
    seen = dict(before.seen) if before and inputs.replayed else {}
    return LastRun(
        stamp.matching(env, steering_variables()),
        seen | {name: digest(env[name]) for name in names if name in env},
        sorted({*outputs, *(before.outputs if before else ())}),
        _results(plan),
        added_configs,
    )


def _results(plan: Mapping[str, Any]) -> dict[str, str]:
    results: dict[str, str] = {}
    for key, value in plan.items():
        if key in _NOT_FOUND_BY_SEARCH:
            continue
        if key == "modules":
            for module, theirs in value.items():
                results |= {f"{module}.{name}": text for name, text in _results(theirs).items()}
            continue
        for name, inner in value.items() if isinstance(value, dict) else [("", value)]:
            if name not in ("flags", "llvm"):
                results[f"{key}.{name}".rstrip(".")] = json.dumps(inner, ensure_ascii=False)
        if isinstance(value, dict):
            results[key] = "on"
    return results


def changes(before: LastRun | None, now: LastRun) -> Iterator[str]:
    """Says what has come out differently than in the last run."""
    changed = []
    for name, value in now.results.items():
        old = before.results.get(name, value) if before else value
        if old != value:
            was, now_is = ("off" if text == "null" else text for text in (old, value))
            changed.append(f"{name} from {was} to {now_is}")
    if changed:
        yield f"since the last configure, this has changed: {'; '.join(changed)}."


def for_one_change(inputs: Inputs) -> Inputs:
    """A run that changes one answer takes the last run's search paths, if its shell has none."""
    before = last_run.read(inputs.workspace)
    if not before:
        return inputs
    unset = unset_names(inputs)
    # Of variables that stand for one thing, an old one must not outrank one of this shell's.
    groups = [o.ambient_variables for o in features.builtins().options if o.name not in unset]
    groups += [_ENVIRONMENTS, *((name,) for name in SEARCH_VARIABLES if name not in _ENVIRONMENTS)]
    lacking = [name for group in groups if not stamp.matching(inputs.env, group) for name in group]
    kept = stamp.matching(before.ambient, lacking)
    return dataclasses.replace(inputs, env=kept | dict(inputs.env))


def replay(inputs: Inputs) -> tuple[Inputs, list[str]]:
    """`inputs` as the last run had them, and a warning of each variable that this sets aside."""
    before = last_run.read(inputs.workspace)
    if not before:
        return inputs, []
    env = before.replayed(inputs.env, ambient_variables())
    warnings = [
        f"{name}={inputs.env[name]} is not used: it was set after the last configure. "
        "Fix: run bzconf to take it."
        for name in before.set_since(inputs.env, weak_variables())
    ]
    return dataclasses.replace(inputs, env=env, replayed=True), warnings
