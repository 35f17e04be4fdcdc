"""`build`, `test`, `run` and `compile-commands`: configure if stale, then turn to Bazel."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from bzconf.base import paths
from bzconf.base.errors import EXIT_FOUND, Impossible, redact
from bzconf.cli import output, params
from bzconf.cli.arguments import BAZEL_VERBS


def tell(summary: Sequence[str], warnings: Iterable[str]) -> None:
    output.warn(warnings)
    output.progress(*summary)


def find(workspace: Path | None = None) -> str:
    from bzconf.commands import environments

    return environments.bazel_for(workspace or paths.enclosing(Path.cwd()), os.environ)


def _command(verb: str) -> click.Command:
    @click.command(
        verb,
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
    def command(context: click.Context, profiles: tuple[str, ...], as_json: bool) -> int:
        arguments = params.arguments(context).for_bazel
        return _run(params.find_workspace(context), verb, profiles, arguments, as_json)

    return command


def _run(
    root: Path, verb: str, profiles: tuple[str, ...], arguments: list[str], as_json: bool
) -> int:
    from bzconf.bazel import command_line
    from bzconf.bazel.invoke import Invocation
    from bzconf.commands import build, build_results

    bazel, inputs = find(root), params.make_inputs(root, configs=command_line.configs(arguments))
    cwd = inputs.cwd if inputs.cwd.is_relative_to(root) else root
    call = Invocation(bazel, verb, arguments, cwd, keep_stdout_clean=as_json)
    if profiles:
        found = list(build.build_profiles(inputs, profiles, call, tell))
    else:
        found = [build.build_saved(inputs, call, tell)]
    for result in found:
        if result.problem:
            where = f"profile {result.profile}: " if len(found) > 1 else ""
            output.fail(Impossible(where + result.problem.cause, result.problem.fix), as_json=False)
    if as_json:
        output.say_json(build_results.to_json(found))
    elif len(profiles) > 1:
        output.say(*build_results.table(found))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(summary, "a", encoding="utf-8", errors="replace") as file:
                file.write(redact(build_results.markdown(found, verb)))
        except OSError as error:
            output.warn([f"cannot write {summary}: {error.strerror}."])
    return build_results.exit_code(found)


@click.command("compile-commands")
@click.argument("targets", nargs=-1, metavar="[TARGET...]")
@click.option("--config", "configs", metavar="NAME", multiple=True, help="As for Bazel. Repeats.")
@params.workspace_option
@click.pass_context
def compile_commands(
    context: click.Context, targets: tuple[str, ...], configs: tuple[str, ...]
) -> int:
    """Write compile_commands.json, for clangd and other tools.

    It has these targets and all that they depend on. The default is //... .
    """
    from bzconf.commands import build

    inputs = params.make_inputs(params.find_workspace(context), configs=configs)
    count, is_whole = build.write_compile_commands(inputs, find(inputs.workspace), targets, tell)
    output.say(f"Wrote compile_commands.json, with {count} source files")
    if not is_whole:
        output.warn(["it may lack files or generated headers: Bazel reported errors above."])
    return 0 if is_whole else EXIT_FOUND


@click.command("bazel", add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def become_bazel(arguments: tuple[str, ...]) -> int:
    """Configure if stale, then become Bazel. tools/bazel calls this.

    Every argument goes to Bazel, exactly as it is.
    """
    raise click.UsageError("`bazel` must be the first argument, since all that follow are Bazel's.")


COMMANDS = (*map(_command, BAZEL_VERBS), become_bazel, compile_commands)
