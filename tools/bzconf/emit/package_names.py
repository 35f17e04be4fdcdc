"""The settings, flags and macros of a project's package, as its templates take them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bzconf import features
from bzconf.answers.option import Option, Value
from bzconf.base.paths import PACKAGE
from bzconf.machine import cpu
from bzconf.workspace.project import names
from bzconf.workspace.project.model import Check, Need, Project
from bzconf.workspace.settings import FLAGS, Setting, switch


class _Required(NamedTuple):
    """An option, a check or a dependency that no build may take for absent until bzconf has run."""

    name: str
    what: str
    when: str | None
    macros: list[str]
    default: str | None = None  # For an option, its flag's default.
    build_answers: bool = False  # It is a check that the build itself can answer.


def flag_default(option: Option) -> Value:
    """A path's is as the project wrote it, since the absolute one belongs to this machine."""
    return option.default_help if option.kind == "path" else option.default


def context(project: Project, older_flags: Sequence[str]) -> dict[str, Any]:
    """`older_flags` are those that the rc file of an earlier bzconf may name."""
    parts = {name: declaration.package for name, declaration in features.declarations().items()}
    used = {name: part for name, part in parts.items() if name not in project.unused}
    own = {setting.name for setting in project.settings}  # These shadow built-in ones.
    groups = {
        title: [setting for setting in group if setting.name not in own]
        for part in parts.values()
        for title, group in part.settings.items()
    }
    guards = _guards(project)
    groups["This project's options, checks and dependencies"] = [
        setting.within(guards.get(setting.name)) for setting in project.settings
    ]
    # A guarded setting stops an unconfigured build, so config.h reads its unguarded twin.
    twins = [s._replace(name=f"_is_{s.name}") for s in project.settings if s.name in guards]
    labels = {name: f"//{PACKAGE}:{name}" for name in (*features.builtins().settings, *own)}
    labels |= {name: f"{FLAGS}:_is_{name}" for name in guards}
    linking = [check for check in project.checks if check.links]
    private_settings = [
        *(switch(f"_{name}_is_on", f"_{name}") for name in features.GPU_LANGUAGES),
        *(
            switch(f"_links_{c.name}", f"_passes_{c.name}").within(guards.get(c.name))
            for c in linking
        ),
        *twins,
    ]
    flags = _flags(project)
    taken = {name for kind in flags.values() for name in kind}
    taken.update(option.identifier for option in project.own_options)
    libraries = [name for part in used.values() for name in (part.gpu_runtime, *part.libraries)]
    taken.update(f"_{kind}_{n.setting}" for n in project.needs for kind in ("check", "library"))
    required = [_required(project, item) for item in project.items if _has_no_default(item)]
    gpu_runtimes = {name: part.gpu_runtime for name, part in used.items() if part.gpu_runtime}
    answer_rules = {
        "answered": required,
        "check": project.checks,
        "required": required,
        "skip_warning": project.needs or linking or gpu_runtimes,
    }
    return {
        **flags,
        "package": PACKAGE,
        "project": project,
        "groups": groups,
        "private_settings": private_settings,
        "labels": labels,
        "macros": _macros(project),
        "valued": _valued(project),
        "cpu_macros": {project.header.macro(n): t for n, t in _cpu_conditions(project).items()},
        "build_checks": _build_checks(project),
        "required": required,
        "answer_rules": [name for name, users in answer_rules.items() if users],
        "flag_default": flag_default,
        "older_flags": older_flags,
        "retired": [name for name in older_flags if name not in taken],
        "libraries": [n for n in libraries if n and n not in {check.name for check in linking}],
        "gpu_languages": features.GPU_LANGUAGES,
        "gpu_runtimes": gpu_runtimes,
        "rules": {name: part.rules for name, part in parts.items() if part.rules},
        "has_python": any(n.identifier == "python" and not n.program for n in project.needs),
    }


def _flags(project: Project) -> dict[str, list[str]]:
    """The private flags. A feature has its own whether or not the project uses it."""
    parts = [declaration.package for declaration in features.declarations().values()]
    settings = features.builtins().settings.values()
    switches = {flag: None for s in settings for flag, value in s.flags if value == "true"}
    sought = [need.setting for need in project.needs if not need.fallback]
    linked = [*(check.name for check in project.checks if check.links), *sought]
    strings = [flag for part in parts for flag in part.string_flags]
    strings += [f"_check_{check.name}" for check in project.checks]
    labels = [f"_{name}" for part in parts for name in (part.gpu_runtime, *part.libraries) if name]
    for name in features.GPU_LANGUAGES:
        strings += [f"_{name}_compiler", f"_{name}_pairs", f"_{name}_tests_skipped"]
        labels.append(f"_{name}_commands")
    return {
        "bool_flags": [*switches, *(f"_check_{name}" for name in sought)],
        "string_flags": strings,
        "label_flags": [*labels, *(f"_library_{name}" for name in linked)],
    }


def _macros(project: Project) -> dict[str, str | None]:
    """Each macro of the header, with the setting under which it is defined, if it needs one."""
    header, taken = project.header, _own_names(project)
    builtin = [name for one in features.declarations().values() for name in one.package.macros]
    macros: dict[str, str | None] = {header.macro(n): n for n in builtin if n not in taken}
    owners = {s.name: item for item in project.items for s in names.own_settings(item)}
    for setting in project.settings:
        macros[_macro(project, owners[setting.name], setting.name)] = setting.name
    for option in project.own_options:
        if option.kind != "bool":  # Its value is defined even where that is empty or zero.
            macros[header.macro(option.identifier)] = option.when
    return macros


def _own_names(project: Project) -> set[str]:
    """These shadow the built-in macros of the same names."""
    return {*(s.name for s in project.settings), *(o.identifier for o in project.own_options)}


def _valued(project: Project) -> dict[str, str]:
    """The macros that are defined as a value and not as 1, by the flag that has the value."""
    valued = {}
    for option in project.own_options:
        if option.kind != "bool":
            valued[f"{FLAGS}:{option.identifier}"] = project.header.macro(option.identifier)
    for check in project.checks:
        if check.sizeof:
            valued[f"{FLAGS}:_passes_{check.name}"] = _macro(project, check, check.name)
    return valued


def _cpu_conditions(project: Project) -> dict[str, str]:
    """The preprocessor's test for each CPU setting that has a flag."""
    announced = cpu.macros_of("x86_64") | cpu.macros_of("aarch64") | cpu.macros_of("riscv64")
    taken = {*_own_names(project), "neon"}  # The platform alone settles NEON.
    return {
        name: " && ".join(sorted(announced[feature] for feature in needed))
        for name, needed in cpu.SETTINGS.items()
        if name not in taken
    }


def _build_checks(project: Project) -> Sequence[object]:
    if not project.checks:
        return []
    from bzconf.emit import build_checks

    return build_checks.of(project, _cpu_conditions(project))


def _macro(project: Project, item: names.Item, setting: str) -> str:
    return project.header.macro(setting, is_answer=not isinstance(item, Option))


def _name(item: names.Item) -> str:
    if isinstance(item, Option):
        return item.identifier
    return item.setting if isinstance(item, Need) else item.name


def _has_no_default(item: names.Item) -> bool:
    return item.required and not (isinstance(item, Need) and item.fallback)


def _required(project: Project, item: names.Item) -> _Required:
    settings = dict.fromkeys([_name(item), *(s.name for s in names.own_settings(item))])
    macros = [_macro(project, item, setting) for setting in settings]
    if isinstance(item, Option):
        what = f"a value for the option {item.name}"
        return _Required(_name(item), what, item.when, macros, str(flag_default(item)))
    if isinstance(item, Check):
        what = f"the check {item.name}"
        return _Required(item.name, what, item.when, macros, build_answers=not item.links)
    return _Required(item.setting, f"the dependency {item.name}", item.when, macros)


def _guards(project: Project) -> dict[str, Setting]:
    """For each setting that is required, or hangs on one that is, the conditions that say so."""
    owners = {s.name: item for item in project.items for s in names.own_settings(item)}
    guards: dict[str, Setting] = {}
    for setting in project.settings:  # Each comes after its condition.
        item = owners[setting.name]
        guard = guards.get(item.when or "")
        if _has_no_default(item):
            guard = switch("", f"_answered_{_name(item)}").within(guard)
        if guard:
            guards[setting.name] = guard
    return guards
