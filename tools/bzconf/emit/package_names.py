"""The settings, flags and macros of a project's package, as its templates take them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from bzconf import features
from bzconf.answers.option import Option, Value
from bzconf.base.paths import PACKAGE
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
    return {
        **flags,
        "package": PACKAGE,
        "project": project,
        "groups": groups,
        "private_settings": private_settings,
        "labels": labels,
        "macros": _macros(project),
        "required": [_required(item) for item in project.items if item.required],
        "flag_default": flag_default,
        "older_flags": older_flags,
        "retired": [name for name in older_flags if name not in taken],
        "libraries": [n for n in libraries if n and n not in {check.name for check in linking}],
        "gpu_languages": features.GPU_LANGUAGES,
        "gpu_runtimes": {name: part.gpu_runtime for name, part in used.items() if part.gpu_runtime},
        "rules": {name: part.rules for name, part in parts.items() if part.rules},
        "has_python": any(n.identifier == "python" and not n.program for n in project.needs),
    }


def _flags(project: Project) -> dict[str, list[str]]:
    """The private flags. A feature has its own whether or not the project uses it."""
    parts = [declaration.package for declaration in features.declarations().values()]
    settings = features.builtins().settings.values()
    switches = {flag: None for s in settings for flag, value in s.flags if value == "true"}
    answered = [*(check.name for check in project.checks), *(n.setting for n in project.needs)]
    linked = [*(c.name for c in project.checks if c.links), *(n.setting for n in project.needs)]
    strings = [flag for part in parts for flag in part.string_flags]
    labels = [f"_{name}" for part in parts for name in (part.gpu_runtime, *part.libraries) if name]
    for name in features.GPU_LANGUAGES:
        strings += [f"_{name}_compiler", f"_{name}_pairs", f"_{name}_tests_skipped"]
        labels.append(f"_{name}_commands")
    return {
        "bool_flags": [*switches, *(f"_check_{name}" for name in answered)],
        "string_flags": strings,
        "label_flags": [*labels, *(f"_library_{name}" for name in linked)],
    }


def _macros(project: Project) -> dict[str, str]:
    """The macro that config.h defines as 1 where a setting matches, by that setting."""
    own = {setting.name for setting in project.settings}
    valued = {option.identifier for option in project.own_options if option.kind != "bool"}
    builtin = [name for one in features.declarations().values() for name in one.package.macros]
    macros = {name: f"BZCONF_{name.upper()}" for name in builtin if name not in own | valued}
    owners = {s.name: item for item in project.items for s in names.own_settings(item)}
    for setting in project.settings:
        if setting.name not in valued:
            macros[setting.name] = _macro(owners[setting.name], setting.name)
    return macros


def _macro(item: names.Item, setting: str) -> str:
    return ("BZCONF_" if isinstance(item, Option) else "") + setting.upper()


def _name(item: names.Item) -> str:
    if isinstance(item, Option):
        return item.identifier
    return item.setting if isinstance(item, Need) else item.name


def _required(item: names.Item) -> _Required:
    settings = dict.fromkeys([_name(item), *(s.name for s in names.own_settings(item))])
    macros = [_macro(item, setting) for setting in settings]
    if isinstance(item, Option):
        what = f"a value for the option {item.name}"
        return _Required(_name(item), what, item.when, macros, str(flag_default(item)))
    kind = "check" if isinstance(item, Check) else "dependency"
    return _Required(_name(item), f"the {kind} {item.name}", item.when, macros)


def _guards(project: Project) -> dict[str, Setting]:
    """For each setting that is required, or hangs on one that is, the conditions that say so."""
    owners = {s.name: item for item in project.items for s in names.own_settings(item)}
    guards: dict[str, Setting] = {}
    for setting in project.settings:  # Each comes after its condition.
        item = owners[setting.name]
        outer = guards.get(item.when or "")
        guard = switch("", f"_answered_{_name(item)}").within(outer) if item.required else outer
        if guard:
            guards[setting.name] = guard
    return guards
