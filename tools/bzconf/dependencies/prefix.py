"""Finds a shared library and its headers below a folder, by the version that the headers state."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from bzconf.base.textfile import read_system_file
from bzconf.base.version import Version
from bzconf.dependencies.dependency import Dependency
from bzconf.machine.host import Host

_INCLUDE = ("include", "include/*-linux-gnu", "targets/*/include")
_LIB = ("lib64", "lib", "lib/*-linux-gnu", "targets/*/lib")


class Layout(NamedTuple):
    """What a library's files are called."""

    title: str
    header: str
    header_glob: str
    version_glob: str
    macros: str  # A pattern for the start of the version macros' names.
    stem: str


def find(host: Host, layout: Layout, root: Path) -> Dependency | None:
    for header in (path for sub in _INCLUDE for path in host.glob(f"{sub}/{layout.header}", root)):
        version = _version(layout, host.glob(layout.version_glob, header.parent))
        if not version:
            continue
        name = f"lib{layout.stem}.so.{version.major}"
        for shared in (path for sub in _LIB for path in host.glob(f"{sub}/{name}", root)):
            headers = host.glob(layout.header_glob, header.parent)
            return Dependency(
                layout.title,
                version,
                links={f"include/{path.name}": str(path) for path in headers},
                includes=("include",),
                linkopts=_link_flags(str(shared)),
                location=str(shared),
            )
    return None


def _link_flags(shared: str) -> tuple[str, ...]:
    """By its real path: behind a symlink of Bazel's, it would not find the libraries beside it."""
    folder = os.path.dirname(shared)
    return (shared,) if folder.startswith("/usr/lib") else (shared, "-Xlinker", f"-rpath={folder}")


def _version(layout: Layout, headers: list[Path]) -> Version | None:
    text = "\n".join(map(read_system_file, headers))
    parts = [
        re.search(rf"#\s*define\s+{layout.macros}_{part}\w*\s+(\d+)", text)
        for part in ("MAJOR", "MINOR", "PATCH")
    ]
    return Version(int(part[1]) for part in parts if part) if parts[0] else None
