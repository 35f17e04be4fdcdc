"""How a build without Bazel uses a dependency. Its machine package records that for `install`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

FILE = "usage.json"
MARK = "BZCONF_DEPENDENCY_"  # Starts the macro by which Bazel notices an upgrade.
# Bazel hands a library's macros to its users, so each flag for nvcc travels as such a macro.
FOR_NVCC = f"{MARK}NVCC_"


class Usage(NamedTuple):
    title: str
    pkg_config: str | None  # Its name, if pkg-config finds it with no help.
    include_dirs: Sequence[str]
    cflags: Sequence[str]  # Without its macros, which Bazel reports with the library's own.
    cxxflags: Sequence[str]
    standard: str | None
    libs: Sequence[str]

    def text(self) -> str:
        return json.dumps(self._asdict(), indent=1) + "\n"


def read(package: Path) -> Usage | None:
    """A package of headers alone has none."""
    path = package / FILE
    return Usage(**json.loads(path.read_bytes())) if path.exists() else None
