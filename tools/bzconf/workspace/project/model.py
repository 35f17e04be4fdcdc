"""What a project asks of bzconf."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from bzconf.answers.answers import Preset
from bzconf.answers.option import Option, Value
from bzconf.base.version import Requirement
from bzconf.workspace.settings import Setting

FORMAT = 1
STANDARDS = ("11", "14", "17", "20", "23", "26")


class Limit(NamedTuple):
    """A key of `requires`."""

    help: str
    parse: Callable[[str], Requirement] = Requirement.parse


class BuiltIns(NamedTuple):
    """What bzconf's features declare, which a project file may name, set or shadow."""

    options: tuple[Option, ...]
    settings: Mapping[str, Setting]
    limits: Mapping[str, Limit]
    config_answers: Mapping[str, Mapping[str, Value]]  # The configs that only stand for answers.


class Check(NamedTuple):
    """A question for the compiler. All of the parts that are given must work together."""

    name: str
    headers: tuple[str, ...] = ()
    symbol: str | None = None
    libraries: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    package: str | None = None
    snippet: str | None = None
    language: str = "c++"
    required: bool = False
    when: str | None = None
    help: str = ""

    @property
    def links(self) -> bool:
        return bool(self.libraries or self.package)


class Template(NamedTuple):
    source: str
    output: str
    place: str


class Project(NamedTuple):
    builtin_options: tuple[Option, ...] = ()
    requires: Mapping[str, Requirement] = {}
    cxx: str | None = None
    own_options: tuple[Option, ...] = ()
    checks: tuple[Check, ...] = ()
    settings: tuple[Setting, ...] = ()  # Each after the one that its `when` names.
    defaults: Preset = Preset({})
    profiles: Mapping[str, Preset] = {}
    templates: tuple[Template, ...] = ()

    @property
    def options(self) -> tuple[Option, ...]:
        return (*self.builtin_options, *self.own_options)

    def requirement(self, name: str) -> Requirement:
        return self.requires.get(name, Requirement())


def choice_setting(option: Option, choice: str) -> str:
    """`allocator_jemalloc`; `c++17` becomes `cxx17`, and any other sign `_`."""
    return f"{option.identifier}_" + re.sub("[^a-z0-9]", "_", choice.lower().replace("+", "x"))
