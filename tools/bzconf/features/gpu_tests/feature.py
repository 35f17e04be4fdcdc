"""Skips tests tagged `requires-gpu` where there is no GPU, keeping everybody's own filters."""

from collections.abc import Iterable, Iterator, Sequence

from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Contribution, Decision, Line, Replacement
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.workspace.rc.effective import Flag, expand, flags_in, last
from bzconf.workspace.rc.reader import RcLine

_TAG = "requires-gpu"
_FLAG = "test_tag_filters"
_REASON = "Skip the tests that need a GPU that is not here"


def configure(selection: Selection) -> Contribution:
    request = selection.request
    machine = request.facts.machine
    if not machine.hardware:  # The project uses no GPU language, so no GPU was sought.
        return Contribution()
    skipped, is_late = _skipped_tags(selection), bool(_filters(request.rc.lines))
    value = f"not those tagged {' or '.join(skipped)}" if skipped else "all"
    problems = tuple(found.problem for found in machine.hardware.values() if found.problem)
    return Contribution(
        lines=list(_lines(selection, skipped, is_late=is_late)) if skipped else [],
        replacements=list(_for_later_files(request, skipped)),
        needs_late_import=is_late,
        warnings=list(_warnings(request, skipped)),
        decisions=[Decision("tests", value, f"{machine.gpu_count} GPUs found", problems)],
    )


def _filters(lines: Iterable[RcLine]) -> list[Flag]:
    """Those on `test` lines. Bazel keeps only the last, and reads these after any `build` line."""
    return [f for f in flags_in(lines) if f.name == _FLAG and f.line.command == "test"]


def _skipped_tags(selection: Selection) -> list[str]:
    """The tags of the tests that cannot run here.

    Where the build is for some makers' GPUs, another's does not count: many CPUs have one built in.
    """
    request = selection.request
    is_remote = request.answers.text("remote-executor")
    machines = [request.facts.machine, *(request.fleet if is_remote else ())]
    tags = {name: part.test_tag for name, part in selection.parts.items() if part.test_tag}
    present = {name for m in machines for name, found in m.hardware.items() if found.devices}
    built_for = {name for name in tags if name in selection.parts[name].settings}
    if not present & (built_for or present):
        return [_TAG]
    return [tag for name, tag in tags.items() if name not in present]


def _merged(value: str, skipped: Sequence[str]) -> str | None:
    """The filter, changed to skip the GPU tests too; or None if it already names their tags."""
    tags = [tag for tag in value.split(",") if tag]
    named = {tag.lstrip("+-") for tag in tags}
    added = [f"-{tag}" for tag in skipped if tag not in named and _TAG not in named]
    return ",".join([*tags, *added]) if added else None


def _lines(selection: Selection, skipped: Sequence[str], *, is_late: bool) -> Iterator[Line]:
    request = selection.request
    # Of bzconf's own lines, only an option's can hold a filter or turn a config on.
    parts = selection.parts.values() if request.project.own_options else ()
    written = request.flags_with([line for part in parts for line in part.lines]).written
    configs = [flag.line.config for flag in written if flag.name == _FLAG]
    for config in dict.fromkeys([None, *configs]):
        theirs = last(expand(written, "test", request.host.os, [config] if config else []), _FLAG)
        if merged := _merged(theirs.value if theirs else "", skipped):
            kept = f", and keep the filter of {theirs.line.file}" if theirs else ""
            flags, reason = (f"--{_FLAG}={merged}",), f"{_REASON}{kept}."
            yield Line(flags, reason, "tests", config, "test", late=is_late, proved=False)


def _warnings(request: Request, skipped: Sequence[str]) -> Iterator[str]:
    replaced = _replaceable(request)
    for flag in _filters(request.rc.later_lines):
        merged = _merged(flag.value, skipped)
        if merged and flag.value != replaced:
            yield f"{flag.cited} lets GPU tests run here. Fix: make it {merged}."


def _replaceable(request: Request) -> str | None:
    """The filter of a later file that bzconf can replace. Bazel keeps one policy for a flag."""
    filters = _filters(request.rc.later_lines)
    if not filters or any(flag.name == "invocation_policy" for flag in request.given.written):
        return None
    return ([flag for flag in filters if not flag.line.config] or filters)[-1].value


def _for_later_files(request: Request, skipped: Sequence[str]) -> Iterator[Replacement]:
    value = _replaceable(request)
    if value is not None and (merged := _merged(value, skipped)):
        yield Replacement("test", _FLAG, value, merged)


FEATURE = Feature(only(configure))
