"""What in the project's own rc files would undo or break a configuration."""

import re
from collections.abc import Collection, Iterator, Sequence

from bzconf.base.errors import Finding
from bzconf.workspace.rc.effective import Flag, expand

_ADDS_UP = re.compile(
    r"(host_)?(c|cxx|conly|link)opts?|.*:(host_)?copts|config|extra_toolchains|.*_pair"
    r"|repo_env=BAZEL_\w+OPTS"
)


def overridden(
    flags: Sequence[Flag], ours: str, system: str, ignored: Collection[str] = ()
) -> Iterator[Finding]:
    """Values in the file `ours` that a plain `bazel build` does not end up with."""
    written: dict[str, Flag] = {}
    winners: dict[str, Flag] = {}
    applied = expand(flags, "build", system)
    for flag in applied:
        if flag.line.file == ours and not flag.line.config:
            written[_contest(flag)] = flag
        winners[_contest(flag)] = flag
    for key, flag in written.items():
        winner = winners[key]
        if winner.value == flag.value or key in ignored or _ADDS_UP.fullmatch(key):
            continue
        if winner.line.file == ours and winner.line.config:
            winner = _expander(applied, winner)
        if winner.line.file != ours:
            yield Finding(
                f"{winner.line.place} sets {winner}, which overrides {flag} from bzconf.",
                "remove that line, and give the value to bzconf instead.",
            )


def _contest(flag: Flag) -> str:
    """A key that the flag shares with each flag that can override it, such as another `-march`."""
    is_march = flag.name in ("copt", "cxxopt") and re.match(r"-m(arch|cpu)=|/arch:", flag.value)
    return "-march" if is_march else flag.key


def _expander(flags: list[Flag], inner: Flag) -> Flag:
    """The `--config` that brought `inner` in."""
    chosen = (f for f in reversed(flags) if f.name == "config" and f.value == inner.line.config)
    return next(chosen, inner)


def undefined_configs(used: Sequence[Flag], written: Sequence[Flag]) -> Iterator[Finding]:
    defined = {flag.line.config for flag in written}
    for flag in used:
        if flag.name == "config" and flag.value not in defined:
            yield undefined_config(flag)


def undefined_config(flag: Flag) -> Finding:
    return Finding(
        f"{flag.line.place} names --config={flag.value}, which nothing defines.",
        "define it or remove it; `bzconf explain` says why bzconf leaves a config out.",
    )
