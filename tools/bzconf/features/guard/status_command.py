"""Makes the guard Bazel's workspace status command, ahead of the one that the rc files name."""

import os
from typing import NamedTuple

from bzconf.engine.request import Request
from bzconf.workspace.rc.effective import Flag, expand, flags_in, last

FLAG = "workspace_status_command"


class StatusCase(NamedTuple):
    """A Bazel command with a config or none, and the status command that it ends up with."""

    command: str
    config: str | None
    theirs: Flag


def in_workspace(request: Request) -> list[StatusCase]:
    """One case for each kind of line that names a status command, or that turns on a config."""
    rc = request.rc
    written = flags_in([*rc.system_lines, *rc.lines])
    if not any(flag.name == FLAG for flag in written):
        return []
    heads: dict[tuple[str, str | None], None] = {("build", None): None}
    for flag in written:
        if flag.name in (FLAG, "config"):
            command = flag.line.command if flag.line.command in ("test", "run") else "build"
            heads[command, flag.line.config] = None
    cases = []
    for command, config in heads:
        applied = expand(written, command, request.host.os, [config] if config else [])
        if theirs := last(applied, FLAG):
            cases.append(StatusCase(command, config, theirs))
    return cases


def in_later_files(request: Request) -> Flag | None:
    """That of the home rc file, which no line of the workspace's can follow."""
    flags = [flag for flag in flags_in(request.rc.later_lines) if flag.name == FLAG]
    return last([flag for flag in flags if not flag.line.config] or flags, FLAG)


def shell_text(flag: Flag) -> str:
    """What Bazel would hand to the shell. It takes the value for a path, and tidies that."""
    return os.path.normpath(flag.value) if flag.value else ""
