"""`detect`, `explain`, `doctor`, `profiles` and `audit`: the commands that only read."""

import os
from pathlib import Path

import click

from bzconf import features
from bzconf.base.errors import EXIT_FOUND
from bzconf.cli import output, params


@click.command()
@params.json_option
@params.workspace_option
@click.pass_context
def detect(context: click.Context, as_json: bool) -> None:
    """Show this machine. The JSON is a snapshot for --machine."""
    from bzconf.commands.detect import Detected
    from bzconf.engine.detector import Detector
    from bzconf.machine.host import Host

    detector = Detector(Host(os.environ), params.optional_workspace(context), features.hardware())
    detector.start()
    found = Detected(detector, detector.facts())
    if as_json:
        output.say_json(found.to_json())
    else:
        output.say(*found.lines())


@click.command()
@click.argument("name", required=False)
@params.json_option
@params.workspace_option
@click.pass_context
def explain(context: click.Context, name: str | None, as_json: bool) -> None:
    """Say where each value came from, and what was passed over.

    NAME is an option, a check, a dependency or a config.
    """
    from bzconf.commands import explain, replay

    inputs, _ = replay.replay(params.make_inputs(params.find_workspace(context)))
    explanation = explain.workspace(inputs).about(name)
    if as_json:
        output.say_json(explanation.to_json())
    else:
        output.say(*explanation.text())
    output.warn(map(str, explanation.findings))


@click.command()
@params.json_option
@params.workspace_option
@click.pass_context
def doctor(context: click.Context, as_json: bool) -> int:
    """Find what would break a build here. Exit 3 if any is found."""
    from bzconf.commands import doctor, replay

    inputs, _ = replay.replay(params.make_inputs(params.find_workspace(context)))
    warnings, findings = doctor.examine(inputs)
    output.warn(warnings)
    if as_json:
        output.say_json({"findings": [finding._asdict() for finding in findings]})
    elif not findings:
        output.say("No problems were found.")
    for finding in () if as_json else findings:
        output.say(
            output.for_reading(f"problem: {finding.cause}"),
            output.for_reading(f"  Fix: {finding.fix}"),
        )
    return EXIT_FOUND if findings else 0


@click.command()
@params.json_option
@params.workspace_option
@click.pass_context
def profiles(context: click.Context, as_json: bool) -> None:
    """List the project's profiles. The JSON is a CI matrix."""
    from bzconf.answers.option import show
    from bzconf.workspace.project import loader

    found = loader.load(params.find_workspace(context), features.builtins()).profiles
    if as_json:
        output.say_json({"include": [{"profile": name} for name in found]})
        return
    width = max(map(len, found), default=0) + 2
    for name, profile in found.items():
        values = [
            f"{key.rpartition(':')[2]}={show(value)}" for key, value in profile.values.items()
        ]
        values += [f"{key.rpartition(':')[2]}=(by CPU family)" for key in profile.by_family]
        values += [f"--config={config}" for config in profile.configs or ()]
        output.say(
            output.wrapped(
                name.ljust(width) + (profile.help or " ".join(values)), hanging=" " * width
            )
        )
    output.progress(*([] if found else ["bzconf.yaml defines no profiles."]))


@click.command()
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path)
)
@click.option(
    "--machine",
    "machines",
    metavar="FILE",
    multiple=True,
    help="A snapshot or a copy of /proc/cpuinfo. Repeats. Default: this machine.",
)
@click.option(
    "--allow",
    metavar="SYMBOL",
    multiple=True,
    help="A function that runs only after a CPU check; * and ? match. Repeats.",
)
@click.option("--strict", is_flag=True, help="Fail on code that may be guarded, too.")
@params.json_option
@params.workspace_option
def audit(
    files: tuple[Path, ...],
    machines: tuple[str, ...],
    allow: tuple[str, ...],
    strict: bool,
    as_json: bool,
) -> int:
    """Say whether binaries run on a machine. Exit 3 if not.

    A FILE is an ELF executable, shared library or object, an archive, or a wheel.
    """
    from bzconf.audit import report

    results = report.audit(files, machines, os.environ, allow, strict=strict)
    if as_json:
        output.say_json(report.to_json(results))
    else:
        output.say(*report.text(results))
    return 0 if all(result.runs for result in results) else EXIT_FOUND


COMMANDS = (detect, explain, doctor, profiles, audit)
