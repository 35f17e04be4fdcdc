"""Keeps code that `-march=native` made for one CPU from reaching another through a cache."""

import re
from collections.abc import Iterator, Sequence

from bzconf.base.errors import Impossible
from bzconf.engine.records import Line
from bzconf.engine.selection import Selection
from bzconf.machine.cpu import Cpu
from bzconf.state.cache import digest
from bzconf.workspace import settings
from bzconf.workspace.rc.effective import Flag

_NATIVE = r"-m(arch|cpu|tune)=native"
_SHARED = ("remote_cache", "remote_executor", "disk_cache")


def lines(selection: Selection, ours: list[Line]) -> Iterator[Line]:
    """`ours` are the lines that name bzconf's own caches."""
    request = selection.request
    earlier = [line for part in selection.parts.values() for line in part.lines]
    flags = request.flags_with([*earlier, *ours])
    if shares_a_cache(flags.written):
        reason = "A bare Bazel must not build with -march=native, which the cache cannot see."
        yield Line((settings.flag("_shared_cache", "yes"),), reason, "cpu", proved=False)
    executor = flags.last("remote_executor")
    for flag in filter(_is_native, flags.applied if executor and executor.value else ()):
        raise Impossible(
            f"{flag.cited} would build for the CPU of whichever remote worker gets each file.",
            "remove it, and name the CPU with `bzconf --cpu`.",
        )
    is_toolchains = any(re.search(_NATIVE, word) for word in selection.compiler.own_flags)
    yield from marks(flags.written, request.facts.machine.cpu, always=is_toolchains)


def marks(written: Sequence[Flag], cpu: Cpu, *, always: bool = False) -> Iterator[Line]:
    """A line for each config that has such a flag. It makes the CPU a part of each cache key."""
    configs = [flag.line.config for flag in written if _is_native(flag)] + [None] * always
    mark = f"-DBZCONF_CPU_{digest(cpu.family, cpu.model, sorted(cpu.features))}"
    for config in dict.fromkeys(configs):
        reason = "Bazel's caches cannot see what `native` means, so this names the CPU for them."
        yield Line((f"--copt={mark}", f"--host_copt={mark}"), reason, "cpu", config, proved=False)


def shares_a_cache(written: Sequence[Flag]) -> bool:
    return any(flag.name in _SHARED and flag.value for flag in written)


def _is_native(flag: Flag) -> bool:
    return bool(re.search(_NATIVE, flag.value))


def followed(selection: Selection) -> list[str]:
    is_in_use = any(map(_is_native, selection.request.given.written))
    return [rf"--[\w/@:]*(opts?|repo_env)=.*{_NATIVE}.*", *["--remote_executor=.+"] * is_in_use]
