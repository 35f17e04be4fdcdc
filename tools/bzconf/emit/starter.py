"""What `bzconf init` adds to a folder."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from bzconf.base.paths import LOCAL, MARKERS, PIN_RUNNER, PROJECT_FILE
from bzconf.base.render import static
from bzconf.base.version import Version
from bzconf.machine.host import Host
from bzconf.state.files import File, Files, current
from bzconf.workspace import hook, modules
from bzconf.workspace.project.model import Header

_CONFIGURE = "configure.py"
_BESIDE_THEIRS = "bzconf-hook"  # The hook's name, where the project has a script in its place.
# The project's script then ends in the hook, which so sees every flag and variable that it adds.
_THEIR_LINE = f'export _BZCONF_BAZEL="$BAZEL_REAL" BAZEL_REAL="${{0%/*}}/{_BESIDE_THEIRS}"'
_CALLS_BZCONF = b'command -v bzconf >/dev/null && exec bzconf bazel "$@"'
_NOT_SOURCES = {LOCAL, ".git", ".gitignore", ".bazelversion", "README.md", "LICENSE", PROJECT_FILE}


def files(
    folder: Path, bazel: Version | None, uses: Sequence[str], header: Header, *, with_hook: bool
) -> Files:
    """MODULE.bazel and .gitattributes may gain lines. Any other file is added if it is missing."""
    found = modules.read(folder)
    is_new = not any((folder / name).exists() for name in MARKERS)
    line = f"header: {{path: {header.path}, prefix: {header.prefix}}}\n" if header.prefix else ""
    project = _text(PROJECT_FILE).replace("{uses}", ", ".join(uses)).replace("{header}", line)
    added = {PROJECT_FILE: File.of(project)}
    if not {path.name for path in folder.glob("*")} - _NOT_SOURCES:
        hello = _text("hello.cc").replace(Header().path, header.path)
        added["hello.cc"] = File.of(hello.replace(Header().macro("avx2"), header.macro("avx2")))
        added |= {"BUILD": File.of(_text("BUILD")), ".gitignore": File.of(_text("gitignore"))}
    if is_new and bazel and bazel.major < 7:
        added["WORKSPACE"] = File()
    added = {name: file for name, file in added.items() if not os.path.lexists(folder / name)}
    added |= _configure_files(folder) | (_hook_files(folder) if with_hook else {})
    legacy_only = found.bzlmod is None and found.legacy is not None
    if found.missing_lines and not (legacy_only and (bazel.major if bazel else 7) < 8):
        old = current(folder / "MODULE.bazel")
        added["MODULE.bazel"] = File(_with_lines(old, folder, found.missing_lines))
    return added


def header_for(folder: Path) -> Header:
    """One that is named for the module, so that no other project's can be taken for it."""
    name = re.sub("[^a-z0-9]+", "_", modules.read(folder).name or _module_name(folder))[:60]
    is_taken = (folder / name / "config.h").exists()  # The project has a header of its own there.
    return Header(f"{name}/{'bzconf_' * is_taken}config.h", f"{name.upper()}_")


def _module_name(folder: Path) -> str:
    name = re.sub("[^a-z0-9]+", "_", folder.name.lower()).strip("_").lstrip("0123456789_")
    return name or "project"


def _text(name: str) -> str:
    return static(f"emit/starter_files/{name}")


def _configure_files(folder: Path) -> Files:
    if os.path.lexists(folder / _CONFIGURE):
        return {}
    script = {_CONFIGURE: File.of(_text("configure"), 0o755)}
    return script | _line_ends(folder, ".", {_CONFIGURE: "lf"})


def _hook_files(folder: Path) -> Files:
    path = hook.shared_path(folder)
    parent, _ = posixpath.split(path)
    if _has_no_room(folder, path):
        return {}
    runner = posixpath.relpath(PIN_RUNNER, parent or ".")
    script = File.of(_text("hook").replace("{pin}", _pin_line(runner)), 0o755)
    if os.path.lexists(folder / path) and not hook.is_ours(folder / path):
        wanted, ends = {_BESIDE_THEIRS: script}, {_BESIDE_THEIRS: "lf"}
    else:
        batch = _text("hook.bat").replace("{runner}", runner.replace("/", "\\"))
        wanted = {"bazel": script, "bazel.bat": File.of(batch.replace("\n", "\r\n"))}
        ends = {"bazel": "lf", "bazel.bat": "crlf"}
    named = {posixpath.join(parent, name): file for name, file in wanted.items()}
    added = {name: file for name, file in named.items() if not os.path.lexists(folder / name)}
    return added | _line_ends(folder, parent, ends)


def _has_no_room(folder: Path, path: str) -> bool:
    return path.startswith("../") or (folder / path).is_dir() or (folder / path).parent.is_file()


def _pin_line(runner: str) -> str:
    return f'[ -f "${{0%/*}}/{runner}" ] && exec /bin/sh "${{0%/*}}/{runner}" bazel "$@"'


def _line_ends(folder: Path, parent: str, ends: dict[str, str]) -> Files:
    """A shell script that git has checked out with CRLF cannot start."""
    path = posixpath.normpath(posixpath.join(parent, ".gitattributes"))
    old = current(folder / path) or b""
    rules = [f"/{name} text eol={end}".encode() for name, end in ends.items()]
    missing = [rule for rule in rules if rule not in old.splitlines()]
    if not missing:
        return {}
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    gap = newline if old and not old.endswith(b"\n") else b""
    return {path: File(old + gap + b"".join(rule + newline for rule in missing))}


def for_pin(folder: Path) -> Files:
    """What starts a pinned bzconf: configure.py, and a line that an older hook lacks."""
    path, added = hook.shared_path(folder), _configure_files(folder)
    runner = posixpath.relpath(PIN_RUNNER, posixpath.dirname(path) or ".")
    old = b"" if _has_no_room(folder, path) else current(folder / path) or b""
    start = b"\n" + _CALLS_BZCONF
    if start in old and PIN_RUNNER.encode() not in old:
        added[path] = File(old.replace(start, b"\n" + _pin_line(runner).encode() + start, 1))
    return added


def advice_on_hook(folder: Path, host: Host) -> list[str]:
    """What to do where the hook would not run."""
    path = hook.shared_path(folder)
    if _has_no_room(folder, path):
        return [f"{path} cannot be a script here, so run bzconf yourself after each pull."]
    if os.path.lexists(folder / path) and not hook.is_ours(folder / path):
        return [
            f"{path} exists, and was left as it is. To have plain `bazel` configure this checkout, "
            f"add this line to it, ahead of the one that starts $BAZEL_REAL: {_THEIR_LINE}"
        ]
    return [str(finding) for finding in [hook.obstacle(host, folder)] if finding]


def _with_lines(old: bytes | None, folder: Path, lines: list[str]) -> bytes:
    if old is None:
        old = f'module(name = "{_module_name(folder)}")\n'.encode()
    newline = b"\r\n" if b"\r\n" in old else b"\n"
    gap = b"" if not old else newline if old.endswith(b"\n") else newline * 2
    return old + gap + b"".join(line.encode() + newline for line in lines)
