"""`configure`, `init` and `generate`: the commands that write a workspace."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bzconf import features
from bzconf.base.errors import EXIT_FOUND, BzconfError, Impossible, Malformed
from bzconf.base.paths import PROJECT_FILE, RC
from bzconf.cli import output, params

if TYPE_CHECKING:
    from bzconf.answers.dialogue import Dialogue
    from bzconf.answers.resolve import Inputs
    from bzconf.state.files import Files
    from bzconf.state.stamp import Report


def load_params(context: click.Context) -> list[click.Parameter]:
    """The built-in options, the project's own, and the controls."""
    root, options = params.optional_workspace(context), features.builtins().options
    if root and os.path.lexists(root / PROJECT_FILE):
        from bzconf.workspace.project import loader

        try:
            options = loader.load(root, features.builtins()).options
        except BzconfError as error:
            if not context.resilient_parsing and "--help" not in params.arguments(context).modes:
                raise
            output.warn([] if context.resilient_parsing else [error.cause])
    visible = [option for option in options if not option.shadowed]
    return [*map(params.from_option, visible), *params.controls()]


def make_asker(values: Mapping[str, Any], inputs: "Inputs", rc_file: str = RC) -> "Dialogue | None":
    """Once a workspace is configured, an answer on the command line changes that answer alone."""
    if values["no_input"] or values["check"] or not output.can_ask(os.environ):
        return None
    is_a_change = inputs.flags or inputs.profile or inputs.unset
    if is_a_change and not inputs.fresh and (inputs.workspace / rc_file).exists():
        return None
    from bzconf.answers.dialogue import Dialogue
    from bzconf.answers.terminal import open_terminal

    return Dialogue(open_terminal())


def show_preview(root: Path, wanted: "Files", report: "Report", values: Mapping[str, Any]) -> int:
    """The end of `--check` or `--dry-run`."""
    from bzconf.state import files, transaction

    stale = files.changed(root, wanted)
    names = [*stale, *transaction.unfinished(root)]
    if values["dry_run"]:
        (output.progress if values["as_json"] else output.say)(*files.diff(root, stale))
    verb = "Stale:" if values["check"] else "Would write"
    last_line = (
        output.wrapped(f"{verb} {', '.join(files.headline(names))}") if names else output.UP_TO_DATE
    )
    output.report(report, last_line, as_json=values["as_json"])
    return EXIT_FOUND if names and values["check"] else 0


def show_written(names: list[str], report: "Report", values: Mapping[str, Any]) -> int:
    from bzconf.state.files import headline

    shown = headline(names)
    done = output.wrapped(f"Wrote {', '.join(shown)}") if shown else output.UP_TO_DATE
    output.report(report, f"{done}\nNext: {report.next_step}", as_json=values["as_json"])
    return 0


def run(
    context: click.Context, root: Path, values: Mapping[str, Any], added: "Files | None" = None
) -> int:
    from bzconf.commands import configure

    inputs = params.make_inputs(root, values)
    asker = make_asker(values, inputs)
    if values["check"] or values["dry_run"]:
        try:
            outcome = configure.preview(inputs, asker)
        except Impossible as refusal:
            is_as_saved = not (inputs.flags or inputs.profile or inputs.unset or inputs.fresh)
            if values["check"] and is_as_saved and (root / RC).exists():
                refusal.exit_code = EXIT_FOUND
                refusal.footer = "Stale: what is configured no longer builds."
            raise
        output.warn(outcome.one_time_warnings)
        return show_preview(root, outcome.configuration, outcome.report, values)
    words = params.arguments(context).for_stamp
    outcome, names = configure.configure(
        inputs, asker, None if asker or added is not None else words
    )
    output.progress(*[""] * bool(asker))
    output.warn(outcome.one_time_warnings)
    return show_written([*(added or ()), *names], outcome.report, values)


@click.command("configure", cls=params.WithOptions, load=load_params)
@click.pass_context
def configure_command(context: click.Context, /, **values: Any) -> int:
    """Detect, ask, prove and write. This is the default."""
    return run(context, params.find_workspace(context), values)


@click.command(cls=params.WithOptions, load=load_params)
@click.pass_context
def init(context: click.Context, /, **values: Any) -> int:
    """Adopt bzconf, or start a workspace in an empty folder."""
    from bzconf.emit import starter
    from bzconf.machine.host import Host
    from bzconf.state import transaction
    from bzconf.state.stamp import Report
    from bzconf.workspace import bazel_version

    stated = params.arguments(context).workspace
    root = Path(os.path.realpath(os.path.expanduser(stated or ".")))
    if any(root.glob("*")):  # An empty folder starts a workspace even inside another.
        root = params.optional_workspace(context) or root
    if os.path.lexists(root) and not root.is_dir():
        raise Malformed(f"the workspace {stated} is not a folder.", "check the path.")
    added = starter.files(
        root, bazel_version.detect(Host(os.environ), root if root.exists() else None).version
    )
    if values["check"] or values["dry_run"]:
        return show_preview(root, added, Report([], [], {"files": list(added)}, ""), values)
    root.mkdir(parents=True, exist_ok=True)
    with transaction.locked(root):
        transaction.commit(root, added)
    try:
        return run(context, root, values, added)
    except BzconfError as error:
        error.footer = (
            f"{', '.join(added)} were written; run bzconf to go on." if added else error.footer
        )
        raise


@click.command()
@click.option("--check", is_flag=True, help="Exit 3 if the package is stale, and write nothing.")
@params.workspace_option
@click.pass_context
def generate(context: click.Context, check: bool) -> int:
    """Write the committed package alone, probing nothing."""
    from bzconf.emit import package
    from bzconf.state import files, transaction
    from bzconf.workspace import modules
    from bzconf.workspace.project import loader

    root = params.find_workspace(context)
    package.check_is_ours(root)
    stale = files.changed(
        root, package.files(loader.load(root, features.builtins()), modules.read(root))
    )
    if not stale:
        output.say(output.UP_TO_DATE)
    elif check:
        output.say(
            *(f"Stale: {name}" for name in stale),
            "Fix: run `bzconf generate`, and commit the result.",
        )
        return EXIT_FOUND
    else:
        with transaction.locked(root):
            transaction.commit(root, stale)
        output.say(*(f"Wrote {name}" for name in stale))
        if (root / RC).exists():
            output.say("Next: bzconf, since this machine's options may name flags that are gone.")
    return 0


COMMANDS = (configure_command, init, generate)
