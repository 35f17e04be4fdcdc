"""Results of probes and proofs, kept for as long as the files behind them are unchanged."""

import contextlib
import functools
import hashlib
import json
import os
from collections.abc import Callable, Iterable
from typing import Any

import bzconf

_LARGEST_HASHED = 8 << 20


def digest(*parts: object, length: int = 12) -> str:
    """A short stable name for values that have a stable `repr`."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:length]


def fingerprint(path: str) -> str:
    """Changes when a file is edited, replaced or removed, or a folder's entries change."""
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_mode}"


def content_digest(path: str) -> str:
    """Stands for a file's content. Dates would differ between machines that are alike.

    Of a large file only the start is read, which in a binary holds its build ID.
    """
    try:
        size = os.path.getsize(path)
        with open(path, "rb") as file:
            data = file.read(size if size <= _LARGEST_HASHED else _LARGEST_HASHED // 8)
    except OSError:
        return ""
    return f"{size}:{hashlib.sha256(data).hexdigest()}"


def unchanged(fingerprints: dict[str, str]) -> bool:
    return all(fingerprint(path) == known for path, known in fingerprints.items())


@functools.cache
def _own_code() -> str:
    """Tells this bzconf from any other, even in a checkout whose version number has not moved."""
    files = [
        os.path.join(folder, name)
        for folder, _, names in os.walk(os.path.dirname(bzconf.__file__))
        for name in names
        if "__pycache__" not in folder
    ]
    return digest(bzconf.__version__, sorted(map(fingerprint, files)))


def load(path: str) -> Any:
    """What `store` wrote, or None if it is missing, damaged or from another bzconf."""
    try:
        with open(path, encoding="ascii") as file:
            seal, _, body = file.read().partition("\n")
    except (OSError, ValueError):
        return None
    return json.loads(body) if seal == digest(_own_code(), body) else None


def store(path: str, value: object) -> None:
    """Write a cache file if that is possible. `load` rejects a half-written one by its digest."""
    body = json.dumps(value)
    with contextlib.suppress(OSError), open(path, "w", encoding="ascii") as file:
        file.write(f"{digest(_own_code(), body)}\n{body}")


class Cache:
    """JSON values by key, and a record of all that this run's results depend on."""

    _MOST_ENTRIES = 2000

    def __init__(
        self,
        entries: dict[str, Any] | None = None,
        elsewhere: Callable[[str], Any] = lambda _: None,
    ) -> None:
        """`elsewhere` gives the entries that other workspaces have shared."""
        self._entries = entries or {}
        self._elsewhere = elsewhere
        self.used: set[str] = set()  # The names of the entries that this run has read,
        self.to_share: dict[str, Any] = {}  # and those of its own that hold for any workspace.
        self.watched: dict[str, str] = {}
        self.watched_variables: set[str] = set()
        self.is_repeatable = True  # False once a tool has failed for a reason that may pass.

    def watch(self, paths: Iterable[str | os.PathLike[str]]) -> dict[str, str]:
        found = {name: fingerprint(name) for name in map(str, paths)}
        for name, value in found.items():
            # The first sight counts: a file that changes during the run must look stale.
            self.watched.setdefault(name, value)
        return found

    def get(self, key: object) -> Any:
        name = digest(key, length=32)
        for source in (self._entries.get, self._elsewhere):
            entry = source(name)
            if entry and self.watch(entry["files"]) == entry["files"]:
                self._entries[name] = entry
                self.used.add(name)
                return entry["value"]
        return None

    def put(self, key: object, value: object, paths: Iterable[str], *, share: bool = False) -> None:
        """With `share`, other workspaces may use the value, so the key must hold all its inputs."""
        name = digest(key, length=32)
        self._entries[name] = {"value": value, "files": self.watch(paths)}
        if share:
            self.to_share[name] = self._entries[name]

    def entries(self) -> dict[str, Any]:
        return dict(list(self._entries.items())[-self._MOST_ENTRIES :])
