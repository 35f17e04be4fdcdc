"""Keeps what a person accepted at the questions, in runs that ask nothing.

Enter saves no answer, since a pull or a later flag may call for another tool. So the tools and the
variables that were seen are kept apart, and give way only where they no longer work.
"""

import dataclasses
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bzconf import features
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import Impossible, Malformed
from bzconf.base.paths import ACCEPTED, ACCEPTED_PATH
from bzconf.commands import replay
from bzconf.machine.host import Host
from bzconf.state.files import GONE, PRIVATE, File, current
from bzconf.state.stamp import matching

if TYPE_CHECKING:
    from bzconf.commands.stages import Outcome

Run = Callable[[Inputs, Host], "Outcome"]


class Accepted(NamedTuple):
    variables: dict[str, str]  # Those that steer a search. One that is not here was unset.
    path: str  # PATH.
    tools: dict[str, str]  # The path of each, by its option.

    def applied_to(self, inputs: Inputs) -> Inputs:
        ignored = matching(inputs.env, replay.finding_variables())
        env = {name: value for name, value in inputs.env.items() if name not in ignored}
        env |= self.variables | {ACCEPTED_PATH: self.path}
        return dataclasses.replace(inputs, env=env, accepted=self.tools)

    def without(self, name: str, env: Mapping[str, str]) -> "Accepted":
        """With one tool left to this shell."""
        own = replay.variables_of([name])
        variables = {n: value for n, value in self.variables.items() if n not in own}
        tools = {option: path for option, path in self.tools.items() if option != name}
        return Accepted(variables | matching(env, own), self.path, tools)

    def loosened(self, blamed: str | None, env: Mapping[str, str]) -> "Accepted":
        """The next to try after a refusal: this shell's search paths, and then one tool less."""
        present = matching(env, set(replay.finding_variables()) - set(replay.ambient_variables()))
        if self.variables | present != self.variables:
            return self._replace(variables=self.variables | present)
        if not self.tools:
            return self
        return self.without(blamed if blamed in self.tools else min(self.tools), env)

    def after(self, outcome: "Outcome") -> "Accepted":
        """With the tools that a run took without being told to."""
        answers, tools = outcome.plan.request.answers, dict(self.tools)
        if outcome.plan.request.host.environment:  # Its tools are no choice among the system's.
            return self
        for part in outcome.plan.selection.parts.values():
            for name, (value, _) in part.found.items():
                if isinstance(value, str) and os.path.isabs(value):
                    tools[name] = value
        unstated = {name: path for name, path in tools.items() if not answers.asked_for(name)}
        return self._replace(tools=unstated)

    def file(self) -> File:
        return File.of(json.dumps(self._asdict(), indent=2, sort_keys=True) + "\n", PRIVATE)


def run(inputs: Inputs, host: Host, stages: Run, *, is_reviewed: bool) -> "Outcome":
    """`is_reviewed` says that a person is asked in this run, and so sees what it finds."""
    host.cache.watch([inputs.workspace / ACCEPTED])
    if is_reviewed:
        outcome = stages(inputs, host)
        variables = matching(inputs.env, replay.finding_variables())
        seen = Accepted(variables, inputs.env.get("PATH", ""), {}).after(outcome)
        return outcome._replace(memory=outcome.memory | {ACCEPTED: seen.file()})
    before = None if inputs.fresh else _read(inputs.workspace)
    if not before:
        outcome = stages(inputs, host)
        return outcome._replace(memory=outcome.memory | {ACCEPTED: GONE})
    held = before
    gone = [name for name, path in before.tools.items() if not os.path.exists(path)]
    for name in (*replay.unset_names(inputs), *gone):
        held = held.without(name, inputs.env)
    outcome, held, refusal = _first_that_works(held, inputs, host, stages)
    now = held.after(outcome)
    changes = _changes(before, now, inputs, refusal)
    return outcome._replace(
        memory=outcome.memory | {ACCEPTED: now.file()},
        warnings=[*outcome.warnings, *_ignored(now, inputs.env)],
        one_time_warnings=[*outcome.one_time_warnings, *changes],
    )


def _first_that_works(
    held: Accepted, inputs: Inputs, host: Host, stages: Run
) -> tuple["Outcome", Accepted, str]:
    """The outcome, what still holds, and why the rest does not."""
    refusals: list[Impossible | Malformed] = []
    while True:
        given = held.applied_to(inputs)
        try:
            outcome = stages(given, Host(given.env, host.cache))
        except (Impossible, Malformed) as refusal:
            refusals.append(refusal)
            looser = held.loosened(refusal.option, inputs.env)
            if looser == held:
                raise refusals[0] from None
            held = looser
        else:
            return outcome, held, refusals[0].cause if refusals else ""


def _changes(before: Accepted, now: Accepted, inputs: Inputs, refusal: str) -> Iterator[str]:
    if refusal:
        yield f"what you accepted has given way to what this shell finds: {refusal}"
    for name, path in now.tools.items():
        old = before.tools.get(name, path)
        if old != path and name not in replay.unset_names(inputs):
            yield f"{name} is now {path}, and no longer the {old} that you accepted."


def _ignored(held: Accepted, env: Mapping[str, str]) -> Iterator[str]:
    present = matching(env, replay.finding_variables())
    if names := [name for name, value in present.items() if held.variables.get(name) != value]:
        yield (
            f"what you accepted holds, and not this shell's {', '.join(names)}. "
            "Fix: to choose anew, run bzconf with no flag on a terminal, or pass --fresh."
        )


def _read(workspace: Path) -> Accepted | None:
    if (text := current(workspace / ACCEPTED)) is None:
        return None
    try:
        data = json.loads(text)
        variables, tools = (
            {name: str(value) for name, value in data[key].items()}
            for key in ("variables", "tools")
        )
        known = {option.name for option in features.builtins().options}
        return Accepted(variables, str(data["path"]), {n: tools[n] for n in known & set(tools)})
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Malformed(
            f"{ACCEPTED}, which has the tools that you accepted, is damaged.",
            "run bzconf with no flag on a terminal to choose them again, or delete that file.",
        ) from None
