"""The rc flags that choose a compiler, a CPU and a C++ standard."""

import ntpath
import os
from collections.abc import Iterator, Sequence

from bzconf.model.cpu import SETTINGS, settings_of
from bzconf.model.settings import TARGET_MARKER
from bzconf.model.tools import Compiler, is_awkward
from bzconf.plan import cpu
from bzconf.plan.cpu_flags import CpuFlags, spell
from bzconf.plan.records import Line, MachinePackage, each, setting_flag
from bzconf.plan.request import Request
from bzconf.plan.selection import Selection, Toolchain

_DRAFT_NAMES = {"23": "2b", "26": "2c"}  # More compilers take these than the final names.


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
    title = f"A plain path for {compiler}"
    return MachinePackage("plain", {"title": title}, links, {compiler.family: tuple(argv)})


def _path_for_bazel(compiler: Compiler, request: Request) -> str:
    alias = alias_package(compiler)
    return f"{request.workspace}/{alias.folder}/{compiler.family}" if alias else compiler.path


def compiler_flags(
    toolchain: Toolchain, tools: Toolchain | None, request: Request
) -> tuple[str, ...]:
    """Make Bazel use a compiler. In a cross build, its own toolchain is the one for `tools`."""
    local = (tools or toolchain).compiler
    flags = [
        *each("repo_env", _toolchain_variables(local, request)),
        setting_flag("_compiler", toolchain.compiler.family),
    ]
    for prefix, (compiler, linker, _) in (("", toolchain), ("host_", tools or toolchain)):
        # Bazel cannot see that a compiler was replaced behind its path, but it sees a flag change.
        flags.append(f"--{prefix}copt=-DBZCONF_CC_{compiler.digest}")
        flags += [f"--{prefix}linkopt=-fuse-ld={linker}"] if linker else []
        flags += ["--nostart_end_lib"] if linker == "bfd" else []
    flags += [setting_flag(f"_check_{n}", result.found) for n, result in toolchain.checks.items()]
    return tuple(dict.fromkeys(flags))


def _toolchain_variables(compiler: Compiler, request: Request) -> list[str]:
    if compiler.cl and compiler.family == "clang":
        return ["USE_CLANG_CL=1", f"BAZEL_LLVM={ntpath.dirname(ntpath.dirname(compiler.path))}"]
    if compiler.cl:
        root, _, rest = compiler.path.replace("\\", "/").partition("/Tools/MSVC/")
        return ["USE_CLANG_CL=0", f"BAZEL_VC={root}", f"BAZEL_VC_FULL_VERSION={rest.split('/')[0]}"]
    return [
        f"CC={_path_for_bazel(compiler, request)}",
        f"BAZEL_COMPILER={compiler.family}",
        f"BAZEL_LINKOPTS={':'.join(_link_flags(compiler))}",
        f"CC_TOOLCHAIN_NAME=bzconf_{compiler.digest}",  # Makes Bazel look at the compiler afresh.
    ]


def _link_flags(compiler: Compiler) -> list[str]:
    """Bazel links C++ through the C driver, which in clang omits the sanitizers' C++ half."""
    return ["-fsanitize-link-c++-runtime"] if compiler.family == "clang" else []


def cpu_flags(spelled: CpuFlags, others: Sequence[CpuFlags] | None = None) -> tuple[str, ...]:
    """The default's flags; or, given the `others` in the file, a config's that undo them."""
    on = settings_of(spelled.target.features)
    switches = [name for name in SETTINGS if name != "neon" and (others or name in on)]
    return (
        *each("copt", spelled.overriding(others or ())),
        *(setting_flag(f"_{name}", name in on) for name in switches),
    )


def lines(selection: Selection, request: Request) -> Iterator[Line]:
    compiler, target = selection.compiler, selection.cpu.target
    local = (selection.tools or selection.toolchain).compiler
    linker = f", linking with {selection.toolchain.linker}" if selection.toolchain.linker else ""
    yield Line(
        compiler_flags(selection.toolchain, selection.tools, request),
        f"Compile with {compiler}{linker}.",
        "cc",
    )
    if selection.tools:
        yield _cross_line(selection, request)
    yield Line(cpu_flags(selection.cpu), f"CPU {target.name}: binaries need {target.needs}.", "cpu")
    yield Line(
        (
            f"--copt={TARGET_MARKER}",
            *each("host_copt", spell(cpu.baseline(local.cpu_family), local).flags),
        ),
        "The build's own tools get the baseline, and lack the mark that CPU settings need.",
        "cpu",
    )
    if cxx := request.project.cxx:
        flag = f"-std=c++{_DRAFT_NAMES.get(cxx, cxx)}"
        if compiler.cl:
            flag = f"/std:c++{'latest' if cxx in _DRAFT_NAMES else max(cxx, '14')}"
        yield Line(
            (f"--cxxopt={flag}", f"--host_cxxopt={flag}"), f"The project needs C++{cxx}.", "cxx"
        )
    if copts := request.sheet.words("copt"):
        yield Line(each("copt", copts), "Extra compiler flags.", "copt")


def cross_package(selection: Selection, request: Request) -> MachinePackage:
    compiler = selection.compiler
    folder, name = os.path.split(compiler.path)
    prefix = os.path.join(folder, name.partition("gcc")[0])
    if compiler.family == "clang":  # It borrows the binutils and libraries of a cross gcc.
        prefix = f"/usr/bin/{compiler.triple.replace('-unknown-', '-')}-"
    tools = ("ar", "cpp", "dwp", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip")
    family = selection.cpu.target.family
    return MachinePackage(
        "cross",
        {
            "link_flags": [*compiler.target_flags, *_link_flags(compiler)],
            "family": compiler.family,
            "cpu": "ppc" if family == "ppc64le" and (request.bazel or 7) < 8 else family,
            "triple": compiler.triple,
            "flags": compiler.target_flags,
            "include_dirs": sorted(
                {form(d) for d in compiler.include_dirs for form in (str, os.path.normpath)}
            ),
            "tools": {
                "gcc": _path_for_bazel(compiler, request),
                **{tool: prefix + tool for tool in tools},
            },
        },
    )


def _cross_line(selection: Selection, request: Request) -> Line:
    package, family = cross_package(selection, request), selection.cpu.target.family
    flags = [
        f"--platforms={package.label('platform')}",
        f"--extra_toolchains={package.label('toolchain')}",
        f"--platform_suffix={family}",
        *["--incompatible_enable_cc_toolchain_resolution"] * ((request.bazel or 6) < 7),
    ]
    return Line(tuple(flags), f"Cross-build for {family}, into an output folder of its own.", "cpu")
