"""What shipping needs beyond what configuring does."""

import contextlib
import functools
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.version import Version

_FIX = "install bzconf[shipping], as `pipx install --force '.[shipping]'` does in its clone."
# An older one overwrites the old run path, whose tail the linker may share with a symbol's name.
_SOUND_PATCHELF = Version((0, 19, 1))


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


@functools.cache
def patchelf() -> str:
    """That of PyPI's package, whose folder need not be on PATH; or else the system's."""
    from importlib import metadata

    found = shutil.which("patchelf")
    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("patchelf") or ():
            if file.name == "patchelf" and Path(file.locate()).is_file():
                found = str(file.locate())
    if not found:
        raise Impossible("patchelf was not found, and run paths cannot be set without it.", _FIX)
    version = Version.find(process.run([found, "--version"]).stdout)
    if not version or version < _SOUND_PATCHELF:
        raise Impossible(
            f"{found} is patchelf {version or 'of no known version'}, and releases before "
            f"{_SOUND_PATCHELF} can damage the names of symbols.",
            _FIX,
        )
    return found
