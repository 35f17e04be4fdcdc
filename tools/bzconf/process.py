"""The one place that runs a tool: with a time limit, bounded output and a log."""

import contextlib
import functools
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, NamedTuple, TypeVar

from bzconf.errors import redact

PROBE_SECONDS = 4.5
_KEPT_BYTES = 256 * 1024  # Of each end of each stream.
_LOGGED_CHARACTERS = 4000

_T = TypeVar("_T")
_R = TypeVar("_R")

_log: list[str] = []
_running: set["subprocess.Popen[bytes]"] = set()
_stopping = threading.Event()


class Result(NamedTuple):
    """What a tool did. `code` is None if it ran past its time limit."""

    code: int | None
    stdout: str
    stderr: str

    @property
    def ok(self) -> bool:
        return self.code == 0

    @property
    def complaint(self) -> str:
        """The one line of the output that best says what went wrong."""
        lines = [line.strip() for line in f"{self.stderr}\n{self.stdout}".splitlines()]
        lines = [line for line in lines if line]
        marks = ("error", "fatal", "cannot find", "undefined reference", "no such file")
        marked = (line for line in lines if any(mark in line.lower() for mark in marks))
        line = next(marked, lines[0] if lines else f"exit status {self.code}, with no message")
        return "".join(c for c in line[:300] if c.isprintable())


def run(
    argv: Sequence[str],
    *,
    timeout: float = PROBE_SECONDS,
    env: Mapping[str, str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
) -> Result:
    """Run a tool with no input. A tool that is missing or hangs gives a failed Result."""
    if _stopping.is_set():
        raise KeyboardInterrupt
    try:
        child = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            env={**(os.environ if env is None else env), "LC_ALL": "C"},
            cwd=cwd,
            start_new_session=True,
        )
    except OSError as error:
        result = Result(127, "", f"{argv[0]}: {error.strerror}")
    else:
        result = _finish(child, argv[0], timeout)
    output = (result.stderr[:_LOGGED_CHARACTERS] + result.stdout[:_LOGGED_CHARACTERS]).rstrip()
    note(f"$ {shlex.join(argv)}\n{output}\n[exit status {result.code}]")
    return result


def _finish(child: "subprocess.Popen[bytes]", name: str, timeout: float) -> Result:
    deadline = time.monotonic() + timeout
    outputs = bytearray(), bytearray()
    readers = [
        threading.Thread(target=_drain, args=pair, daemon=True)
        for pair in zip((child.stdout, child.stderr), outputs, strict=True)
    ]
    _running.add(child)
    try:
        for reader in readers:
            reader.start()
        for reader in readers:
            reader.join(max(0, deadline - time.monotonic()))
        code = child.wait(max(0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        return Result(None, "", f"{name} gave no answer in {timeout:g} seconds")
    finally:
        _kill(child)
        _running.discard(child)
    stdout, stderr = (output.decode(errors="surrogateescape") for output in outputs)
    return Result(code, stdout, stderr)


def _drain(stream: IO[bytes], kept: bytearray) -> None:
    with stream:
        while chunk := stream.read(65536):
            kept += chunk
            del kept[_KEPT_BYTES:-_KEPT_BYTES]


def _kill(child: "subprocess.Popen[bytes]") -> None:
    if child.poll() is None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                child.kill()
            else:
                os.killpg(child.pid, signal.SIGKILL)


def parallel(function: Callable[[_T], _R], items: Iterable[_T], workers: int = 16) -> list[_R]:
    """`map` on threads, for work that waits on tools. Ctrl-C ends the tools at once."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        try:
            return list(pool.map(function, items))
        except KeyboardInterrupt:
            stop_all()
            raise


def start(function: Callable[..., object], *arguments: object) -> None:
    """Call, in the background, a function that remembers its result for whoever asks later."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    pool.submit(function, *arguments)
    pool.shutdown(wait=False)


def once(function: Callable[..., _R]) -> Callable[..., _R]:
    """Remember results by argument. Threads that ask at the same time share one call."""
    remembered = functools.cache(function)
    locks: dict[object, threading.Lock] = {}

    def call(*arguments: object) -> _R:
        with locks.setdefault(arguments, threading.Lock()):
            return remembered(*arguments)

    return call


def stop_all() -> None:
    """End every tool that is running, and start no more."""
    _stopping.set()
    for child in list(_running):
        _kill(child)


def note(text: str) -> None:
    """Add an entry to the log."""
    _log.append(redact(text))


def transcript() -> str:
    """Every command run so far, with its output."""
    return "".join(f"{entry}\n\n" for entry in _log)
