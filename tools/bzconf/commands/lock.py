"""`bzconf lock`: settles the section `environment` in `bzconf.lock`."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from bzconf import features
from bzconf.base.errors import Malformed
from bzconf.base.paths import LOCK_FILE, PROJECT_FILE
from bzconf.environment import lock_file, opening, solver
from bzconf.environment.conda import Conda
from bzconf.environment.lock_file import Lock
from bzconf.environment.store import Store
from bzconf.machine.host import Host
from bzconf.state import transaction
from bzconf.state.files import File
from bzconf.workspace.project import loader
from bzconf.workspace.project.model import EnvironmentSection


def _section(workspace: Path) -> EnvironmentSection:
    if not (section := loader.load(workspace, features.builtins()).environment):
        raise Malformed(
            f"{PROJECT_FILE} has no `environment` to lock.",
            "add one, such as `environment: {gcc: 14, packages: [fmt]}`.",
        )
    return section


def is_current(workspace: Path) -> bool:
    """It needs no network."""
    section, found = _section(workspace), lock_file.read(workspace)
    return bool(found and found.section == section)


def lock(workspace: Path, env: Mapping[str, str], *, upgrade: bool) -> tuple[list[str], list[str]]:
    """Gives what has changed, which is nothing if the file stays; and warnings."""
    section, here = _section(workspace), opening.this_platform(Host(env))
    try:
        before = lock_file.read(workspace)
    except Malformed:
        if not upgrade:
            raise
        before = None
    if before and before.section == section and not upgrade and here in (None, *before.platforms):
        return [], []
    conda = Conda(env, Store(env).downloads)
    after, warnings = solver.solve(conda, section, None if upgrade else before, here)
    if after == before:
        return [], warnings
    with transaction.locked(workspace):
        transaction.commit(workspace, {LOCK_FILE: File.of(after.text())})
    return list(_changes(before, after)), warnings


def _changes(before: Lock | None, after: Lock) -> Iterator[str]:
    for platform in after.platforms:
        old, new = _versions(before, platform), _versions(after, platform)
        yield f"{platform}: {len(new)} packages"
        for name in sorted(old.keys() | new.keys()) if old else ():
            if old.get(name) != new.get(name):
                yield f"  {name}: {old.get(name, 'none')} -> {new.get(name, 'none')}"


def _versions(found: Lock | None, platform: str) -> dict[str, str]:
    versions = {}
    for part, packages in found.platforms.get(platform, {}).items() if found else ():
        for package in packages:
            name = package.part_of_path("name") + " (for Bazel)" * (part == "bazel")
            versions[name] = package.part_of_path("version")
    return versions
