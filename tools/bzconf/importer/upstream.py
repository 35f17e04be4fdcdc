"""Finds upstream's build files, and runs them on a copy of its source."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from bzconf.base import process
from bzconf.base.errors import Impossible, Malformed
from bzconf.base.paths import LOCAL
from bzconf.importer import autoconf, cmake
from bzconf.importer.findings import Findings
from bzconf.importer.templates import Template

_SECONDS = 1800
_SHOWN_LINES = 25
# With one of the last two in its source, a tool refuses to build anywhere else.
_NOT_COPIED = (".git", LOCAL, "CMakeCache.txt", "config.status")


class Run(NamedTuple):
    """One run of one tool, which is the module `cmake` or `autoconf`."""

    tool: ModuleType
    top: Path
    templates: list[Template]


def runs_for(workspace: Path, templates: Sequence[Template]) -> list[Run]:
    found: dict[tuple[ModuleType, Path], list[Template]] = {}
    for template in sorted(templates, key=lambda one: not (one.is_for_cmake or one.has_undef)):
        folders = [workspace / parent for parent in Path(template.path).parents]
        tops = [(tool, next(filter(tool.is_top, folders), None)) for tool in (cmake, autoconf)]
        ways = [(tool, top) for tool, top in tops[: 1 if template.is_for_cmake else 2] if top]
        if not ways:
            files = "CMakeLists.txt with a project()" + " or configure" * (
                not template.is_for_cmake
            )
            raise Malformed(
                f"no folder above {template.path} has a {files}.",
                "put upstream's whole source in the workspace.",
            )
        path = workspace / template.path
        # A tool that names the template comes first, and then one that runs anyway.
        way = max(ways, key=lambda way: (way[0].mentions(way[1], path), way in found))
        found.setdefault(way, []).append(template)
    return [Run(tool, top, own) for (tool, top), own in found.items()]


def run(
    one: Run, workspace: Path, scratch: Path, arguments: Sequence[str], findings: Findings
) -> None:
    """Some build files write into their source, so they get a copy of it."""
    source, build = scratch / "source", scratch / "build"
    shutil.copytree(one.top, source, symlinks=True, ignore=shutil.ignore_patterns(*_NOT_COPIED))
    build.mkdir()
    paths = {source / (workspace / t.path).relative_to(one.top): t for t in one.templates}
    argv, env = one.tool.command(source, build, list(paths), os.environ)
    done = process.run([*argv, *arguments], timeout=_SECONDS, env=env, cwd=build)
    if not done.ok:
        said = (done.stderr.strip() or done.stdout).replace(str(source), str(one.top))
        raise Impossible(
            f"upstream's {one.tool.NAME} failed, and nothing was written.",
            "install what it lacks, or give it options with --upstream-arg.",
            details=[line for line in said.splitlines() if line.strip()][-_SHOWN_LINES:],
        )
    before = len(findings.filled)
    one.tool.read(source, build, paths, findings)
    places = {f"{build}/bzconf-cc": "cc", str(source): ".", str(build): "."}
    findings.filled[before:] = [
        filled._replace(
            header=_without(places, filled.header),
            values={name: text and _without(places, text) for name, text in filled.values.items()},
        )
        for filled in findings.filled[before:]
    ]


def _without(places: Mapping[str, str], text: str) -> str:
    """The scratch folders are gone after the run, and have other names in the next."""
    for place, name in places.items():
        text = text.replace(place, name)
    return text
