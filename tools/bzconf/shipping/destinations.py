"""Writes a tree into a prefix, or as an archive. A failure leaves what was there."""

import contextlib
import io
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from bzconf.base.errors import Impossible, Malformed
from bzconf.shipping.tree import Item, Tree
from bzconf.state import transaction

EARLIEST_DATE = 315532800  # 1980, the earliest date that a zip file can hold.


def source_date(env: Mapping[str, str]) -> int:
    """The date of every file in an archive."""
    text = env.get("SOURCE_DATE_EPOCH", "").strip()
    if text and not (text.isdecimal() and int(text) < 2**32):
        raise Malformed(f"SOURCE_DATE_EPOCH is {text[:60]!r}.", "set it to seconds since 1970.")
    return int(text) if text else EARLIEST_DATE


def changes(tree: Tree, prefix: str) -> list[str]:
    """The paths that are not as they should be. Raises if the prefix cannot take the tree."""
    real_prefix, present = os.path.realpath(prefix), {""}
    for folder in ("", *tree.folders):
        path = os.path.join(prefix, folder).rstrip("/") or "/"
        if not os.path.lexists(path):
            present.discard(folder)
            continue
        if not os.path.isdir(path):
            raise Impossible(f"{path} is in the way of a folder.", "move it away.")
        if not Path(os.path.realpath(path)).is_relative_to(real_prefix):
            raise Impossible(
                f"{path} is a link to {os.path.realpath(path)}, which is outside the prefix.",
                "remove the link, or choose another prefix.",
            )
        present.add(folder)
    return [
        path
        for path, item in tree
        if path.rpartition("/")[0] not in present or not _is_current(f"{prefix}/{path}", item)
    ]


def _is_current(path: str, item: Item) -> bool:
    """A file that is left alone keeps its date, so what was built from it is not built again."""
    if os.path.islink(path):
        return os.readlink(path) == item.link
    if os.path.isdir(path):
        raise Impossible(f"the folder {path} is in the way of a file.", "move it away.")
    if item.link or not os.path.isfile(path) or os.stat(path).st_mode & 0o777 != item.mode:
        return False
    with contextlib.suppress(PermissionError), open(path, "rb") as file:
        return file.read() == item.read()
    return False


def to_prefix(tree: Tree, prefix: str, paths: list[str]) -> None:
    """Everything is first written under another name, and then renamed.

    A new folder takes one rename, with all that it holds.
    """
    renames: dict[str, str] = {}  # The real path of each staged file or folder.
    places = {"": prefix}  # Where each folder's files are written.
    try:
        os.makedirs(prefix, 0o755, exist_ok=True)
        for folder in tree.folders:
            parent, _, name = folder.rpartition("/")
            place = f"{places[parent]}/{name}"
            if not os.path.isdir(place):
                is_in_new_folder = places[parent] != f"{prefix}/{parent}".rstrip("/")
                place = place if is_in_new_folder else _staged(place, renames)
                os.mkdir(place)
                os.chmod(place, 0o755)
            places[folder] = place
        for path in paths:
            parent, _, name = path.rpartition("/")
            place = f"{places[parent]}/{name}"
            _write(
                _staged(place, renames) if place == f"{prefix}/{path}" else place, tree.items[path]
            )
        with transaction.uninterrupted():
            for staged, real in renames.items():
                os.replace(staged, real)
    except OSError as error:
        raise _cannot_write(prefix, error) from None
    finally:
        for staged in renames:
            _remove(staged)


def _staged(path: str, renames: dict[str, str]) -> str:
    folder, name = os.path.split(path)
    staged = f"{folder}/.{name[:200]}.bzconf-new"
    _remove(staged)  # A run that was killed may have left it.
    renames[staged] = path
    return staged


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(OSError):
            os.unlink(path)


def _write(path: str, item: Item) -> None:
    if item.link:
        os.symlink(item.link, path)
        return
    if item.large_file:
        shutil.copyfile(item.large_file, path)
    else:
        # A buffer would cost a small file as much as the writing does.
        with open(path, "xb", buffering=0) as file:
            rest = item.content
            while rest:
                rest = rest[file.write(rest) :]
    os.chmod(path, item.mode)


def _cannot_write(path: str | Path, error: OSError) -> Impossible:
    return Impossible(
        f"cannot write to {path}: {error.strerror}.",
        "make room there, or choose a place that you may write to.",
    )


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    staged = path.with_name(f".{path.name}.bzconf-new")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with staged.open("wb") as file:
            yield file
        staged.replace(path)
    except OSError as error:
        raise _cannot_write(path, error) from None
    finally:
        _remove(str(staged))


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
