"""A project with an environment, and a machine on which no compiler or toolkit can be reached."""

import glob
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from devenv import packages, wheelhouse
from devenv.cache import ROOT, once
from devenv.workspace import CHECKOUT, Workspace, free_port

_PROJECT = CHECKOUT / "tests/environments/kernel_with_fmt"
_FOLDERS = ("/usr/include", "/usr/lib/gcc", "/usr/lib/llvm-*", "/usr/local/cuda*", "/opt/cuda*")
_PROGRAMS = ("cc", "gcc", "g++", "as", "ar", "ld", "ld.gold", "pkg-config", "cmake", "nvcc")


def hiding(*more_folders: Path) -> list[str]:
    """The start of a command that sees none of the system's tools, nor these folders."""
    folders = {os.path.realpath(path) for pattern in _FOLDERS for path in glob.glob(pattern)}
    programs = {os.path.realpath(path) for path in map(shutil.which, _PROGRAMS) if path}
    steps = [["mount", "--bind", "/dev/null", path] for path in sorted(programs)]
    steps += [["mount", "-t", "tmpfs", "none", str(f)] for f in (*sorted(folders), *more_folders)]
    script = " && ".join([*map(shlex.join, steps), 'exec "$@"'])
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]


def with_downloads(workspace: Workspace) -> None:
    """Give it the packages that are downloaded already, and a mirror that is not there."""
    cache = Path(workspace.env.get("XDG_CACHE_HOME", workspace.home / ".cache")) / "bzconf"
    cache.mkdir(parents=True, exist_ok=True)
    if not (cache / "conda").exists():
        (cache / "conda").symlink_to(ROOT / "downloads")
    workspace.env["CONDA_CHANNEL_ALIAS"] = f"http://127.0.0.1:{free_port()}"


def with_wheels(workspace: Workspace) -> None:
    """Give it a Python and uv, and a folder of wheels in place of an index."""
    links = " ".join(map(str, wheelhouse.of_pin()))
    # pip reads this 0 as `--no-compile`, which saves most of an install's time.
    workspace.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": links, "PIP_NO_COMPILE": "0"}
    workspace.script("python3", f'exec {shlex.quote(sys.executable)} "$@"')
    (workspace.bin / "uv").symlink_to(packages.conda("uv") / "bin/uv")


def project(name: str = "gcc", changes: Mapping[str, str] = {}) -> dict[str, str]:
    """Its files, with a lock whose packages are downloaded. `changes` are for its bzconf.yaml."""
    files = {path.name: path.read_text() for path in _PROJECT.iterdir()}
    for old, new in changes.items():
        files["bzconf.yaml"] = files["bzconf.yaml"].replace(old, new)

    def lock(folder: Path) -> None:
        workspace = Workspace(folder)
        with_downloads(workspace)
        del workspace.env["CONDA_CHANNEL_ALIAS"]
        workspace.env = {**os.environ, **workspace.env, "XDG_CACHE_HOME": ""}
        workspace.write(files)
        workspace.bzconf("lock")
        workspace.bzconf("--offer=cuda", "--dry-run")
        shutil.rmtree(workspace.home)

    folder = once(f"environment-{name}", files["bzconf.yaml"], lock)
    return files | {"bzconf.lock": (folder / "workspace/bzconf.lock").read_text()}


def clang_project() -> dict[str, str]:
    return project("clang", {"gcc: 14": "clang: 19", '  cuda: "12.9"\n': ""})
