"""Tells which of a system's spellings stands for the name that a user wrote."""

import re
from collections.abc import Iterable


def plain(name: str) -> str:
    """Alike for `libxml2`, `LibXml2` and `libxml-2.0`."""
    return re.sub(r"^lib(?=.)|\.0$|[-_]", "", name.lower())


def without_version(name: str) -> str:
    """`eigen` for `eigen3`. A last `64` means other integers, and no version."""
    return name if name.endswith("64") else re.sub(r"(?<=.)[-_]?\d[\d.]*$", "", name)


def best(name: str, spellings: Iterable[str]) -> str | None:
    """The name itself; or else one that differs only in case, signs and `lib`; or has a version."""
    known = list(dict.fromkeys(spellings))
    if name in known:
        return name
    for spelling in known:
        if plain(spelling) == plain(name):
            return spelling
    versioned = [spelling for spelling in known if plain(without_version(spelling)) == plain(name)]
    return max(versioned, key=lambda text: list(map(int, re.findall(r"\d+", text))), default=None)
