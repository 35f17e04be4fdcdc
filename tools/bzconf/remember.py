"""What a run saves, so that one with no arguments gives the same configuration."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bzconf.answers import resolve
from bzconf.answers.saved import Saved
from bzconf.answers.sheet import Lost, Origin, Sheet
from bzconf.plan import cuda


class Remembered(NamedTuple):
    """Both lists are warnings of stated values that lost."""

    saved: Saved
    replaced: list[str]  # Saved answers, which are gone after this run.
    outranked: list[str]  # Values that will lose again next time.
    repeats_unasked: bool  # A run with no arguments would give the same, and say the same.


def remember(
    sheet: Sheet, before: Saved, workspace: Path, unasked: Callable[[Saved], Sheet]
) -> Remembered:
    """`unasked` gives the answers of a run that has no arguments."""
    saved = resolve.to_save(sheet, before, workspace)
    lost, switch = list(sheet.lost), sheet["cuda"]
    turned_off = switch.value is False and switch.origin < Origin.AMBIENT
    if turned_off and (name := cuda.switched_on_by(sheet)):
        message = f"cuda is yes (from {sheet[name].source}), not no (from {switch.source})."
        lost.append(Lost("cuda", switch.origin, message))
        saved = saved.without(["cuda"])
    elif turned_off and switch.origin == Origin.PROFILE:
        saved = saved.without(cuda.VALUES)  # They would outrank the profile next time.
    outranked = [item for item in lost if item.origin != Origin.SAVED]
    again = unasked(saved)
    same_warnings = {item.option for item in again.lost} == {item.option for item in outranked}
    return Remembered(
        saved,
        [item.message for item in lost if item.origin == Origin.SAVED],
        [item.message for item in outranked],
        _values(again) == _values(sheet) and same_warnings,
    )


def _values(sheet: Sheet) -> object:
    values = [sheet[name].value for name in sheet.options]
    return values, cuda.intent(sheet, has_gpu=False), sheet.profile
