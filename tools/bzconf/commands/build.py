"""Builds the saved configuration, or each of several profiles."""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterable, Iterator, Sequence

from bzconf import features, upstream
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import EXIT_WRAPPER, BzconfError, Finding
from bzconf.bazel.invoke import Finished, Invocation, invoke
from bzconf.commands import build_results, passed_flags, repeat, replay
from bzconf.commands.build_results import BuildResult
from bzconf.machine.host import Host
from bzconf.state import files, transaction
from bzconf.state.stamp import Report

Tell = Callable[[Sequence[str], Iterable[str]], None]  # Takes a summary, and warnings.


def build_saved(inputs: Inputs, call: Invocation, tell: Tell) -> BuildResult:
    configure_if_stale(inputs, tell)
    followed = passed_flags.to_follow(inputs.workspace, [call.verb, *call.arguments])
    startup = passed_flags.startup_options(
        inputs.workspace, followed, lambda: inputs, lambda warnings: tell((), warnings)
    )
    return _result(None, invoke(call, startup))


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
    inputs: Inputs, tell: Tell, *, is_isolated: bool = False
) -> Iterator[tuple[Report, list[str]]]:
    """Gives the start-up flags with which Bazel reads a configuration that is not saved."""
    from bzconf.bazel.scratch import only_rc
    from bzconf.commands import configure
    from bzconf.emit import local

    with configure.for_one_build(inputs, is_isolated=is_isolated) as outcome:
        tell(outcome.report.summary, [*outcome.one_time_warnings, *outcome.warnings])
        with only_rc(local.whole_rc(outcome.plan)) as startup:
            yield outcome.report, startup


def build_profiles(
    inputs: Inputs, profiles: Sequence[str], call: Invocation, tell: Tell
) -> Iterator[BuildResult]:
    """Go on after a failure, but not after an interrupt."""
    from bzconf.answers.resolve import known_profile
    from bzconf.workspace.project import loader

    inputs, warnings = replay.replay(inputs)
    tell((), warnings)
    followed = passed_flags.to_follow(inputs.workspace, [call.verb, *call.arguments])
    inputs = dataclasses.replace(inputs, passed=followed)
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


def write_compile_commands(
    inputs: Inputs, bazel: str, targets: Sequence[str], tell: Tell
) -> tuple[int, bool]:
    """Gives the number of source files, and whether Bazel could analyse every target."""
    from bzconf.editors import actions, database

    configure_if_stale(inputs, tell)
    root, flags = inputs.workspace, [f"--config={name}" for name in inputs.configs]
    cwd = inputs.cwd if inputs.cwd.is_relative_to(root) else root
    graph = actions.read(bazel, root, cwd, targets or ["//..."], flags)
    entries = database.entries(graph, root, Host(inputs.env))
    wanted = {"compile_commands.json": files.File.of(json.dumps(entries, indent=1) + "\n")}
    with transaction.locked(root):
        transaction.commit(root, files.changed(root, wanted))
    return len(entries), graph.is_whole


def _result(profile: str | None, finished: Finished) -> BuildResult:
    problem = build_results.diagnose(finished.events) if finished.exit_code else None
    return BuildResult(profile, finished.exit_code, finished.seconds, finished.events, problem)
