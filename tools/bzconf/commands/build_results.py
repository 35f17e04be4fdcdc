"""The results of builds, as a table, as JSON and as Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bzconf import features
from bzconf.base.errors import EXIT_WRAPPER, Finding
from bzconf.bazel.events import Events

_HEADINGS = ("Profile", "Result", "Built", "Failed", "Tests", "Seconds")


@dataclass(frozen=True)
class BuildResult:
    profile: str | None
    exit_code: int
    seconds: float = 0
    events: Events = field(default_factory=Events)
    problem: Finding | None = None

    @property
    def status(self) -> str:
        if self.exit_code == 0:
            return "ok"
        if self.exit_code == EXIT_WRAPPER and not self.events.status:
            return "configure failed"
        named = {
            "TESTS_FAILED": "tests failed",
            "NO_TESTS_FOUND": "no tests",
            "INTERRUPTED": "interrupted",
        }
        return named.get(self.events.status or "", "failed")

    @property
    def cells(self) -> tuple[str, ...]:
        tests = self.events.tests
        return (
            self.profile or "(saved)",
            self.status,
            str(len(self.events.built)),
            str(len(self.events.failed)),
            f"{tests['passed']}/{tests.total()}" if tests else "-",
            f"{self.seconds:.1f}",
        )


def exit_code(results: Sequence[BuildResult]) -> int:
    """That of the first failure."""
    return next((result.exit_code for result in results if result.exit_code), 0)


def table(results: Sequence[BuildResult]) -> list[str]:
    rows = [_HEADINGS, *(result.cells for result in results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def markdown(results: Sequence[BuildResult], verb: str) -> str:
    rows = [_HEADINGS, ("---",) * len(_HEADINGS), *(result.cells for result in results)]
    lines = [f"### bzconf {verb}", "", *(f"| {' | '.join(row)} |" for row in rows), ""]
    for result in results:
        notes = [f"`{label}` failed." for label in result.events.failed[:10]]
        notes += [str(result.problem)] if result.problem else []
        lines += [f"- {result.cells[0]}: {note}" for note in notes]
    return "\n".join(lines) + "\n"


def to_json(results: Sequence[BuildResult]) -> dict[str, Any]:
    return {
        "exit_code": exit_code(results),
        "results": [
            {
                "profile": result.profile,
                "status": result.status,
                "exit_code": result.exit_code,
                "seconds": round(result.seconds, 1),
                "built": sorted(result.events.built),
                "failed": sorted(result.events.failed),
                "tests": {
                    outcome: result.events.tests[outcome] for outcome in ("passed", "failed")
                },
                "actions": result.events.actions,
                "error": result.problem._asdict() if result.problem else None,
            }
            for result in results
        ],
    }


def diagnose(events: Events) -> Finding | None:
    if events.status == "OOM_ERROR":
        return Finding(
            "Bazel's server ran out of memory.",
            "add `startup --host_jvm_args=-Xmx4g`, or more, to .bazelrc.",
        )
    text = "\n".join(events.messages)
    for declaration in features.declarations().values():
        for pattern, cause, fix in declaration.failures:
            if match := re.search(pattern, text):
                return Finding(cause.format(**match.groupdict()), fix.format(**match.groupdict()))
    return None
