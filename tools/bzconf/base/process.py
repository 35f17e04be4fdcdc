"""The one place that starts a program: a tool with a time limit and a log, or Bazel in the open.

A repeat imports this module and runs nothing, so the slow imports wait until they are needed.
"""

import contextlib
import functools
import os
import re
import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeVar

from bzconf.base.system import ENDING_SIGNALS

if TYPE_CHECKING:
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

# On Windows, a virus scanner delays the first start of a program.
PROBE_SECONDS = 30 if sys.platform == "win32" else 4.5
_KEPT_BYTES = 256 * 1024  # How much is kept of the start, and of the end, of a tool's output.
_LOGGED_CHARACTERS = 4000

# What tools say when the machine runs short of disk, memory, processes or open files.
_SHORTAGE = re.compile(
    "No space left on device|Disk quota exceeded|File size limit exceeded|File too large"
    "|Cannot allocate memory|[Oo]ut of memory|memory exhausted|failed to map segment"
    r"|Killed$|Killed signal|signal 9\b|signal 25\b|CPU time limit exceeded|Too many open files"
    "|'std::bad_alloc'$|Resource temporarily unavailable"
)
_ABOUT_SOURCE = re.compile(r"^\s*\d* \| |:\d+:\d+: (error|warning|note): ")
# Words that mark the line that says what went wrong. The last is from a warning of bfd's, which
# names the cause of the errors that follow it.
_MARKS = (
    *("error", "fatal", "cannot find", "undefined reference", "no such file", "with -fpic"),
    "not found (try using -rpath",
)
_SHORTAGE_SIGNALS = ("SIGKILL", "SIGXCPU", "SIGXFSZ")

_T = TypeVar("_T")
_R = TypeVar("_R")

LOGGER = "bzconf"

_running: set["subprocess.Popen[bytes]"] = set()
_stopping = threading.Event()


class Completed(NamedTuple):
    """What a tool did. `code` is None if it ran past its time limit."""

    code: int | None
    stdout: str
    stderr: str

    @property
    def ok(self) -> bool:
        return self.code == 0

    @property
    def shortage(self) -> str | None:
        """What the machine ran short of, if that is why the tool failed."""
        if self.ok:
            return None
        if self.code is None:
            return self.stderr
        for line in f"{self.stderr}\n{self.stdout}".splitlines():
            if _SHORTAGE.search(line) and not _ABOUT_SOURCE.search(line):
                return line.strip()[:300]
        for name in _SHORTAGE_SIGNALS:
            if hasattr(signal, name) and self.code == -getattr(signal, name):
                return f"a tool was ended by {name}"
        return None

    @property
    def complaint(self) -> str:
        """The one line of the output that best says what went wrong."""
        lines = [line.strip() for line in f"{self.stderr}\n{self.stdout}".splitlines()]
        lines = [line for line in lines if line]
        marked = (line for line in lines if any(mark in line.lower() for mark in _MARKS))
        line = next(marked, lines[0] if lines else f"exit status {self.code}, with no message")
        return "".join(c for c in line[:300] if c.isprintable())


def log(text: str) -> None:
    import logging

    logging.getLogger(LOGGER).info(text)


def run(
    argv: Sequence[str],
    *,
    timeout: float = PROBE_SECONDS,
    env: Mapping[str, str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    keep_locale: bool = False,
) -> Completed:
    """Run a tool with no input. A tool that is missing or hangs gives a failed Completed.

    It runs in the C locale, so that its messages are in English, unless told to `keep_locale`.
    """
    import subprocess

    if _stopping.is_set():
        raise KeyboardInterrupt
    if sys.platform == "win32":
        import msvcrt

        msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS)  # Or a missing DLL opens a dialog.
        if cwd and argv[0].startswith("./"):  # Windows would look in bzconf's own current folder.
            argv = [os.path.join(cwd, argv[0]), *argv[1:]]
    variables = dict(os.environ if env is None else env)
    if not keep_locale:
        variables["LC_ALL"] = "C"
    try:
        child = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            env=variables,
            cwd=cwd,
            start_new_session=True,
        )
    except OSError as error:
        result = Completed(127, "", f"{argv[0]}: {error.strerror}")
    else:
        result = _finish(child, argv[0], timeout)
    output = (result.stderr[:_LOGGED_CHARACTERS] + result.stdout[:_LOGGED_CHARACTERS]).rstrip()
    log(f"$ {shlex.join(argv)}\n{output}\n[exit status {result.code}]")
    return result


def _finish(child: "subprocess.Popen[bytes]", name: str, timeout: float) -> Completed:
    import subprocess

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
        return Completed(None, "", f"{name} gave no answer in {timeout:g} seconds")
    finally:
        _kill(child)
        _running.discard(child)
    stdout, stderr = (output.decode(errors="surrogateescape") for output in outputs)
    return Completed(code, stdout, stderr)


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


def run_in_foreground(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str],
    stdout: IO[Any] | None = None,
    env: Mapping[str, str] | None = None,
) -> tuple[int, bool]:
    """Run a program on the user's terminal, and pass signals on to it.

    Gives its exit code as a shell would, and whether a signal came.
    """
    import subprocess

    received: list[int] = []
    child = None

    def pass_on(number: int, _frame: object) -> None:
        received.append(number)
        if child and not (number == signal.SIGINT and _in_foreground()):
            child.send_signal(number)

    previous = {number: signal.signal(number, pass_on) for number in ENDING_SIGNALS}
    try:
        sys.stdout.flush()
        child = subprocess.Popen(argv, cwd=cwd, stdout=stdout, env=env)
        for number in list(received):
            child.send_signal(number)
        code = child.wait()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return (code if code >= 0 else 128 - code), bool(received)


def _in_foreground() -> bool:
    """Whether the terminal sends Ctrl-C to the program itself, so that bzconf must not."""
    try:
        return sys.platform == "win32" or os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    except OSError:
        return False


def become(argv: Sequence[str]) -> int:
    """Replace this process with a program. Windows cannot, so there this gives its exit code."""
    if sys.platform == "win32":
        return run_in_foreground(argv, cwd=".")[0]
    stop_all()
    sys.stderr.flush()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that is inherited.
        signal.signal(number, signal.SIG_DFL)
    return os.execv(argv[0], list(argv))


def parallel(function: Callable[[_T], _R], items: Iterable[_T], workers: int = 32) -> list[_R]:
    """`map` on threads, for work that waits on tools. Ctrl-C ends the tools at once."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        try:
            return list(pool.map(function, items))
        except KeyboardInterrupt:
            stop_all()
            raise


def both(first: Callable[[], _T], second: Callable[[], _R]) -> tuple[_T, _R]:
    """Call two functions side by side. If both raise, the first one's error counts."""
    results: list[Any] = parallel(lambda function: function(), [first, second])
    return results[0], results[1]


def start(function: Callable[..., object], *arguments: object) -> None:
    """Call, in the background, a function that remembers its result for whoever asks later."""
    _background().submit(function, *arguments)


@functools.cache
def _background() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(32)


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
