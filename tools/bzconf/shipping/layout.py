"""Decides where each file of the built targets goes."""

import os
from collections.abc import Sequence

from bzconf.base.errors import Impossible
from bzconf.shipping.targets import Build, Target
from bzconf.shipping.tree import Item, Tree
from bzconf.workspace.project.shipped import Shipped

RUNFILES = ".runfiles/"
_MAPPING = "_repo_mapping"


def add_files(tree: Tree, build: Build, entry: Shipped) -> None:
    """A program with its runfiles, or any other target's files."""
    target = build.targets[entry.label]
    if not target.files:
        raise Impossible(
            f"{entry.place}: {entry.label} has no files in this configuration.",
            "name a target that has some, or remove the entry.",
        )
    for path, name in target.files:
        destination = f"{entry.folder}/{_name_in_folder(target, name)}"
        tree.add_file(destination, entry.label, build.path(path))
        if target.is_program:
            _add_runfiles(tree, build, entry.label, os.path.normpath(destination))


def _name_in_folder(target: Target, name: str) -> str:
    """A target with several files keeps their paths below its package."""
    inside = name.removeprefix(f"{target.package}/" if target.package else "")
    is_in_package = not target.package or inside != name
    is_named_for_file = inside in (target.name, f"{target.name}.so")
    if target.is_program or is_named_for_file or not is_in_package:
        return os.path.basename(name)
    return inside


def _add_runfiles(tree: Tree, build: Build, label: str, program: str) -> None:
    """Bazel's libraries for runfiles look for this folder beside the program."""
    target = build.targets[label]
    tree.items[program] = tree.items[program]._replace(is_executable=True)
    data = _data(build, target)
    if data and _MAPPING in target.runfiles:
        data[_MAPPING] = target.runfiles[_MAPPING]
    for name, path in data.items():
        if path:
            tree.add_file(program + RUNFILES + name, label, build.path(path))
        else:
            tree.add(program + RUNFILES + name, Item(label))


def _data(build: Build, target: Target) -> dict[str, str | None]:
    """Its runfiles, without its own files and the shared libraries that it is linked to."""
    own = {path for path, _ in target.files}
    rest = {name: path for name, path in target.runfiles.items() if path not in own}
    linked = {os.path.realpath(build.path(p)) for p in rest.values() if p and "/_solib_" in p}
    return {
        name: path
        for name, path in rest.items()
        if name != _MAPPING
        and not (linked and path and os.path.realpath(build.path(path)) in linked)
    }


def refuse_lost_runfiles(tree: Tree, build: Build, entries: Sequence[Shipped]) -> None:
    """Only a program has a place for runfiles, so a library's data needs an entry of its own."""
    sources = {item.source for item in tree.items.values() if item.source}
    for entry in entries:
        target = build.targets[entry.label]
        data = {} if target.is_program else _data(build, target)
        for name, path in data.items():
            if not path or (source := build.path(path)) in sources:
                continue
            if not any(other.startswith(f"{source}/") for other in sources):
                raise Impossible(
                    f"{entry.place}: {entry.label} has the runfile {name.partition('/')[2]}, "
                    "and only a program can find runfiles once it is installed.",
                    "list that file's target under a folder too, and have the code read it there.",
                )
