"""Runs one Bazel command, passing on signals and the exit code."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base.signals import ENDING_SIGNALS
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
        code, interrupted = _wait(argv, call)
        return Finished(code, time.monotonic() - started, events.read(path), interrupted)


def _own_event_file(arguments: Sequence[str]) -> str | None:
    """Bazel writes only one, so the user's is the one to read."""
    found = None
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if word == "--":
            break
        if name == _EVENTS_FLAG:
            found = value if equals else following
    return found


def _wait(argv: list[str], call: Invocation) -> tuple[int, bool]:
    received: list[int] = []
    child = None

    def pass_on(number: int, _frame: object) -> None:
        received.append(number)
        if child and not (number == signal.SIGINT and _in_foreground()):
            child.send_signal(number)

    previous = {number: signal.signal(number, pass_on) for number in ENDING_SIGNALS}
    try:
        sys.stdout.flush()
        child = subprocess.Popen(
            argv, cwd=call.cwd, stdout=sys.stderr if call.keep_stdout_clean else None
        )
        for number in list(received):
            child.send_signal(number)
        code = child.wait()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return (code if code >= 0 else 128 - code), bool(received)


def _in_foreground() -> bool:
    """Then the terminal has sent Ctrl-C to Bazel as well, and a second would count twice."""
    try:
        return sys.platform == "win32" or os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    except OSError:
        return False
