"""Builds the saved configuration, or each of several profiles."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence

from bzconf import features, upstream
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import EXIT_WRAPPER, BzconfError, Finding
from bzconf.bazel.invoke import Finished, Invocation, invoke
from bzconf.commands import build_failures, repeat, replay
from bzconf.commands.build_results import BuildResult
from bzconf.state.stamp import Report

Tell = Callable[[Sequence[str], Iterable[str]], None]  # Takes a summary, and warnings.


def build_saved(inputs: Inputs, call: Invocation, tell: Tell) -> BuildResult:
    configure_if_stale(inputs, tell)
    return _result(None, invoke(call))


def configure_if_stale(inputs: Inputs, tell: Tell) -> Report:
    inputs, warnings = replay.replay(inputs)
    if script := upstream.last_used(inputs.workspace):
        from bzconf.commands import stand_in

        result, written = stand_in.write(script, inputs, None)
        tell((), result.report.warnings if written else [])
        return result.report
    if not (report := repeat.recall(inputs.workspace, (), inputs.env, inputs.configs)):
        from bzconf.commands import configure

        outcome, written = configure.configure(inputs)
        report = outcome.report
        if outcome.configuration.keys() & set(written):
            tell(report.summary, [*outcome.one_time_warnings, *report.warnings])
    tell((), warnings)
    return report


@contextlib.contextmanager
def for_one_build(
    inputs: Inputs, tell: Tell, *, apart: bool = False
) -> Iterator[tuple[Report, list[str]]]:
    """Gives the start-up flags with which Bazel reads a configuration that is not saved."""
    from bzconf.bazel.scratch import only_rc
    from bzconf.commands import configure

    with configure.for_one_build(inputs, apart=apart) as outcome:
        tell(outcome.report.summary, [*outcome.one_time_warnings, *outcome.warnings])
        rows = [[flag.line.head, *flag.words] for flag in outcome.plan.flags.written]
        with only_rc(rows) as startup:
            yield outcome.report, startup


def build_profiles(
    inputs: Inputs, profiles: Sequence[str], call: Invocation, tell: Tell
) -> Iterator[BuildResult]:
    """Go on after a failure, but not after an interrupt."""
    from bzconf.answers.resolve import known_profile
    from bzconf.workspace.project import loader

    inputs, warnings = replay.replay(inputs)
    tell((), warnings)
    known = loader.load(inputs.workspace, features.builtins()).profiles
    for name in dict.fromkeys([known_profile(name, known) or name for name in profiles]):
        try:
            with for_one_build(dataclasses.replace(inputs, profile=name), tell) as (_, startup):
                # Each profile of several keeps its own outputs, so that none rebuilds another's.
                flags = [f"--platform_suffix={name}"] * (len(profiles) > 1)
                finished = invoke(call, startup, flags)
        except BzconfError as error:
            if len(profiles) == 1:
                raise
            yield BuildResult(name, EXIT_WRAPPER, problem=Finding(error.summary, error.fix))
            continue
        yield _result(name, finished)
        if finished.interrupted:
            return


def _result(profile: str | None, finished: Finished) -> BuildResult:
    problem = build_failures.diagnose(finished.events) if finished.exit_code else None
    return BuildResult(profile, finished.exit_code, finished.seconds, finished.events, problem)
