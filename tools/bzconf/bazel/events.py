"""The result of a build, from Bazel's build event file."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

_MOST_READ = 64 * 1024


class FailedAction(NamedTuple):
    label: str
    mnemonic: str
    output: str


@dataclass
class Events:
    status: str | None = None  # Such as SUCCESS, BUILD_FAILURE or TESTS_FAILED.
    built: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    tests: Counter[str] = field(default_factory=Counter)
    actions: dict[str, int] = field(default_factory=dict)  # By where each ran, or was cached.
    messages: list[str] = field(default_factory=list)  # Of what failed.
    failed_actions: list[FailedAction] = field(default_factory=list)
    outputs: dict[str, Path] = field(default_factory=dict)  # By each file's own name.
    exec_root: str = ""


def read(path: Path) -> Events:
    events = Events()
    for event in _stream(path):
        label = "".join(subject.get("label", "") for subject in event.get("id", {}).values())
        if "finished" in event:
            events.status = event["finished"].get("exitCode", {}).get("name")
        elif "completed" in event and label:
            (events.built if event["completed"].get("success") else events.failed).append(label)
        elif "testSummary" in event:
            passed = event["testSummary"].get("overallStatus") in ("PASSED", "FLAKY")
            events.tests["passed" if passed else "failed"] += 1
            events.failed += [] if passed else [label]
        elif "buildMetrics" in event:
            runners = event["buildMetrics"].get("actionSummary", {}).get("runnerCount", [])
            events.actions = {runner["name"]: runner.get("count", 0) for runner in runners}
        elif event.get("aborted", {}).get("reason") in ("ANALYSIS_FAILURE", "LOADING_FAILURE"):
            events.messages.append(event["aborted"].get("description", ""))
            events.failed += [label] if label else []
        elif "_not_found" in event.get("progress", {}).get("stderr", ""):
            # No other event names the chain of targets that led to the failure.
            events.messages.append(event["progress"]["stderr"])
        elif "action" in event and not event["action"].get("success"):
            action = event["action"]
            said = _stderr(action)
            events.messages += [said, _failure(action)]
            cause = action.get("failureDetail", {}).get("message", "")
            events.failed_actions.append(FailedAction(label, action.get("type", ""), said or cause))
        events.exec_root = event.get("workspaceInfo", {}).get("localExecRoot", events.exec_root)
        for file in event.get("namedSetOfFiles", {}).get("files", []):
            events.outputs[Path(file["name"]).name] = _path(file)
    events.failed = list(dict.fromkeys(events.failed))
    return events


def _stream(path: Path) -> Iterator[dict[str, Any]]:
    """Bazel writes no file if it cannot start, and half a line if it is killed."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            yield from map(json.loads, file)
    except (OSError, ValueError):
        return


def _failure(action: dict[str, Any]) -> str:
    return f"(Exit {action.get('failureDetail', {}).get('spawn', {}).get('spawnExitCode')})"


def _path(file: dict[str, Any]) -> Path:
    return Path(unquote(urlsplit(file.get("uri", "")).path))


def _stderr(action: dict[str, Any]) -> str:
    try:
        with open(_path(action.get("stderr", {})), encoding="utf-8", errors="replace") as file:
            return file.read(_MOST_READ)
    except OSError:
        return ""
