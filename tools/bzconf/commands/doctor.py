"""What would break a build in a workspace as it stands. Nothing is written."""

from collections.abc import Iterator, Sequence

from bzconf import upstream
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import BzconfError, Finding
from bzconf.base.paths import PROVED_FLAGS, RC
from bzconf.commands import configure, unlisted
from bzconf.commands.stages import Outcome
from bzconf.engine import rc_check
from bzconf.machine.host import Host
from bzconf.state import files
from bzconf.workspace import bazel_version


def examine(inputs: Inputs) -> tuple[Sequence[str], list[Finding]]:
    """Warnings of what builds but may not run, and findings of what would not build."""
    try:
        if script := upstream.last_used(inputs.workspace):
            from bzconf.commands import stand_in

            result = stand_in.preview(script, inputs)
            return result.warnings, list(result.findings(inputs))
        outcome = configure.preview(inputs)
    except BzconfError as error:
        stale = "the configuration is stale: " if (inputs.workspace / RC).exists() else ""
        return [], [Finding(stale + error.summary, error.fix), *_of_bazel(inputs)]
    found = [*findings(inputs, outcome), *unlisted.findings(outcome.plan.request)]
    warnings = [text for text in outcome.plan.warnings if text not in map(str, found)]
    if list(files.changed(inputs.workspace, outcome.configuration)) == [PROVED_FLAGS]:
        warnings.append("the flags in force have changed. They pass their proof; run bzconf.")
    return warnings, found


def findings(inputs: Inputs, outcome: Outcome) -> list[Finding]:
    flags = outcome.plan.flags
    return [
        *_staleness(inputs, outcome),
        *rc_check.findings(flags, flags.written),
        *_of_bazel(inputs),
    ]


def _staleness(inputs: Inputs, outcome: Outcome) -> Iterator[Finding]:
    stale = files.changed(inputs.workspace, outcome.configuration)
    stale.pop(PROVED_FLAGS, None)
    if not (inputs.workspace / RC).exists():
        yield Finding("this workspace has not been configured.", "run bzconf.")
    elif stale:
        names = ", ".join(files.headline(stale))
        yield Finding(f"the configuration is stale: {names} would change.", "run bzconf.")


def _of_bazel(inputs: Inputs) -> Iterator[Finding]:
    path, installed, pinned, _ = bazel_version.detect(Host(inputs.env), inputs.workspace)
    if not path:
        yield Finding("Bazel was not found on PATH.", "install Bazelisk or Bazel.")
    elif installed and pinned and installed[: len(pinned)] != pinned:
        yield Finding(
            f"{path} is Bazel {installed}, but .bazelversion asks for {pinned}.",
            "install Bazelisk, which follows .bazelversion, or that version of Bazel.",
        )
