"""Makes sure that each library is the one that was found, whatever else a target depends on.

A prefix such as a conda environment holds more than the library that was taken from it. Its
include folder and its run path would hand a target those other copies too.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base import elf
from bzconf.libraries import cxx_runtime, linking, names, pinning
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.resolve import Prove
from bzconf.libraries.search import Search
from bzconf.toolchain.program import Program, Verdict


class ProvedLibrary(NamedTuple):
    """A library that has passed its own proof."""

    name: str
    search: Search
    found: Dependency
    proof: Callable[[Dependency], Program]  # The program that passed, for a changed library.
    passed: Verdict

    @property
    def own_entries(self) -> dict[str, str]:
        """The files and folders of an include folder that its proof names."""
        own = pinning.own_headers(self.search, self.found, self.proof(self.found))
        return dict(pinning.top_entry(name, path) for name, path in own.items())

    @property
    def own_stem(self) -> str | None:
        return next(map(linking.stem, self.found.libraries), None)


class Clash(NamedTuple):
    """`name` cannot share a program with `others`."""

    name: str
    others: tuple[str, ...]
    reason: str


def settle(
    members: Sequence[ProvedLibrary], prove: Prove
) -> tuple[dict[str, Dependency], list[Clash]]:
    """The libraries that need pins, with them; and the clashes that no pin can settle."""
    entries = {member.name: member.own_entries for member in members}
    changed, clashes = _with_newest_runtime(members), list[Clash]()
    hidden = []
    for member in members:
        rivals = [other for other in members if _hides(other, member, entries)]
        if rivals:
            hidden.append((member, rivals))
            found = changed.get(member.name, member.found)
            changed[member.name] = _with_pins(member, found, rivals, members, entries)
    if not hidden:
        return changed, []

    cases = [case for pair in hidden for case in _cases(*pair, changed, entries)]
    verdicts = prove([program for _, _, program in cases])
    for (member, rivals, _), verdict in zip(cases, verdicts, strict=True):
        found = changed[member.name]
        if verdict.ok:
            own = member.proof(found)
            problem = pinning.stray(member.search, found, own, verdict) or _twice(member, verdict)
        else:
            problem = f"together they do not {verdict.action}: {verdict.message}"
        if problem:
            clashes.append(Clash(member.name, tuple(other.name for other in rivals), problem))
    return changed, clashes


def _cases(
    member: ProvedLibrary,
    rivals: list[ProvedLibrary],
    changed: Mapping[str, Dependency],
    entries: Mapping[str, Mapping[str, str]],
) -> Iterator[tuple[ProvedLibrary, list[ProvedLibrary], Program]]:
    """Its proof behind all its rivals, and the proof of each rival that includes its headers."""
    found = changed[member.name]
    program = member.proof(found)
    for other in rivals:
        alone = changed.get(other.name, other.found).added_to(Program({}))
        program = program._replace(
            files={**{name: alone.files[name] for name in alone.outside_files}, **program.files},
            links={**alone.links, **program.links},
            includes=tuple(dict.fromkeys([*alone.includes, *program.includes])),
            pinned=(*alone.pinned, *program.pinned),
            copts=(*alone.copts, *program.copts),
            passed_copts=(*alone.passed_copts, *program.passed_copts),
            linkopts=(*alone.linkopts, *program.linkopts),
            depends_on=(*alone.depends_on, *program.depends_on),
        )
    yield member, rivals, program
    for other in rivals:
        if _entries_read(other).keys() & entries[member.name].keys():
            yield member, [other], found.added_to(other.proof(changed.get(other.name, other.found)))


def _searched(member: ProvedLibrary) -> list[str]:
    """The include folders that it adds to a target's."""
    own = set(map(os.path.realpath, member.search.compiler.include_dirs))
    return [folder for folder in member.found.include_dirs if os.path.realpath(folder) not in own]


def _has_other_entry(other: ProvedLibrary, name: str, path: str) -> bool:
    copies = [os.path.join(folder, name) for folder in _searched(other)]
    other.search.host.cache.watch(copies)
    copy = next(filter(os.path.exists, copies), None)
    return bool(copy and not os.path.samefile(copy, path))


def _has_other_library(other: ProvedLibrary, path: str) -> bool:
    stem = linking.stem(path)
    copies = [file for file in other.found.libraries if linking.stem(file) == stem]
    if not path.endswith(".a"):
        for folder in other.found.run_path:
            copies += map(str, other.search.host.glob(f"lib{stem}.so*", Path(folder)))
    is_beside = any(os.path.exists(copy) and os.path.samefile(copy, path) for copy in copies)
    return bool(copies) and not is_beside


def _hides(
    other: ProvedLibrary, member: ProvedLibrary, entries: Mapping[str, Mapping[str, str]]
) -> bool:
    """Two entries for the same header or library, such as two versions, are for two programs."""
    is_same_library = member.own_stem and member.own_stem == other.own_stem
    if (
        other is member
        or is_same_library
        or entries[member.name].keys() & entries[other.name].keys()
    ):
        return False
    return any(_has_other_entry(other, *entry) for entry in entries[member.name].items()) or any(
        _has_other_library(other, path) for path in member.found.libraries[:1]
    )


def _entries_read(member: ProvedLibrary) -> dict[str, str]:
    """The files and folders of include folders from which its proof read anything."""
    found: dict[str, str] = {}
    folders = [*member.found.include_dirs, *member.search.compiler.include_dirs]
    for folder in map(os.path.normpath, folders):
        for path in member.passed.headers:
            if path.startswith(f"{folder}/"):
                name = path[len(folder) + 1 :].partition("/")[0]
                found.setdefault(name, f"{folder}/{name}")
    return found


def _with_pins(
    member: ProvedLibrary,
    found: Dependency,
    rivals: Sequence[ProvedLibrary],
    members: Sequence[ProvedLibrary],
    entries: Mapping[str, Mapping[str, str]],
) -> Dependency:
    """Pins all that is its own, and that a rival has too.

    What two proofs read belongs to the library that reads less, since the other builds on that one.
    """
    claimed = _entries_read(member)
    for folder in {os.path.dirname(path) for path in entries[member.name].values()}:
        for name in sorted(os.listdir(folder)):
            if names.plain(name).startswith(names.plain(member.name)):
                claimed.setdefault(name, f"{folder}/{name}")
    libraries = list(found.libraries)
    for other in (other for other in members if other is not member):
        theirs = _entries_read(other)
        is_below = (
            theirs.keys() >= entries[other.name].keys()
            and entries[other.name].keys() & claimed.keys()
        )
        for name in theirs if is_below else entries[other.name]:
            claimed.pop(name, None)
        libraries[1:] = [path for path in libraries[1:] if linking.stem(path) != other.own_stem]
    claimed |= entries[member.name]
    return pinning.pinned(
        member.search,
        found,
        {
            n: path
            for n, path in claimed.items()
            if any(_has_other_entry(r, n, path) for r in rivals)
        },
        [path for path in libraries if any(_has_other_library(rival, path) for rival in rivals)],
    )


def _twice(member: ProvedLibrary, verdict: Verdict) -> str | None:
    """Two releases in one program would each get the other's functions."""
    for path in map(os.path.realpath, member.found.libraries[:1]):
        for file in verdict.loaded:
            is_other = linking.stem(file) == linking.stem(path) and not pinning.is_same(file, path)
            is_twin = path.endswith(".a") and os.path.dirname(file) == os.path.dirname(path)
            if is_other and not is_twin and elf.read(file).soname != elf.read(path).soname:
                return f"a program with both would load {file} beside {path}"
    return None


def _with_newest_runtime(members: Sequence[ProvedLibrary]) -> dict[str, Dependency]:
    """Of several prefixes with a libstdc++, the first in `deps` would supply it to the others."""
    copies = {m.name: cxx_runtime.first_in(m.search, m.found.run_path) for m in members}
    releases = {name: cxx_runtime.release(path) for name, path in copies.items() if path}
    changed = {}
    for member in members:
        copy, pins = copies[member.name], member.found.pinned_libraries
        if copy and copy in member.found.linkopts and len(set(releases.values())) > 1:
            newest = copies[max(releases, key=releases.__getitem__)] or copy
            pins = {**pins, cxx_runtime.SONAME: os.path.realpath(newest)}
            changed[member.name] = member.found._replace(pinned_libraries=pins)
    return changed
