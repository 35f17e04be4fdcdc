"""bzconf's own Jinja2 templates, and the filters that keep users' text as text in them."""

import functools
import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from bzconf.base import rc_syntax

if TYPE_CHECKING:
    import jinja2


def starlark(value: object, indent: int = 4) -> str:
    """A Starlark literal, laid out as buildifier would."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Mapping):
        brackets = "{}"
        items = [f"{starlark(k)}: {starlark(v, indent + 4)}" for k, v in sorted(value.items())]
    elif isinstance(value, list | tuple):
        brackets, items = "[]", [starlark(item, indent + 4) for item in value]
    else:
        return str(value)
    if len(items) > 1 or any("\n" in item for item in items):
        body = "".join(f"\n{' ' * (indent + 4)}{item}," for item in items) + "\n" + " " * indent
    else:
        body = "".join(items)
    return brackets[0] + body + brackets[1]


def row(value: object) -> str:
    """A Starlark literal on one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{row(key)}: {row(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(row, value))}]"
    return starlark(value)


def build_word(flag: str) -> str:
    """A flag for `copts` or `linkopts`, which Bazel expands as Make and splits as a shell would."""
    return shlex.quote(flag).replace("$", "$$")


@functools.cache
def _environment() -> "jinja2.Environment":
    import jinja2

    from bzconf.base.compiled_templates import CompiledTemplates

    environment = jinja2.Environment(
        bytecode_cache=CompiledTemplates(),
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1]),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        starlark=starlark,
        row=row,
        comment=rc_syntax.comment,
        shell_word=shlex.quote,
        build_word=build_word,
    )
    return environment


def render(template: str, /, **context: object) -> str:
    """`template` is a path within bzconf's own package, without its `.j2`."""
    return _environment().get_template(f"{template}.j2").render(context)


def static(path: str | Path, repos: Mapping[str, str] = {}) -> str:
    """A file of bzconf's own that is copied, with the workspace's names for other modules."""
    text = (Path(__file__).parents[1] / path).read_text(encoding="utf-8")
    for module, name in repos.items():
        text = text.replace(f'"@{module}//', f'"@{name}//')
    return text
