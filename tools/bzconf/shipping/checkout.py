"""Says which of a project's files may be published."""

import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from bzconf.base.errors import Impossible
from bzconf.base.paths import LOCAL
from bzconf.base.textfile import read_system_file
from bzconf.shipping import repository

_NEVER = {LOCAL, ".bzconf-venv", ".git", ".hg", ".jj", ".sl", ".svn", "__pycache__"}
_OTHER_REPOSITORIES = (".hg", ".jj", ".sl", ".svn")
_HIDDEN_SOURCES = (".bazelignore", ".bazeliskrc", ".bazelrc", ".bazelversion", ".gitignore")
# With no repository to ask, these are taken for private, or for what a build has left.
_PRIVATE = GitIgnoreSpec.from_lines(
    [".*", *(f"!{name}" for name in _HIDDEN_SOURCES), "*user.bazelrc", "user.*.bazelrc", "/dist/"]
)


class Checkout:
    """Each file is named by its path from `top`. A link counts as a file, wherever it leads."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.is_repository = repository.holds(top)
        self.is_sdist = not self.is_repository and (top / repository.SDIST_MARK).exists()

    @functools.cached_property
    def tracked(self) -> set[str]:
        """What git tracks. Outside a repository, all that does not look private."""
        if self.is_repository:
            return self._present(repository.files(self.top, "--cached"))
        if self.is_sdist:
            return {name for name in walk(self.top) if not _PRIVATE.match_file(name)}
        return self.not_private_below("")

    @functools.cached_property
    def not_ignored(self) -> set[str]:
        if self.is_repository:
            new = repository.files(self.top, "--others", "--exclude-standard")
            return self.tracked | self._present(name for name in new if not self._is_in_venv(name))
        return set(walk(self.top)) if self.is_sdist else self.tracked

    def not_private_below(self, folder: str) -> set[str]:
        """The files that neither look private nor match a `.gitignore` within `folder`."""
        names = list(walk(self.top, folder))
        rules = {"" if not folder else f"{folder}/": _PRIVATE}
        found = {name for name in names if not _is_ignored(name, rules)}
        rules = {}
        for name in sorted(found, key=len, reverse=True):
            if os.path.basename(name) == ".gitignore":
                lines = read_system_file(self.top / name).removeprefix("\ufeff").splitlines()
                rules[name.removesuffix(".gitignore")] = GitIgnoreSpec.from_lines(lines)
        return {name for name in found if not _is_ignored(name, rules)}

    def is_tracked_above(self, path: Path) -> bool:
        """Whether the project's repository tracks this file, which is outside the project."""
        top = repository.top_of(self.top) if self.is_repository else None
        if not top or not path.is_relative_to(top) or not path.is_file():
            return False
        return repository.run(top, "ls-files", "--error-unmatch", f":(literal){path}").ok

    def refuse_other_repositories(self) -> None:
        for folder in () if self.is_repository or self.is_sdist else (self.top, *self.top.parents):
            for name in _OTHER_REPOSITORIES:
                if (folder / name).is_dir():
                    raise Impossible(
                        f"only git can tell bzconf which files are private, and {folder / name} "
                        "is another kind of repository.",
                        "export the tracked files to a new folder, and build the sdist there.",
                    )

    def _present(self, names: Iterable[str]) -> set[str]:
        wanted = (name for name in names if not _NEVER.intersection(name.split("/")))
        return {
            name
            for name in wanted
            if os.path.lexists(self.top / name) and not _is_bazels_link(self.top, name)
        }

    def _is_in_venv(self, name: str) -> bool:
        return any(_is_venv(self.top / folder) for folder in Path(name).parents[:-1])


def walk(top: Path, folder: str = "", *, everywhere: bool = False) -> Iterator[str]:
    """The files below `folder`, without those of builds and of virtual environments.

    `everywhere` takes in nested clones, and passes over the folders that cannot be read.
    """
    for entry in sorted(os.scandir(top / folder), key=lambda entry: entry.name):
        name = f"{folder}/{entry.name}".lstrip("/")
        if entry.name in _NEVER or _is_bazels_link(top, name):
            continue
        if entry.is_symlink() or entry.is_file():
            yield name
        elif entry.is_dir() and not _is_venv(top / name):
            is_clone = os.path.lexists(top / name / ".git")
            if os.access(entry, os.R_OK) if everywhere else not is_clone:
                yield from walk(top, name, everywhere=everywhere)


def _is_ignored(name: str, rules: dict[str, GitIgnoreSpec]) -> bool:
    """`rules` are by their folders, the deepest first, since the nearest rule decides."""
    for folder, spec in rules.items():
        if name.startswith(folder):
            verdict = spec.check_file(name.removeprefix(folder)).include
            if verdict is not None:
                return verdict
    return False


def _is_bazels_link(top: Path, name: str) -> bool:
    return name.startswith("bazel-") and "/" not in name and (top / name).is_symlink()


@functools.cache
def _is_venv(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")
