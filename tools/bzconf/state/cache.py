"""Results of probes and proofs, kept for as long as the files behind them are unchanged."""

import contextlib
import functools
import hashlib
import json
import os
from collections.abc import Callable, Iterable
from typing import Any

import bzconf
from bzconf.base.errors import has_credential


def digest(*parts: object, length: int = 12) -> str:
    """A short stable name for values that have a stable `repr`."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:length]


def fingerprint(path: str) -> str:
    """Changes when a file is edited, replaced or removed, or a folder's entries change.

    A copy can keep the size, the date and the inode. Only the kernel sets the change time.
    """
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_mode}"


def unchanged(fingerprints: dict[str, str]) -> bool:
    return all(fingerprint(path) == known for path, known in fingerprints.items())


def own_files() -> list[str]:
    """bzconf's own code, templates and rules."""
    return [
        os.path.join(folder, name)
        for folder, _, names in os.walk(os.path.dirname(bzconf.__file__))
        for name in names
        if "__pycache__" not in folder
    ]


@functools.cache
def _own_code() -> str:
    """Tells this bzconf from any other, even in a checkout whose version number has not moved."""
    return digest(bzconf.__version__, sorted(map(fingerprint, own_files())))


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
    with contextlib.suppress(OSError):
        write_privately(path, f"{digest(_own_code(), body)}\n{body}")


def write_privately(path: str | os.PathLike[str], text: str) -> None:
    """What tools say may repeat a secret of the user's, in a form that `redact` does not know."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)  # A file that is opened again keeps its mode.
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(descriptor, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(text)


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
        self._secret: set[str] = set()  # The names of the entries that must not outlast this run.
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
            if entry and self._holds(entry["files"]):
                self._entries[name] = entry
                self.used.add(name)
                return entry["value"]
        return None

    def _holds(self, files: dict[str, str]) -> bool:
        """Most proofs read the same headers, so what this run has seen is not looked at again."""
        seen = self.watched
        self.watch([name for name in files if name not in seen])
        return files.items() <= seen.items() or self.watch(files) == files

    def put(self, key: object, value: object, paths: Iterable[str], *, share: bool = False) -> None:
        """With `share`, other workspaces may use the value, so the key must hold all its inputs."""
        name = digest(key, length=32)
        self._entries[name] = {"value": value, "files": self.watch(paths)}
        if has_credential(json.dumps(value)):
            self._secret.add(name)
        elif share:
            self.to_share[name] = self._entries[name]

    def entries(self) -> dict[str, Any]:
        """Those that may be stored."""
        kept = [item for item in self._entries.items() if item[0] not in self._secret]
        return dict(kept[-self._MOST_ENTRIES :])
