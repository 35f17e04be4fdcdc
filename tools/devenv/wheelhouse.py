"""Folders of wheels, from which pip and uv fill isolated build environments with no index."""

import shutil
import sys
from pathlib import Path

from bzconf.shipping import prerequisites
from devenv.cache import once, run
from devenv.workspace import CHECKOUT

_PIP = (sys.executable, "-m", "pip")
_JAX = ["jax==0.6.2", "jaxlib==0.6.2", "numpy==2.2.6"]  # As in `packages.python_with_jax`.


def of_requirements() -> Path:
    """What builds bzconf, what it needs for shipping, and JAX."""
    own = (CHECKOUT / "tools/requirements.txt").read_text().splitlines()
    specs = [line for line in own if line and not line.startswith("#")]
    specs += [*prerequisites.requirements(), "setuptools>=77", *_JAX]

    def download(folder: Path) -> None:
        run(*_PIP, "download", "--quiet", "--only-binary=:all:", "--dest", folder, *specs)

    return once("wheelhouse", [sys.version, *specs], download)


def of_bzconf(folder: Path) -> Path:
    """Builds this checkout's wheel in `folder`. It builds a copy, which setuptools litters."""
    source = folder / "source"
    shutil.copytree(CHECKOUT / "tools/bzconf", source / "tools/bzconf")
    for name in ("pyproject.toml", "README.md", "LICENSE", "tools/requirements.txt"):
        shutil.copy(CHECKOUT / name, source / name)
    offline = ("--no-index", f"--find-links={of_requirements()}")
    run(*_PIP, "wheel", "--quiet", "--no-deps", *offline, "--wheel-dir", folder, source)
    return folder
