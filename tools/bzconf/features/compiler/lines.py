"""The rc flags that make Bazel use a compiler, with the very tools that it was proved with."""

import os

from bzconf.base.render import render
from bzconf.engine.records import each
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.features.compiler import declared, windows
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.compiler import Compiler, is_awkward
from bzconf.toolchain.toolchain import Toolchain
from bzconf.toolchain.variables import SHAPING_VARIABLES
from bzconf.workspace import settings


def alias_package(compiler: Compiler) -> MachinePackage | None:
    """A plain path by which Bazel can call a compiler that has an awkward one."""
    if not compiler.has_awkward_path:
        return None
    links, argv = {}, [compiler.path]
    folder = os.path.dirname(compiler.path)
    while is_awkward(os.path.dirname(folder)) and not is_awkward(os.path.basename(folder)):
        folder = os.path.dirname(folder)
    if any(os.path.normpath(d).startswith(f"{folder}/") for d in compiler.include_dirs):
        # Bazel must see plain paths for the compiler's own headers too.
        links["root"] = folder
        argv = [f"root/{os.path.relpath(compiler.path, folder)}", "-no-canonical-prefixes"]
    script = render("features/compiler/templates/alias", argv=argv)
    title = f"A plain path for {compiler}"
    return MachinePackage(title, links=links, scripts={compiler.family: script})


def folder_aliases(toolchain: Toolchain) -> dict[str, MachinePackage]:
    """Plain paths to those folders of the tools that have awkward ones, by the real path."""
    binutils, linker = toolchain.binutils, toolchain.linker
    aliases = {}
    for folder in (binutils.assembler_folder, linker and linker.folder, binutils.run_path):
        if folder and is_awkward(folder):
            aliases[folder] = MachinePackage("A plain path for a folder", links={"folder": folder})
    return aliases


def path_for_bazel(compiler: Compiler, request: Request) -> str:
    alias = alias_package(compiler)
    return f"{request.workspace}/{alias.folder}/{compiler.family}" if alias else compiler.path


def compiler_flags(selection: Selection) -> list[str]:
    """In a cross build, Bazel's automatic toolchain is the one for the tools."""
    request, local = selection.request, selection.tools or selection.toolchain
    flags = [
        *_choosing_flags(local, request),
        settings.flag("_compiler", selection.compiler.family),
        *_toolchain_flag(selection),
        *_tool_flags(selection.toolchain, "", request),
        *_tool_flags(local, "host_", request),
    ]
    if any(t.linker and t.linker.name == "bfd" for t in (selection.toolchain, local)):
        flags.append("--nostart_end_lib")
    if selection.tools_share_env:
        flags += each("host_action_env", (f.value for f in request.given.named("action_env")))
    return flags + _variables_for_detection(local.compiler, request)


def _toolchain_flag(selection: Selection) -> list[str]:
    """Has the build stop if Bazel resolves another toolchain. `toolchain_name` gives the names."""
    compiler, request = selection.compiler, selection.request
    path, environment = path_for_bazel(compiler, request), request.host.environment
    if environment:
        path = declared.name_in_bazel(environment.toolchain, selection.toolchain, request)
    if compiler.is_for_windows or not path.isascii() or not request.facts.bazel.is_at_least(7):
        names = []  # Bazel spells the path in another way, or does not tell it.
    elif compiler.registered:
        names = [compiler.name_in_bazel]
    elif selection.tools or environment:
        names = [path]
    else:
        names = [f"automatic:{one}" for one in ("", path, os.path.realpath(path))]
    return [settings.flag("_toolchains", "|".join(dict.fromkeys(names)))]


def _variables_for_detection(compiler: Compiler, request: Request) -> list[str]:
    """From Bazel 9 on, the automatic toolchain runs the compiler without `--action_env`."""
    given = request.given
    if not given.bazel.is_at_least(9) or compiler.registered or not given.named("action_env"):
        return []
    if not request.compilers.needs_variables(compiler):
        return []
    flags = []
    for flag in given.named("action_env"):
        name = flag.value.partition("=")[0]
        if name and name not in ("CC", "AR", *SHAPING_VARIABLES) and not given.variable(name):
            flags.append(f"--repo_env={flag.value}")
    return flags


def _tool_flags(toolchain: Toolchain, prefix: str, request: Request) -> list[str]:
    binutils, linker = toolchain.binutils, toolchain.linker
    aliases = folder_aliases(toolchain)

    def plain(folder: str) -> str:
        alias = aliases.get(folder)
        return f"{request.workspace}/{alias.folder}/folder" if alias else folder

    # Bazel cannot see that a compiler was replaced behind its path, but it sees a flag change.
    copts, linkopts = [f"-DBZCONF_CC_{toolchain.compiler.digest}"], []
    if binutils.assembler_folder:
        copts.append(f"-B{plain(binutils.assembler_folder)}")
    if linker and linker.folder:
        linkopts.append(f"-B{plain(linker.folder)}")
    is_only_theirs = "linker" in request.rc_answers and linker not in binutils.linkers
    if linker and not is_only_theirs:
        linkopts.append(f"-fuse-ld={linker.name}")
    if binutils.run_path:
        linkopts += ["-Xlinker", f"-rpath={plain(binutils.run_path)}"]
    return [*each(f"{prefix}copt", copts), *each(f"{prefix}linkopt", linkopts)]


def _choosing_flags(toolchain: Toolchain, request: Request) -> list[str]:
    compiler = toolchain.compiler
    if compiler.registered:
        return []
    if request.host.environment:
        return declared.flags(request.host.environment.toolchain, toolchain, request)
    if compiler.is_for_windows:
        return windows.flags(compiler, request)
    variables = [
        f"CC={path_for_bazel(compiler, request)}",
        f"BAZEL_COMPILER={compiler.family}",
        f"CC_TOOLCHAIN_NAME=bzconf_{compiler.digest}",  # Makes Bazel look at the compiler afresh.
    ]
    if toolchain.binutils.archiver and not request.given.variable("AR"):
        variables.append(f"AR={toolchain.binutils.archiver}")
    return list(each("repo_env", variables))


def link_variable(selection: Selection) -> list[str]:
    """The flag that sets BAZEL_LINKOPTS, with the user's own value in it.

    A config can replace this variable, but could not take back a `--linkopt`.
    """
    given, local = selection.request.given, selection.tools or selection.toolchain
    if local.compiler.registered or local.compiler.is_for_windows:
        return []
    theirs = given.value_of(given.variable("BAZEL_LINKOPTS"))
    words = filter(None, [theirs, *local.runtime_link_flags()])
    return [f"--repo_env=BAZEL_LINKOPTS={':'.join(words)}"]
