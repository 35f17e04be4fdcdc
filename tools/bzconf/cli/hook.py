"""`bzconf bazel`, which `tools/bazel` calls: configure if need be, then become the real Bazel.

It runs ahead of every Bazel command, so it imports neither Click nor the engine unless something
has changed.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bzconf.base import paths, process
from bzconf.base.errors import EXIT_WRAPPER
from bzconf.bazel import command_line
from bzconf.cli import output
from bzconf.commands import passed_flags, repeat

if TYPE_CHECKING:
    from bzconf.answers.resolve import Inputs


def run(arguments: Sequence[str]) -> int:
    """It returns only if Bazel was not started."""
    workspace = paths.enclosing(Path.cwd())
    _take_hook_off_path(workspace)
    env = dict(os.environ)
    try:
        bazel = _real_bazel(env, workspace)
        startup = []
        if workspace and command_line.needs_configuration(arguments):
            startup = _configure(workspace, env, arguments)
        return process.become([bazel, *startup, *arguments])
    except Exception as fault:
        error = output.explained(fault)
        error.footer = f"bzconf stopped this command; its flags are for `bzconf`. {error.footer}"
        output.fail(error, as_json=False)
        return EXIT_WRAPPER


def _take_hook_off_path(workspace: Path | None) -> None:
    """Bazelisk adds the hook's folder. Through PATH, it would be a part of each action's key."""
    if not workspace or not os.environ.get("BAZELISK_SKIP_WRAPPER"):
        return
    folders = os.environ.get("PATH", "").split(os.pathsep)
    for folder in folders:  # A project's own script may have put another ahead of it.
        has_hook = os.path.isabs(folder) and os.path.isfile(os.path.join(folder, "bazel"))
        if has_hook and Path(os.path.realpath(folder)).is_relative_to(workspace):
            folders.remove(folder)
            os.environ["PATH"] = os.pathsep.join(folders)
            return


def _real_bazel(env: Mapping[str, str], workspace: Path | None) -> str:
    if real := env.get("BAZEL_REAL"):
        return real
    from bzconf.machine.host import Host
    from bzconf.workspace.bazel_version import find

    if found := find(Host(env)):
        return found
    from bzconf.commands import environments

    return environments.bazel_for(workspace, env)


def _configure(workspace: Path, env: Mapping[str, str], arguments: Sequence[str]) -> list[str]:
    """Gives the startup options that this build needs."""
    configs = command_line.configs(arguments)

    def inputs() -> "Inputs":
        from bzconf.answers.resolve import Inputs

        return Inputs(workspace, env, cwd=Path.cwd(), configs=configs)

    if not repeat.is_ready_to_build(workspace, env, configs):
        from bzconf.commands import build

        build.configure_if_stale(inputs(), _tell)
    followed = passed_flags.to_follow(workspace, arguments)
    return passed_flags.startup_options(workspace, followed, inputs, output.warn)


def _tell(summary: Sequence[str], warnings: Iterable[str]) -> None:
    output.progress(*(["bzconf has configured this checkout.", *summary] if summary else []))
    output.warn(warnings)
