"""What a stand-in is made of, and the draft of its rc file."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from bzconf.answers.option import Option, Value, show
from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.engine.records import Decision, Line
from bzconf.engine.request import Request
from bzconf.features.cpu import declaration
from bzconf.state.files import Files
from bzconf.workspace.rc import reader
from bzconf.workspace.rc.reader import RcLine

CPU = declaration.CPU._replace(default_help="as the original script", question="")


class Draft:
    """Gathers the lines of one run, and notes which answers had a bearing on them."""

    def __init__(self, request: Request, plain: Request) -> None:
        self.request = request
        self.plain = plain  # The same machine in bzconf's own terms, with none of the project's.
        self.host = request.host
        self.env = request.host.env
        self.machine = request.facts.machine
        self.lines: list[Line] = []
        self.imported: list[RcLine] = []  # The lines of the files that `lines` import.
        self.files: Files = {}
        self.warnings: list[str] = []
        self.decisions: dict[str, Decision] = {}
        self.values: dict[str, Value] = {}

    def value(self, name: str) -> Value:
        value = self.request.answers[name].value
        self.settle(name, value)
        return value

    def text(self, name: str) -> str:
        return str(self.value(name) or "")

    def settle(self, name: str, value: Value, remarks: tuple[str, ...] = ()) -> None:
        """Record what an option came to, whether it was stated or detected."""
        self.values[name] = value
        shown = "none" if value is None else show(value)
        self.decisions[name] = Decision(name, shown, self.request.answers[name].source, remarks)

    def source_note(self, name: str) -> str:
        return self.request.answers.source_note(name)

    def how(self, name: str) -> str:
        """The flag and the variable by which a user would set an option."""
        option = self.request.answers.options[name]
        return " or ".join([*option.own_variables[:1], option.flag])

    def add(self, topic: str, reason: str, *flags: str, on: str = "build") -> None:
        """`on` is a command, perhaps with a config, as in `build:opt`."""
        command, _, config = on.partition(":")
        if flags:
            self.lines.append(Line(flags, reason, topic, config or None, command))

    @property
    def project_lines(self) -> list[RcLine]:
        return [*self.request.rc.all_lines, *self.imported]

    def defines_config(self, name: str) -> bool:
        return any(line.config == name for line in self.project_lines)

    def import_rc(self, topic: str, reason: str, name: str) -> None:
        """Have the rc file import one of the project's. Call it before any `add`."""
        workspace = self.request.workspace
        path = workspace / name
        if not path.is_file():
            raise Impossible(
                f"{name} is needed{self.source_note(topic)}, and does not exist.",
                f"run this in the project's checkout, or correct {self.how(topic)}.",
                option=topic,
            )
        self.imported += reader.read_one(path, workspace, self.host, self.request.facts.bazel)
        self.add(topic, reason, name if os.path.isabs(name) else f"%workspace%/{name}", on="import")

    def path(self, name: str, *needed: str) -> str:
        """A stated path, which must exist and hold `needed`."""
        path = self.text(name)
        for entry in ("", *needed) if path else ():
            if not os.path.exists(Path(path, entry)):
                problem = f"has no {entry}" if entry else "does not exist"
                raise Impossible(
                    f"{path}{self.source_note(name)} {problem}.",
                    f"correct {self.how(name)}.",
                    option=name,
                )
        return path

    def python(self, name: str | None = None) -> str:
        """The stated Python, or else PATH's: bzconf's own may be in a private environment."""
        stated = self.text(name) if name else ""
        path = self.host.which(stated or "python3") or (None if stated else sys.executable)
        if not path:
            raise Impossible(
                f"the Python {stated}{self.source_note(name or '')} is no program.",
                f"correct {self.how(name or '')}.",
                option=name,
            )
        if name:
            self.settle(name, path)
        return path

    def ask_python(self, python: str, code: str) -> list[str]:
        result = process.run([python, "-c", code], env=self.env)
        if not result.ok:
            raise Impossible(
                f"the Python {python} does not run.",
                "name another.",
                details=[result.complaint],
                option="python-bin-path",
            )
        return result.stdout.splitlines()


class Script(NamedTuple):
    """`inert` has the original's flags that its rc file ignores: True if one takes a value."""

    name: str
    rc_file: str
    options: tuple[Option, ...]
    write: Callable[[Draft], None]
    next_step: str
    inert: Mapping[str, bool] = {}
    refused: Mapping[str, str] = {}  # Flags, each with the fix.


def option(name: str, kind: str, text: str, *variables: str, **more: object) -> Option:
    """An option whose flag has underscores, as the originals' flags do."""
    record = Option(
        name, kind, text, flag_names=(f"--{name.replace('-', '_')}",), own_variables=variables
    )
    record = record._replace(**more)  # type: ignore[arg-type]
    shown = record.default_help or ("" if record.default is None else show(record.default))
    return record._replace(default_help=shown)
