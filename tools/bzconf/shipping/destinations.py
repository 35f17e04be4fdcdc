"""Writes single files, such as archives, so that each is whole or absent."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from bzconf.base.errors import Impossible, Malformed
from bzconf.shipping.tree import Tree

EARLIEST_DATE = 315532800  # 1980, the earliest date that a zip file can hold.
_UNFINISHED = ".bzconf-part"


def source_date(env: Mapping[str, str]) -> int:
    """The date of every file in an archive."""
    text = env.get("SOURCE_DATE_EPOCH", "").strip()
    if text and not (text.isdecimal() and int(text) < 2**32):
        raise Malformed(f"SOURCE_DATE_EPOCH is {text[:60]!r}.", "set it to seconds since 1970.")
    return int(text) if text else EARLIEST_DATE


@contextlib.contextmanager
def locked(folder: str | Path) -> Iterator[None]:
    """Be the only bzconf that writes here. The folder itself is the lock, so none is left over."""
    if sys.platform == "win32":  # There no other process can remove a file that is open.
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another bzconf in {folder}.", file=sys.stderr)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def cannot_write(path: str | Path, error: OSError) -> Impossible:
    return Impossible(
        f"cannot write to {path}: {error.strerror}.",
        "make room there, or choose a place that you may write to.",
    )


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    # A lock on a network disk may not reach other machines, so the name is this run's alone.
    staged = path.with_name(f".{os.urandom(6).hex()}{_UNFINISHED}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path.parent):
            for of_a_killed_run in path.parent.glob(f".*{_UNFINISHED}"):
                with contextlib.suppress(OSError):
                    of_a_killed_run.unlink()
            with staged.open("xb") as file:
                yield file
            os.replace(staged, path)
    except OSError as error:
        raise cannot_write(path, error) from None
    finally:
        with contextlib.suppress(OSError):
            staged.unlink()


def to_archive(tree: Tree, path: Path, date: int) -> None:
    """A `.tar.gz` file that says nothing of who made it, or when."""
    import gzip
    import tarfile

    with (
        replacing(path) as file,
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for name in sorted([*tree.folders, *tree.items]):
            member, item = tarfile.TarInfo(name), tree.items.get(name)
            member.mtime, member.mode = date, item.mode if item else 0o755
            if not item:
                member.type = tarfile.DIRTYPE
            elif item.link:
                member.type, member.linkname = tarfile.SYMTYPE, item.link
            content = item.read() if item else b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
