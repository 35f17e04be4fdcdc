"""Builds the saved configuration, or each of several profiles."""

import dataclasses
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from bzconf import last_run, stamp, upstream
from bzconf.answers.resolve import Inputs
from bzconf.bazel import failures
from bzconf.bazel.invoke import Finished, Invocation, invoke
from bzconf.bazel.results import Result
from bzconf.errors import EXIT_WRAPPER, BzconfError
from bzconf.rcfile import syntax
from bzconf.rcfile.lint import Finding
from bzconf.rcfile.reader import RcLine

Tell = Callable[[Sequence[str], Iterable[str]], None]  # Takes a summary, and warnings.


def build_saved(inputs: Inputs, call: Invocation, tell: Tell) -> Result:
    inputs, warnings = last_run.replay(inputs)
    if script := upstream.last_used(inputs.workspace):
        from bzconf.upstream import stand_in

        result, written = stand_in.write(script, inputs, None)
        warnings = result.report.warnings if written else []
    elif not stamp.recall(inputs.workspace, (), inputs.env):
        from bzconf import configure

        outcome, written = configure.configure(inputs)
        report = outcome.report
        if outcome.configuration.keys() & set(written):
            tell(report.summary, [*outcome.one_time_warnings, *report.warnings])
    tell((), warnings)
    return _result(None, invoke(call))


def build_profiles(
    inputs: Inputs, profiles: Sequence[str], call: Invocation, tell: Tell
) -> Iterator[Result]:
    """Go on after a failure, but not after an interrupt."""
    from bzconf import configure
    from bzconf.answers.resolve import known_profile
    from bzconf.project import loader

    inputs, warnings = last_run.replay(inputs)
    tell((), warnings)
    known = loader.load(inputs.workspace).profiles
    for name in dict.fromkeys([known_profile(name, known) or name for name in profiles]):
        try:
            with configure.aside(dataclasses.replace(inputs, profile=name)) as outcome:
                tell(
                    outcome.report.summary,
                    [*outcome.one_time_warnings, *outcome.warnings],
                )
                # Each profile of several keeps its own outputs, so that none rebuilds another's.
                flags = [f"--platform_suffix={name}"] * (len(profiles) > 1)
                finished = _invoke_with(outcome.plan.all_lines, call, flags)
        except BzconfError as error:
            if len(profiles) == 1:
                raise
            yield Result(name, EXIT_WRAPPER, problem=Finding(error.summary, error.fix))
            continue
        yield _result(name, finished)
        if finished.interrupted:
            return


def _invoke_with(lines: list[RcLine], call: Invocation, flags: list[str]) -> Finished:
    """Have Bazel read `lines` in place of the workspace's and the user's rc files."""
    with tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
        path = Path(folder, "profile.bazelrc")
        rows = ([f"{x.command}:{x.config}" if x.config else x.command, *x.words] for x in lines)
        text = "".join(" ".join(map(syntax.quote, row)) + "\n" for row in rows)
        path.write_text(text, encoding="utf-8", errors="surrogateescape")
        return invoke(call, ["--noworkspace_rc", "--nohome_rc", f"--bazelrc={path}"], flags)


def _result(profile: str | None, finished: Finished) -> Result:
    problem = failures.diagnose(finished.events) if finished.exit_code else None
    return Result(profile, finished.exit_code, finished.seconds, finished.events, problem)
