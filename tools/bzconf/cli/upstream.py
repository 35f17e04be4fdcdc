"""`tensorflow`, `xla` and `jax`."""

from typing import Any

import click

from bzconf import upstream
from bzconf.base.errors import Impossible
from bzconf.cli import configure, output, params


def _params(name: str) -> list[click.Parameter]:
    script = upstream.load(name)
    foreign = {**script.inert, **dict.fromkeys(script.refused, True)}
    hidden: list[click.Parameter] = [
        click.Option([flag], hidden=True, is_flag=False, flag_value="true")
        if takes_value
        else click.Option([flag], hidden=True, is_flag=True)
        for flag, takes_value in foreign.items()
    ]
    if name == "jax":  # What selects this job in the original.
        hidden.append(
            click.Argument(["job"], type=click.Choice(["build"]), required=False, metavar="")
        )
        hidden.append(click.Option(["--configure_only"], is_flag=True, hidden=True))
    return [*map(params.from_option, script.options), *params.controls(profile=False), *hidden]


def _command(name: str, title: str) -> click.Command:
    @click.command(
        name, cls=params.WithOptions, load=lambda _: _params(name), help=f"Stand in for {title}."
    )
    @click.pass_context
    def command(context: click.Context, /, **values: Any) -> int:
        from bzconf.commands import stand_in

        script, root = upstream.load(name), params.find_workspace(context)
        for flag, fix in script.refused.items():
            if values[flag[2:]]:
                raise Impossible(f"{flag} is not supported.", fix)
        given = (flag for flag in script.inert if values[flag[2:]])
        output.warn(
            f"{flag} has no effect on {script.rc_file}, here or in the original." for flag in given
        )
        inputs = params.make_inputs(root, values)
        asker = configure.make_asker(values, inputs, script.rc_file)
        if values["check"] or values["dry_run"]:
            result = stand_in.preview(script, inputs, asker)
            return configure.show_preview(root, result.configuration, result.report, values)
        result, names = stand_in.write(script, inputs, asker)
        return configure.show_written(names, result.report, values)

    return command


COMMANDS = tuple(_command(name, title) for name, title in upstream.TITLES.items())
