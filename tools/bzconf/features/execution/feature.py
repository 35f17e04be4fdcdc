"""How many jobs run, with how much memory, and what the sandbox must let them see."""

from collections.abc import Iterator

from bzconf.engine import native
from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Contribution, Decision, Line
from bzconf.engine.selection import Selection
from bzconf.features.execution import sharing
from bzconf.machine.resources import Resources

_SHARE_OF_MEMORY = 0.75  # Bazel's own server needs the rest.


def configure(selection: Selection) -> Contribution:
    request = selection.request
    sharing.check(request)
    lines = [*_resource_lines(selection), *sharing.lines(request)]
    lines += list(native.lines(selection, lines))
    tools = [path for part in selection.parts_of_both_compilers for path in part.tool_paths]
    if request.facts.machine.os == "linux" and any(path.startswith("/tmp/") for path in tools):
        reason = "A tool is in /tmp, which the sandbox would hide."
        lines.append(Line(("--sandbox_add_mount_pair=/tmp",), reason, "cc"))
    count, why = _jobs(selection)
    return Contribution(
        lines=lines,
        follows=native.followed(selection),
        files=sharing.files(request),
        warnings=list(sharing.warnings(request)),
        decisions=[Decision("jobs", str(count), why)],
        json={"jobs": count},
    )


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
    heaviest = max(part.megabytes_per_job for part in selection.parts.values())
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


FEATURE = Feature(only(configure))
