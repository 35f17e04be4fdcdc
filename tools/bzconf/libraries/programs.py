"""Finds a program, and a library that a program such as `llvm-config` describes."""

import re
from collections.abc import Sequence

from bzconf.base import process
from bzconf.base.process import Completed
from bzconf.base.version import Version
from bzconf.libraries import from_flags
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.search import Found, Search

_SECONDS = 30
_CANNOT_START = (126, 127)


def find_program(search: Search, name: str) -> Found:
    """It runs during the build, so it is this machine's even in a cross build."""
    paths = search.programs(name)
    for path in paths:
        said = _ask(search, [path, "--version"])
        if said.code in _CANNOT_START or said.code is None:
            yield NotFound(f"{path} does not run: {said.complaint}")
            continue
        version = _version(said) or _version(_ask(search, [path, "-version"]))
        found = Dependency(name, version, "program", path, program=path, files=(path,))
        yield from_flags.with_digest(search.host, found)
    if not paths:
        yield search.no_program(name)


def find_by_tool(search: Search, name: str, cflags: Sequence[str], libs: Sequence[str]) -> Found:
    """`cflags` and `libs` are commands, of which one may be empty."""
    tool = (cflags or libs)[0]
    paths = search.programs(tool)
    for path in paths:
        answers = []
        for command in (cflags, libs):
            program = path if not command or command[0] == tool else None
            program = program or next(iter(search.programs(command[0])), command[0])
            answers.append(
                _ask(search, [program, *command[1:]]) if command else Completed(0, "", "")
            )
        if failed := [answer for answer in answers if not answer.ok]:
            yield NotFound(f"{path} fails: {failed[0].complaint}")
            continue
        version = _version(_ask(search, [path, "--version"]))
        base = Dependency(name, version, "config-tool", path, files=(path,))
        yield from_flags.build(search, base, *(from_flags.split(a.stdout) for a in answers))
    if not paths:
        yield search.no_program(tool)


def _ask(search: Search, argv: list[str]) -> Completed:
    """In the workspace, as a project's own script expects; and with no more than a build has."""
    cache, env = search.host.cache, search.host.plain_env
    key = ("program", argv, env, str(search.workspace))
    if known := cache.get(key):
        return Completed(*known)
    result = process.run(argv, env=env, cwd=search.workspace, timeout=_SECONDS)
    if result.shortage:
        cache.is_repeatable = False
    else:
        cache.put(key, result, [argv[0], *search.compiler.files])
    return result


def _version(said: Completed) -> Version | None:
    text = said.stdout + said.stderr if said.ok else ""
    match = re.search(r"(?<![\d._])\d+(\.\d+)+", text) or re.search(r"(?<![\w.-])\d+\b", text)
    return Version.find(match[0]) if match else None
