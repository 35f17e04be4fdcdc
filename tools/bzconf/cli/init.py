"""`init`: adopt bzconf, or start a workspace."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bzconf import features
from bzconf.base.errors import BzconfError, Malformed
from bzconf.base.paths import PIN, PROJECT_FILE
from bzconf.cli import configure, output, params

if TYPE_CHECKING:
    from bzconf.state.files import Files

_USES_HELP = (
    "What a new project file uses of {}, with commas; or none. [default: those that it has]"
)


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
    from bzconf.commands import init
    from bzconf.emit import starter
    from bzconf.machine.host import Host

    root, wants_hook = _root(context), not values.get("init_no_hook")
    confirm = _ask if configure.may_ask(values) else list
    words = values.get("init_uses", ())
    added = init.missing_files(
        params.make_inputs(root, values), words, confirm, with_hook=wants_hook
    )
    is_preview = values["check"] or values["dry_run"]
    if not is_preview:
        added |= _pin_files(root, is_new=PROJECT_FILE in added)
        init.write(root, added)
    output.warn(starter.advice_on_hook(root, Host(os.environ)) if wants_hook else [])
    if is_preview:
        return configure.preview(root, values, added)
    try:
        return configure.run(context, root, values, added)
    except BzconfError as error:
        if added:
            error.footer = f"{', '.join(added)} were written; run bzconf to go on."
        raise


def _pin_files(root: Path, *, is_new: bool) -> "Files":
    """A project that has adopted bzconf before is pinned only if somebody asks."""
    from bzconf.commands import pin
    from bzconf.pin import sources

    if not is_new or os.path.lexists(root / PIN):
        return {}
    if not (source := pin.reachable_source()):
        output.progress(f"No bzconf is pinned. To spare others its install, {sources.HOW}")
        return {}
    try:
        return pin.pin_files(source, os.environ)
    except BzconfError as error:
        output.warn([f"no bzconf is pinned: {error.summary} Fix: run `bzconf pin` later."])
        return {}


def _root(context: click.Context) -> Path:
    stated = params.arguments(context).workspace
    root = Path(os.path.realpath(os.path.expanduser(stated or ".")))
    if any(root.glob("*")):  # An empty folder starts a workspace even inside another.
        root = params.optional_workspace(context) or root
    if os.path.lexists(root) and not root.is_dir():
        raise Malformed(f"the workspace {stated} is not a folder.", "check the path.")
    return root


def _ask(likely: list[str]) -> list[str]:
    from bzconf.answers.terminal import open_terminal
    from bzconf.workspace.project import loader

    optional = features.builtins().optional
    terminal, default = open_terminal(), ", ".join(likely) or "none"
    prompt = f"Which of {', '.join(optional)} does the project use? Or say none. [{default}]: "
    while True:
        try:
            reply = terminal.read(prompt, [*optional, "none", "all"], takes_path=False).strip()
            return loader.read_uses([reply], optional) if reply else likely
        except Malformed as error:
            output.progress(f"  {error.cause} Fix: {error.fix}")
        except EOFError:
            raise KeyboardInterrupt from None
