"""Folders of wheels, from which pip and uv fill isolated build environments with no index."""

import shutil
import sys
from pathlib import Path

from bzconf.shipping import prerequisites
from devenv.cache import once, run
from devenv.workspace import CHECKOUT

_PIP = (sys.executable, "-m", "pip")
_FOR_ENVIRONMENT = "tools/bzconf/environment/requirements.txt"
_JAX = ["jax==0.6.2", "jaxlib==0.6.2", "numpy==2.2.6"]  # As in `packages.python_with_jax`.


def of_requirements() -> Path:
    """What builds bzconf, what it needs for shipping, and JAX."""
    own = (CHECKOUT / "tools/requirements.txt").read_text().splitlines()
    specs = [line for line in own if line and not line.startswith("#")]
    specs += [*prerequisites.requirements(), "setuptools>=77", *_JAX]

    def download(folder: Path) -> None:
        run(*_PIP, "download", "--quiet", "--only-binary=:all:", "--dest", folder, *specs)

    return once("wheelhouse", [sys.version, *specs], download)


def of_pin() -> list[Path]:
    """All that a pin names, for every Python, and the pip that builds a vendored wheel."""
    specs = [(CHECKOUT / _FOR_ENVIRONMENT).read_text().strip(), "pip", "tomli"]

    def download(folder: Path) -> None:
        run(*_PIP, "download", "--quiet", "--only-binary=:all:", "--dest", folder, *specs)

    return [of_requirements(), once("wheelhouse-pin", [sys.version, *specs], download)]


def of_torch() -> Path:
    """PyTorch for CUDA 13, and nvcc. They are 2.5 GB, so only a test beyond CI asks for them."""
    # With `==`, pip would prefer a build for the CPU alone wherever an index has one.
    specs = ["torch===2.13.0", "cuda-toolkit[nvcc,cccl]==13.0.*"]

    def download(folder: Path) -> None:
        run(*_PIP, "download", "--quiet", "--only-binary=:all:", "--dest", folder, *specs)

    return once("wheelhouse-torch", [sys.version, *specs], download)


def copy_of_bzconf(source: Path) -> Path:
    """What a wheel is built from. setuptools litters the folder that it builds."""
    shutil.copytree(CHECKOUT / "tools/bzconf", source / "tools/bzconf")
    for name in ("pyproject.toml", "README.md", "LICENSE", "tools/requirements.txt"):
        shutil.copy(CHECKOUT / name, source / name)
    return source


def of_bzconf(folder: Path) -> Path:
    """Builds this checkout's wheel in `folder`."""
    source = copy_of_bzconf(folder / "source")
    offline = ("--no-index", f"--find-links={of_requirements()}")
    run(*_PIP, "wheel", "--quiet", "--no-deps", *offline, "--wheel-dir", folder, source)
    return folder
