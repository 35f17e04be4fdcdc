"""The platform and the C++ toolchain of a cross build."""

import os

from bzconf.engine.selection import Selection
from bzconf.features.compiler import lines
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.toolchain import MODE_FLAGS

_TOOLS = ("ar", "cpp", "dwp", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip")


def package(selection: Selection) -> MachinePackage:
    toolchain, compiler = selection.toolchain, selection.compiler
    family, bazel = compiler.triple.family, selection.request.facts.bazel
    folder, name = os.path.split(compiler.path)
    prefix = os.path.join(folder, name.partition("gcc")[0])
    if compiler.family == "clang":  # It borrows the binutils and libraries of a cross gcc.
        prefix = f"/usr/bin/{compiler.triple.multiarch}-"
    include_dirs = {form(d) for d in compiler.include_dirs for form in (str, os.path.normpath)}
    context = {
        "family": compiler.family,
        "cpu": "ppc" if family == "ppc64le" and not bazel.is_at_least(8) else family,
        "triple": str(compiler.triple),
        "first_flags": toolchain.first_compile_flags(),
        "mode_flags": MODE_FLAGS,
        "last_flags": toolchain.last_compile_flags(),
        "link_flags": [*compiler.own_flags, *toolchain.runtime_link_flags()],
        "include_dirs": sorted(include_dirs),
        "tools": {
            "gcc": lines.path_for_bazel(compiler, selection.request),
            **{tool: prefix + tool for tool in _TOOLS},
        },
    }
    title = f"A platform and a C++ toolchain for {compiler.triple}"
    return MachinePackage(title, "features/compiler/templates/cross.BUILD", context)


def flags(selection: Selection) -> list[str]:
    generated = package(selection)
    found = [
        f"--platforms={generated.label('platform')}",
        f"--extra_toolchains={generated.label('toolchain')}",
        f"--platform_suffix={selection.compiler.triple.family}",
    ]
    if not selection.request.facts.bazel.is_at_least(7):
        found.append("--incompatible_enable_cc_toolchain_resolution")
    return found
