"""C++ standards, by their years, and the flags that choose them."""

import re

from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.sources import refuse_if
from bzconf.workspace.project.model import STANDARDS
from bzconf.workspace.rc.effective import Flag

_DRAFTS = {"0x": "11", "1y": "14", "1z": "17", "2a": "20", "2b": "23", "2c": "26", "latest": "26"}
_SPELLINGS = {"23": "2b", "26": "2c"}  # More compilers take these than the final names.
_IN_ORDER = ("98", "03", *STANDARDS)


def named_by(word: str) -> str | None:
    """The standard that a compiler flag chooses, if it chooses one."""
    match = re.fullmatch(r"(?:--?std=|[/-]std:)(?:c|gnu)\+\+(\w+)", word)
    year = _DRAFTS.get(match[1], match[1]) if match else None
    return year if year in _IN_ORDER else None


def in_force(flags: FlagsInForce) -> tuple[Flag, str] | None:
    """The flag that has the last word on the standard, and that standard."""
    for flag, word in reversed(flags.passed_by("copt", "cxxopt")):
        if year := named_by(word):
            return flag, year
    return None


def is_older(year: str, other: str) -> bool:
    return _IN_ORDER.index(year) < _IN_ORDER.index(other)


def flag(year: str, compiler: Compiler) -> str:
    if compiler.cl:
        return f"/std:c++{'latest' if year in _SPELLINGS else max(year, '14')}"
    return f"-std=c++{_SPELLINGS.get(year, year)}"


def assertion(year: str | None) -> str:
    """A compiler may ignore a standard that it lacks. Drafts have dates of their own.

    MSVC keeps `__cplusplus` at 1997, and has the true date in `_MSVC_LANG`.
    """
    if not year or year == STANDARDS[0]:
        return ""
    before = STANDARDS[STANDARDS.index(year) - 1]
    message = f"the compiler does not give C++{year}"
    return refuse_if(f"!defined(_MSVC_LANG) && __cplusplus < 20{before}12L", message) + refuse_if(
        f"defined(_MSVC_LANG) && _MSVC_LANG < 20{before}12L", message
    )
