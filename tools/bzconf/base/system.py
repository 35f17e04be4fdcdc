"""What differs between Linux, macOS and Windows for a person at a terminal."""

import re
import shlex
import signal
import sys
from collections.abc import Iterable
from typing import TextIO

NAME = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
ENDING_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]


def advice(linux: str, *, macos: str, windows: str) -> str:
    """The wording of a fix that holds on this system."""
    return {"macos": macos, "windows": windows}.get(NAME, linux)


def split(text: str) -> list[str]:
    """The words of a command line. On Windows a backslash is part of a path, and no escape."""
    if NAME != "windows":
        return shlex.split(text)
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return list(words)


def join(words: Iterable[str]) -> str:
    """A command line that can be pasted into this system's shell, and that `split` reads back."""
    return " ".join(map(_quote, words))


def _quote(word: str) -> str:
    if NAME != "windows" or '"' in word:
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w@+=:,./\\-]+", word) else f'"{word}"'


def is_terminal(stream: TextIO | None) -> bool:
    """Windows says that any character device is a terminal, NUL included, so ask for a console."""
    if not stream or not stream.isatty():
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return True
