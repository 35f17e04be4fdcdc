"""The project's options and checks: which are in force, and the rc lines that they add."""

from collections.abc import Iterator

from bzconf.answers.option import Option, Value, show
from bzconf.answers.sheet import Origin
from bzconf.errors import Impossible
from bzconf.model.cpu import settings_of
from bzconf.model.settings import MIN_SM
from bzconf.plan.records import Line, MachinePackage, setting_flag
from bzconf.plan.request import Request
from bzconf.plan.selection import CheckResult, Selection
from bzconf.project.model import Check, choice_setting
from bzconf.rcfile import effective, reader

_BY_CONFIG = {"opt": "optimized", "dbg": "debug", "monolithic": "monolithic"}


def matching_settings(selection: Selection, request: Request) -> set[str]:
    """The settings that match in the default configuration."""
    target, project = selection.cpu.target, request.project
    on = {request.facts.machine.os, target.family, selection.compiler.family}
    on |= {*settings_of(target.features), *(_BY_CONFIG.get(c, "") for c in request.sheet.configs)}
    if selection.cuda and selection.cuda.enabled:
        oldest = selection.cuda.archs.every[0].number
        on |= {"cuda", f"cuda_{selection.cuda.compiler}"}
        on |= {f"cuda_min_sm_{number}" for number in MIN_SM if number <= oldest}
    found = selection.toolchain.checks
    wanted = {c.name: c.when for c in project.checks if c.name in found and found[c.name].found}
    for option in project.own_options:
        if value := request.sheet[option.name].value:
            name = choice_setting(option, str(value)) if option.choices else option.identifier
            wanted[name] = option.when
    for setting in project.settings:  # Each comes after its condition.
        if setting.name in wanted and (not wanted[setting.name] or wanted[setting.name] in on):
            on.add(setting.name)
    return on - {""}


def in_force(option: Option, request: Request, settings: set[str]) -> Value:
    """The option's value, or false or nothing where its `when` does not hold."""
    if option.when and option.when not in settings:
        return False if option.kind == "bool" else None
    return request.sheet[option.name].value


def check_required(selection: Selection, request: Request) -> None:
    settings = matching_settings(selection, request)
    for check in request.project.checks:
        result = selection.toolchain.checks[check.name]
        if check.required and not result.found and (not check.when or check.when in settings):
            raise Impossible(
                f"the required check {check.name} fails with {selection.compiler}.",
                check.help or "install what it needs, or choose another compiler with --cc.",
                details=[result.message],
            )


def unmet(selection: Selection, request: Request) -> Iterator[str]:
    """Warn of each stated value whose `when` does not hold; refuse one that nothing outranks."""
    sheet, settings = request.sheet, matching_settings(selection, request)
    owners = {choice_setting(o, c): o.name for o in request.project.own_options for c in o.choices}
    for option in request.project.own_options:
        answer = sheet[option.name]
        if not option.when or option.when in settings or answer.origin >= Origin.AMBIENT:
            continue
        if answer.value is False or (option.kind != "bool" and answer.value == option.default):
            continue
        owner = owners.get(option.when, option.when.replace("_", "-"))
        outranked = owner in sheet.options and sheet[owner].origin < answer.origin
        stated = f"{option.name} = {show(answer.value)}{sheet.credit(option.name)}"
        if answer.origin < Origin.SAVED and not outranked:
            how = f"with {sheet.options[owner].flag}" if owner in sheet.options else "first"
            raise Impossible(
                f"{stated} needs {option.when}, which is off.",
                f"turn {option.when} on {how}, or leave {option.name} out.",
                option=option.name,
            )
        yield f"{stated} is not used: it needs {option.when}, which is off."


def lines(selection: Selection, request: Request) -> Iterator[Line]:
    settings = matching_settings(selection, request)
    for option in request.project.own_options:
        value = request.sheet[option.name].value
        reason = f"The option {option.name}. {option.help}"
        yield Line((setting_flag(option.identifier, value),), reason, option.name)
        effect = in_force(option, request, settings)
        if effect is not False and effect not in (None, ""):
            yield from _added_lines(option, value)
    for check in request.project.checks:
        if package := check_package(check, selection.toolchain.checks.get(check.name)):
            flag = setting_flag(f"_library_{check.name}", package.label("library"))
            yield Line((flag,), f"The library that {check.name} found.", check.name)


def _added_lines(option: Option, value: Value) -> Iterator[Line]:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    for choice, source in option.bazelrc:
        for line in reader.parse(source, "") if choice in (None, value) else ():
            words = tuple(word.replace("{value}", text) for word in effective.joined(line))
            yield Line(words, f"Added by {option.name}.", option.name, line.config, line.command)


def check_package(check: Check, result: CheckResult | None) -> MachinePackage | None:
    """Bazel rejects absolute include paths, so a library's headers are reached by symlinks."""
    if not check.links or not result or not result.found:
        return None
    folders = [flag[2:] for flag in result.cflags if flag.startswith("-I")]
    links = {f"include{index}": folder for index, folder in enumerate(folders)}
    context = {
        "title": f"What the check {check.name} found",
        "includes": list(links),
        "defines": [flag[2:] for flag in result.cflags if flag.startswith("-D")],
        "linkopts": result.libs,
    }
    return MachinePackage("library", context, links)
