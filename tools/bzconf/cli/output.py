"""Results on stdout; progress, warnings and errors on stderr."""

import io
import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import bzconf
from bzconf.base.errors import BzconfError, Impossible, redact
from bzconf.base.system import is_terminal

if TYPE_CHECKING:
    from bzconf.state.stamp import Report

UP_TO_DATE = "Everything is up to date."
_COLOURS = {"error": 31, "warning": 33}


def prepare() -> None:
    """Make printing safe for any path in any locale, and where a stream is closed."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")


def is_on(env: Mapping[str, str], name: str) -> bool:
    return env.get(name, "").lower() not in ("", "0", "false", "no", "off")


def can_ask(env: Mapping[str, str]) -> bool:
    """Whether a person is there to answer."""
    unattended = is_on(env, "CI") or is_on(env, "BZCONF_NO_INPUT")
    return is_terminal(sys.stdin) and not unattended


def say(*lines: str) -> None:
    for line in lines:
        print(redact(line))


def say_json(value: object) -> None:
    import json

    say(json.dumps(value, indent=2))


def progress(*lines: str) -> None:
    for line in lines:
        print(redact(line), file=sys.stderr)


def warn(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        _announce("warning", [message])


def explained(fault: Exception) -> BzconfError:
    """Any exception as an error with a cause and a fix."""
    if isinstance(fault, BzconfError):
        return fault
    if isinstance(fault, OSError):
        name = f" ({os.fsdecode(fault.filename)})" if fault.filename else ""
        return Impossible(
            f"{fault.strerror or fault}{name}.",
            "make sure that the workspace and the temporary folder can be written, and have room.",
        )
    import traceback

    frame = traceback.extract_tb(fault.__traceback__)[-1]
    return Impossible(
        f"this is a bug in bzconf {bzconf.__version__}: {fault!r}.",
        "report it, with the command and the line above.",
        details=[f"It was raised at {frame.filename}:{frame.lineno}."],
    )


def fail(error: BzconfError, *, as_json: bool) -> None:
    fix = f"Fix: {error.fix}"
    brief = [f"{error.cause} {fix}"]
    _announce("error", brief if error.brief else [error.cause, *error.details, fix, error.footer])
    if as_json:
        say_json({"error": {"cause": " ".join([error.cause, *error.details]), "fix": error.fix}})


def report(result: "Report", last_line: str, *, as_json: bool) -> None:
    warn(result.warnings)
    (progress if as_json else say)(*result.summary, "", last_line)
    if as_json:
        say_json(result.json)


def wrapped(text: str, indent: str = "", hanging: str = "  ", width: int = 79) -> str:
    import textwrap

    return textwrap.fill(
        text,
        width,
        initial_indent=indent,
        subsequent_indent=indent + hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )


def for_reading(line: str) -> str:
    """A result's line, wrapped if it goes to a terminal."""
    return wrapped(line) if is_terminal(sys.stdout) else line


def _announce(kind: str, lines: list[str]) -> None:
    """On a terminal, wrapped and in colour. In a log, each sentence keeps to its line."""
    lines = [f"{kind}: {lines[0]}", *(f"  {line}" for line in lines[1:] if line)]
    if is_terminal(sys.stderr):
        width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
        lines = [wrapped(redact(line), width=max(width, 40)) for line in lines]
        if not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
            lines[0] = lines[0].replace(f"{kind}:", f"\x1b[1;{_COLOURS[kind]}m{kind}:\x1b[0m", 1)
    progress(*lines)
