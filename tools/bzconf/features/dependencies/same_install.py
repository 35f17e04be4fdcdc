"""Refuses a library that two modules would each take from another place."""

import itertools
import os
from collections.abc import Collection, Mapping

from bzconf.base.errors import Impossible
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.resolve import Result
from bzconf.workspace.project.model import Need, Project


def check(project: Project, needed: Mapping[str, Result], on: Collection[str]) -> None:
    """`on` are the settings that match."""
    needs = [need for need in project.needs if need.setting in on]
    for one, other in itertools.combinations(needs, 2):
        if other.name in one.same_as:
            _compare_entries(one, other, needed)

    # Entries of other names may still lead to one library.
    found = [(n.name, project.owner(n.setting), needed[n.name].dependency) for n in needs]
    for (name, owner, ours), (other_name, other_owner, theirs) in itertools.combinations(found, 2):
        if owner is not other_owner and ours and theirs and _has_other_copy(ours, theirs):
            raise _conflict(name, ours, other_name, theirs)


def _compare_entries(one: Need, other: Need, needed: Mapping[str, Result]) -> None:
    ours, theirs = needed[one.name].dependency, needed[other.name].dependency
    if bool(ours) != bool(theirs):
        built, installed = (other, one) if ours else (one, other)
        names = ",".join(dict.fromkeys([one.own_name, other.own_name]))
        raise Impossible(
            f"{built.name} would be built from {built.fallback}, and {installed.name} is "
            f"{ours or theirs}. One program can have only one of them.",
            f"pass --fallback {names}, or name one install with --with {names}=PREFIX.",
            details=needed[built.name].misses,
        )
    if ours and theirs and not ours.libraries and _places(ours) != _places(theirs):
        raise _conflict(one.name, ours, other.name, theirs)


def _places(found: Dependency) -> list[str]:
    """Where a program is, or a library that has only headers."""
    paths = [found.program] if found.via == "program" else found.include_dirs[:1]
    return [os.path.realpath(path) for path in paths]


def _has_other_copy(one: Dependency, other: Dependency) -> bool:
    """Whether the library of either is linked by the other too, from another folder."""
    ours, theirs = _folders(one), _folders(other)
    own = {*list(ours)[:1], *list(theirs)[:1]}
    return any(ours[name] != theirs[name] for name in own if name in ours and name in theirs)


def _folders(found: Dependency) -> dict[str, str]:
    """The folder of each library that is linked, by a name such as libz. Its own comes first."""
    folders = {}
    for path in found.libraries:
        folder, name = os.path.split(path)
        folders[name.partition(".")[0]] = os.path.realpath(folder)
    return folders


def _conflict(name: str, ours: Dependency, other: str, theirs: Dependency) -> Impossible:
    return Impossible(
        f"{name} is {ours}, and {other} is {theirs}. One program can have only one of them.",
        f"name one install that suits both, with --with {name},{other}=PREFIX.",
    )
