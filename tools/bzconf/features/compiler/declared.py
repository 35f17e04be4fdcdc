"""An environment's compiler as a C++ toolchain whose files are inputs of each action."""

import json
import os

from bzconf.base.paths import EDITOR_FLAGS
from bzconf.engine.records import each
from bzconf.engine.request import Request
from bzconf.machine.environment import ToolchainCopy
from bzconf.state.machine_package import MachinePackage, Site
from bzconf.toolchain.toolchain import MODE_FLAGS, Toolchain, default_standard
from bzconf.toolchain.variables import NO_DETECTION

_HERE = "@HERE@"  # The template puts the package's own folder in its place.
_TOOLS = ("ar", "cpp", "dwp", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip")
_LIBRARIES = ["root/*/sysroot/lib*/**", "root/*/sysroot/usr/lib*/**", "root/**/*.a"]
# A sandbox takes time for each input, so each kind of action gets only its own. Each entry has the
# patterns to take, and those to leave out.
_INPUTS = {
    "all": (["root/**"], []),
    "compiler": (["root/**"], _LIBRARIES),
    "linker": (["root/**"], ["root/**/include/**"]),
    "tools": (["root/bin/*", "root/lib/*.so*"], []),
}
_FOR_EVERY_LINK = (
    # The static libstdc++ is hidden, or it would mix with a shared one in the same process.
    "-Wl,--exclude-libs,libstdc++.a",
    # Before glibc 2.34 these are libraries of their own, and that libstdc++ needs them.
    *("-pthread", "-ldl", "-lrt"),
)
_FOR_GCC = tuple(f"-static-lib{name}san" for name in ("a", "l", "t", "ub"))


def package(copy: ToolchainCopy, toolchain: Toolchain, request: Request) -> MachinePackage:
    """Its commands are those of `Toolchain.command`, with paths from Bazel's execution root."""

    def inside(path: str) -> str:
        return f"root/{os.path.relpath(path, copy.root)}"

    compiler, given = toolchain.compiler, request.given.build_flags()
    # Left alone, a compiler would follow the sandbox's links, and name this machine's folders.
    staying = ["-no-canonical-prefixes", f"--sysroot={_HERE}/{inside(copy.sysroot)}"]
    attributes = {
        "compile_flags": [*staying, *toolchain.first_compile_flags()],
        "compiler": compiler.family,
        "coverage_compile_flags": ["--coverage"],
        "coverage_link_flags": ["--coverage"],
        "cpu": compiler.triple.family,
        "cxx_builtin_include_directories": [f"%workspace%/{_HERE}/root"],
        "cxx_flags": given.listed("BAZEL_CXXOPTS", [default_standard(given)]),
        "dbg_compile_flags": MODE_FLAGS["dbg"],
        "link_flags": [
            *staying,
            *(f"-B{_HERE}/root/bin", "-Wl,-no-as-needed", "-Wl,-z,relro,-z,now"),
            *given.listed("BAZEL_LINKOPTS"),
            *toolchain.runtime_link_flags(),
        ],
        "link_libs": given.listed("BAZEL_LINKLIBS", ["-lstdc++", "-lm"]),
        "opt_compile_flags": MODE_FLAGS["opt"],
        "opt_link_flags": ["-Wl,--gc-sections"],
        "target_libc": "local",
        "target_system_name": copy.triple,
        "tool_paths": {"gcc": inside(copy.compiler), **{t: inside(copy.tool(t)) for t in _TOOLS}},
        "unfiltered_compile_flags": toolchain.last_compile_flags(),
    }
    if conly_flags := given.listed("BAZEL_CONLYOPTS"):
        attributes["conly_flags"] = conly_flags
    context = {
        "os": "linux",
        "cpu": compiler.triple.family,
        "config_file": "unix_cc_toolchain_config.bzl",
        "config_is_in_rules_cc": False,
        "attributes": attributes,
        "inputs": _INPUTS,
    }
    for_editors = [f"--target={copy.triple}", f"--sysroot={copy.sysroot}", "-nostdinc++"]
    for folder in map(os.path.normpath, compiler.include_dirs):
        for_editors += ["-cxx-isystem", folder] if "/c++" in folder else []
    return MachinePackage(
        f"The environment's {compiler.family} {compiler.version}",
        "features/compiler/templates/toolchain.BUILD",
        context,
        links={"root": str(copy.root)},
        texts={EDITOR_FLAGS: json.dumps(for_editors)},
        site=Site(str(copy.root), copy.identity),
    )


def name_in_bazel(copy: ToolchainCopy, toolchain: Toolchain, request: Request) -> str:
    folder = package(copy, toolchain, request).folder
    return f"{folder}/root/{os.path.relpath(copy.compiler, copy.root)}"


def flags(copy: ToolchainCopy, toolchain: Toolchain, request: Request) -> list[str]:
    linkopts = (*_FOR_EVERY_LINK, *(_FOR_GCC if copy.family == "gcc" else ()))
    found = [
        f"--extra_toolchains={package(copy, toolchain, request).label('toolchain')}",
        f"--repo_env={NO_DETECTION}=1",
        "--incompatible_strict_action_env",  # It keeps each user's PATH out of the cache keys.
        "--dynamic_mode=off",  # Each library of a test would have a libstdc++ of its own.
        *each("linkopt", linkopts),
        *each("host_linkopt", linkopts),
    ]
    if not request.facts.bazel.is_at_least(7):
        found.append("--incompatible_enable_cc_toolchain_resolution")
    return found
