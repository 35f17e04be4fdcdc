"""What `bzconf init` adds to a folder."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from bzconf.base.paths import HOOK, LOCAL, MARKERS, PROJECT_FILE
from bzconf.base.render import static
from bzconf.base.version import Version
from bzconf.state.files import File, Files, current
from bzconf.workspace import modules

_HOOK_LINE = 'command -v bzconf >/dev/null && exec bzconf bazel "$@"'
_NOT_SOURCES = {LOCAL, ".git", ".gitignore", ".bazelversion", "README.md", "LICENSE", PROJECT_FILE}


def files(
    folder: Path, bazel: Version | None, uses: Sequence[str] | None, *, with_hook: bool
) -> Files:
    """Only MODULE.bazel is ever changed; any other file is added only if it is missing."""
    found = modules.read(folder)
    is_new = not any((folder / name).exists() for name in MARKERS)
    project = _text(PROJECT_FILE)
    if uses is not None:
        project = re.sub("# uses: .*", f"uses: [{', '.join(uses)}]\n", project)
    added = {PROJECT_FILE: File.of(project)}
    if not {path.name for path in folder.glob("*")} - _NOT_SOURCES:
        names = {"BUILD": "BUILD", "hello.cc": "hello.cc", ".gitignore": "gitignore"}
        added |= {name: File.of(_text(source)) for name, source in names.items()}
    if with_hook and not (folder / HOOK).parent.is_file() and not os.path.lexists(folder / HOOK):
        added[HOOK] = File.of(_text("hook"), 0o755)
        # A shell script that git has checked out with CRLF cannot start.
        added["tools/.gitattributes"] = File.of("/bazel text eol=lf\n/bazel.bat text eol=crlf\n")
    if HOOK in added or (with_hook and _is_our_hook(folder / HOOK)):
        added[f"{HOOK}.bat"] = File.of(_text("hook.bat").replace("\n", "\r\n"))
    if is_new and bazel and bazel.major < 7:
        added["WORKSPACE"] = File()
    added = {name: file for name, file in added.items() if not os.path.lexists(folder / name)}
    legacy_only = found.bzlmod is None and found.legacy is not None
    if found.missing_lines and not (legacy_only and (bazel.major if bazel else 7) < 8):
        old = current(folder / "MODULE.bazel")
        added["MODULE.bazel"] = File(_with_lines(old, folder, found.missing_lines))
    return added


def _text(name: str) -> str:
    return static(f"emit/starter_files/{name}")


def _is_our_hook(path: Path) -> bool:
    return path.is_file() and b"bzconf" in path.read_bytes()


def advice_on_hook(folder: Path) -> list[str]:
    """What to do where something else has the hook's place."""
    path = folder / HOOK
    if path.is_dir() or path.parent.is_file():
        return [f"{HOOK} cannot be a script here, so run bzconf yourself after each pull."]
    if not os.path.lexists(path):
        return []
    if not _is_our_hook(path):
        return [
            f"{HOOK} exists, and was left as it is. To have plain `bazel` configure this checkout, "
            f"add this line to it, ahead of the line that starts Bazel: {_HOOK_LINE}"
        ]
    if not os.access(path, os.X_OK):
        return [f"Bazelisk ignores {HOOK}, which is not executable. Fix: chmod +x {HOOK}"]
    return []


def _with_lines(old: bytes | None, folder: Path, lines: list[str]) -> bytes:
    if old is None:
        name = re.sub("[^a-z0-9]+", "_", folder.name.lower()).strip("_").lstrip("0123456789_")
        old = f'module(name = "{name or "project"}")\n'.encode()
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    gap = b"" if not old else newline if old.endswith(b"\n") else newline * 2
    return old + gap + b"".join(line.encode() + newline for line in lines)
