"""How many jobs run, with how much memory, and what the sandbox must let them see."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bzconf.engine.feature import Choice, Planner
from bzconf.engine.records import Decision, Line
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.execution import sharing
from bzconf.machine.resources import Resources
from bzconf.state.files import Files

_SHARE_OF_MEMORY = 0.75  # Bazel's own server needs the rest.


def jobs_that_fit(resources: Resources, megabytes_per_job: int) -> tuple[int, str]:
    """The number of jobs, and the reason for it."""
    cpus, memory = resources
    fit = max(1, int(memory * _SHARE_OF_MEMORY) // megabytes_per_job) if memory else cpus
    if fit < cpus:
        return fit, f"{memory} MB of memory, at {megabytes_per_job} MB for a compile"
    return cpus, f"the {cpus} CPUs that this process may use"


def _jobs(selection: Selection) -> tuple[int, str]:
    stated = selection.request.answers["jobs"]
    if isinstance(stated.value, int):
        return stated.value, stated.source
    heaviest = max(choice.megabytes_per_job() for choice in selection.choices.values())
    return jobs_that_fit(selection.request.facts.resources, heaviest)


def _resource_lines(selection: Selection) -> Iterator[Line]:
    answers, (_, bazel, resources) = selection.request.answers, selection.request.facts
    (count, why), stated = _jobs(selection), answers.stated("jobs")
    is_remote = bool(answers.text("remote-executor"))
    if stated or not is_remote:
        reason = "As many jobs as were asked for." if stated else f"From {why}."
        yield Line((f"--jobs={count}",), reason, "jobs", proved=False)
    if not bazel.version:  # Only flags that all versions take will do.
        return
    cpu_flag, memory_flag = "--local_resources=cpu", "--local_resources=memory"
    if not bazel.is_at_least(7, 1):
        cpu_flag, memory_flag = "--local_cpu_resources", "--local_ram_resources"
    flags = [f"{cpu_flag}={count if stated and not is_remote else resources.cpus}"]
    if memory := int((resources.memory_mb or 0) * _SHARE_OF_MEMORY):
        flags.append(f"{memory_flag}={memory}")
    reason = "What actions may use here, within any container's limits."
    yield Line(tuple(flags), reason, "jobs", proved=False)


@dataclass(frozen=True)
class ExecutionChoice(Choice):
    def lines(self, selection: Selection) -> Iterator[Line]:
        yield from _resource_lines(selection)
        yield from sharing.lines(selection.request)
        tools = [path for c in selection.choices.values() for path in c.tool_paths(selection)]
        is_linux = selection.request.facts.machine.os == "linux"
        if is_linux and any(path.startswith("/tmp/") for path in tools):
            reason = "A tool is in /tmp, which the sandbox would hide."
            yield Line(("--sandbox_add_mount_pair=/tmp",), reason, "cc")

    def files(self, selection: Selection) -> Files:
        return sharing.files(selection.request)

    def warnings(self, selection: Selection) -> Iterable[str]:
        return sharing.warnings(selection.request)

    def decisions(self, selection: Selection) -> Iterator[Decision]:
        count, why = _jobs(selection)
        yield Decision("jobs", str(count), why)

    def to_json(self, selection: Selection) -> dict[str, Any]:
        return {"jobs": _jobs(selection)[0]}


class ExecutionPlanner(Planner):
    def candidates(self, trial: Trial) -> Sequence[Choice]:
        sharing.check(trial.request)
        return [ExecutionChoice()]


PLANNER = ExecutionPlanner()
