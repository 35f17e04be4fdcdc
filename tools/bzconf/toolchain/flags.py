"""The flags in force: all that Bazel reads, and what of it reaches a compiler."""

import functools
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bzconf.base.paths import RC
from bzconf.machine.host import Host
from bzconf.toolchain.variables import FLAG_VARIABLES, SHAPING_VARIABLES
from bzconf.workspace.bazel_version import Bazel
from bzconf.workspace.rc import effective
from bzconf.workspace.rc.effective import Flag
from bzconf.workspace.rc.flag_table import COMPILER_FLAGS
from bzconf.workspace.rc.reader import RcLine

_STRICT_PATH = "/bin:/usr/bin:/usr/local/bin"
_UNIX_VARIABLES = ("CC", "AR", *FLAG_VARIABLES)  # Bazel's toolchain for Windows ignores these.


class BuildFlags(NamedTuple):
    """What the flags in force mean for the program, or for the tools that run during the build."""

    copts: tuple[str, ...] = ()
    cxxopts: tuple[str, ...] = ()
    conlyopts: tuple[str, ...] = ()
    linkopts: tuple[str, ...] = ()
    mode: str = "fastbuild"
    strip: bool = True
    force_pic: bool = False
    variables: Mapping[str, str] = {}  # Those that the automatic toolchain reads.
    bazel: int = 7
    env: Mapping[str, str] = {}  # Of each action.
    oldest_macos: str = ""

    def listed(self, variable: str, default: Iterable[str] = ()) -> list[str]:
        if variable not in self.variables:
            return list(default)
        return split_list(self.variables[variable])


def split_list(text: str) -> list[str]:
    """The flags in a variable such as BAZEL_CXXOPTS, where `%` escapes a colon or itself."""
    items = re.findall(r"(?:%.|[^:])+", text)
    return [re.sub("%(.)", r"\1", item) for item in items]


@dataclass(frozen=True)
class FlagsInForce:
    """`written` has the flags of every line, in Bazel's order of files."""

    written: tuple[Flag, ...]
    host: Host = field(compare=False)
    bazel: Bazel = field(default_factory=Bazel)

    @functools.cached_property
    def applied(self) -> list[Flag]:
        """What a plain `bazel build` ends up with."""
        return self.of_command("build")

    def of_command(self, command: str) -> list[Flag]:
        return effective.expand(self.written, command, self.host.os)

    def plus(self, words: Iterable[str]) -> "FlagsInForce":
        """With `words` on Bazel's command line."""
        added = effective.flags_in([RcLine(RC, 0, "build", None, tuple(words))])
        return replace(self, written=(*self.written, *added)) if added else self

    def without(self, dropped: Collection[Flag]) -> "FlagsInForce":
        gone = set(dropped)
        return replace(self, written=tuple(flag for flag in self.written if flag not in gone))

    def named(self, *names: str) -> list[Flag]:
        return [flag for flag in self.applied if flag.name in names]

    @functools.cached_property
    def _last_by_key(self) -> dict[str, Flag]:
        return {flag.key: flag for flag in self.applied}

    def last(self, key: str) -> Flag | None:
        return self._last_by_key.get(key)

    def is_on(self, name: str) -> bool | None:
        return effective.is_on(self.applied, name)

    def variable(self, name: str) -> Flag | None:
        """The flag that gives a variable to repository rules, and so to the automatic toolchain."""
        if self.host.os == "windows" and name in _UNIX_VARIABLES:
            return None
        inherits = not self.bazel.is_at_least(9)
        return self.last(f"repo_env={name}") or (
            self.last(f"action_env={name}") if inherits else None
        )

    def value_of(self, flag: Flag | None) -> str | None:
        """The value in a flag such as `--repo_env=A=b`. With none, it is the environment's."""
        if not flag:
            return None
        name, equals, value = flag.value.partition("=")
        return value if equals else self.host.variable(name)

    def passed_by(self, *kinds: str) -> list[tuple[Flag, str]]:
        """Each compiler flag of these kinds, such as `cxxopt`, after the flag that passes it.

        They are in the order that a compiler gets them, the automatic toolchain's first.
        """
        found = []
        for kind in kinds:
            flag = self.variable(f"BAZEL_{kind.upper()}S")
            if flag:
                found += [(flag, word) for word in split_list(self.value_of(flag) or "")]
        for kind in kinds:
            found += [(flag, flag.value) for flag in self.named(kind)]
        return found

    def given_to_tools(self) -> list[Flag]:
        """The flags of people's own that bear on a compile or a link, in their order."""
        names = (*COMPILER_FLAGS, *(f"host_{name}" for name in COMPILER_FLAGS))
        variables = [self.variable(name) for name in (*SHAPING_VARIABLES, "AR")]
        return [f for f in self.applied if f.line.is_given and (f.name in names or f in variables)]

    def action_env(self, *, for_tools: bool = False) -> dict[str, str]:
        env = dict(self.host.tool_env)
        strict = self.is_on("incompatible_strict_action_env")
        if self.host.os == "linux" and (self.bazel.is_at_least(9) if strict is None else strict):
            env = {"PATH": _STRICT_PATH}
        for flag in self.named("host_action_env" if for_tools else "action_env"):
            name, value = flag.value.lstrip("=").partition("=")[0], self.value_of(flag)
            if value is None or flag.value.startswith("="):
                env.pop(name, None)
            else:
                env[name] = value
        return env

    def build_flags(self, *, for_tools: bool = False) -> BuildFlags:
        prefix = "host_" if for_tools else ""
        copts, cxxopts, conlyopts, linkopts = (
            tuple(flag.value for flag in self.named(prefix + name)) for name in COMPILER_FLAGS
        )
        stated_mode, stated_strip = self.last(f"{prefix}compilation_mode"), self.last("strip")
        mode = stated_mode.value if stated_mode else "opt" if for_tools else "fastbuild"
        strip = stated_strip.value if stated_strip else "sometimes"
        values = {name: self.value_of(self.variable(name)) for name in (*FLAG_VARIABLES, "AR")}
        drops_debug_info = for_tools and self.host.os != "windows"
        if drops_debug_info and self.bazel.is_at_least(9):
            copts, cxxopts = (*copts, "-g0"), (*cxxopts, "-g0")
        elif drops_debug_info:
            copts, cxxopts = ("-g0", *copts), ("-g0", *cxxopts)
        return BuildFlags(
            copts,
            cxxopts,
            conlyopts,
            linkopts,
            mode,
            for_tools or strip == "always" or (strip == "sometimes" and mode == "fastbuild"),
            not for_tools and bool(self.is_on("force_pic")),
            {name: value for name, value in values.items() if value is not None},
            self.bazel.major or 7,
            self.action_env(for_tools=for_tools),
            oldest.value if (oldest := self.last(f"{prefix}macos_minimum_os")) else "",
        )
