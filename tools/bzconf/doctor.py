"""What would break a build in a workspace as it stands. Nothing is written."""

from collections.abc import Iterator, Sequence

from bzconf import configure, upstream
from bzconf.answers.resolve import Inputs
from bzconf.emit import files
from bzconf.errors import BzconfError
from bzconf.probe import bazel
from bzconf.probe.host import Host
from bzconf.rcfile import lint, reader
from bzconf.rcfile.lint import Finding
from bzconf.stages import Outcome
from bzconf.workspace import LATE_RC, RC


def examine(inputs: Inputs) -> tuple[Sequence[str], list[Finding]]:
    """Warnings of what builds but may not run, and findings of what would not build."""
    try:
        if script := upstream.last_used(inputs.workspace):
            from bzconf.upstream import stand_in

            result = stand_in.preview(script, inputs)
            return result.warnings, list(result.findings(inputs))
        outcome = configure.preview(inputs)
    except BzconfError as error:
        return [], [Finding(error.summary, error.fix), *surroundings(inputs)]
    return outcome.plan.warnings, [*staleness(inputs, outcome), *surroundings(inputs)]


def staleness(inputs: Inputs, outcome: Outcome) -> Iterator[Finding]:
    if not (inputs.workspace / RC).exists():
        yield Finding("this workspace has not been configured.", "run bzconf.")
    elif stale := files.changed(inputs.workspace, outcome.configuration):
        names = ", ".join(files.headline(stale))
        yield Finding(f"the configuration is stale: {names} would change.", "run bzconf.")


def surroundings(inputs: Inputs) -> Iterator[Finding]:
    """Faults in the rc files and in Bazel."""
    workspace, host = inputs.workspace, Host(inputs.env)
    rc = reader.read(workspace, inputs.env.get("HOME"), (RC, LATE_RC))
    texts = {
        name: (files.current(workspace / name) or b"").decode(errors="replace")
        for name in (RC, LATE_RC)
    }
    lines = rc.around({name: list(reader.parse(text, name)) for name, text in texts.items()})
    for missing in rc.missing_imports:
        yield Finding(f"{missing}, which cannot be read.", "restore the file, or use try-import.")
    yield from lint.findings(lines, RC, host.os, everywhere=True)

    found = bazel.detect(host, workspace)
    if not found.path:
        yield Finding("Bazel was not found on PATH.", "install Bazelisk or Bazel.")
    elif found.installed and found.pinned and found.installed[: len(found.pinned)] != found.pinned:
        yield Finding(
            f"{found.path} is Bazel {found.installed}, but .bazelversion asks for {found.pinned}.",
            "install Bazelisk, which follows .bazelversion, or that version of Bazel.",
        )
