"""What shipping needs beyond what configuring does."""

import contextlib
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bzconf.base.errors import Impossible

_FIX = "install bzconf[shipping], as `pipx install --force '.[shipping]'` does in its clone."


def requirements() -> list[str]:
    """Those of the extra `shipping`, which pyproject.toml reads from the same file."""
    return Path(__file__).with_name("requirements.txt").read_text(encoding="utf-8").splitlines()


def refuse_other_systems(what: str) -> None:
    if sys.platform != "linux":
        raise Impossible(
            f"{what} works on Linux only, since it rewrites ELF files.",
            "run it on Linux, or copy the files from bazel-bin yourself.",
        )


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Turns the failed import of one of those requirements into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise Impossible(f"the Python package {error.name} is not installed.", _FIX) from None


def patchelf() -> str:
    """That of PyPI's package, whose folder need not be on PATH; or else the system's."""
    from importlib import metadata

    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("patchelf") or ():
            if file.name == "patchelf" and Path(file.locate()).is_file():
                return str(file.locate())
    if not (found := shutil.which("patchelf")):
        raise Impossible("patchelf was not found, and run paths cannot be set without it.", _FIX)
    return found
