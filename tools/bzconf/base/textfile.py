"""Reading the text files that users hand over."""

import json
from pathlib import Path

from bzconf.base.errors import Malformed

MEGABYTE = 1024 * 1024


def read_bytes(path: Path, name: str, limit: int) -> bytes:
    """A file's content, if it is within `limit`. Errors call it `name`."""
    # Opening a named pipe would wait for a writer. `<(...)` and `/dev/stdin` already have one.
    if path.is_fifo() and not str(path).startswith(("/dev/", "/proc/")):
        raise Malformed(f"{name} is a pipe, and no plain file.", "name a file in its place.")
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise Malformed(
            f"cannot read {name}: {error.strerror}.", "check the file's path and permissions."
        ) from None
    if len(data) > limit:
        raise Malformed(
            f"{name} is larger than the limit of {limit // MEGABYTE} MB.",
            "check that it is the right file, or shorten it.",
        )
    return data


def read_text(path: Path, name: str, limit: int = MEGABYTE) -> str:
    """The text of a UTF-8 or UTF-16 file, with plain newlines."""
    data = read_bytes(path, name, limit)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Malformed(f"{name}:{line}: this is not UTF-8 text.", "save it as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_system_file(path: Path) -> str:
    """The text of a file that this system may not have, or else nothing."""
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
