"""Tells the build which flags the checks were proved with, so that it can notice any other."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bzconf.engine.records import Line
from bzconf.engine.request import Request
from bzconf.workspace import settings
from bzconf.workspace.project.model import Project

_BEARING = re.compile(r"--(?:(?:c|cxx|conly|link)opt|compilation_mode)=(.*)", re.DOTALL)


def beside(project: Project, flags: Sequence[str]) -> Iterator[str]:
    """What goes on the same rc line as `flags`."""
    values = [match[1] for match in map(_BEARING.fullmatch, flags) if match]
    return _listing(project, values)


def lines(request: Request) -> Iterator[Line]:
    """For the flags of people's own rc files, and the modes that `-c` may name."""
    given = request.given
    theirs = [_BEARING.fullmatch(str(flag)) for flag in given.applied if flag.line.number]
    mode = given.last("compilation_mode")
    values = [match[1] for match in theirs if match]
    values += [mode.value if mode else "fastbuild", *sorted(request.offer & {"opt", "dbg"})]
    if flags := tuple(_listing(request.project, values)):
        yield Line(flags, "The build runs the checks again under any other flag.", "checks")


def _listing(project: Project, values: Iterable[str]) -> Iterator[str]:
    hashes = ",".join(str(_starlark_hash(value)) for value in values)
    repos = [""] if any(not project.owner(check.name) for check in project.checks) else []
    for module in project.modules:
        repos += [module.repo] if module.project.checks and "_proved_flags" in module.flags else []
    return (settings.flag("_proved_flags", hashes, repo) for repo in repos if hashes)


def _starlark_hash(text: str) -> int:
    """Starlark's `hash`, which is Java's. A flag may hold a secret, so it is not repeated."""
    value = 0
    for byte in text.encode(errors="surrogateescape"):
        value = (value * 31 + byte) % 2**32
    return value - 2**32 if value >= 2**31 else value
