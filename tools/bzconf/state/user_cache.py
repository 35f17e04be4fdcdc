"""Results that hold for any workspace on this machine, in the user's cache folder.

Each is a file of its own, renamed into place, so runs need no lock. A folder that cannot be read or
written, or a damaged file, only costs the time to find the result again.
"""

import contextlib
import functools
import hashlib
import json
import os
import platform
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bzconf.state.cache import digest, own_files, write_privately

MOST_BYTES = 32 << 20
_BLOCK = 4096  # The least that a file takes up.


def folder(env: Mapping[str, str]) -> Path | None:
    usual = {"darwin": "Library/Caches", "win32": "AppData/Local"}.get(sys.platform, ".cache")
    home = env.get("HOME") or env.get("USERPROFILE") or ""
    base = Path(env.get("XDG_CACHE_HOME") or os.path.join(home, usual))
    return base / "bzconf" if base.is_absolute() else None


@functools.cache
def _scope() -> str:
    """Two commits may have one version number, and a cluster's nodes may share a home."""
    code = hashlib.sha256()
    for path in sorted(own_files()):
        with contextlib.suppress(OSError), open(path, "rb") as file:  # An editor's lock is a link.
            code.update(file.read())
    return digest(code.hexdigest(), platform.node(), length=32)


class UserCache:
    def __init__(self, path: Path) -> None:
        self._folder = path

    def _file(self, name: str) -> Path:
        return self._folder / digest(_scope(), name, length=32)

    def get(self, name: str) -> Any:
        file = self._file(name)
        try:
            seal, _, body = file.read_text(encoding="ascii").partition("\n")
        except (OSError, ValueError):
            return None
        with contextlib.suppress(OSError):
            os.utime(file)  # What is in use is the last to go.
        return json.loads(body) if seal == digest(name, body) else None

    def put(self, entries: Mapping[str, object]) -> None:
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name, entry in entries.items():
                body, staged = json.dumps(entry), self._folder / f"new-{os.urandom(8).hex()}"
                write_privately(staged, f"{digest(name, body)}\n{body}")
                staged.replace(self._file(name))
            self._trim()

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            with contextlib.suppress(OSError):
                self._file(name).unlink()

    def _trim(self) -> None:
        files = []
        for entry in os.scandir(self._folder):
            with contextlib.suppress(OSError):  # Another run may be trimming too.
                files.append((entry.stat().st_mtime, max(entry.stat().st_size, _BLOCK), entry.path))
        total = 0
        for _, size, path in sorted(files, reverse=True):
            total += size
            if total > MOST_BYTES:
                with contextlib.suppress(OSError):
                    os.unlink(path)
