"""Digests of whole files. Dates and inodes would differ between machines that are alike."""

import hashlib
import os
import time

from bzconf.base import process
from bzconf.state import user_cache
from bzconf.state.cache import fingerprint

_PIECE = 8 << 20
_BLOCK = 1 << 20
# The coarsest clock of any file system. A second write within one tick leaves the same dates.
_TICK_SECONDS = 2


def content_digest(path: str) -> str:
    """Empty for a file that cannot be read. A large file is read again only once it changes."""
    try:
        stat = os.stat(path)
        is_settled = time.time() - max(stat.st_mtime, stat.st_ctime) > _TICK_SECONDS
        if stat.st_size > _PIECE and is_settled:
            return _remembered(os.path.realpath(path), fingerprint(path))
        return _read(path)
    except OSError:
        return ""


@process.once
def _remembered(path: str, identity: str) -> str:
    folder = user_cache.folder(os.environ)
    if not folder:
        return _read(path)
    shared, name = user_cache.UserCache(folder), f"content {identity} {path}"
    if known := shared.get(name):
        return str(known)
    found = _read(path)
    if fingerprint(path) == identity:
        shared.put({name: found})
    return found


def _read(path: str) -> str:
    """The pieces are hashed side by side, since some libraries have a gigabyte."""

    def piece(start: int) -> bytes:
        hashed = hashlib.sha256()
        with open(path, "rb") as file:
            file.seek(start)
            for _ in range(_PIECE // _BLOCK):
                hashed.update(file.read(_BLOCK))
        return hashed.digest()

    starts = range(0, os.path.getsize(path), _PIECE)
    pieces = process.parallel(piece, starts, 8) if starts[1:] else [piece(0)]
    return hashlib.sha256(b"".join(pieces)).hexdigest()
