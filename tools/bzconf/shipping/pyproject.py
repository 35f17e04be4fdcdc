"""Reads a Python project's pyproject.toml."""

import os
import re
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import pyproject_metadata
from packaging.utils import canonicalize_name
from packaging.version import Version
from pathspec import GitIgnoreSpec
from pyproject_metadata import StandardMetadata

from bzconf.base.errors import BzconfError, Malformed, suggest
from bzconf.base.textfile import read_text
from bzconf.shipping import versions
from bzconf.workspace.project import shipped
from bzconf.workspace.project.shipped import Shipped

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FILE = "pyproject.toml"
_TABLE = f"{FILE}: [tool.bzconf]"
KEYS = ("packages", "targets", "profile", "version", "abi3", "sdist")
_NVCC = re.compile(r"(?i)nvidia.cuda.nvcc|cuda.toolkit\s*\[[^]]*\b(nvcc|all)\b")


class PythonProject(NamedTuple):
    folder: Path
    metadata: StandardMetadata
    packages: dict[str, Path]  # Folders and single modules, by their names in the wheel.
    targets: list[Shipped]
    profile: str | None
    abi3: int | None  # The minor number of the oldest Python that its one wheel serves.
    sdist_include: list[str]
    sdist_exclude: list[str]
    version_file: Path | None
    requires_nvcc: bool  # Its build requirements bring one.

    @property
    def name(self) -> str:
        """As the names of files have it."""
        return canonicalize_name(self.metadata.name).replace("-", "_")

    @property
    def stem(self) -> str:
        return f"{self.name}-{self.metadata.version}"

    @property
    def licences(self) -> list[Path]:
        older_style = getattr(self.metadata.license, "file", None)
        files = [*(self.metadata.license_files or ()), *filter(None, [older_style])]
        return [self.folder / file for file in files]

    @property
    def files(self) -> list[Path]:
        """Those that its metadata is read from."""
        readme = self.metadata.readme.file if self.metadata.readme else None
        return [*self.licences, *filter(None, [readme, self.version_file])]


def read(folder: Path, workspace: Path, local_version: str = "") -> PythonProject:
    try:
        data = tomllib.loads(read_text(folder / FILE, FILE))
    except tomllib.TOMLDecodeError as error:
        raise Malformed(f"{FILE} is not valid TOML: {error}.", "correct it.") from None
    table = _table(_TABLE, data.get("tool", {}).get("bzconf", {}), KEYS, "[tool.bzconf]")
    packages, targets = _packages(folder, table.get("packages", [])), _targets(table)
    if not packages and not targets:
        raise Malformed(
            f"{_TABLE} names nothing to put in the wheel.",
            'add `targets = {myop = ["//:_core"]}`, or `packages = ["src/myop"]`.',
        )
    example = 'sdist = {include = ["gen/**"], exclude = ["data/**"]}'
    sdist = _table(f"{_TABLE}: `sdist`", table.get("sdist", {}), ("include", "exclude"), example)
    metadata = _metadata(data, folder)
    version, version_file = _version(table.get("version"), metadata, folder, workspace)
    metadata.version = versions.with_local(version, local_version) if local_version else version
    return PythonProject(
        folder,
        metadata,
        packages,
        targets,
        profile="".join(_texts("profile", table.get("profile", []))[:1]) or None,
        abi3=_abi3(table["abi3"]) if "abi3" in table else None,
        sdist_include=_patterns("sdist.include", sdist.get("include", [])),
        sdist_exclude=_patterns("sdist.exclude", sdist.get("exclude", [])),
        version_file=version_file,
        requires_nvcc=bool(_NVCC.search(str(data.get("build-system", {}).get("requires")))),
    )


def _table(title: str, value: object, keys: Collection[str], example: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Malformed(f"{title} is no table.", f"write it like `{example}`.")
    for key in value.keys() - set(keys):
        raise Malformed(f"{title} has the unknown key {key!r}.", suggest(key, keys))
    return value


def _metadata(data: dict[str, Any], folder: Path) -> StandardMetadata:
    try:
        metadata = StandardMetadata.from_pyproject(data, folder, allow_extra_keys=False)
    except pyproject_metadata.ConfigurationError as error:
        raise Malformed(f"{FILE}: {error}.", "correct the table [project].") from None
    for field in set(metadata.dynamic) - {"version"}:
        raise Malformed(f"{FILE}: bzconf cannot fill in `{field}`.", "state it under [project].")
    if metadata.auto_metadata_version == "2.1":  # The standard for sdists asks for 2.2 or later.
        metadata.metadata_version = "2.2"
    return metadata


def _version(
    stated: object, metadata: StandardMetadata, folder: Path, workspace: Path
) -> tuple[Version, Path | None]:
    """The version, and the file that it is read from."""
    if "version" not in metadata.dynamic and metadata.version:
        if stated is not None:
            raise Malformed(
                f"{_TABLE} has a `version`, and so has [project].",
                'under [project], write `dynamic = ["version"]` in its place.',
            )
        return metadata.version, None
    match stated:
        case None:
            return versions.of_module(workspace), None
        case {"git": True, **rest} if not rest:
            return versions.from_git(folder), None
        case {"file": str(name), **rest} if not rest:
            path = Path(os.path.normpath(folder / name.replace("\\", "/")))
            return versions.in_file(path), path
    raise Malformed(
        f"{_TABLE}: `version` says neither of a file nor of git.",
        'write `version = {file = "VERSION"}`, or `version = {git = true}`.',
    )


def _abi3(value: object) -> int:
    match = re.fullmatch(r"3\.([2-9]|[1-9]\d)", value.strip()) if isinstance(value, str) else None
    if not match:
        raise Malformed(
            f"{_TABLE}: `abi3` is {value!r}, which is no version of Python in quotes.",
            'name the oldest Python that the wheel is for, as in `abi3 = "3.10"`.',
        )
    return int(match[1])


def _texts(key: str, value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise Malformed(f"{_TABLE}: `{key}` must be text.", "put each value in quotes.")
    return list(map(str, values))


def _patterns(key: str, value: object) -> list[str]:
    patterns = []
    for text in _texts(key, value):
        pattern = re.sub(r"^\./", "/", text.strip().replace("\\", "/"))
        try:
            is_valid = any(
                one.include is not None for one in GitIgnoreSpec.from_lines([pattern]).patterns
            )
        except ValueError:
            is_valid = False
        if not is_valid or ".." in pattern.split("/"):
            raise Malformed(
                f"{_TABLE}: {text!r} in `{key}` is no pattern for the project's files.",
                "write it as in .gitignore, such as gen/** or *.bin.",
            )
        patterns.append(pattern)
    return patterns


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
