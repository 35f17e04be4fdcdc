"""Puts a fix, which names flags, in the terms of the questions."""

import re
from collections.abc import Iterable

from bzconf.answers.option import Option

_CLAUSES = re.compile(r"[,;] (?:or|and) |; |, (?=pass |give |install |use |choose |name )")
_FLAG = re.compile(r"(?:^| )\(?(?:(?P<verb>pass|with|as) )?(?P<flag>--[a-z][\w-]*)")


def without_flags(fix: str, asked: Option, options: Iterable[Option]) -> str:
    """A fix as it is shown at a prompt: without the advice that only a flag can follow."""
    by_flag = {flag: option for option in options if option.question for flag in option.flags}
    clauses = [_reworded(clause, asked, by_flag) for clause in _CLAUSES.split(fix.rstrip("."))]
    if not _FLAG.search(fix):
        return fix
    return (", or ".join(filter(None, clauses)) or "give another answer") + "."


def _reworded(clause: str, asked: Option, by_flag: dict[str, Option]) -> str | None:
    match = _FLAG.search(clause)
    if not match:
        return clause
    flag, before, after = match["flag"], clause[: match.start()], clause[match.end() :]
    option = by_flag.get(flag) or by_flag.get(flag.replace("--no-", "--", 1))
    if not option or _FLAG.search(after):
        return None
    place = "" if option == asked else f' at "{option.question}"'
    if "(--" in match[0]:
        return f"{before} ({after.strip()}".replace(" ()", "") + place
    if match["verb"] != "pass":
        return f"{before}{place}{after}"
    if option.kind == "bool":
        return f"{before} answer {'yes' if flag in by_flag else 'no'}{place}{after}".strip()
    return f"{before} answer{after}{place}".strip()
