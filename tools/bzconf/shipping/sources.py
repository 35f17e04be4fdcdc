"""The source files of a Python project, for its sdist and for the packages of its wheel."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bzconf.base import process
from bzconf.base.paths import LOCAL
from bzconf.machine.host import Host
from bzconf.shipping.pyproject import FILE, PythonProject
from bzconf.shipping.tree import Item, Tree

_NEVER = {LOCAL, ".bzconf-venv", ".git", ".hg", "__pycache__"}


def add_packages(tree: Tree, project: PythonProject) -> None:
    for name, path in project.packages.items():
        origin = str(path.relative_to(project.folder))
        for file in _walk(path) if path.is_dir() else [path]:
            if not file.name.endswith(".pyc"):
                tree.add_file(f"{name}/{file.relative_to(path).as_posix()}", origin, str(file))


def sdist(project: PythonProject, host: Host) -> Tree:
    """All that git does not ignore; or, outside a repository, all but what builds leave."""
    tree, top = Tree(), project.folder
    for file in _listed_by_git(top, host) or _walk(top):
        name = file.relative_to(top).as_posix()
        first = name.partition("/")[0]
        is_output = first in ("dist", "PKG-INFO") or (
            first.startswith("bazel-") and file.is_symlink()
        )
        if is_output or _NEVER.intersection(name.split("/")) or not file.exists():
            continue
        if file.is_symlink() and file.resolve().is_relative_to(top):
            link = os.path.relpath(file.resolve(), file.parent)
            tree.add(f"{project.stem}/{name}", Item(name, link=link))
        else:
            tree.add_file(f"{project.stem}/{name}", name, str(file))
    tree.add(f"{project.stem}/PKG-INFO", Item(FILE, bytes(project.metadata.as_rfc822())))
    return tree


def _listed_by_git(top: Path, host: Host) -> list[Path]:
    """Nothing, if there is no repository, or the project lies in an ignored folder of one."""
    git = host.which("git")
    if not git or process.run([git, "check-ignore", "-q", FILE], cwd=top).code != 1:
        return []
    with tempfile.TemporaryFile() as listing:  # It can be longer than `process.run` keeps.
        for kind in (["--cached", "--recurse-submodules"], ["--others", "--exclude-standard"]):
            process.run_in_foreground([git, "ls-files", "-z", *kind], cwd=top, stdout=listing)
        listing.seek(0)
        return [top / os.fsdecode(name) for name in listing.read().split(b"\0") if name]


def _walk(folder: Path) -> Iterator[Path]:
    """A link to a folder is given as it is."""
    for path in sorted(folder.iterdir()):
        if path.name in _NEVER or (path / "pyvenv.cfg").exists():
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path)
        else:
            yield path
