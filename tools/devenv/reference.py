"""`tools/regenerate`: the files that come from the option records."""

import json
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import click

from bzconf import features, upstream
from bzconf.answers.option import Option
from bzconf.base.triple import FAMILY_NAMES
from bzconf.cli import app, init, params
from bzconf.workspace.project import keys, model, shipped
from devenv import dispatch_tables
from devenv.workspace import BZCONF, CHECKOUT

_SCALAR = {"type": ["string", "number", "boolean", "null"]}
_SHAPES: dict[str, dict[str, Any]] = {
    "text": _SCALAR,
    "texts": {"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]},
    "bool": {"type": ["boolean", "string", "integer", "null"]},
    "int": {"type": ["integer", "string", "null"]},
    "any": {},
}


def _object(properties: Mapping[str, Any], others: Any = False) -> dict[str, Any]:
    spellings = {name.replace("-", "_"): value for name, value in properties.items()}
    return {
        "type": ["object", "null"],
        "properties": {**properties, **spellings},
        "additionalProperties": others,
    }


def _keys(known: Mapping[str, keys.Key]) -> dict[str, Any]:
    return {name: {"description": key.help, **_SHAPES[key.shape]} for name, key in known.items()}


def _value(option: Option) -> dict[str, Any]:
    shape = "texts" if option.is_list or option.separator else option.kind
    allowed = {"enum": [*option.choices, "auto"]} if option.choices else _SHAPES.get(shape, _SCALAR)
    by_family = {"$ref": "#/definitions/by_family"}
    return {"description": option.help, "anyOf": [allowed, by_family]}


def schema() -> dict[str, Any]:
    values = {option.name: _value(option) for option in features.builtins().options}
    requires = {
        name: {"description": limit.help, **_SHAPES["texts"]}
        for name, limit in features.builtins().limits.items()
    }
    requires["cxx"] = {"description": f"The C++ standard: {', '.join(model.STANDARDS)}.", **_SCALAR}
    requires["bzconf"] = {"description": "bzconf's own version.", **_SHAPES["texts"]}
    optional = list(features.builtins().optional)
    option = _keys(keys.OPTION)
    option["type"] = {"description": keys.OPTION["type"].help, "enum": list(keys.TYPES)}
    dependency = {"anyOf": [_object(_keys(keys.DEPENDENCY)), _SCALAR]}
    own_value = {"anyOf": [_SCALAR, {"$ref": "#/definitions/by_family"}]}
    target = {"anyOf": [_SCALAR, _object(dict.fromkeys(shipped.KEYS, _SCALAR))]}
    sections = {
        "version": {"description": "The file's format.", "enum": [model.FORMAT, str(model.FORMAT)]},
        "requires": _object(requires),
        "uses": {
            "description": "Which of bzconf's optional parts the project has. Default: all.",
            "anyOf": [{"type": "array", "items": {"enum": optional}}, {"enum": [*optional, None]}],
        },
        "defaults": _object(values | _keys(keys.PRESET), own_value),
        "variables": _object({}, {"type": "string"}),
        "dependencies": {"anyOf": [_object({}, dependency), {"type": "array"}]},
        "options": _object({}, _object(option)),
        "check-defaults": _object(_keys(keys.CHECK_DEFAULTS)),
        "have": _object(_keys(keys.HAVE)),
        "checks": _object({}, _object(_keys(keys.CHECK))),
        "profiles": _object({}, _object(values | _keys(keys.PROFILE), own_value)),
        "templates": _object({}, {"type": "string"}),
        "install": _object(
            {},
            {
                "description": "The targets for this folder.",
                "anyOf": [target, {"type": "array", "items": target}],
            },
        ),
        "modules": {
            "description": "The modules to configure with this workspace, and their defaults here.",
            "anyOf": [_object({}, _object({}, _SCALAR)), {"type": ["array", "string"]}],
        },
        "environment": _object(_keys(keys.ENVIRONMENT)),
        "header": {"anyOf": [_object(_keys(keys.HEADER)), {"type": "string"}]},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "bzconf.yaml",
        **_object({name: sections[name] for name in keys.TOP}),
        "definitions": {
            "by_family": {"type": "object", "propertyNames": {"enum": [*FAMILY_NAMES, "other"]}}
        },
        "patternProperties": {"^(x-|[._])": {}},
    }


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    titles = list(headings)
    for row in (titles, ["---"] * len(titles), *rows):
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
    yield ""


def _code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _flag(param: click.Option) -> str:
    value = f" {param.metavar}" if param.metavar else ""
    return _code([*(f"{flag}{value}" for flag in param.opts), *param.secondary_opts[:1]])


def _options(options: Iterable[Option]) -> Iterator[str]:
    rows = (
        (
            _flag(params.from_option(option)),
            _code(option.variables)
            + "".join(f", `{name}` (weak)" for name in option.ambient_variables),
            option.help + " Repeats." * option.is_list,
            option.default_help,
        )
        for option in options
    )
    return _table(("Flag", "Variables", "Meaning", "Default"), rows)


def _flags(parameters: Iterable[click.Parameter]) -> Iterator[str]:
    rows = [(_flag(p), p.help or "") for p in parameters if isinstance(p, click.Option)]
    return _table(("Flag", "Meaning"), rows) if rows else iter(())


def page() -> str:
    lines = ["# Reference", "", "<!-- Written by tools/regenerate from the option records. -->", ""]
    lines += [
        "In any flag or key, `_` and `-` are the same. A weak variable loses to saved answers and",
        "is never saved.",
        "",
    ]
    lines += [
        "## configure and init",
        "",
        *_options(features.builtins().options),
        *_flags(params.controls()),
    ]
    lines += [
        "These have variables too, such as `BZCONF_PROFILE` and `BZCONF_NO_INPUT`.",
        "",
        "`init` also takes these:",
        "",
        *_flags(init.own_params()),
    ]
    for name, command in app.root.commands.items():
        if name in upstream.TITLES:
            lines += [
                f"## {name}",
                "",
                f"{command.help} It takes `configure`'s second table too, bar `--profile`.",
                "",
            ]
            lines += _options(upstream.load(name).options)
        elif command.params:
            lines += [
                f"## {name}",
                "",
                " ".join((command.help or "").split()),
                "",
                *_flags(command.params),
            ]
    for title, known in (
        ("an option", keys.OPTION),
        ("a check", keys.CHECK),
        ("`have`", keys.HAVE),
        ("a dependency", keys.DEPENDENCY),
        ("a profile", keys.PROFILE),
        ("the header", keys.HEADER),
        ("the environment", keys.ENVIRONMENT),
    ):
        lines += [f"## Keys of {title}", ""]
        lines += _table(
            ("Key", "Meaning"), ((f"`{name}`", key.help) for name, key in known.items())
        )
    return "\n".join(lines)


def files() -> dict[str, str]:
    return {
        "docs/reference.md": page(),
        "docs/bzconf.schema.json": json.dumps(schema(), indent=2) + "\n",
        **dispatch_tables.files(),
    }


if __name__ == "__main__":
    for path, text in files().items():
        (CHECKOUT / path).write_text(text)
    subprocess.run([*BZCONF, "generate"], cwd=CHECKOUT, check=True)
