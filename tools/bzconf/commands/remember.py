"""What a run saves, so that one with no arguments gives the same configuration."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bzconf.answers import resolve, switches
from bzconf.answers.answers import Answers, Lost, Origin
from bzconf.state.saved import Raw, Saved


class Remembered(NamedTuple):
    """Both lists are warnings of stated values that lost."""

    saved: Saved
    replaced: list[str]  # Saved answers, which are gone after this run.
    outranked: list[str]  # Values that will lose again next time.
    repeats_unasked: bool  # A run with no arguments would give the same, and say the same.


def remember(
    answers: Answers, before: Saved, workspace: Path, unasked: Callable[[Saved], Answers]
) -> Remembered:
    """`unasked` gives the answers of a run that has no arguments."""
    saved = resolve.to_save(answers, before, workspace)
    lost = list(answers.lost)
    for switch in switches.names(answers):
        stated = answers[switch]
        turned_off = stated.value is False and answers.asked_for(switch)
        if turned_off and (name := switches.switched_on_by(answers, switch)):
            won = f"{switch} is yes (from {answers[name].source})"
            lost.append(Lost(switch, stated.origin, f"{won}, not no (from {stated.source})."))
            saved = saved._replace(answers=_without(saved.answers, [switch]))
        elif turned_off and stated.origin == Origin.PROFILE:
            # Drop the saved answers that would turn it back on in the next run, against this
            # profile.
            values = switches.values_of(answers, switch)
            saved = saved._replace(answers=_without(saved.answers, values))
    outranked = [item for item in lost if item.origin != Origin.SAVED]
    again = unasked(saved)
    same_warnings = {item.option for item in again.lost} == {item.option for item in outranked}
    return Remembered(
        saved,
        [item.message for item in lost if item.origin == Origin.SAVED],
        [item.message for item in outranked],
        _values(again) == _values(answers) and same_warnings,
    )


def _without(values: dict[str, Raw], names: list[str]) -> dict[str, Raw]:
    return {name: value for name, value in values.items() if name not in names}


def _values(answers: Answers) -> object:
    values = [answers[name].value for name in answers.options]
    intents = [switches.intent(answers, switch) for switch in switches.names(answers)]
    return values, intents, answers.profile
