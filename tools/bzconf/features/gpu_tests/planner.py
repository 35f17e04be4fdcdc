"""Skips tests tagged `requires-gpu` where there is no GPU, keeping everybody's own filters."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bzconf.engine.feature import Choice, Planner
from bzconf.engine.records import Decision, Line
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.workspace.rc.effective import Flag, expand, flags_in, last
from bzconf.workspace.rc.reader import RcLine

_TAG = "requires-gpu"
_FLAG = "test_tag_filters"
_REASON = "Skip the tests that need a GPU that is not here"


def _filters(lines: Iterable[RcLine]) -> list[Flag]:
    """Those on `test` lines. Bazel keeps only the last, and reads these after any `build` line."""
    return [f for f in flags_in(lines) if f.name == _FLAG and f.line.command == "test"]


def skipped_tags(selection: Selection) -> list[str]:
    """The tags of the tests that cannot run here.

    Where the build is for some makers' GPUs, another's does not count: many CPUs have one built in.
    """
    request = selection.request
    is_remote = request.answers.text("remote-executor")
    machines = [request.facts.machine, *(request.fleet if is_remote else ())]
    tags = {f.name: f.declaration.test_tag for f in request.features if f.declaration.test_tag}
    present = {name for m in machines for name, found in m.hardware.items() if found.devices}
    built_for = {name for name in tags if name in selection.choices[name].settings(selection)}
    if not present & (built_for or present):
        return [_TAG]
    return [tag for name, tag in tags.items() if name not in present and name in selection.configs]


def _merged(value: str, skipped: Sequence[str]) -> str | None:
    """The filter that also skips those tests, or None if it has its own word on them."""
    tags = [tag for tag in value.split(",") if tag]
    named = {tag.lstrip("+-") for tag in tags}
    added = [f"-{tag}" for tag in skipped if tag not in named and _TAG not in named]
    return ",".join([*tags, *added]) if added else None


@dataclass(frozen=True)
class GpuTestsChoice(Choice):
    def needs_late_import(self, request: Request) -> bool:
        return bool(_filters(request.rc.lines))

    def lines(self, selection: Selection) -> Iterator[Line]:
        request = selection.request
        if not (skipped := skipped_tags(selection)):
            return
        # Of bzconf's own lines, only an option's can hold a filter or turn a config on.
        choices = selection.before(self) if request.project.own_options else []
        written = request.flags_with([x for c in choices for x in c.lines(selection)]).written
        configs = [flag.line.config for flag in written if flag.name == _FLAG]
        for config in dict.fromkeys([None, *configs]):
            flags = expand(written, "test", request.host.os, [config] if config else [])
            theirs = last(flags, _FLAG)
            if merged := _merged(theirs.value if theirs else "", skipped):
                kept = f", and keep the filter of {theirs.line.file}" if theirs else ""
                yield Line(
                    (f"--{_FLAG}={merged}",),
                    f"{_REASON}{kept}.",
                    "tests",
                    config,
                    "test",
                    late=self.needs_late_import(request),
                    proved=False,
                )
        yield from _for_later_files(request, skipped)

    def warnings(self, selection: Selection) -> Iterator[str]:
        request = selection.request
        replaced = _replaceable(request)
        for flag in _filters(request.rc.later_lines):
            merged = _merged(flag.value, skipped_tags(selection))
            if merged and flag.value != replaced:
                yield f"{flag.cited} lets GPU tests run here. Fix: make it {merged}."

    def decisions(self, selection: Selection) -> Iterator[Decision]:
        machine = selection.request.facts.machine
        skipped = skipped_tags(selection)
        value = f"not those tagged {' or '.join(skipped)}" if skipped else "all"
        problems = tuple(found.problem for found in machine.hardware.values() if found.problem)
        yield Decision("tests", value, f"{machine.gpu_count} GPUs found", problems)


def _replaceable(request: Request) -> str | None:
    """The filter of a later file that bzconf can replace. Bazel keeps one policy for a flag."""
    filters = _filters(request.rc.later_lines)
    if not filters or any(flag.name == "invocation_policy" for flag in request.given.written):
        return None
    return ([flag for flag in filters if not flag.line.config] or filters)[-1].value


def _for_later_files(request: Request, skipped: Sequence[str]) -> Iterator[Line]:
    """No line of the workspace's comes after the home file's, but a policy can replace a value."""
    value = _replaceable(request)
    if value is not None and (merged := _merged(value, skipped)):
        old, new = (json.dumps(text, ensure_ascii=False) for text in (value, merged))
        change = f"disallow_values {{ disallowed_values: {old} new_value: {new} }}"
        policy = f'flag_policies {{ commands: "test" flag_name: "{_FLAG}" {change} }}'
        reason = f"{_REASON}, beside your own filter."
        yield Line((f"--invocation_policy={policy}",), reason, "tests", command="startup")


class GpuTestsPlanner(Planner):
    def candidates(self, trial: Trial) -> Sequence[Choice]:
        return [GpuTestsChoice()]


PLANNER = GpuTestsPlanner()
