"""The option that names the oldest system."""

import re
from pathlib import Path

from bzconf.answers.option import Option
from bzconf.base.errors import Malformed
from bzconf.engine.declaration import Declaration


def _tidy_glibc(text: str, _base: Path) -> str:
    """A manylinux tag names a glibc too."""
    match = re.fullmatch(
        r"(?:glibc|manylinux)?[-_ ]?2[._]([1-9]\d?)(?:\.0|_[a-z]\w+)?", text.lower()
    )
    if not match or int(match[1]) < 5:
        raise Malformed(
            f"{text[:60]!r} is not a version of glibc from 2.5 on.", "write it like 2.28."
        )
    return f"2.{match[1]}"


DECLARATION = Declaration(
    options=(
        Option(
            "glibc",
            "string",
            "The oldest glibc that binaries must start on, such as 2.28. Linux only.",
            default_help="that of the oldest --machine, or else any",
            metavar="VERSION",
            suggestions=("2.17", "2.28", "2.34"),
            tidy=_tidy_glibc,
        ),
    ),
    plan_names=("glibc.glibc", "glibc.glibcxx", "glibc.cxxabi"),
)
