"""What `bzconf init` adds to a folder."""

import os
import re
from pathlib import Path

from bzconf.base.paths import LOCAL, MARKERS, PROJECT_FILE
from bzconf.base.render import render
from bzconf.base.version import Version
from bzconf.state.files import File, Files, current
from bzconf.workspace import modules


def files(folder: Path, bazel: Version | None) -> Files:
    """Only MODULE.bazel is ever changed; any other file is added only if it is missing."""
    found = modules.read(folder)
    is_new = not any((folder / name).exists() for name in MARKERS)
    wanted = {PROJECT_FILE: "bzconf.yaml"}
    sources = {path.name for path in folder.glob("*")} - {
        LOCAL,
        ".git",
        ".gitignore",
        "README.md",
        "LICENSE",
    }
    if not sources - {".bazelversion", PROJECT_FILE}:
        wanted |= {"BUILD": "BUILD", "hello.cc": "hello.cc", ".gitignore": "gitignore"}
    added = {
        name: File.of(render(f"emit/templates/starter/{template}"))
        for name, template in wanted.items()
    }
    if is_new and bazel and bazel.major < 7:
        added["WORKSPACE"] = File()
    added = {name: file for name, file in added.items() if not os.path.lexists(folder / name)}
    legacy_only = found.bzlmod is None and found.legacy is not None
    if found.missing_lines and not (legacy_only and (bazel.major if bazel else 7) < 8):
        old = current(folder / "MODULE.bazel")
        added["MODULE.bazel"] = File(_with_lines(old, folder, found.missing_lines))
    return added


def _with_lines(old: bytes | None, folder: Path, lines: list[str]) -> bytes:
    if old is None:
        name = re.sub("[^a-z0-9]+", "_", folder.name.lower()).strip("_").lstrip("0123456789_")
        old = f'module(name = "{name or "project"}")\n'.encode()
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    gap = b"" if not old else newline if old.endswith(b"\n") else newline * 2
    return old + gap + b"".join(line.encode() + newline for line in lines)
