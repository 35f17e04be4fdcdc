"""A project's own templates, rendered in Jinja2's sandbox and confined to the workspace."""

import json
import os
import re
import traceback
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import jinja2

from bzconf.base.errors import BzconfError, Impossible, Malformed, suggest
from bzconf.base.paths import LOCAL, PACKAGE
from bzconf.base.render import starlark
from bzconf.base.textfile import read_text
from bzconf.emit import template_limits
from bzconf.state.files import File, Files, current
from bzconf.workspace.project.model import Template


class _Loader(jinja2.BaseLoader):
    def __init__(self, workspace: Path, watch: Callable[[list[Path]], object]) -> None:
        self._workspace = workspace
        self._watch = watch
        self.names: set[str] = set()

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        path = _inside(self._workspace, template)
        self._watch([self._workspace / template])
        self.names.add(template)
        return read_text(path, template), template, None


def files(
    workspace: Path,
    templates: Collection[Template],
    variables: Mapping[str, Any],
    written_before: Collection[str],
    watch: Callable[[list[Path]], object],
) -> Files:
    loader = _Loader(workspace, watch)
    environment = template_limits.LimitedEnvironment(
        loader=loader, undefined=jinja2.StrictUndefined, keep_trailing_newline=True
    )
    environment.filters.update(c_string=c_string, starlark=starlark)
    rendered = {}
    for template in templates:
        try:
            path = _inside(workspace, template.output)
            compiled = environment.get_template(template.source)
        except (jinja2.TemplateSyntaxError, RecursionError, SyntaxError) as error:
            # The last two come from a template that nests too deeply for Python.
            raise _explained(error, template, loader.names, variables) from None
        except BzconfError as error:
            raise Malformed(f"{template.place}: {error.cause}", error.fix) from None
        if any(path.is_relative_to(workspace / folder) for folder in (LOCAL, PACKAGE, ".git")):
            raise Malformed(
                f"{template.place}: {template.output} is in a folder of bzconf's or git's.",
                "choose another output.",
            )
        try:
            file = File.of(template_limits.render(compiled, variables))
        except Exception as error:  # A template can raise anything.
            raise _explained(error, template, loader.names, variables) from None
        if template.output not in written_before and current(path) not in (None, file.content):
            raise Impossible(
                f"{template.place}: {template.output} exists, and bzconf did not write it.",
                "delete it, or choose another output.",
            )
        rendered[template.output] = file
    return rendered


def c_string(value: object) -> str:
    """A C string literal. `??` would start a trigraph."""
    text = json.dumps(str(value), ensure_ascii=False).replace("?", "\\?")
    return re.sub(r"\\(?:u00(..)|.)", lambda m: f"\\{int(m[1], 16):03o}" if m[1] else m[0], text)


def _inside(workspace: Path, name: str) -> Path:
    path = Path(os.path.realpath(workspace / name))
    if not path.is_relative_to(workspace):
        raise Malformed(
            f"{name} is outside the workspace.", "keep templates and outputs inside it."
        )
    return path


def _explained(
    error: Exception, template: Template, names: set[str], variables: Mapping[str, Any]
) -> Malformed:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in names]
    place = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else template.source
    message = str(getattr(error, "message", None) or error).rstrip(".")
    fix = error.fix if isinstance(error, BzconfError) else "correct the template."
    if isinstance(error, jinja2.UndefinedError) and (quoted := re.findall(r"'(\w+)'", message)):
        groups = [variables, *(value for value in variables.values() if isinstance(value, dict))]
        fix = suggest(quoted[-1], {name for group in groups for name in group})
        if quoted[0] == "None":
            fix = "test the value first: it is none where its feature is off."
    return Malformed(f"{place}: {message}.", fix)
