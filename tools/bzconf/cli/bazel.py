"""`build`, `test` and `run`: configure if stale, then hand over to Bazel."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from bzconf.cli import output, params
from bzconf.errors import Impossible, redact

VERBS = ("build", "test", "run")
_OURS = {"--profile": True, "--workspace": True, "--json": False, "--help": False}  # Takes a value?


class _PassThrough(click.Command):
    """Click sees our own flags alone, so that the rest reach Bazel exactly as typed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ours: list[str] = []
        theirs: list[str] = []
        words = iter(args)
        for word in words:
            name, equals, _ = word.partition("=")
            if word == "--":
                theirs += [word, *words]
            elif name not in _OURS:
                theirs.append(re.sub("^--bazel-profile(?==|$)", "--profile", word))
            else:
                ours += [word, *([next(words, "")] if _OURS[name] and not equals else [])]
        rest = super().parse_args(ctx, ours)
        ctx.params["arguments"] = theirs
        return rest


def _tell(summary: Sequence[str], warnings: Iterable[str]) -> None:
    output.warn(warnings)
    output.progress(*summary)


def _command(verb: str) -> click.Command:
    @click.command(
        verb,
        cls=_PassThrough,
        options_metavar="[OPTIONS] [BAZEL ARGUMENTS]",
        help=f"Configure if stale, then run `bazel {verb}`.\n\n"
        "All other arguments go to Bazel, whose own --profile is --bazel-profile here.",
    )
    @click.option(
        "--profile",
        "profiles",
        metavar="NAME",
        multiple=True,
        help="Use this profile, for this build only. Repeats.",
    )
    @params.json_option
    @params.workspace_option
    @click.pass_context
    def command(
        context: click.Context, profiles: tuple[str, ...], as_json: bool, arguments: list[str]
    ) -> int:
        return _run(params.find_workspace(context), verb, profiles, arguments, as_json)

    return command


def _run(
    root: Path, verb: str, profiles: tuple[str, ...], arguments: list[str], as_json: bool
) -> int:
    from bzconf.bazel import matrix, results
    from bzconf.bazel.invoke import Invocation
    from bzconf.probe.bazel import find
    from bzconf.probe.host import Host

    if not (bazel := find(Host(os.environ))):
        raise Impossible("Bazel was not found on PATH.", "install Bazelisk, or Bazel 6 or later.")
    inputs = params.make_inputs(root)
    cwd = inputs.cwd if inputs.cwd.is_relative_to(root) else root
    call = Invocation(bazel, verb, arguments, cwd, keep_stdout_clean=as_json)
    if profiles:
        found = list(matrix.build_profiles(inputs, profiles, call, _tell))
    else:
        found = [matrix.build_saved(inputs, call, _tell)]
    for result in found:
        if result.problem:
            where = f"profile {result.profile}: " if len(found) > 1 else ""
            output.fail(Impossible(where + result.problem.cause, result.problem.fix), as_json=False)
    if as_json:
        output.say_json(results.to_json(found))
    elif len(profiles) > 1:
        output.say(*results.table(found))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(summary, "a", encoding="utf-8", errors="replace") as file:
                file.write(redact(results.markdown(found, verb)))
        except OSError as error:
            output.warn([f"cannot write {summary}: {error.strerror}."])
    return results.exit_code(found)


COMMANDS = tuple(map(_command, VERBS))
