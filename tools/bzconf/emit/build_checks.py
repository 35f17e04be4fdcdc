"""The targets that answer a project's checks during a build."""

from collections.abc import Mapping
from typing import NamedTuple

from bzconf.features.project import check_sources
from bzconf.workspace.project.model import Check, Project

_COMPILERS = {
    "gcc": "__GNUC__ && !__clang__",
    "clang": "__clang__",
    "msvc": "_MSC_VER && !__clang__",
}


class BuildCheck(NamedTuple):
    name: str
    attributes: Mapping[str, object]
    after: str | None = None  # The target whose check must have passed.
    setting: str | None = None  # The setting that must match.
    is_condition: bool = False  # It stands for a built-in setting that only bzconf turns on.


def of(project: Project, cpu_conditions: Mapping[str, str]) -> list[BuildCheck]:
    """`cpu_conditions` have the preprocessor's test for each CPU setting."""
    own = {setting.name for setting in project.settings}
    conditions = {n: test for n, test in {**cpu_conditions, **_COMPILERS}.items() if n not in own}
    checks = {check.name: check for check in project.checks if not check.links}
    libraries = {need.setting: need.name for need in project.needs if not need.program}
    targets: dict[str, BuildCheck] = {}
    for setting in project.settings:  # Each comes after its condition.
        if not (check := checks.get(setting.name)):
            continue
        attributes, when = _attributes(check, project), check.when or ""
        if when in conditions:
            targets[f"_{when}"] = _condition(when, conditions[when], project)
            target = BuildCheck(check.name, attributes, after=f"_{when}")
        elif when in checks:
            target = BuildCheck(check.name, attributes, when, targets[when].setting)
        else:
            attributes["library"] = libraries.get(when)
            target = BuildCheck(check.name, attributes, setting=check.when)
        targets[check.name] = target
    return list(targets.values())


def _attributes(check: Check, project: Project) -> dict[str, object]:
    return {
        "flags": check_sources.flags(check),
        "help": check.help if check.required else "",
        "language": check.language if check.language != "c++" else "",
        "links": bool(check.symbol),
        "macro": project.header.macro(check.name, is_answer=True),
        "required": check.required,
        "size_source": check_sources.size_source(check) if check.sizeof else "",
        "sources": check_sources.sources(check),
    }


def _condition(setting: str, test: str, project: Project) -> BuildCheck:
    source = f"#if !({test})\n#error It does not hold.\n#endif\n"
    attributes = {"macro": project.header.macro(setting), "sources": [source]}
    return BuildCheck(f"_{setting}", attributes, is_condition=True)
