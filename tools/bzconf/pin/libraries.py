"""Python libraries that few runs need. The pin's runner fetches each into the user's cache."""

import functools
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.pin import hand_over

RUNNER = Path(__file__).with_name("run.txt")
EXTRAS = ("shipping", "environment")  # Each is a section of a pin.


def folder(name: str, requirements: Sequence[str]) -> Path:
    """A folder that holds `requirements`, as the pin has them if it has a section of this name."""
    pin = hand_over.own_pin()
    if f"\n[{name}]\n" not in pin:
        pin = "\n".join([f"[{name}]", *requirements])
    with tempfile.TemporaryDirectory(prefix="bzconf-") as scratch:
        question, answer = Path(scratch, "pin.txt"), Path(scratch, "folder")
        question.write_text(pin, encoding="utf-8")
        argv = [sys.executable, "-I", "-S", "-Xutf8", str(RUNNER), "--fetch", str(question), name]
        with answer.open("wb") as file:
            code, interrupted = process.run_in_foreground(argv, cwd=scratch, stdout=file)
        if interrupted:
            raise KeyboardInterrupt
        if code:
            raise Impossible(
                f"bzconf needs {', '.join(requirements) or name}, which cannot be fetched.",
                "correct what is reported above.",
            )
        return Path(os.fsdecode(answer.read_bytes()).rstrip("\r\n"))


@functools.cache
def add(name: str, *requirements: str) -> None:
    """Make them importable."""
    sys.path.insert(0, str(folder(name, requirements)))


def add_if_pinned(extra: str) -> None:
    """Nobody installs a pinned bzconf, so it fetches its own extras."""
    if f"\n[{extra}]\n" in hand_over.own_pin():
        add(extra)
