"""The command group, and the one place where an exception becomes a message and an exit code."""

import os
from typing import Any

import click
from click.core import ParameterSource

import bzconf
from bzconf.base.errors import EXIT_WRAPPER, BzconfError, Malformed
from bzconf.cli import (
    bazel,
    configure,
    importing,
    init,
    inspect,
    install,
    output,
    params,
    pinning,
    upstream,
)
from bzconf.cli.arguments import BAZEL_VERBS, Arguments


class _Root(params.WithOptions, click.Group):
    """With no command, `bzconf` is `bzconf configure`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.obj = ctx.obj or Arguments.parse(args)  # Shell completion brings its own words.
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _root_params(context: click.Context) -> list[click.Parameter]:
    return (
        params.controls() if params.arguments(context).command else configure.load_params(context)
    )


@click.group(
    cls=_Root,
    load=_root_params,
    invoke_without_command=True,
    subcommand_metavar="[COMMAND [ARGS]...]",
    context_settings={"token_normalize_func": lambda token: token.replace("_", "-")},
    epilog="Each option also has a variable: --disk-cache is BZCONF_DISK_CACHE.",
)
@click.version_option(bzconf.__version__, message="bzconf %(version)s")
@click.pass_context
def root(context: click.Context, /, **values: Any) -> int:
    """Configure a Bazel workspace: detect, ask, prove and write.

    Exit 0 means that it builds, and that what you asked for is what gets built.
    """
    if not context.invoked_subcommand:
        return configure.run(context, params.find_workspace(context), values)
    if any(context.get_parameter_source(name) == ParameterSource.COMMANDLINE for name in values):
        raise click.UsageError(f"options go after the command {context.invoked_subcommand}.")
    return 0


for _command in (
    configure.configure_command,
    init.init,
    configure.generate,
    importing.import_command,
    *pinning.COMMANDS,
):
    root.add_command(_command)
for _command in (*inspect.COMMANDS, *bazel.COMMANDS, *install.COMMANDS, *upstream.COMMANDS):
    root.add_command(_command)


def run(arguments: Arguments) -> int:
    try:
        return int(
            root.main(arguments.for_click, "bzconf", standalone_mode=False, obj=arguments) or 0
        )
    except click.Abort:
        raise KeyboardInterrupt from None
    except BrokenPipeError:
        raise
    except click.UsageError as usage:
        command = usage.ctx.command_path if usage.ctx else "bzconf"
        error: BzconfError = Malformed(usage.format_message(), f"see `{command} --help`.")
    except Exception as fault:
        error = output.explained(fault)
    as_json = "--json" in arguments.modes or output.is_on(os.environ, "BZCONF_JSON")
    output.fail(error, as_json=as_json)
    return EXIT_WRAPPER if arguments.command in BAZEL_VERBS else error.exit_code
