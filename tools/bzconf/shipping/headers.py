"""Puts a library's headers at the paths by which its users include them."""

import os
import re
from collections.abc import Iterator

from bzconf.shipping.targets import Build, Header, Library
from bzconf.shipping.tree import Item, Tree

FOLDER = "include"
_OF_THE_BUILD = "/bzconf_claims/"  # A generated header reads this only while Bazel builds.
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*(["<])([^">\n]+)')


def add(tree: Tree, build: Build, library: Library, label: str) -> bool:
    """The public headers, and then whatever those include. Gives whether there are any."""
    headers = _Headers(tree, build, library, label)
    public = [header for header in headers.by_path.values() if header.is_public]
    for header in public:
        for name in headers.names_of(header):
            headers.place(header, name)
    headers.place_included()
    return bool(public)


class _Headers:
    def __init__(self, tree: Tree, build: Build, library: Library, label: str) -> None:
        self._tree, self._build, self._label = tree, build, label
        self.by_path = {one.path: one for one in _without_folders(build, library)}
        self._by_name = {header.name: header for header in self.by_path.values()}
        folders = map(os.path.normpath, library.include_folders)
        self._folders = sorted(folders, key=len, reverse=True)
        self._first_names: dict[Header, str] = {}
        self._unread: list[Header] = []

    def names_of(self, header: Header) -> list[str]:
        """Its paths below the library's include folders, the shortest first."""
        folders = [folder for folder in self._folders if header.path.startswith(f"{folder}/")]
        names = [header.path[len(folder) + 1 :] for folder in folders]
        # Bazel always allows the path from the top too. With `includes = ["."]`, people use both.
        if not names or any(self._is_package(header, name) for name in names):
            names.append(header.name)
        return names

    def _is_package(self, header: Header, name: str) -> bool:
        folder = self._build.configured.workspace / header.name.removesuffix(name)
        return (folder / "BUILD").is_file() or (folder / "BUILD.bazel").is_file()

    def place(self, header: Header, name: str) -> None:
        """Under a second name it only includes the first, so that `#pragma once` holds."""
        if header not in self._first_names:
            self._first_names[header] = name
            self._unread.append(header)
            self._tree.add_file(f"{FOLDER}/{name}", self._label, self._build.path(header.path))
        elif name != self._first_names[header]:
            first = os.path.relpath(self._first_names[header], os.path.dirname(name) or ".")
            self._tree.add(
                f"{FOLDER}/{name}", Item(self._label, os.fsencode(f'#include "{first}"\n'))
            )

    def place_included(self) -> None:
        while self._unread:
            header = self._unread.pop()
            text = self._tree.items[
                os.path.normpath(f"{FOLDER}/{self._first_names[header]}")
            ].read()
            for quote, written in _INCLUDE.findall(text):
                self._follow(header, os.fsdecode(written), is_quoted=quote == b'"')

    def _follow(self, header: Header, written: str, *, is_quoted: bool) -> None:
        """Find the file of one `#include` as the compiler did, and put it where it is sought."""
        beside = self.by_path.get(_beside(header.path, written)) if is_quoted else None
        if beside:
            self.place(beside, _beside(self._first_names[header], written))
            return
        below = (self.by_path.get(os.path.normpath(f"{f}/{written}")) for f in self._folders)
        found = (is_quoted and self._by_name.get(written)) or next(filter(None, below), None)
        if found:
            self.place(found, os.path.normpath(written))


def _beside(path: str, written: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(path), written))


def _without_folders(build: Build, library: Library) -> Iterator[Header]:
    """A rule may generate a whole folder of headers."""
    for header in (one for one in library.headers if _OF_THE_BUILD not in one.path):
        top = build.path(header.path)
        if not header.path.startswith("bazel-out/") or not os.path.isdir(top):
            yield header
            continue
        for folder, _, names in os.walk(top):
            for name in names:
                rest = os.path.join(folder, name).removeprefix(top)
                yield Header(header.path + rest, header.name + rest, header.is_public)
