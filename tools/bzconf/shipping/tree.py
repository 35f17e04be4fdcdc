"""The files that are to be shipped, by their paths below the prefix."""

import mmap
import os
import posixpath
import stat
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bzconf.base.errors import Impossible, Malformed

_ELF, _ARCHIVE = b"\x7fELF", b"!<arch>\n"
_SMALL = 64 * 1024  # A file below this size is read once, and kept in memory.


class Item(NamedTuple):
    """A file or a symlink. A large file has only the start of its `content` here."""

    origin: str  # For people: the label that brings it, or the file that it is a copy of.
    content: bytes = b""
    source: str | None = None
    is_executable: bool = False
    link: str | None = None
    is_bundled: bool = False  # It is a library from outside the workspace.

    @classmethod
    def of_file(cls, origin: str, source: str) -> "Item":
        with open(source, "rb", buffering=0) as file:
            content, mode = file.read(_SMALL), os.fstat(file.fileno()).st_mode
        # Bazel marks all its outputs as executable and read-only, so their mode says nothing.
        is_marked = bool(mode & stat.S_IXUSR) and (
            bool(mode & stat.S_IWUSR) or content[:2] == b"#!"
        )
        return cls(origin, content, source, is_marked or content.startswith(_ELF))

    @property
    def large_file(self) -> str | None:
        """The file to read, if `content` is not all of it."""
        return self.source if len(self.content) >= _SMALL else None

    @property
    def mode(self) -> int:
        return 0o755 if self.is_executable else 0o644

    @property
    def is_elf(self) -> bool:
        return self.content.startswith(_ELF)

    @property
    def is_binary(self) -> bool:
        """Whether it is an ELF file, or a static library."""
        return self.content.startswith((_ELF, _ARCHIVE))

    def read(self) -> bytes:
        if not self.large_file:
            return self.content
        with open(self.large_file, "rb") as file:
            return file.read()

    def first_named(self, texts: Sequence[bytes]) -> bytes | None:
        """The first of `texts` that the file holds."""
        if not self.large_file:
            return next((text for text in texts if text in self.content), None)
        with (
            open(self.large_file, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            return next((text for text in texts if data.find(text) >= 0), None)


class Tree:
    def __init__(self) -> None:
        self.items: dict[str, Item] = {}
        self.warnings: list[str] = []
        self._folders: dict[str, str] = {}  # Each with the origin of a file below it.

    def add(self, path: str, item: Item) -> None:
        """Two targets may bring the same file, as two libraries do with a header below both."""
        path = posixpath.normpath(path)
        if path.startswith(("/", "../")):
            raise Malformed(f"{item.origin} would put {path} outside the prefix.", "rename it.")
        if path in self._folders:
            raise _clash(path, self._folders[path], item.origin)
        known = self.items.setdefault(path, item)
        if known is not item and (known.link, known.read()) != (item.link, item.read()):
            raise _clash(path, known.origin, item.origin)
        folder = path.rpartition("/")[0]
        while folder and folder not in self._folders:
            if folder in self.items:
                raise _clash(folder, self.items[folder].origin, item.origin)
            self._folders[folder] = item.origin
            folder = folder.rpartition("/")[0]

    def add_file(self, path: str, origin: str, source: str) -> None:
        """`source` may be a folder, which is added with all that it holds."""
        try:
            self.add(path, Item.of_file(origin, source))
        except IsADirectoryError:
            for name in sorted(os.listdir(source)):
                self.add_file(f"{path}/{name}", origin, f"{source}/{name}")
        except OSError as error:
            raise Impossible(
                f"cannot read {source}, which {origin} brings: {error.strerror}.",
                "restore that file, or leave it out.",
            ) from None

    @property
    def folders(self) -> list[str]:
        """Each comes after the one that holds it."""
        return sorted(self._folders)

    def __iter__(self) -> Iterator[tuple[str, Item]]:
        return iter(sorted(self.items.items()))


def _clash(path: str, first: str, second: str) -> Malformed:
    who = f"{first} and {second} both have" if first != second else f"{first} has two files for"
    return Malformed(f"{who} the destination {path}.", "give one another folder or another name.")
