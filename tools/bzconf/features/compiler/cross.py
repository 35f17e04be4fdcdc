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
    cpu = "ppc" if family == "ppc64le" and not bazel.is_at_least(8) else family
    attributes = {
        "compile_flags": toolchain.first_compile_flags(),
        "compiler": compiler.family,
        "cpu": cpu,
        "cxx_builtin_include_directories": sorted(include_dirs),
        "dbg_compile_flags": MODE_FLAGS["dbg"],
        "link_flags": [*compiler.own_flags, *toolchain.runtime_link_flags()],
        "link_libs": ["-lstdc++", "-lm"],
        "opt_compile_flags": MODE_FLAGS["opt"],
        "opt_link_flags": ["-Wl,--gc-sections"],
        "target_libc": "local",
        "target_system_name": str(compiler.triple),
        "tool_paths": {
            "gcc": lines.path_for_bazel(compiler, selection.request),
            **{tool: prefix + tool for tool in _TOOLS},
        },
        "unfiltered_compile_flags": toolchain.last_compile_flags(),
    }
    context = {
        "os": "linux",
        "cpu": cpu,
        "config_file": "unix_cc_toolchain_config.bzl",
        "config_is_in_rules_cc": False,
        "attributes": attributes,
    }
    title = f"A platform and a C++ toolchain for {compiler.triple}"
    return MachinePackage(title, "features/compiler/templates/toolchain.BUILD", context)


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
