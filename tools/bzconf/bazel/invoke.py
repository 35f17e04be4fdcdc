"""Runs one Bazel command, passing on signals and the exit code."""

import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base import process
from bzconf.bazel import events
from bzconf.bazel.events import Events

_EVENTS_FLAG = "--build_event_json_file"


class Invocation(NamedTuple):
    bazel: str
    verb: str
    arguments: Sequence[str]
    cwd: Path
    keep_stdout_clean: bool = False


class Finished(NamedTuple):
    exit_code: int
    seconds: float
    events: Events
    interrupted: bool


def invoke(call: Invocation, startup: Sequence[str] = (), flags: Sequence[str] = ()) -> Finished:
    with tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
        path = call.cwd / (_own_event_file(call.arguments) or os.path.join(folder, "events.json"))
        argv = [call.bazel, *startup, call.verb, f"{_EVENTS_FLAG}={path}", *flags, *call.arguments]
        started = time.monotonic()
        stdout = sys.stderr if call.keep_stdout_clean else None
        code, interrupted = process.run_in_foreground(argv, cwd=call.cwd, stdout=stdout)
        return Finished(code, time.monotonic() - started, events.read(path), interrupted)


def _own_event_file(arguments: Sequence[str]) -> str | None:
    """The event file that the user asked for, if any. Bazel writes only one such file."""
    found = None
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if word == "--":
            break
        if name == _EVENTS_FLAG:
            found = value if equals else following
    return found
