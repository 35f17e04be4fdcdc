"""Replaces a set of files all together, or not at all.

Every new file is first staged beside its target, so a full disk changes nothing. Renaming the
list of staged files to the journal decides the matter: from then on the renames are finished,
if not by this run then by the next.
"""

import contextlib
import json
import os
import shutil
import signal
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from bzconf.base.paths import JOURNAL, LOCAL, PROOF_PREFIX, STAGING
from bzconf.base.system import ENDING_SIGNALS
from bzconf.state.files import PRIVATE, File, Files, current, link

if TYPE_CHECKING:
    from fasteners import InterProcessLock


@contextlib.contextmanager
def locked(workspace: Path) -> Iterator[list[str]]:
    """Be the only run that writes here. Gives the files of a killed run that it first finished."""
    from fasteners import InterProcessLock

    (workspace / LOCAL).mkdir(exist_ok=True)
    lock = InterProcessLock(workspace / LOCAL / "lock")
    if not lock.acquire(blocking=False):
        print("Waiting for another bzconf in this workspace.", file=sys.stderr)
        lock.acquire()
    try:
        if not current(workspace / LOCAL / ".gitignore"):
            (workspace / LOCAL / ".gitignore").write_text("*\n")
        _discard(workspace)
        _remove_killed_proofs(workspace)
        finished = unfinished(workspace)
        _finish(workspace)
        yield finished
    finally:
        lock.release()


def in_use(folder: Path) -> "InterProcessLock":
    """Held by the run that builds a proof in `folder`. A preview does so without `locked`."""
    from fasteners import InterProcessLock

    return InterProcessLock(folder / "lock")


def _remove_killed_proofs(workspace: Path) -> None:
    for folder in (workspace / LOCAL).glob(f"{PROOF_PREFIX}*/"):
        lock = in_use(folder)
        if lock.acquire(blocking=False):
            lock.release()
            shutil.rmtree(folder, ignore_errors=True)


def unfinished(workspace: Path) -> list[str]:
    """The files that a killed run had decided to write, and that the next run will put in place."""
    waiting = (path for path in _listed(workspace, JOURNAL) if os.path.lexists(_staged(path)))
    return [os.path.relpath(path, workspace) for path in waiting]


def commit(workspace: Path, files: Files) -> None:
    """Write `files`, holding the lock. A symlinked file is written through its link.

    Removals come last. If a kill prevents them, the next run finds the same files to remove.
    """
    _replace(workspace, {name: file for name, file in files.items() if not file.is_gone})
    for path in (workspace / name for name, file in files.items() if file.is_gone):
        path.unlink(missing_ok=True)
        if not any(path.parent.iterdir()):
            path.parent.rmdir()


def _replace(workspace: Path, files: Files) -> None:
    if not files:
        return
    targets = {
        workspace / name if file.link else Path(os.path.realpath(workspace / name)): file
        for name, file in files.items()
    }
    before = {path: current(path) for path, file in targets.items() if not file.link}
    names = [os.path.relpath(path, workspace) for path in targets]
    try:
        (workspace / STAGING).write_text(json.dumps(names))
        for path, file in targets.items():
            _stage(path, file)
        with uninterrupted():
            os.replace(workspace / STAGING, workspace / JOURNAL)
            try:
                _finish(workspace)
            except OSError:
                _restore(before)
                os.rename(workspace / JOURNAL, workspace / STAGING)
                raise
    finally:
        with uninterrupted():
            _discard(workspace)


def _staged(path: Path) -> Path:
    return path.with_name(f".{path.name}.bzconf-new")


def _stage(path: Path, file: File) -> None:
    staged = _staged(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    staged.unlink(missing_ok=True)
    if file.link:
        link(staged, file.link)
        return
    keeps_mode = file.mode is None and path.exists()
    staged.touch(PRIVATE if keeps_mode else file.mode or 0o666)  # The old file may be private.
    staged.write_bytes(file.content)
    if keeps_mode:
        staged.chmod(stat.S_IMODE(path.stat().st_mode))


def _listed(workspace: Path, name: str) -> list[Path]:
    try:
        return [workspace / path for path in json.loads((workspace / name).read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def _finish(workspace: Path) -> None:
    for path in _listed(workspace, JOURNAL):
        if os.path.lexists(_staged(path)):
            os.replace(_staged(path), path)
    (workspace / JOURNAL).unlink(missing_ok=True)


def _discard(workspace: Path) -> None:
    for path in _listed(workspace, STAGING):
        with contextlib.suppress(OSError):
            _staged(path).unlink()
    (workspace / STAGING).unlink(missing_ok=True)


def _restore(before: dict[Path, bytes | None]) -> None:
    for path, content in before.items():
        if content is None:
            path.unlink(missing_ok=True)
        elif current(path) != content:
            path.write_bytes(content)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends."""
    caught: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in ENDING_SIGNALS
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if caught:
        raise KeyboardInterrupt
