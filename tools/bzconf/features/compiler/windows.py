"""What makes Bazel use a compiler on Windows, where it ignores CC.

Bazel's own toolchain serves for MSVC. It takes MinGW only from MSYS2's usual folder, and most
versions of rules_cc fail on clang-cl, so these two get a toolchain under `.bzconf`.
"""

import os
from pathlib import Path

from bzconf.answers.answers import Answer, Origin
from bzconf.base.errors import Impossible
from bzconf.engine.records import each
from bzconf.engine.request import Request
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain import visual_studio
from bzconf.toolchain.compiler import Compiler

_GNU_TOOLS = ("ar", "cpp", "dwp", "gcov", "ld", "nm", "objcopy", "objdump", "strip")


def flags(compiler: Compiler, request: Request) -> list[str]:
    if generated := package(compiler, request):
        found = [f"--extra_toolchains={generated.label('toolchain')}"]
        if not request.facts.bazel.is_at_least(7):
            found.append("--incompatible_enable_cc_toolchain_resolution")
        if not compiler.cl:  # With its libraries linked in, a program needs no MinGW on PATH.
            found += ["--linkopt=-static", "--host_linkopt=-static"]
        return found
    toolset = visual_studio.toolset_of(compiler.path)
    assert toolset  # Any other cl.exe was refused when it was identified.
    variables = [f"BAZEL_VC={toolset.root}", f"BAZEL_VC_FULL_VERSION={toolset.version}"]
    return list(each("repo_env", ["USE_CLANG_CL=0", *variables]))


def rc_answer(request: Request) -> Answer | None:
    """The compiler that the workspace's own flags have Bazel's toolchain use."""
    given = request.given
    clang, root, version = map(
        given.variable, ("USE_CLANG_CL", "BAZEL_VC", "BAZEL_VC_FULL_VERSION")
    )
    if clang and given.value_of(clang) == "1":
        return Answer("clang", Origin.RC_FILE, clang.line.place)
    flag = version or root
    if not flag:
        return None
    wanted_root, wanted_version = given.value_of(root), given.value_of(version)
    if wanted_root:
        found = visual_studio.toolsets_in(request.host, [Path(wanted_root)])
    else:
        found = visual_studio.toolsets(request.host)
    for toolset in found:
        if wanted_version in (None, toolset.version):
            return Answer(toolset.compiler, Origin.RC_FILE, flag.line.place)
    raise Impossible(
        f"{flag.cited} names no MSVC that is installed.", "install it, or remove that flag."
    )


def package(compiler: Compiler, request: Request) -> MachinePackage | None:
    if compiler.family == "msvc":
        return None
    attributes = {
        "cpu": f"{visual_studio.machine()}_windows",
        "cxx_builtin_include_directories": list(map(_forward, compiler.include_dirs)),
        "target_system_name": "local",
        **(_clang_cl(compiler, request) if compiler.cl else _mingw(compiler)),
    }
    context = {
        "os": "windows",
        "cpu": compiler.triple.family,
        "config_file": "windows_cc_toolchain_config.bzl",
        "config_is_in_rules_cc": request.facts.bazel.is_at_least(8),
        "attributes": attributes,
    }
    title = f"A C++ toolchain for {compiler}"
    return MachinePackage(title, "features/compiler/templates/toolchain.BUILD", context)


def _mingw(compiler: Compiler) -> dict[str, object]:
    folder = _forward(os.path.dirname(compiler.path))
    tools = {tool: f"{folder}/{tool}.exe" for tool in _GNU_TOOLS}
    return {
        "compiler": "mingw-gcc",
        "target_libc": "mingw",
        "tool_bin_path": folder,
        "tool_paths": {**tools, "gcc": _forward(compiler.path)},
    }


def _clang_cl(compiler: Compiler, request: Request) -> dict[str, object]:
    driver, linker, env = _forward(compiler.path), _forward(compiler.cl_linker), dict(compiler.env)
    archiver = f"{os.path.dirname(driver)}/llvm-lib.exe"
    machine = [f"/MACHINE:{visual_studio.machine().upper()}"]
    unused = dict.fromkeys(_GNU_TOOLS, "none")  # Bazel wants a name for each.
    return {
        "archiver_flags": machine,
        "compiler": "clang-cl",
        "dbg_mode_debug_flag": "/DEBUG",
        "default_link_flags": machine,
        "fastbuild_mode_debug_flag": "/DEBUG",
        "msvc_cl_path": driver,
        "msvc_env_include": _escaped(env["INCLUDE"]),
        "msvc_env_lib": _escaped(env["LIB"]),
        "msvc_env_path": _escaped(env["PATH"]),
        "msvc_env_tmp": _escaped(request.host.variable("TMP") or r"C:\Windows\Temp"),
        "msvc_lib_path": archiver,
        "msvc_link_path": linker,
        "msvc_ml_path": driver,
        "supports_parse_showincludes": True,
        "target_libc": "msvcrt",
        "tool_paths": {**unused, "ar": archiver, "cpp": driver, "gcc": driver, "ld": linker},
    }


def _forward(path: str) -> str:
    return os.path.normpath(path).replace("\\", "/")


def _escaped(value: str) -> str:
    """In a toolchain's variables, `%` starts a placeholder."""
    return value.replace("%", "%%")
