"""What in the project's own rc files would undo or break a configuration."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bzconf.rcfile.effective import Flag, expand, flags_in, last
from bzconf.rcfile.reader import RcLine

_ADDS_UP = re.compile(r"(host_)?(c|cxx|link)opts?|.*:host_copts|config|extra_toolchains|.*_pair")
_CPU_FLAG = re.compile(r"-m(arch=|cpu=|(no-)?(sse4|avx|fma$))|/arch:")
_NATIVE = re.compile(r"-m(arch|cpu|tune)=native")
_SHARED = ("remote_cache", "remote_executor", "disk_cache")


class Finding(NamedTuple):
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.cause} Fix: {self.fix}"


def findings(lines: list[RcLine], ours: str, system: str, *, everywhere: bool) -> list[Finding]:
    """`ours` is the file that bzconf writes. `everywhere` looks inside unused configs too."""
    return [
        *_overridden(lines, ours, system),
        *_undefined_configs(lines, everywhere),
        *_native_in_shared_cache(lines),
    ]


def _overridden(lines: list[RcLine], ours: str, system: str) -> Iterator[Finding]:
    """Values of ours that a plain `bazel build` does not end up with."""
    written: dict[str, Flag] = {}
    winners: dict[str, Flag] = {}
    flags = expand(lines, "build", system)
    for flag in flags:
        key = _contest(flag)
        if flag.line.file == ours and not flag.line.config:
            written[key] = flag
        winners[key] = flag
    for key, flag in written.items():
        winner = winners[key]
        if winner.value == flag.value or _ADDS_UP.fullmatch(key):
            continue
        if winner.line.file == ours and winner.line.config:
            winner = _expander(flags, winner)
        if winner.line.file != ours:
            yield Finding(
                f"{winner.line.place} sets {winner}, which overrides {flag} from bzconf.",
                "remove that line, and give the value to bzconf instead.",
            )
    if "-march" not in written:
        return
    for flag in flags:  # `-mX` beats `-march` in either order.
        stray = flag.name in ("copt", "cxxopt") and _contest(flag) != "-march"
        if stray and flag.line.file != ours and _CPU_FLAG.match(flag.value):
            yield Finding(
                f"{flag.line.place} sets {flag}, which overrides bzconf's CPU level unknown "
                "to select().",
                "remove that line, and use --cpu.",
            )


def _contest(flag: Flag) -> str:
    """The key under which the last flag wins. The compiler takes its last `-march` or `-std`."""
    if flag.name in ("copt", "cxxopt") and re.match(r"-m(arch|cpu)=|/arch:", flag.value):
        return "-march"
    return "-std" if flag.name == "cxxopt" and flag.value.startswith("-std=") else flag.key


def _expander(flags: list[Flag], inner: Flag) -> Flag:
    """The `--config` that brought `inner` in."""
    chosen = (f for f in reversed(flags) if f.name == "config" and f.value == inner.line.config)
    return next(chosen, inner)


def _undefined_configs(lines: list[RcLine], everywhere: bool) -> Iterator[Finding]:
    defined = {line.config for line in lines}
    for flag in (f for line in lines if everywhere or not line.config for f in flags_in(line)):
        if flag.name == "config" and flag.value not in defined:
            yield Finding(
                f"{flag.line.place} names --config={flag.value}, which nothing defines.",
                "define it or remove it; `bzconf explain` says why bzconf leaves a config out.",
            )


def _native_in_shared_cache(lines: list[RcLine]) -> Iterator[Finding]:
    flags = [flag for line in lines for flag in flags_in(line)]
    cache = next((flag for flag in flags if flag.name in _SHARED and flag.value), None)
    for flag in flags:
        if cache and (native := _NATIVE.search(flag.value)):
            yield Finding(
                f"{flag.line.place} uses {native[0]} beside a shared cache (--{cache.name}), "
                "so one machine can be served code built for another's CPU.",
                "use bzconf's --cpu native, which names each feature.",
            )


def is_on(lines: list[RcLine], name: str, system: str) -> bool | None:
    """What a plain `bazel build` has for a Boolean flag, or None if no line sets it."""
    flag = last(expand(lines, "build", system), name)
    return None if flag is None else flag.value == "true"
