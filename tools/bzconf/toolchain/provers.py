"""Chooses between the direct proof and Bazel's, and runs the one that it chose."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.textfile import read_system_file
from bzconf.machine.host import Host
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain import search, workspace_files
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.direct import DirectProver
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.program import Program, Verdict
from bzconf.toolchain.toolchain import Toolchain
from bzconf.workspace.modules import Modules
from bzconf.workspace.rc.effective import Flag

if TYPE_CHECKING:
    from bzconf.toolchain.through_bazel import BazelProver

# Bazel's flags that change its commands in ways that the direct proof does not follow.
_BEYOND_NAMES = re.compile(
    r"(host_)?(features|per_file_copt)|fission|custom_malloc|(cs_)?fdo_\w+|lto\w+opt|dynamic_mode"
    r"|collect_code_coverage|propeller_optimize\w*|experimental_sibling_repository_layout"
)
# Bazel's flags that can stop any action from running.
_OF_EXECUTION = re.compile(
    r"--(spawn_strategy|genrule_strategy|strategy_regexp|workspace_status_command)=.+"
    r"|--strategy=(Cpp\w+|Genrule)=.+|--sandbox_(add_mount_pair|base|\w+_path)=.+"
)
# Compiler flags that move the search for headers, whose result Bazel checks, or that read a file.
_BEYOND_VALUES = re.compile(
    r"@.*|-(include|imacros|idirafter|isysroot|nostdinc|specs|fplugin|fmodule|target|resource-dir).*"
    r"|--(sysroot|gcc-toolchain|gcc-install-dir|target|config).*|-stdlib=.*|-[LT]([^/].*)"
)
_LARGEST_SCRIPT = 64 * 1024


class Method(NamedTuple):
    """`name` is direct, bazel or none. `reason` says what needs Bazel, if anything does."""

    name: str
    reason: str = ""


class Provers:
    """`wanted` is the value of `--proof`, or None for `auto`."""

    def __init__(
        self,
        wanted: str | None,
        host: Host,
        flags: FlagsInForce,
        workspace: Path,
        modules: Modules,
        cpus: int,
    ) -> None:
        if wanted == "bazel" and not flags.bazel.path:
            raise Impossible(
                "--proof bazel needs Bazel, which was not found on PATH.",
                "install Bazelisk or Bazel, or pass --proof auto.",
                option="proof",
            )
        self.direct = DirectProver(host.cache, cpus)
        self._bazel_prover = process.once(lambda: _bazel_prover(host, flags, workspace, modules))
        self._cpus = cpus
        self._wanted = wanted
        self._workspace = workspace
        self._modules = modules

    @property
    def through_bazel(self) -> "BazelProver":
        return self._bazel_prover()

    def registration(self, flags: FlagsInForce) -> str | None:
        """What may register a toolchain or a platform, if anything may."""
        for flag in workspace_files.toolchain_flags(flags):
            return f"{flag.cited} may choose a C++ toolchain"
        if flags.host.environment:  # Its toolchain comes ahead of any that a module registers.
            return None
        if call := self._modules.registration:
            return f"{call.function} at {call.place} may register a C++ toolchain"
        if flags.host.os == "macos" and self._modules.dependency("apple_support"):
            return "apple_support registers a C++ toolchain that ignores CC"
        if flags.host.os == "macos" and flags.bazel.is_at_least(9):
            return "on Bazel 9, rules_cc may leave the C++ toolchain to apple_support"
        return None

    def may_resolve(self, flags: FlagsInForce) -> bool:
        """Whether to ask Bazel which compiler it runs."""
        may_register = self._modules.may_register and not flags.host.environment
        is_open = self.registration(flags) or may_register
        is_needed = self._wanted == "bazel" or (not self._wanted and is_open)
        return bool(is_needed and flags.bazel.path)

    def method(self, compiler: Compiler, flags: FlagsInForce) -> Method:
        reason = self.registration(flags) or self._doubt(compiler, flags) or ""
        if self._wanted:
            return Method(self._wanted, reason)
        if not reason:
            return Method("direct")
        return Method("bazel" if flags.bazel.path else "none", reason)

    def _doubt(self, compiler: Compiler, flags: FlagsInForce) -> str | None:
        if compiler.registered:
            return "another module registers the C++ toolchain"
        for flag in self.beyond_direct(flags):
            return f"only Bazel can judge {flag.cited}"
        if _may_write(compiler.path):
            return f"{compiler.path} is a script that may write outside Bazel's sandbox"
        return None

    def names_workspace_file(self, flag: Flag) -> bool:
        return bool(workspace_files.named_by(flag, self._workspace))

    def beyond_direct(self, flags: FlagsInForce) -> list[Flag]:
        """The flags in force whose effect only Bazel can tell."""
        found = []
        for flag in flags.applied:
            if flag.line.is_given and _BEYOND_NAMES.fullmatch(flag.name):
                found += [flag] if flag.name != "dynamic_mode" or flag.value == "fully" else []
            elif flag.line.is_given and _OF_EXECUTION.fullmatch(str(flag)):
                found.append(flag)
        takes_next = False
        for flag in flags.given_to_tools():
            is_link_library = flag.name.endswith("linkopt") and flag.value.startswith("-stdlib=")
            is_beyond = bool(_BEYOND_VALUES.fullmatch(flag.value)) and not is_link_library
            is_value = takes_next and not flag.value.startswith("-")
            if is_beyond or is_value or self.names_workspace_file(flag):
                found.append(flag)
            elif flag.value.startswith("BAZEL_COPTS") and flags.bazel.is_at_least(7):
                found.append(flag)  # Only the newest rules_cc reads it.
            takes_next = is_beyond
        return found

    def prove(
        self,
        toolchain: Toolchain,
        flags: FlagsInForce,
        packages: Sequence[MachinePackage],
        programs: Sequence[Program],
    ) -> list[Verdict]:
        method = self.method(toolchain.compiler, flags)
        if toolchain.compiler.cross:
            programs = [one if one.as_tool else one._replace(runs=False) for one in programs]
        if method.name == "bazel":
            return self.through_bazel.prove(toolchain, flags, packages, programs)
        if method.name == "none":
            flags = flags.without(self.beyond_direct(flags))

        kinds = {(program.config, program.as_tool) for program in programs}
        of_kind = {kind: flags.plus(kind[0]).build_flags(for_tools=kind[1]) for kind in kinds}
        asking = {(one.config, one.as_tool) for one in programs if one.asks_of_language}
        in_doubt = {
            (config, as_tool)
            for config, as_tool in asking
            if self.doubts_standard(toolchain, flags.plus(config), for_tools=as_tool)
        }

        def prove_directly(program: Program) -> Verdict:
            build_flags = of_kind[program.config, program.as_tool]
            prove = partial(self.direct.prove, toolchain, build_flags)
            if not (program.asks_of_language and (program.config, program.as_tool) in in_doubt):
                return prove(program)
            # What has linked in one standard need only compile in the other.
            prove_newer = partial(self.direct.prove, toolchain, build_flags._replace(bazel=8))
            unlinked = program._replace(link=False, runs=False)
            pair = (partial(prove, program), partial(prove_newer, unlinked))
            verdict, newer = process.both(*pair) if len(programs) == 1 else (pair[0](), pair[1]())
            if newer.ok and not verdict.ok:
                newer = prove_newer(program)
            if newer.ok != verdict.ok:
                return self.through_bazel.prove(toolchain, flags, packages, [program])[0]
            return verdict

        return process.parallel(prove_directly, programs, self._cpus + 1)

    def doubts_standard(
        self, toolchain: Toolchain, flags: FlagsInForce, *, for_tools: bool
    ) -> bool:
        """Bazel 7 defaults to C++14, but rules_cc from 0.0.13 on brings a toolchain with C++17.

        Only Bazel knows which version of that module the build ends up with.
        """
        rules_cc = self._modules.dependency("rules_cc")
        kinds = ("host_copt", "host_cxxopt") if for_tools else ("copt", "cxxopt")
        is_stated = flags.variable("BAZEL_CXXOPTS") or any(
            word.startswith("-std=") for _, word in flags.passed_by(*kinds)
        )
        is_automatic = not (toolchain.compiler.cross or flags.host.environment)
        may_ask = flags.bazel.path and not self._wanted and is_automatic
        is_open = may_ask and flags.bazel.major == 7 and rules_cc and not is_stated
        return bool(is_open and self.method(toolchain.compiler, flags).name == "direct")


def _bazel_prover(
    host: Host, flags: FlagsInForce, workspace: Path, modules: Modules
) -> "BazelProver":
    from bzconf.toolchain.through_bazel import BazelProver  # Most runs never need it.

    return BazelProver(host, flags, workspace, modules)


def _may_write(path: str) -> bool:
    """Whether a compiler is a script that calls a cache, or that appends to a file."""
    if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_SCRIPT:
        return False
    text = read_system_file(Path(path))
    code = re.sub(r"(?m)^\s*#.*", "", text) if text.startswith("#!") else ""
    return any(word in code for word in (*search.LAUNCHERS, ">>"))
