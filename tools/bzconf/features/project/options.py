"""The project's options: which are in force, and the rc lines that they add."""

from collections.abc import Collection, Iterable, Iterator

from bzconf.answers.answers import Origin
from bzconf.answers.option import Option, Value, show
from bzconf.base.errors import Impossible
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine.records import Line
from bzconf.engine.request import Request
from bzconf.workspace.project.model import choice_setting
from bzconf.workspace.rc import effective, reader


def matching_settings(
    request: Request, builtin: Iterable[str], passed: Collection[str]
) -> set[str]:
    """`builtin`, and the project's settings that match. `passed` are the checks that did."""
    project = request.project
    on = set(builtin) - {setting.name for setting in project.settings}  # Its own shadow them.
    wanted = {check.name: check.when for check in project.checks if check.name in passed}
    for option in project.own_options:
        if value := request.answers[option.key].value:
            name = choice_setting(option, str(value)) if option.choices else option.identifier
            wanted[name] = option.when
    for setting in project.settings:  # Each comes after its condition.
        if setting.name in wanted and (not wanted[setting.name] or wanted[setting.name] in on):
            on.add(setting.name)
    return on


def in_force(option: Option, request: Request, settings: Collection[str]) -> Value:
    """The option's value, or false or nothing where its `when` does not hold."""
    if option.when and option.when not in settings:
        return False if option.kind == "bool" else None
    return request.answers[option.key].value


def added_lines(option: Option, request: Request, settings: Collection[str]) -> Iterator[Line]:
    value = in_force(option, request, settings)
    if value is False or value in (None, ""):
        return
    text = str(value).lower() if isinstance(value, bool) else str(value)
    for choice, source, number in option.bazelrc:
        for line in reader.parse(source, "") if choice in (None, value) else ():
            words = [word for flag in effective.flags_in([line]) for word in flag.words]
            yield Line(
                tuple(word.replace("{value}", text) for word in words),
                f"Added by {option.name}.",
                option.name,
                line.config,
                line.command,
                source=f"the option {option.name} at {PROJECT_FILE}:{number}",
            )


def unmet(request: Request, settings: Collection[str]) -> Iterator[str]:
    """Warn of each stated value whose `when` does not hold; refuse one that nothing outranks."""
    answers, own = request.answers, request.project.own_options
    owners = {option.identifier: option for option in request.project.options}
    owners |= {
        choice_setting(option, choice): option for option in own for choice in option.choices
    }
    for option in own:
        answer = answers[option.key]
        if not option.when or option.when in settings or not answers.asked_for(option.key):
            continue
        if answer.value is False or (option.kind != "bool" and answer.value == option.default):
            continue
        owner = owners.get(option.when)
        outranked = owner and answers[owner.key].origin < answer.origin
        stated = f"{option.name} = {show(answer.value)}{answers.source_note(option.key)}"
        if answer.origin < Origin.SAVED and not outranked:
            raise Impossible(
                f"{stated} needs {option.when}, which is off.",
                f"turn {option.when} on {f'with {owner.flag}' if owner else 'first'}, "
                f"or leave {option.name} out.",
                option=option.name,
            )
        yield f"{stated} is not used: it needs {option.when}, which is off."
