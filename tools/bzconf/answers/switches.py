"""Boolean options that other options turn on, as a toolkit's path turns on its language."""

import enum

from bzconf.answers.answers import Answers, Origin
from bzconf.base.errors import Malformed


class Intent(enum.Enum):
    REQUIRED = enum.auto()  # Asked for: it works, or the run fails.
    AUTOMATIC = enum.auto()  # The machine has the hardware: on if it works.
    OPTIONAL = enum.auto()  # Off, but offered as a config if it works.
    OFF = enum.auto()


def names(answers: Answers) -> list[str]:
    return list(dict.fromkeys(o.turns_on for o in answers.options.values() if o.turns_on))


def values_of(answers: Answers, switch: str) -> list[str]:
    """The options that turn `switch` on."""
    return [option.name for option in answers.options.values() if option.turns_on == switch]


def switched_on_by(answers: Answers, switch: str) -> str | None:
    """The option whose value turns `switch` on, if one does."""
    name = min(values_of(answers, switch), key=lambda name: answers[name].origin)
    beats_off = answers[name].origin < min(answers[switch].origin, Origin.AMBIENT)
    return name if beats_off and answers[switch].value is not True else None


def hinted_by(answers: Answers, switch: str) -> str | None:
    """The option whose value is from another tool's variable, unless `switch` was asked for."""
    for name in values_of(answers, switch) if not answers.asked_for(switch) else ():
        if answers[name].source in dict(answers.options[name].dialects):
            return name
    return None


def intent(answers: Answers, switch: str, *, has_hardware: bool = False) -> Intent:
    stated = answers[switch]
    if stated.value is True or switched_on_by(answers, switch):
        return Intent.REQUIRED
    if stated.value is None:
        return Intent.AUTOMATIC if has_hardware else Intent.OPTIONAL
    for name in values_of(answers, switch):
        if answers[name].origin == stated.origin == Origin.FLAG:
            raise Malformed(
                f"{answers[name].source} contradicts {stated.source}.", "drop one.", option=name
            )
    return Intent.OPTIONAL if stated.origin == Origin.PROJECT else Intent.OFF
