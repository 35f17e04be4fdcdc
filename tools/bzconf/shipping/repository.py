"""Asks git about the repository that holds a project. Where git has no answer, it refuses."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bzconf.base import process
from bzconf.base.errors import Impossible

SDIST_MARK = "PKG-INFO"
# A hook of another repository sets these, and git would then answer for that one.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_SECONDS = 600


def holds(folder: Path) -> bool:
    """Whether the project in `folder` is a part of a repository.

    It is not if it only lies in one: in an ignored folder, or as an unpacked sdist.
    """
    top = top_of(folder)
    if not top:
        return False
    if top != folder and (folder / SDIST_MARK).exists():
        is_tracked = ("ls-files", "--error-unmatch", "pyproject.toml")
        return bool(shutil.which("git")) and run(folder, *is_tracked).ok
    ask(folder, "rev-parse", "--git-dir")
    return top == folder or not run(folder, "check-ignore", "--quiet", "pyproject.toml").ok


def top_of(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if os.path.lexists(one / ".git")), None)


def run(folder: Path, *arguments: str) -> process.Completed:
    return process.run([_git(folder), *arguments], timeout=_SECONDS, env=_env(), cwd=folder)


def ask(folder: Path, *arguments: str) -> str:
    result = run(folder, *arguments)
    if not result.ok:
        raise _no_answer(folder, result.complaint)
    return result.stdout.strip()


def files(folder: Path, *kinds: str) -> Iterator[str]:
    """The paths from `folder` that `git ls-files KINDS` gives, and those of each submodule.

    A submodule that is not checked out is given as its folder. Other nested clones are left out.
    """
    submodules = []
    for entry in _listed(folder, "--stage"):
        details, _, name = entry.partition("\t")
        if details.startswith("160000") and os.path.lexists(folder / name / ".git"):
            submodules.append(name)
    yield from (n for n in _listed(folder, *kinds) if n not in submodules and not n.endswith("/"))
    for name in submodules:
        yield from (f"{name}/{inner}" for inner in files(folder / name, *kinds))


def absent_from_sparse_checkout(folder: Path) -> list[str]:
    skipped = (entry[2:] for entry in _listed(folder, "-t") if entry.startswith("S "))
    return [name for name in skipped if not os.path.lexists(folder / name)]


def _listed(folder: Path, *flags: str) -> list[str]:
    argv = [_git(folder), "ls-files", "-z", *flags]
    with tempfile.TemporaryFile() as listing:  # It can be longer than `process.run` keeps.
        code, interrupted = process.run_in_foreground(argv, cwd=folder, stdout=listing, env=_env())
        if interrupted:
            raise KeyboardInterrupt
        if code:
            raise _no_answer(folder, "`git ls-files` fails, as it says above.")
        listing.seek(0)
        return [os.fsdecode(entry) for entry in listing.read().split(b"\0") if entry]


def _env() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}


def _git(folder: Path) -> str:
    if not (git := shutil.which("git")):
        raise Impossible(
            f"{folder} is in a git repository, and without git there is no telling which of its "
            "files are private.",
            "install git.",
        )
    return git


def _no_answer(folder: Path, complaint: str) -> Impossible:
    return Impossible(
        f"git cannot say which files of {folder} are private.",
        "make `git status` work there, for the user who builds.",
        details=[complaint],
    )
