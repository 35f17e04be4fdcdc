"""Rows in a few lines for a person, 80 columns wide."""

import textwrap
from collections.abc import Iterable

from bzconf.engine.records import Row

_LABEL = 10


def lines(rows: Iterable[Row]) -> list[str]:
    found = []
    for label, values in rows:
        for index, value in enumerate(values):
            found += textwrap.wrap(
                value,
                79,
                initial_indent=("" if index else label).ljust(_LABEL),
                subsequent_indent=" " * _LABEL,
                break_long_words=False,
                break_on_hyphens=False,
            )
    return found
