"""Option records as Click parameters, and the parameters that commands share."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bzconf.answers.option import Option, Raw
from bzconf.base import paths
from bzconf.base.errors import BzconfError
from bzconf.cli.arguments import Arguments

if TYPE_CHECKING:
    from bzconf.answers.resolve import Inputs

_PREFIX = "option_"

workspace_option = click.option(
    "--workspace", metavar="DIR", expose_value=False, help="Default: the enclosing workspace."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def controls(*, profile: bool = True) -> list[click.Parameter]:
    """The flags of a command that configures."""

    def variable(flag: str) -> str:
        return f"BZCONF_{flag[2:].upper().replace('-', '_')}"

    def switch(flag: str, text: str, *name: str) -> click.Option:
        return click.Option([flag, *name], is_flag=True, envvar=variable(flag), help=text)

    named = click.Option(["--profile"], metavar="NAME", help="Use a profile of bzconf.yaml.")
    return [
        *([named] if profile else []),
        switch("--no-input", "Never ask. Implied with no terminal, or if CI is set."),
        switch("--fresh", "Forget all saved answers and cached proofs."),
        click.Option(
            ["--unset"],
            metavar="NAME",
            multiple=True,
            envvar=variable("--unset"),
            help="Forget one saved answer.",
        ),
        switch("--dry-run", "Show what would change, and write nothing."),
        switch("--check", "Exit 3 if any file is stale, and write nothing."),
        switch("--json", "Print the result as JSON.", "as_json"),
        click.Option(
            ["--workspace"],
            metavar="DIR",
            expose_value=False,
            help="Default: the enclosing workspace.",
        ),
    ]


def from_option(option: Option) -> click.Option:
    name = _PREFIX + option.identifier
    text = " ".join(
        [
            option.help + "." * option.help[-1:].isalnum(),
            *([f"Needs {option.when}."] if option.when else []),
            *(["Repeats."] if option.is_list else []),
            *(
                [f"[default: {option.default_help}]"]
                if option.default_help and not option.required
                else []
            ),
            *(["[required]"] if option.required else []),
            *([f"[variable: {', '.join(option.own_variables)}]"] if option.own_variables else []),
        ]
    ).strip()
    if option.kind == "bool":
        flags = [f"{flag}/--no-{flag[2:]}" for flag in option.flags]
        return click.Option([*flags, name], default=None, help=text)
    metavar = (
        option.metavar or "|".join(option.choices) or {"int": "N", "path": "PATH"}.get(option.kind)
    )

    def complete(_context: click.Context, _param: click.Parameter, start: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        if option.kind in ("path", "paths"):
            return [CompletionItem(start, type="file")]
        return [word for word in option.choices or option.suggestions if word.startswith(start)]

    return click.Option(
        [*option.flags, name],
        metavar=metavar or "TEXT",
        multiple=option.is_list or bool(option.separator),
        help=text,
        shell_complete=complete,
    )


class WithOptions(click.Command):
    """A command whose parameters come from option records, which are loaded only if it is used."""

    def __init__(
        self, *args: Any, load: Callable[[click.Context], Iterable[click.Parameter]], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._load = load

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        key = f"bzconf.params.{self.name}"
        if key not in ctx.meta:
            ctx.meta[key] = list(self._load(ctx))
        return [*ctx.meta[key], *super().get_params(ctx)]

    def invoke(self, ctx: click.Context) -> Any:
        """Click takes any word for a value, so `--name --dry-run` would write."""
        for param in self.get_params(ctx):
            given, flag = ctx.params.get(param.name or ""), param.opts[0]
            for value in given if isinstance(given, tuple) else (given,):
                if isinstance(value, str) and arguments(ctx).is_control(value):
                    raise click.UsageError(
                        f"{flag} has no value. If that is {value}, write {flag}={value}.", ctx
                    )
        return super().invoke(ctx)


def arguments(context: click.Context) -> Arguments:
    parsed: Arguments = context.obj
    return parsed


def find_workspace(context: click.Context) -> Path:
    return paths.locate(arguments(context).workspace)


def optional_workspace(context: click.Context) -> Path | None:
    try:
        return find_workspace(context)
    except BzconfError:
        return None


def make_inputs(
    root: Path, values: Mapping[str, Any] | None = None, configs: tuple[str, ...] = ()
) -> "Inputs":
    from bzconf.answers.resolve import Inputs

    values = values or {}
    flags: dict[str, Raw] = {
        name.removeprefix(_PREFIX).replace("_", "-"): str(value).lower()
        if isinstance(value, bool)
        else value
        for name, value in values.items()
        if name.startswith(_PREFIX) and value not in (None, ())
    }
    return Inputs(
        root,
        dict(os.environ),
        flags,
        Path.cwd(),
        values.get("profile"),
        values.get("fresh", False),
        values.get("unset", ()),
        configs=configs,
    )
