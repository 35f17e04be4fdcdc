"""What a project asks of bzconf."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bzconf.answers import wishes
from bzconf.answers.answers import Preset
from bzconf.answers.option import Option, Value
from bzconf.base.paths import PROJECT_FILE
from bzconf.base.version import Requirement
from bzconf.workspace import settings
from bzconf.workspace.settings import Setting

if TYPE_CHECKING:  # Without a project file, `--help` is spared the import of YAML.
    from bzconf.base.yamlfile import Node
    from bzconf.workspace.project.shipped import Shipped

FORMAT = 1
STANDARDS = ("11", "14", "17", "20", "23", "26")
FRAMEWORKS = ("torch", "tensorflow", "jax")
PYTHON_PACKAGES = ("numpy", "pybind11", "nanobind", *FRAMEWORKS)
# These bring a library of the compiler's with them, so they go to the link and to dependents too.
RUNTIME_FLAG = re.compile(r"-f(openmp|openacc|gnu-tm|blocks|sanitize=).*|-pthread")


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
    optional: tuple[str, ...] = ()  # The features that `uses` may name.


class Check(NamedTuple):
    """A question for the compiler. All of the parts that are given must work together."""

    name: str
    headers: tuple[str, ...] = ()
    headers_if_present: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()  # Each is NAME or NAME=VALUE.
    symbol: str | None = None
    function: str | None = None
    type: str | None = None
    member: str | None = None
    libraries: tuple[str, ...] = ()
    libraries_if_needed: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    package: str | None = None
    snippet: str | None = None
    sizeof: str | None = None
    alignof: str | None = None
    value: str | None = None
    language: str = "c++"
    required: bool = False
    when: str | None = None
    help: str = ""
    macro: str = ""  # In place of the one that its name would give.

    @property
    def is_number(self) -> bool:
        return bool(self.sizeof or self.alignof or self.value)

    @property
    def links(self) -> bool:
        has_linker_flag = any(flag.startswith("-Wl,") for flag in self.flags)
        return bool(self.symbol or self.function or self.snippet or has_linker_flag)

    def is_required_under(self, settings: Collection[str]) -> bool:
        return self.required and (not self.when or self.when in settings)


class Need(NamedTuple):
    """An entry of `dependencies`. `usage` has its headers, libraries and pkg-config name."""

    name: str
    usage: Check
    version: Requirement = Requirement()
    cmake: str = ""
    targets: tuple[str, ...] = ()
    components: tuple[str, ...] = ()
    cflags_from: tuple[str, ...] = ()
    libs_from: tuple[str, ...] = ()
    program: str = ""
    embed: bool = False
    static: bool = False
    # For one that was written under `checks`, the name of its setting, which has no `have_` added.
    check_name: str = ""
    fallback: str = ""  # A label, as the project wrote it.
    fallback_target: str = ""  # An alias in the package, where that label means what was meant.
    module: str = ""  # The identifier of the module that declares it.
    same_as: tuple[str, ...] = ()  # Other modules' entries for this library.
    version_for_others: Requirement = Requirement()  # What the required ones of those ask for.
    required: bool = True
    when: str | None = None
    help: str = ""

    @property
    def own_name(self) -> str:
        """Without its module's."""
        return self.name.removeprefix(f"{self.module}.")

    @property
    def identifier(self) -> str:
        return wishes.identifier(self.own_name)

    @property
    def setting(self) -> str:
        return f"{self.module}.{self.check_name or f'have_{self.identifier}'}".removeprefix(".")

    @property
    def known_as(self) -> str | None:
        """The name that bzconf may know it by, unless the entry says how to find it."""
        usage = self.usage
        ways = (usage.package, usage.libraries, self.cmake, self.cflags_from, self.libs_from)
        return None if any(ways) or self.program or self.check_name else self.identifier


class Header(NamedTuple):
    path: str = "bzconf/config.h"
    prefix: str | None = None

    def macro(self, setting: str, *, is_answer: bool = False) -> str:
        """Unless a prefix is stated, the answer to a check or for a dependency has none."""
        usual = "" if is_answer else "BZCONF_"
        return (usual if self.prefix is None else self.prefix) + setting.upper()

    def macro_of(self, item: Check | Need) -> str:
        if isinstance(item, Need):
            return item.usage.macro or self.macro(item.setting, is_answer=True)
        return item.macro or self.macro(item.name, is_answer=True)


class Template(NamedTuple):
    source: str
    output: str
    place: str


class Listed(NamedTuple):
    """An entry of `modules`. Its values can be read only once the module's options are known."""

    name: str
    values: "Node"
    place: str


class Module(NamedTuple):
    """Another project, which is configured with this one."""

    name: str
    repo: str  # As this workspace's labels name it, with its @ signs.
    folder: Path
    project: "Project"
    flags: frozenset[str]  # The private flags that its package has.
    values: Mapping[str, Value] = {}  # Its options' defaults here, by their names.

    @property
    def identifier(self) -> str:
        return self.name.lower().replace("-", "_")

    def qualified(self, name: str) -> str:
        return f"{self.identifier}.{name}"


class EnvironmentSection(NamedTuple):
    """A version is the start of one, such as `12.9`, or empty if none is stated."""

    family: str
    version: str
    glibc: str
    cuda: str
    packages: tuple[str, ...]

    @property
    def has_bazel(self) -> bool:
        return any(spec.split()[0] == "bazel" for spec in self.packages)


class Project(NamedTuple):
    """Once `modules` are known, the options, checks, needs and limits are of them all."""

    builtin_options: tuple[Option, ...] = ()
    requires: Mapping[str, Requirement] = {}
    cxx: str | None = None
    own_options: tuple[Option, ...] = ()
    checks: tuple[Check, ...] = ()
    needs: tuple[Need, ...] = ()
    settings: tuple[Setting, ...] = ()  # Each after those that its `when` names.
    defaults: Preset = Preset({})
    profiles: Mapping[str, Preset] = {}
    templates: tuple[Template, ...] = ()
    install: "tuple[Shipped, ...]" = ()
    header: Header = Header()
    environment: EnvironmentSection | None = None
    unused: frozenset[str] = frozenset()  # The optional features that `uses` leaves out.
    digest: str = ""  # Of what the file means, and of bzconf's version.
    has_file: bool = False
    has_check_rules: bool = False  # Its file has a section for checks, if only an empty one.
    listed: tuple[Listed, ...] = ()
    modules: tuple[Module, ...] = ()
    required_by: Mapping[str, str] = {}  # Who states each limit, where modules have a say.
    ignored: tuple[str, ...] = ()  # Of a module: what only a root may ask for.

    @property
    def items(self) -> tuple[Option | Check | Need, ...]:
        return (*self.own_options, *self.checks, *self.needs)

    @property
    def options(self) -> tuple[Option, ...]:
        names = [name for need in self.needs for name in (need.own_name, need.name)]
        wished = {option.key: option for option in map(wishes.option_for, names)}
        return (*self.builtin_options, *self.own_options, *wished.values())

    @property
    def goes_by_family(self) -> bool:
        return any(preset.by_family for preset in (self.defaults, *self.profiles.values()))

    def for_family(self, family: str) -> "Project":
        """With each default that goes by the CPU's family settled."""
        profiles = {name: preset.for_family(family) for name, preset in self.profiles.items()}
        return self._replace(defaults=self.defaults.for_family(family), profiles=profiles)

    def need(self, known_as: str) -> Need | None:
        return next((need for need in self.needs if need.known_as == known_as), None)

    def requirement(self, name: str) -> Requirement:
        return self.requires.get(name, Requirement())

    def who_requires(self, name: str) -> str:
        return self.required_by.get(name, PROJECT_FILE)

    def owner(self, name: str) -> Module | None:
        """The module of a setting, a check or an option's identifier. None is for the root."""
        return next((one for one in self.modules if name.startswith(one.qualified(""))), None)

    def in_plan(self, section: str, values: Mapping[str, object]) -> dict[str, Any]:
        """A section of the JSON plan, with each module's values below that module."""
        by_owner: dict[str, dict[str, object]] = {module.name: {} for module in self.modules}
        own: dict[str, object] = {}
        for name, value in values.items():
            module = self.owner(name)
            (by_owner[module.name] if module else own)[unqualified(name)] = value
        return {section: own, "modules": {name: {section: one} for name, one in by_owner.items()}}

    def flag(self, kind: str, name: str, value: object) -> str:
        """Sets the flag of this kind, such as `_check_`, in the package that has `name`."""
        module = self.owner(name)
        return settings.flag(kind + unqualified(name), value, module.repo if module else "")


def unqualified(name: str) -> str:
    """A setting, a check or an option as its own module names it."""
    return name.rpartition(".")[2]


def choice_setting(option: Option, choice: str) -> str:
    """`allocator_jemalloc`; `c++17` becomes `cxx17`, and any other sign `_`."""
    return f"{option.identifier}_" + re.sub("[^a-z0-9]", "_", choice.lower().replace("+", "x"))
