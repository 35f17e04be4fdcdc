"""`bzconf.lock`: the section that was solved, and each file with its hash. It names no host."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bzconf.base import yamlfile
from bzconf.base.errors import Malformed
from bzconf.base.paths import LOCK_FILE
from bzconf.base.yamlfile import Node
from bzconf.workspace.project import environment
from bzconf.workspace.project.model import EnvironmentSection

FORMAT = 1
CHANNEL = "conda-forge"
PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
# `cuda` has what is added to `base` where CUDA is on. `bazel` stands alone.
PARTS = ("base", "cuda", "bazel")
_PATH = re.compile(
    rf"{CHANNEL}/(?P<subdir>[\w-]+)/"
    r"(?P<file>(?P<name>\w[\w.+-]*)-(?P<version>[\w.+!]+)-(?P<build>[\w.+]+)\.(conda|tar\.bz2))",
    re.ASCII,
)


class Package(NamedTuple):
    path: str  # CHANNEL/SUBDIR/FILE
    sha256: str

    def part_of_path(self, name: str) -> str:
        """`name` is subdir, file, name, version or build."""
        match = _PATH.fullmatch(self.path)
        assert match
        return match[name]


Parts = Mapping[str, tuple[Package, ...]]


class Lock(NamedTuple):
    section: EnvironmentSection
    platforms: Mapping[str, Parts]

    def text(self) -> str:
        section = self.section
        stated = {section.family: section.version, "glibc": section.glibc, "cuda": section.cuda}
        lines = ["# Written by `bzconf lock`. Commit it.", f"version: {FORMAT}", "environment:"]
        lines += [f'  {name}: "{version}"' for name, version in stated.items() if version]
        lines += [f"  packages: {json.dumps(section.packages)}", "platforms:"]
        for platform, parts in self.platforms.items():
            lines.append(f"  {platform}:")
            for name in filter(parts.get, PARTS):
                lines.append(f"    {name}:")
                lines += [f"      {path}: {sha256}" for path, sha256 in sorted(parts[name])]
        # A file that was cut off at a line's end would otherwise pass for a smaller environment.
        return "\n".join([*lines, "end: true", ""])


def read(workspace: Path) -> Lock | None:
    if not os.path.lexists(workspace / LOCK_FILE):
        return None
    try:
        return _from_node(yamlfile.load(workspace / LOCK_FILE, LOCK_FILE, FORMAT))
    except Malformed as error:
        fix = "restore it from version control, or write it anew with `bzconf lock --upgrade`."
        raise Malformed(f"the lock is damaged: {error.cause}", fix) from None


def _from_node(root: Node) -> Lock:
    names = ("version", "environment", "platforms", "end")
    fields = root.fields(names)
    for name in names:
        if name not in fields:
            raise root.error(f"it has no `{name}`.", "")
    platforms = {}
    for platform, node in fields["platforms"].fields(PLATFORMS.values()).items():
        parts = node.fields(PARTS)
        if "base" not in parts:
            raise node.error(f"{platform} has no `base`.", "")
        platforms[platform] = {name: _packages(part) for name, part in parts.items()}
    section = environment.read_section(fields["environment"])
    assert section
    return Lock(section, platforms)


def _packages(part: Node) -> tuple[Package, ...]:
    packages = []
    for key, value in part.pairs():
        if not _PATH.fullmatch(key.text()) or not re.fullmatch("[0-9a-f]{64}", value.text()):
            raise key.error(f"this is no file of {CHANNEL} with its SHA-256.", "")
        packages.append(Package(key.text(), value.text()))
    return tuple(sorted(packages))
