"""`init`: adopt bzconf, or start a workspace."""

import os
from pathlib import Path
from typing import Any

import click

from bzconf import features
from bzconf.base.errors import BzconfError, Malformed
from bzconf.base.paths import PROJECT_FILE
from bzconf.cli import configure, output, params

_USES_HELP = "What a new project file uses of {}, with commas; or none. [default: all]"


def own_params() -> list[click.Option]:
    uses_help = _USES_HELP.format(", ".join(features.builtins().optional))
    return [
        click.Option(["--uses", "init_uses"], metavar="LIST", multiple=True, help=uses_help),
        click.Option(["--no-hook", "init_no_hook"], is_flag=True, help="Do not add tools/bazel."),
    ]


def _load_params(context: click.Context) -> list[click.Parameter]:
    found = configure.load_params(context)
    taken = {flag for param in found for flag in (*param.opts, *param.secondary_opts)}
    return [*found, *(param for param in own_params() if taken.isdisjoint(param.opts))]


@click.command(cls=params.WithOptions, load=_load_params)
@click.pass_context
def init(context: click.Context, /, **values: Any) -> int:
    """Adopt bzconf, or start a workspace in an empty folder."""
    from bzconf.emit import starter
    from bzconf.machine.host import Host
    from bzconf.state import transaction
    from bzconf.workspace import bazel_version

    root, wants_hook = _root(context), not values.get("init_no_hook")
    bazel = bazel_version.detect(Host(os.environ), root)
    added = starter.files(root, bazel.version, _uses(root, values), with_hook=wants_hook)
    output.warn(starter.advice_on_hook(root) if wants_hook else [])
    if values["check"] or values["dry_run"]:
        return configure.preview(root, values, added)
    root.mkdir(parents=True, exist_ok=True)
    with transaction.locked(root):
        transaction.commit(root, added)
    try:
        return configure.run(context, root, values, added)
    except BzconfError as error:
        if added:
            error.footer = f"{', '.join(added)} were written; run bzconf to go on."
        raise


def _root(context: click.Context) -> Path:
    stated = params.arguments(context).workspace
    root = Path(os.path.realpath(os.path.expanduser(stated or ".")))
    if any(root.glob("*")):  # An empty folder starts a workspace even inside another.
        root = params.optional_workspace(context) or root
    if os.path.lexists(root) and not root.is_dir():
        raise Malformed(f"the workspace {stated} is not a folder.", "check the path.")
    return root


def _uses(root: Path, values: dict[str, Any]) -> list[str] | None:
    """What a new project file is to say. None leaves the key out."""
    from bzconf.workspace.project import loader

    builtins, words = features.builtins(), values.get("init_uses")
    stated = loader.read_uses(words, builtins.optional) if words else None
    if os.path.lexists(root / PROJECT_FILE):
        unused = loader.load(root, builtins).unused
        if stated is not None and set(stated) != set(builtins.optional) - unused:
            raise Malformed(
                f"{PROJECT_FILE} exists, and init never changes it.",
                f"write `uses: [{', '.join(stated)}]` in it.",
            )
        return None
    if stated is None and configure.may_ask(values):
        return _ask(builtins.optional)
    return stated


def _ask(optional: tuple[str, ...]) -> list[str] | None:
    from bzconf.answers.terminal import open_terminal
    from bzconf.workspace.project import loader

    terminal = open_terminal()
    prompt = f"Which of {', '.join(optional)} does the project use? Or say none. [all]: "
    while True:
        try:
            reply = terminal.read(prompt, [*optional, "none", "all"], takes_path=False).strip()
            return loader.read_uses([reply], optional) if reply else None
        except Malformed as error:
            output.progress(f"  {error.cause} Fix: {error.fix}")
        except EOFError:
            raise KeyboardInterrupt from None
