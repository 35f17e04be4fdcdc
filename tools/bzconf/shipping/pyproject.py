"""Reads a Python project's pyproject.toml."""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pyproject_metadata
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from pyproject_metadata import StandardMetadata

from bzconf.base.errors import BzconfError, Malformed, suggest
from bzconf.base.textfile import read_text
from bzconf.workspace import modules
from bzconf.workspace.project import shipped
from bzconf.workspace.project.shipped import Shipped

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FILE = "pyproject.toml"
_TABLE = f"{FILE}: [tool.bzconf]"
KEYS = ("packages", "targets", "profile")


class PythonProject(NamedTuple):
    folder: Path
    metadata: StandardMetadata
    packages: dict[str, Path]  # Folders and single modules, by their names in the wheel.
    targets: list[Shipped]
    profile: str | None

    @property
    def name(self) -> str:
        """As the names of files have it."""
        return canonicalize_name(self.metadata.name).replace("-", "_")

    @property
    def stem(self) -> str:
        return f"{self.name}-{self.metadata.version}"


def read(folder: Path, workspace: Path) -> PythonProject:
    try:
        data = tomllib.loads(read_text(folder / FILE, FILE))
    except tomllib.TOMLDecodeError as error:
        raise Malformed(f"{FILE} is not valid TOML: {error}.", "correct it.") from None
    table = data.get("tool", {}).get("bzconf", {})
    for key in table.keys() - set(KEYS):
        raise Malformed(f"{_TABLE} has the unknown key {key!r}.", suggest(key, KEYS))
    packages, targets = _packages(folder, table.get("packages", [])), _targets(table)
    if not packages and not targets:
        raise Malformed(
            f"{_TABLE} names nothing to put in the wheel.",
            'add `targets = {myop = ["//:_core"]}`, or `packages = ["src/myop"]`.',
        )
    profile = "".join(_texts("profile", table.get("profile", []))[:1]) or None
    return PythonProject(folder, _metadata(data, folder, workspace), packages, targets, profile)


def _metadata(data: dict[str, Any], folder: Path, workspace: Path) -> StandardMetadata:
    try:
        metadata = StandardMetadata.from_pyproject(data, folder, allow_extra_keys=False)
    except pyproject_metadata.ConfigurationError as error:
        raise Malformed(f"{FILE}: {error}.", "correct the table [project].") from None
    for field in set(metadata.dynamic) - {"version"}:
        raise Malformed(f"{FILE}: bzconf cannot fill in `{field}`.", "state it under [project].")
    if "version" in metadata.dynamic:
        try:
            metadata.version = Version(modules.read(workspace).version or "")
        except InvalidVersion:
            raise Malformed(
                f"{FILE} has a dynamic version, and MODULE.bazel has none that Python accepts.",
                'write `module(version = "1.0")` there, or state it under [project].',
            ) from None
    return metadata


def _texts(key: str, value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise Malformed(f"{_TABLE}: `{key}` must be text.", "put each value in quotes.")
    return list(map(str, values))


def _packages(folder: Path, value: object) -> dict[str, Path]:
    packages: dict[str, Path] = {}
    for text in _texts("packages", value):
        path = Path(os.path.normpath(folder / text.replace("\\", "/")))
        if folder not in path.parents or not path.exists():
            raise Malformed(
                f"{_TABLE}: the package {text!r} is no folder or file inside the project.",
                f"give its path from the folder of {FILE}, such as src/myop.",
            )
        if packages.setdefault(path.name, path) != path:
            raise Malformed(f"{_TABLE}: two packages are named {path.name}.", "keep one of them.")
    return packages


def _targets(table: dict[str, Any]) -> list[Shipped]:
    if not isinstance(folders := table.get("targets", {}), dict):
        raise Malformed(
            f"{_TABLE}: `targets` is no table.", 'write `targets = {myop = ["//:_core"]}`.'
        )
    entries = []
    for folder, labels in folders.items():
        for label in _texts(f"targets.{folder}", labels):
            try:
                entries.append(shipped.entry(folder, label, FILE))
            except BzconfError as error:
                raise Malformed(f"{_TABLE}: {error.cause}", error.fix) from None
    return entries
