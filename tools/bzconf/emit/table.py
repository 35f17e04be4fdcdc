"""The rows of a package's table: its settings, flags and macros, and the project's own items."""

from collections.abc import Mapping
from typing import Any

from bzconf import features
from bzconf.answers.option import Option
from bzconf.base.paths import PACKAGE
from bzconf.machine import cpu
from bzconf.toolchain import check_sources
from bzconf.workspace.project import conditions, names
from bzconf.workspace.project.conditions import Condition
from bzconf.workspace.project.model import Check, Need, Project, choice_setting
from bzconf.workspace.settings import Setting

Row = dict[str, Any]

# The preprocessor's test for each of these settings.
_TESTS = {
    "big_endian": "defined __BYTE_ORDER__ && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__",
    "gcc": "__GNUC__ && !__clang__",
    "clang": "__clang__",
    "msvc": "_MSC_VER && !__clang__",
}
_CHECK_RULES = ("checked_srcs", "configure_file")  # Each is in a file of its name.
# With each flag's default. A list stands for a flag that repeats.
_COMMON_FLAGS: Mapping[str, object] = {
    **dict.fromkeys(("_project", "_shared_cache", "_toolchains"), ""),
    **{name: [] for name in ("_configs", "_exceptions", "_proved_flags")},
}


def context(project: Project, platforms: str) -> dict[str, Any]:
    """What the package's templates take. `platforms` is the workspace's name for that module."""
    parts = {name: declaration.package for name, declaration in features.declarations().items()}
    used = {name: part for name, part in parts.items() if name not in project.unused}
    # The project's own names shadow the built-in settings and macros.
    own = {setting.name for setting in project.settings}
    taken = own | {option.identifier for option in project.own_options}
    builtin = {n: setting for n, setting in features.builtins().settings.items() if n not in own}
    macros = [name for part in used.values() for name in part.macros if name not in taken]
    cpu_tests = {name: test for name, test in _cpu_tests().items() if name not in taken}
    tests = {name: test for name, test in (cpu_tests | _TESTS).items() if name not in own}
    libraries = {
        name: [parts[name].gpu_runtime, *parts[name].libraries] for name in features.GPU_LANGUAGES
    }
    linking = [need.name for need in project.needs if need.check_name]
    gpu_libraries = [one for name in libraries if name in used for one in libraries[name]]
    rows = _Rows(project, tests)
    return {
        "package": PACKAGE,
        "project": project,
        "settings": {name: _conditions(setting, platforms) for name, setting in builtin.items()},
        "private_flags": _private_flags(),
        "macros": {project.header.macro(name): name for name in macros},
        "cpu_tests": {project.header.macro(name): test for name, test in cpu_tests.items()},
        "has_items": bool(project.items or project.has_check_rules),
        "items": list(rows.rows.values()),
        "starts": list(rows.starts),
        "tests": tests,
        "linking": linking,
        "linking_if_needed": [check.name for check in project.checks if check.libraries_if_needed],
        "libraries": libraries,
        "gpu_libraries": [name for name in gpu_libraries if name not in linking],
        "gpu_languages": list(features.GPU_LANGUAGES),
        "gpu_runtimes": {name: part.gpu_runtime for name, part in used.items() if part.gpu_runtime},
        "rules": {name: (name,) for name in _CHECK_RULES}
        | {part.rules_file or name: part.rules for name, part in parts.items() if part.rules},
        "lacking": _lacking(project),
    }


def _lacking(project: Project) -> dict[str, tuple[str, str]]:
    """For each file of rules that the package is without: what it needs, and what to add."""
    lacking = {name: (name, f"{name} to `uses` in") for name in project.unused}
    if not any(need.identifier == "python" and not need.program for need in project.needs):
        lacking["python"] = ("a Python", "`python:` under `dependencies` in")
    if not project.has_check_rules:
        lacking |= dict.fromkeys(_CHECK_RULES, ("checks", "a check, or `checks: {}`, to"))
    return lacking


def _conditions(setting: Setting, platforms: str) -> list[str]:
    return [
        *(f"@{platforms}//{constraint}" for constraint in setting.constraints),
        *(f"--{name}={value}" for name, value in setting.values),
        *(f"{name}={value}" for name, value in setting.flags),
    ]


def _private_flags() -> dict[str, object]:
    flags = dict(_COMMON_FLAGS)
    for setting in features.builtins().settings.values():
        flags |= {name: False for name, value in setting.flags if value == "true"}
    for declaration in features.declarations().values():
        flags |= dict.fromkeys(declaration.package.string_flags, "")
    for name in features.GPU_LANGUAGES:
        flags |= {f"_{name}_{kind}": "" for kind in ("compiler", "pairs", "tests_skipped")}
    return flags


def _cpu_tests() -> dict[str, str]:
    """The preprocessor's test for each CPU setting but NEON, which the platform alone settles."""
    announced = cpu.macros_of("x86_64") | cpu.macros_of("aarch64") | cpu.macros_of("riscv64")
    return {
        name: " && ".join(f"defined {announced[feature]}" for feature in sorted(needed))
        for name, needed in cpu.SETTINGS.items()
        if name != "neon"
    }


class _Rows:
    """Each row comes after those that its `when` names, and has only what is not usual."""

    def __init__(self, project: Project, tests: Mapping[str, str]) -> None:
        self.rows: dict[str, Row] = {}
        self.starts: dict[str, int] = {}  # Many checks start alike, so each text is kept once.
        self._project, self._tests = project, tests
        self._libraries = {need.setting: need.name for need in project.needs if not need.program}
        self._conditions: dict[str, str] = {}
        owners = {s.name: item for item in project.items for s in names.own_settings(item)}
        for setting in project.settings:
            item = owners[setting.name]
            when = self._setting_for(conditions.of(item.when)) if item.when else None
            if isinstance(item, Option):
                row = _of_option(item, project)
            elif isinstance(item, Need):
                row = _of_dependency(item, project)
            else:
                row = self._of_check(item)
            self.rows[row["name"]] = row | _stated(when=when)

    def _setting_for(self, condition: Condition) -> str:
        """A condition with not, all or any gets a row, and so a setting, of its own."""
        if not condition.operator:
            return str(condition)
        if condition not in self._conditions:
            operands = [self._setting_for(operand) for operand in condition.operands]
            self._conditions[condition] = name = f"_when_{len(self._conditions)}"
            self.rows[name] = _stated(
                kind="condition", name=name, operator=condition.operator, operands=operands
            )
        return self._conditions[condition]

    def _of_check(self, check: Check) -> Row:
        implied, start = list(conditions.implied_by(check.when)), check_sources.start(check)
        build = _stated(
            endings=check_sources.endings(check) if start or check.links else None,
            flags=check_sources.compile_flags(check),
            help=check.required and check.help,
            if_needed=check.libraries_if_needed,
            is_strict=bool(check.snippet),
            # bzconf's answer had the toolkit's headers.
            is_unverifiable=any(name in features.GPU_LANGUAGES for name in implied),
            language=check.language != "c++" and check.language,
            link_flags=check.links and check_sources.link_flags(check),
            links=check.links,
            number_ending=check.is_number and check_sources.number_ending(check),
        )
        row = _stated(
            asks_compiler=any(name in self._tests for name in conditions.names_in(check.when)),
            libraries={name: self._libraries[name] for name in implied if name in self._libraries},
            macro=self._project.header.macro_of(check),
            name=check.name,
            required=check.required,
        )
        return row | {"build": build, "start": self.starts.setdefault(start, len(self.starts))}


def _stated(**fields: object) -> Row:
    return {name: value for name, value in fields.items() if value}


def _of_option(option: Option, project: Project) -> Row:
    settings = {choice_setting(option, choice): choice for choice in option.choices}
    row = _stated(
        kind="option",
        name=option.identifier,
        title=f"option {option.name}",
        macro=project.header.macro(option.identifier),
        choices={name: [choice, project.header.macro(name)] for name, choice in settings.items()},
        bounds=option.bounds if option.kind == "int" else None,
        has_lines=bool(option.bazelrc),
        required=option.required,
    )
    # A path's default is as the project wrote it, since the absolute one belongs to this machine.
    return row | {"default": option.default_help if option.kind == "path" else option.default}


def _of_dependency(need: Need, project: Project) -> Row:
    return _stated(
        kind="library",
        name=need.setting,
        title=f"dependency {need.name}",
        macro=project.header.macro_of(need),
        targets=list(dict.fromkeys([need.name, need.identifier])),
        fallback=need.fallback,
        is_program=bool(need.program),
        required=need.required and not need.fallback,
    )
