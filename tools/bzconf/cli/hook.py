"""`bzconf bazel`, which `tools/bazel` calls: configure if need be, then become the real Bazel.

It runs ahead of every Bazel command, so it imports neither Click nor the engine unless something
has changed.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bzconf.base import paths, process
from bzconf.base.errors import EXIT_WRAPPER, Impossible
from bzconf.bazel import command_line
from bzconf.cli import output
from bzconf.commands import repeat


def run(arguments: Sequence[str]) -> int:
    """It returns only if Bazel was not started."""
    workspace = paths.enclosing(Path.cwd())
    env = _without_hook_on_path(os.environ, workspace)
    try:
        bazel = _real_bazel(env)
        if workspace and command_line.needs_configuration(arguments):
            _configure(workspace, env, command_line.configs(arguments))
        return process.become([bazel, *arguments])
    except Exception as fault:
        error = output.explained(fault)
        error.footer = f"bzconf stopped this command; its flags are for `bzconf`. {error.footer}"
        output.fail(error, as_json=False)
        return EXIT_WRAPPER


def _without_hook_on_path(env: Mapping[str, str], workspace: Path | None) -> dict[str, str]:
    """Bazelisk puts the hook's folder first on PATH, which must not look like a change."""
    first, _, rest = env.get("PATH", "").partition(os.pathsep)
    is_added = workspace and os.path.realpath(first) == os.path.realpath(workspace / "tools")
    return {**env, "PATH": rest} if is_added else dict(env)


def _real_bazel(env: Mapping[str, str]) -> str:
    if real := env.get("BAZEL_REAL"):
        return real
    from bzconf.machine.host import Host
    from bzconf.workspace.bazel_version import find

    if not (bazel := find(Host(env))):
        raise Impossible("Bazel was not found on PATH.", "install Bazelisk, or Bazel 6 or later.")
    return bazel


def _configure(workspace: Path, env: Mapping[str, str], configs: tuple[str, ...]) -> None:
    if repeat.is_ready_to_build(workspace, env, configs):
        return
    from bzconf.answers.resolve import Inputs
    from bzconf.commands import build

    build.configure_if_stale(Inputs(workspace, env, cwd=Path.cwd(), configs=configs), _tell)


def _tell(summary: Sequence[str], warnings: Iterable[str]) -> None:
    output.progress(*(["bzconf has configured this checkout.", *summary] if summary else []))
    output.warn(warnings)
