"""The project's options: which are in force, and the rc lines that they add."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from bzconf.answers.answers import Origin
from bzconf.answers.option import Option, Value, show
from bzconf.base.errors import Impossible, Malformed
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine import searching
from bzconf.engine.records import Line
from bzconf.engine.request import Request
from bzconf.features.project import placeholders
from bzconf.workspace.project.model import choice_setting
from bzconf.workspace.rc import effective, reader


def in_force(option: Option, request: Request, settings: Collection[str]) -> Value:
    """The option's value, or false or nothing where its `when` does not hold."""
    if option.when and option.when not in settings:
        return False if option.kind == "bool" else None
    return request.answers[option.key].value


def added_lines(
    option: Option, request: Request, settings: Collection[str], plan: Mapping[str, Any] | None
) -> Iterator[Line]:
    """Until there is a `plan`, a line that may name a text of it is left out."""
    value = in_force(option, request, settings)
    if value is False or value in (None, ""):
        return
    text = str(value).lower() if isinstance(value, bool) else str(value)
    for choice, source, number in option.bazelrc:
        if choice not in (None, value) or (plan is None and placeholders.may_be_in(source)):
            continue
        place = f"{PROJECT_FILE}:{number}"
        for line in reader.parse(source, ""):
            words = [word for flag in effective.flags_in([line]) for word in flag.words]
            yield Line(
                tuple(placeholders.fill(word, text, plan or {}, place) for word in words),
                f"Added by {option.name}.",
                option.name,
                line.config,
                line.command,
                source=f"the option {option.name} at {place}",
            )


def refuse_unanswered(request: Request, settings: Collection[str]) -> None:
    missing = [
        option
        for option in request.project.own_options
        if option.required
        and (not option.when or option.when in settings)
        and (not request.answers.stated(option.key) or request.answers[option.key].value == "")
    ]
    if missing:
        ways = [" or set ".join([f"pass {o.flag}", *o.variables[-1:]]) for o in missing]
        raise Malformed(
            f"the project requires a value for {', '.join(option.name for option in missing)}.",
            "; ".join(ways) + ".",
            details=[f"{option.name}: {option.help}" for option in missing if option.help],
            option=missing[0].name,
        )


def unmet(request: Request, settings: Collection[str]) -> Iterator[str]:
    """Warn of each stated value whose `when` does not hold; refuse one that nothing outranks."""
    answers, own = request.answers, request.project.own_options
    owners = {option.identifier: option for option in request.project.options}
    owners |= {
        choice_setting(option, choice): option for option in own for choice in option.choices
    }
    stated = [(option.name, option.when, answers[option.key], option.default) for option in own]
    for need in request.project.needs:
        stated.append((need.name, need.when, searching.wish(request, need.name), None))
    for name, when, answer, default in stated:
        if not when or when in settings or answer.origin >= Origin.AMBIENT:
            continue
        if answer.value is False or (answer.value is not True and answer.value == default):
            continue
        owner = owners.get(when)
        outranked = owner and answers[owner.key].origin < answer.origin
        cited = f"{name} = {show(answer.value)} (from {answer.source})"
        if answer.origin < Origin.SAVED and not outranked:
            raise Impossible(
                f"{cited} needs {when}, which is off.",
                f"turn {when} on {f'with {owner.flag}' if owner else 'first'}, "
                f"or leave {name} out.",
                option=name,
            )
        yield f"{cited} is not used: it needs {when}, which is off."
