"""Files that are to be written, and how they differ from what is there."""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bzconf.base import system
from bzconf.base.errors import Impossible, NoVerdict, has_credential
from bzconf.base.paths import (
    ACCEPTED,
    CREDENTIAL_HELPER,
    LAST_RUN,
    LOCAL,
    PACKAGE,
    PROVED_FLAGS,
    RC,
)

PRIVATE = 0o600
_NAMED_FOR_CONTENT = re.compile(r"/([0-9a-f]{12}|project-[0-9a-f]{12}\.bazelrc)$")


class File(NamedTuple):
    """Content, or the target of a symlink. With no `mode`, an existing file keeps its own."""

    content: bytes = b""
    link: str | None = None
    mode: int | None = None
    any_newlines: bool = False  # Git may have checked it out with CRLF.
    is_gone: bool = False  # The file is to be removed.

    @classmethod
    def of(cls, text: str, mode: int | None = None) -> "File":
        """A text that holds a credential is for its owner alone."""
        if has_credential(text):
            mode = (mode or PRIVATE) & 0o700
        return cls(text.encode(errors="surrogateescape"), mode=mode)


GONE = File(is_gone=True)
Files = dict[str, File]  # By path from the workspace, in the order of writing.


def current(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except (IsADirectoryError, NotADirectoryError):
        raise Impossible(
            f"{path} cannot be a file: a folder or another file is in its way.", "move that away."
        ) from None


def link(path: Path, target: str) -> None:
    """Make a symlink, or end the run. To go on would report an installed library as missing."""
    try:
        path.symlink_to(target)
    except OSError as error:
        if system.NAME != "windows" and error.errno not in (errno.EPERM, errno.EOPNOTSUPP):
            raise
    if not os.path.lexists(path):  # Wine reports success, and makes none.
        elsewhere = "keep the workspace and the temporary folder on a file system that has them."
        raise NoVerdict(
            f"Bazel reaches {target} through a symlink, and none can be made in {path.parent}.",
            system.advice(
                elsewhere,
                macos=elsewhere,
                windows="turn on Developer Mode in Windows' settings, which allows symlinks.",
            ),
        )


def changed(workspace: Path, files: Files) -> Files:
    def differs(path: Path, file: File) -> bool:
        if file.is_gone:
            return os.path.lexists(path)
        if file.link:
            # Windows gives a link's target back in its long form.
            return not path.is_symlink() or os.readlink(path).removeprefix("\\\\?\\") != file.link
        old = current(path)
        return (old.replace(b"\r\n", b"\n") if old and file.any_newlines else old) != file.content

    return {name: file for name, file in files.items() if differs(workspace / name, file)}


def diff(workspace: Path, files: Files) -> Iterator[str]:
    import difflib

    def lines(content: bytes | None) -> list[str]:
        return (content or b"").decode(errors="replace").splitlines()

    for name, file in files.items():
        if file.link:
            yield f"symlink {name} -> {file.link}"
        elif file.is_gone:
            yield f"remove {name}"
        elif file.mode == 0o700:
            yield f"{name} (not shown: it holds a credential)"
        else:
            old = current(workspace / name)
            source = "/dev/null" if old is None else f"a/{name}"
            yield from difflib.unified_diff(
                lines(old), lines(file.content), source, f"b/{name}", lineterm=""
            )


def headline(names: Iterable[str]) -> list[str]:
    """The names that a person cares about: a package counts once, and bookkeeping not at all."""
    titles: dict[str, None] = {}
    for name in names:
        if name.startswith(f"{PACKAGE}/"):
            titles[PACKAGE] = None
        elif name.startswith(f"{LOCAL}/project-"):  # People know it as a part of the rc file.
            titles[RC] = None
        elif name.startswith(f"{LOCAL}/"):
            titles["/".join(name.split("/")[:2])] = None
        else:
            titles[name] = None
    for name in (ACCEPTED, LAST_RUN):
        titles.pop(name, None)
    if RC not in titles:
        return list(titles)
    return [t for t in titles if t != PROVED_FLAGS and not _NAMED_FOR_CONTENT.search(t)]


def remove_leftovers(workspace: Path, kept: Iterable[str]) -> None:
    """Remove the files under `.bzconf` that the new rc file no longer leads to."""
    names = {name.split("/")[1] for name in kept if name.startswith(f"{LOCAL}/")}
    for path in (workspace / LOCAL).iterdir():
        if path.name not in names and _NAMED_FOR_CONTENT.search(path.as_posix()):
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
    if Path(CREDENTIAL_HELPER).name not in names:
        (workspace / CREDENTIAL_HELPER).unlink(missing_ok=True)
