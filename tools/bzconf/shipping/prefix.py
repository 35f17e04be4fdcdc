"""Installs a tree into a prefix that other projects may share, and removes it again."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from bzconf.base.errors import Impossible
from bzconf.shipping import destinations, journal, records
from bzconf.shipping.records import Record
from bzconf.shipping.tree import Item, Tree


class Removal(NamedTuple):
    removed: list[str]
    kept: dict[str, str]  # The reason for each.


class Prefix:
    """`project` is the one that installs, and `record_folder` has the records of all."""

    def __init__(self, path: str, project: str, record_folder: Path) -> None:
        self.path, self._project, self._record_folder = path, project, record_folder
        self._record_file = record_folder / f"{project}.json"
        self.warnings: list[str] = []

    def install(self, tree: Tree, *, dry_run: bool = False) -> list[str]:
        """Gives the paths that were not as they should be."""
        self._refuse_obstacle("")
        if not dry_run:
            with self._reporting():
                os.makedirs(self.path, 0o755, exist_ok=True)
        with self._alone(dry_run):
            record_path = os.path.relpath(self._record_file, self.path)
            is_record_here = record_path.startswith(f"{records.IN_PREFIX}/")
            folders = set(tree.folders)
            folders.update(map(str, Path(record_path).parents[:-1]) if is_record_here else ())
            new_folders = [name for name in sorted(folders) if not self._has_folder(name)]
            changed = [path for path, item in tree if not _is_current(self._at(path), item)]
            record = self._new_record(tree, set(changed), new_folders, folders)
            if dry_run:
                return changed
            items = {path: tree.items[path] for path in changed}
            if not is_record_here:
                with destinations.replacing(self._record_file) as file:
                    file.write(record.text())
            elif not _is_current(str(self._record_file), item := Item("", record.text())):
                items[record_path] = item
            journal.write(self.path, items, new_folders)
        return changed

    def uninstall(self, *, dry_run: bool = False) -> Removal:
        """The record goes last, so that a run which fails can be repeated."""
        if not os.path.isdir(self.path):
            raise self._not_installed({})
        with self._alone(dry_run):
            others = records.read_all(self._record_folder)
            if (own := others.pop(self._project, None)) is None:
                raise self._not_installed(others)
            removal = self._removal(own, others)
            if not dry_run:
                self._remove(removal, own)
        return removal

    def _at(self, path: str) -> str:
        return os.path.join(self.path, path)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise destinations.cannot_write(error.filename or self.path, error) from None

    @contextlib.contextmanager
    def _alone(self, dry_run: bool) -> Iterator[None]:
        if dry_run:
            yield
            return
        with self._reporting(), destinations.locked(self.path):
            if journal.recover(self.path):
                self.warnings.append(f"cleared up after an unfinished install into {self.path}.")
            yield

    def _has_folder(self, name: str) -> bool:
        self._refuse_obstacle(name)
        return os.path.lexists(self._at(name))

    def _refuse_obstacle(self, folder: str) -> None:
        path = self._at(folder).rstrip("/") or "/"
        if not os.path.lexists(path):
            return
        if not os.path.isdir(path):
            raise Impossible(f"{path} is in the way of a folder.", "move it away.")
        if not journal.is_inside(self.path, f"{folder or '.'}/file"):
            raise Impossible(
                f"{path} is a link to {os.path.realpath(path)}, which is outside the prefix.",
                "remove the link, or choose another prefix.",
            )

    def _new_record(
        self, tree: Tree, changed: set[str], new_folders: list[str], folders: set[str]
    ) -> Record:
        """It keeps the files of earlier installs. Raises if another project's would be replaced."""
        known = records.read_all(self._record_folder)
        own = known.get(self._project, Record())
        owners = {path: name for name, record in known.items() for path in record.files}
        files, found = dict(own.files), []
        for path, item in tree:
            if path in changed or path in owners:
                files[path] = records.digest(item)
            else:
                found.append(path)
        for name, record in known.items():
            for path in changed.intersection(record.files) if name != self._project else ():
                if files[path] != record.files[path] == records.digest_at(self._at(path)):
                    raise Impossible(
                        f"{self._at(path)} belongs to {name}, and {tree.items[path].origin} "
                        "has another file for that place.",
                        f"choose another prefix, or run `bzconf uninstall --prefix DIR {name}`.",
                    )
        # The last project to leave a folder removes it, whichever made it.
        shared = folders.intersection(name for one in known.values() for name in one.folders)
        return Record(files, sorted({*own.folders, *shared, *new_folders}), found)

    def _removal(self, own: Record, others: Mapping[str, Record]) -> Removal:
        removal = Removal([], dict.fromkeys(own.found, "it was there before the install"))
        users = {file: name for name, record in others.items() for file in record.files.items()}
        for path, digest in own.files.items():
            if not os.path.lexists(self._at(path)):
                continue
            if not journal.is_inside(self.path, path):
                removal.kept[path] = "it lies outside the prefix"
            elif (path, digest) in users:
                removal.kept[path] = f"{users[path, digest]} has installed it too"
            elif records.digest_at(self._at(path)) != digest:
                removal.kept[path] = "it has changed since the install"
            else:
                removal.removed.append(path)
        return removal

    def _remove(self, removal: Removal, own: Record) -> None:
        for count, path in enumerate([*removal.removed, str(self._record_file)]):
            try:
                os.unlink(self._at(path))
            except OSError as error:
                failure = Impossible(
                    f"cannot remove {self._at(path)}: {error.strerror}.",
                    "remove the cause, and run this again.",
                )
                failure.footer = f"{count} of {len(removal.removed)} files were removed."
                raise failure from None
        for folder in sorted(own.folders, reverse=True):
            if journal.is_inside(self.path, folder):
                with contextlib.suppress(OSError):  # It holds other files.
                    os.rmdir(self._at(folder))

    def _not_installed(self, others: Mapping[str, Record]) -> Impossible:
        return Impossible(
            f"there is no record that {self._project} was installed into {self.path}.",
            f"name one of these after the prefix: {', '.join(others)}."
            if others
            else "give the prefix, and any DESTDIR, that `bzconf install` had.",
        )


def _is_current(path: str, item: Item) -> bool:
    """A file that is left alone keeps its date, so what was built from it is not built again."""
    if not os.path.lexists(path):
        return False
    if os.path.islink(path):
        return os.readlink(path) == item.link
    if os.path.isdir(path):
        raise Impossible(f"the folder {path} is in the way of a file.", "move it away.")
    if item.link or not os.path.isfile(path) or os.stat(path).st_mode & 0o777 != item.mode:
        return False
    with contextlib.suppress(PermissionError), open(path, "rb") as file:
        return file.read() == item.read()
    return False
