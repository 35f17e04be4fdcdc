"""Puts files into a prefix all together, or not at all.

Each new file is staged beside its place, and each old one gets a second name. Then come the
renames. The journal lists all this first, so that the next run can undo a run that was killed.
"""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from bzconf.base.errors import Impossible
from bzconf.shipping.destinations import cannot_write
from bzconf.shipping.tree import Item
from bzconf.state import transaction

FILE = "bzconf-unfinished.txt"
_NOTE = (
    "An install into this folder has not finished, so the files below may be a mix of old and new."
    " The next `bzconf install` or `bzconf uninstall` here puts that right.\n"
)


class _Step(NamedTuple):
    path: str
    staged: str
    kept: str | None  # The second name of the file that was there.


class _Journal(NamedTuple):
    prefix: str
    token: str
    folders: Sequence[str]  # Those that this install makes.
    replaces: Mapping[str, bool]  # For each path, whether a file is there already.
    staged: Sequence[str] = ()  # The signature of each new file, once the renames begin.
    is_done: bool = False

    def steps(self) -> Iterator[_Step]:
        for number, (path, is_there) in enumerate(self.replaces.items()):
            start = f"{self.prefix}/{path}".rpartition("/")[0] + f"/.{self.token}-{number}.bzconf"
            yield _Step(
                f"{self.prefix}/{path}", f"{start}-new", f"{start}-old" if is_there else None
            )

    def having(self, **fields: Any) -> "_Journal":
        """Adds a line to the file. A line that is cut short counts as unwritten."""
        with open(f"{self.prefix}/{FILE}", "a", encoding="utf-8") as file:
            file.write(f"{'' if file.tell() else _NOTE}{json.dumps(fields)}\n")
        return self._replace(**fields)


def write(prefix: str, items: Mapping[str, Item], folders: Sequence[str]) -> None:
    """The caller holds the prefix's lock. `folders` are those to make, the outer ones first."""
    if not items:
        return
    replaces = {path: os.path.lexists(f"{prefix}/{path}") for path in items}
    journal = _Journal(prefix, os.urandom(4).hex(), folders, replaces)
    with _held(prefix, "x"):
        _run(journal, items)


@contextlib.contextmanager
def _held(prefix: str, mode: str) -> Iterator[IO[str]]:
    """On a network disk, other machines see this lock, although not that of the prefix."""
    import fcntl  # Windows lacks it, and must get as far as being told that shipping is for Linux.

    with open(f"{prefix}/{FILE}", mode, encoding="utf-8") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Impossible(
                f"another machine is installing into {prefix}.", "wait for it, and try again."
            ) from None
        yield file


def _run(journal: _Journal, items: Mapping[str, Item]) -> None:
    prefix, steps = journal.prefix, list(journal.steps())
    try:
        journal.having(token=journal.token, folders=journal.folders, replaces=journal.replaces)
        for folder in journal.folders:
            os.makedirs(f"{prefix}/{folder}", exist_ok=True)
            os.chmod(f"{prefix}/{folder}", 0o755)
        for step, item in zip(steps, items.values(), strict=True):
            _stage(step, item)
        journal = journal.having(staged=[_signature(step.staged) for step in steps])
        for step in steps:
            os.replace(step.staged, step.path)
        with transaction.uninterrupted():
            journal = journal.having(is_done=True)
    except OSError as error:
        raise cannot_write(error.filename2 or prefix, error) from None
    finally:
        with transaction.uninterrupted():
            _settle(journal)


def recover(prefix: str) -> bool:
    """Clears up after a run that was killed, if there was one. The caller holds the lock."""
    if not os.path.exists(f"{prefix}/{FILE}"):
        return False
    with _held(prefix, "r+") as file:
        _settle(_read(prefix, file))
    return True


def _read(prefix: str, file: IO[str]) -> _Journal:
    fields: dict[str, Any] = {"token": "", "folders": [], "replaces": {}}
    with contextlib.suppress(ValueError, TypeError):
        for line in file.read().split("\n")[1:-1]:
            fields |= json.loads(line)
        journal = _Journal(prefix, **fields)
        names = [*journal.folders, *journal.replaces]
        if "/" not in journal.token and all(is_inside(prefix, name) for name in names):
            return journal
    raise Impossible(
        f"{prefix}/{FILE} is damaged.", "check the files that it lists, and remove it."
    )


def is_inside(prefix: str, path: str) -> bool:
    """Whether no `..` and no link among its folders leads it out of the prefix."""
    folder, name = os.path.split(os.path.join(prefix, path))
    return name != ".." and Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(prefix))


def _stage(step: _Step, item: Item) -> None:
    if item.link:
        os.symlink(item.link, step.staged)
    elif item.large_file:
        shutil.copyfile(item.large_file, step.staged)
    else:
        # A buffer would cost a small file as much as the writing does.
        with open(step.staged, "xb", buffering=0) as file:
            rest = item.content
            while rest:
                rest = rest[file.write(rest) :]
    if not item.link:
        os.chmod(step.staged, item.mode)
    if step.kept:
        try:
            os.link(step.path, step.kept, follow_symlinks=False)
        except OSError:  # Not every file system has hard links, or allows one to another's file.
            shutil.copy2(step.path, step.kept, follow_symlinks=False)


def _signature(path: str) -> str:
    status = os.lstat(path)
    return f"{status.st_size} {status.st_mtime_ns}"


def _settle(journal: _Journal) -> None:
    """Undoes the install unless it is done, and removes what it staged. Raises if any is left."""
    left, reason = [], None
    for number, step in enumerate(journal.steps()):
        try:
            if journal.staged and not journal.is_done:
                _undo(step, journal.staged[number])
            for path in (step.kept, None if journal.is_done else step.staged):
                _remove(path)
        except OSError as error:
            left.append(step.path)
            reason = error.strerror
    for folder in () if journal.is_done else reversed(journal.folders):
        with contextlib.suppress(OSError):  # Somebody else has put a file there.
            os.rmdir(f"{journal.prefix}/{folder}")
    try:
        _remove(None if left else f"{journal.prefix}/{FILE}")
    except OSError as error:
        reason = error.strerror
    if reason:
        raise _left_unfinished(journal, left, reason)


def _undo(step: _Step, signature: str) -> None:
    if os.path.lexists(step.staged) or not os.path.lexists(step.path):
        return
    if _signature(step.path) != signature:  # It is the old file, or somebody has changed it since.
        return
    if not step.kept:
        os.unlink(step.path)
    elif os.path.lexists(step.kept):
        os.replace(step.kept, step.path)


def _remove(path: str | None) -> None:
    if path and os.path.lexists(path):
        os.unlink(path)


def _left_unfinished(journal: _Journal, left: Sequence[str], reason: str) -> Impossible:
    error = Impossible(
        f"cannot clear up after an install into {journal.prefix}: {reason}.",
        "remove the cause, and install again.",
        details=[*left[:10], *([f"and {len(left) - 10} more"] if left[10:] else [])],
    )
    state = "The old files are whole"
    if journal.is_done:
        state = "The new files are all in place"
    elif journal.staged and left:
        state = "The prefix is left with a mix of old and new files"
    error.footer = f"{state}; {journal.prefix}/{FILE} lists what is unfinished."
    return error
