"""Skips tests tagged `requires-gpu` where there is no GPU, keeping the project's own filters."""

from collections.abc import Iterator

from bzconf.plan.records import Line
from bzconf.plan.request import Request
from bzconf.rcfile.effective import expand, flags_in, last
from bzconf.rcfile.reader import RcLine

TAG = "requires-gpu"
_FLAG = "test_tag_filters"


def _filtering(lines: list[RcLine]) -> list[RcLine]:
    return [line for line in lines if any(flag.name == _FLAG for flag in flags_in(line))]


def must_come_last(lines: list[RcLine]) -> bool:
    """Bazel keeps only the last filter, and nothing ahead of a `test` line can outlast it."""
    return any(line.command == "test" for line in _filtering(lines))


def lines(request: Request, ours: list[RcLine]) -> Iterator[Line]:
    """`ours` are the lines that the project's options add."""
    remote = request.sheet.text("remote-executor")
    if request.facts.machine.gpus.devices or (remote and request.gpus):
        return
    known = [*ours, *request.rc.lines]
    for config in dict.fromkeys([None, *(line.config for line in _filtering(known))]):
        flags = expand(known, "test", request.facts.machine.os, [config] if config else [])
        theirs = last(flags, _FLAG)
        tags = [tag for tag in theirs.value.split(",") if tag] if theirs else []
        if TAG not in (tag.lstrip("+-") for tag in tags):
            kept = f", and keep the filter of {theirs.line.place}" if theirs else ""
            yield Line(
                (f"--{_FLAG}={','.join([*tags, f'-{TAG}'])}",),
                f"There is no GPU here: skip the tests that need one{kept}.",
                "tests",
                config,
                "test",
            )
