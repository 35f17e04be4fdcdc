"""Reads the `config.log` of a run of upstream's `configure`."""

import re
from typing import NamedTuple

from bzconf.importer.entries import Command

_PROGRAM = re.compile(
    r"(?m)^configure:\d+: (.*\bconftest\.c\b.*)\n((?:bzconf\|.*\n)+)"
    r"(?:.*\n)*?configure:\d+: \$\? = (\d+)"
)
_DEFINE = re.compile(r"(?m)^#define (\w+)(?: (.*))?$")


class Program(NamedTuple):
    command: Command
    defined: dict[str, str]  # What configure had defined by then.
    text: str
    has_passed: bool


class Step(NamedTuple):
    """From one "checking..." to the next."""

    line: int  # Of the script.
    title: str
    programs: list[Program]
    has_run: bool  # It started a program.


class Log(NamedTuple):
    steps: list[Step]
    defined: dict[str, str]


def read(text: str) -> Log:
    tests, _, end = text.partition("\n## Cache variables. ##\n")
    steps = []
    for part in re.split(r"(?m)^(?=configure:\d+: checking )", tests)[1:]:
        _, line, title = part.partition("\n")[0].split(":", 2)
        programs = [_program(*match) for match in _PROGRAM.findall(part)]
        has_run = bool(re.search(r"(?m)^configure:\d+: \./conftest", part))
        steps.append(Step(int(line), title.removeprefix(" checking "), programs, has_run))
    return Log(steps, dict(_DEFINE.findall(end.partition("## confdefs.h. ##")[2])))


def _program(command: str, logged: str, status: str) -> Program:
    confdefs, _, text = re.sub(r"(?m)^bzconf\| ?", "", logged).rpartition("/* end confdefs.h.  */")
    return Program(
        Command.of(command.split()), dict(_DEFINE.findall(confdefs)), text, status == "0"
    )
