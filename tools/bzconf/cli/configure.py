"""`configure` and `generate`: the commands that write a workspace."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bzconf import features
from bzconf.base.errors import EXIT_FOUND, BzconfError, Impossible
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


def may_ask(values: Mapping[str, Any]) -> bool:
    return not values["no_input"] and not values["check"] and output.can_ask(os.environ)


def _is_a_change(inputs: "Inputs", rc_file: str = RC) -> bool:
    """Once a workspace is configured, an answer on the command line changes that answer alone."""
    has_answer = bool(inputs.flags or inputs.profile or inputs.unset)
    return has_answer and not inputs.fresh and (inputs.workspace / rc_file).exists()


def _inputs(root: Path, values: Mapping[str, Any]) -> "Inputs":
    from bzconf.commands import replay

    inputs = params.make_inputs(root, values)
    return replay.for_one_change(inputs) if _is_a_change(inputs) else inputs


def make_asker(values: Mapping[str, Any], inputs: "Inputs", rc_file: str = RC) -> "Dialogue | None":
    if not may_ask(values) or _is_a_change(inputs, rc_file):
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


def preview(root: Path, values: Mapping[str, Any], added: "Files") -> int:
    """`--check` and `--dry-run`. `added` are the files that `init` would write first."""
    from bzconf.commands import configure

    unwritten = {name: file.content for name, file in added.items()}
    inputs = dataclasses.replace(_inputs(root, values), unwritten=unwritten)
    if "MODULE.bazel" in added:  # Bazel cannot run in this workspace yet.
        inputs = dataclasses.replace(inputs, flags={**inputs.flags, "proof": "direct"})
    try:
        outcome = configure.preview(inputs, make_asker(values, inputs))
    except Impossible as refusal:
        is_as_saved = not (inputs.flags or inputs.profile or inputs.unset or inputs.fresh)
        if values["check"] and is_as_saved and (root / RC).exists():
            refusal.exit_code = EXIT_FOUND
            refusal.footer = "Stale: what is configured no longer builds."
        raise
    output.warn(outcome.one_time_warnings)
    report = outcome.report
    if added:
        report = report._replace(json={**report.json, "files": list(added)})
    return show_preview(root, added | outcome.configuration, report, values)


def run(
    context: click.Context, root: Path, values: Mapping[str, Any], added: "Files | None" = None
) -> int:
    if values["check"] or values["dry_run"]:
        return preview(root, values, {})
    from bzconf.commands import configure

    inputs = _inputs(root, values)
    asker = make_asker(values, inputs)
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


@click.command()
@click.option("--check", is_flag=True, help="Exit 3 if the package is stale, and write nothing.")
@params.workspace_option
@click.pass_context
def generate(context: click.Context, check: bool) -> int:
    """Write the committed package alone, probing nothing."""
    from bzconf.commands import configure

    root = params.find_workspace(context)
    stale, warnings = configure.generate(root, only_check=check)
    if not stale:
        output.say(output.UP_TO_DATE)
    elif check:
        output.say(
            *(f"Stale: {name}" for name in stale),
            "Fix: run `bzconf generate`, and commit the result.",
        )
        return EXIT_FOUND
    else:
        output.warn(warnings)
        output.say(*(f"{'Removed' if f.is_gone else 'Wrote'} {name}" for name, f in stale.items()))
        if (root / RC).exists():
            output.say("Next: bzconf, to configure this checkout for the new package.")
    return 0
