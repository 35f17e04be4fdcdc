"""What a project asks of bzconf."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from bzconf.answers import builtin
from bzconf.answers.option import Option
from bzconf.answers.resolve import Preset
from bzconf.model.settings import Setting
from bzconf.model.version import Requirement

FORMAT = 1
REQUIREMENTS = {
    "bazel": "Bazel's version.",
    "gcc": "gcc's version, where gcc is used.",
    "clang": "clang's version, where clang is used.",
    "msvc": "MSVC's version, where MSVC is used.",
    "cuda": "The CUDA toolkit's version, where CUDA is used.",
    "cuda-archs": "Every compute capability that is built.",
}
STANDARDS = ("11", "14", "17", "20", "23", "26")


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
        return (*builtin.OPTIONS, *self.own_options)

    def requirement(self, name: str) -> Requirement:
        return self.requires.get(name, Requirement())


def choice_setting(option: Option, choice: str) -> str:
    """`allocator_jemalloc`; `c++17` becomes `cxx17`, and any other sign `_`."""
    return f"{option.identifier}_" + re.sub("[^a-z0-9]", "_", choice.lower().replace("+", "x"))
