"""Small workspaces that the tests and the toolchain matrix both build."""

from typing import NamedTuple

from devenv.workspace import Workspace

_MACROS = {
    "sse4_2": "__SSE4_2__",
    "avx": "__AVX__",
    "avx2": "__AVX2__",
    "fma": "__FMA__",
    "bmi2": "__BMI2__",
    "aes": "__AES__",
}
_REPORT = "".join(
    f'#ifdef {macro}\n  text += " {name}";\n#endif\n' for name, macro in _MACROS.items()
)

# A program of C and C++ that says how it was built, and a rule that runs it as a tool.
PROBE = {
    "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
cc_library(name = "part", srcs = ["part.c"], linkstatic = True)
cc_binary(name = "probe", srcs = ["probe.cc"], deps = [":part"])
genrule(name = "tool", outs = ["tool.txt"], tools = [":probe"], cmd = "$(location :probe) > $@")
""",
    "part.c": "int part(void) { return 0; }\n",
    "probe.cc": """#include <iostream>
#include <string>
extern "C" int part(void);
int main() {
#ifdef __clang__
  std::string text = "clang " + std::to_string(__clang_major__);
#else
  std::string text = "gcc " + std::to_string(__GNUC__);
#endif
  text += " " + std::to_string(__cplusplus / 100 % 100);
"""
    + _REPORT
    + "  std::cout << text << std::endl;\n  return part();\n}\n",
}


class Built(NamedTuple):
    family: str
    major: str
    standard: str
    features: set[str]


def build_probe(workspace: Workspace, *flags: str) -> Built | None:
    """What the probe says of itself, or None if Bazel cannot build it, its library and its tool."""
    if workspace.bazel("build", "//:probe", "//:part", "//:tool", *flags, code=None).returncode:
        return None
    done = workspace.run("bazel-bin/probe", code=None)
    if done.returncode:
        return None
    family, major, standard, *features = done.stdout.split()
    return Built(family, major, standard, set(features))


def toolchain(compiler: str, *flags: str) -> dict[str, str]:
    """The package //toolchain, with a `cc_toolchain` behind a script, as toolchains_llvm has."""
    family = "clang" if "clang" in compiler else "gcc"
    tools = ("ar", "cpp", "dwp", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip")
    paths = {tool: f"/usr/bin/{tool}" for tool in tools} | {"gcc": "cc.sh"}
    return {
        "toolchain/cc.sh": f'#!/bin/sh\nexec {compiler} "$@"\n',
        "toolchain/BUILD": f"""
load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load("@rules_cc//cc:defs.bzl", "cc_toolchain")
filegroup(name = "files", srcs = ["cc.sh"])
cc_toolchain_config(
    name = "config", cpu = "k8", compiler = "{family}", toolchain_identifier = "ours",
    host_system_name = "local", target_system_name = "local", target_libc = "local",
    abi_version = "local", abi_libc_version = "local", tool_paths = {paths},
    cxx_builtin_include_directories = ["/usr"], compile_flags = {["-DFROM_TOOLCHAIN", *flags]},
    cxx_flags = ["-std=c++17"], link_libs = ["-lstdc++", "-lm"],
)
cc_toolchain(
    name = "cc", toolchain_config = ":config", all_files = ":files", compiler_files = ":files",
    linker_files = ":files", dwp_files = ":files", objcopy_files = ":files", strip_files = ":files",
)
toolchain(
    name = "toolchain", toolchain = ":cc", toolchain_type = "@bazel_tools//tools/cpp:toolchain_type"
)
""",
    }


def register(workspace: Workspace, compiler: str, *flags: str, by_flag: bool = False) -> None:
    """Add that toolchain, and register it in the module file or in `.bazelrc`."""
    workspace.write(toolchain(compiler, *flags))
    (workspace.root / "toolchain/cc.sh").chmod(0o755)
    if by_flag:
        workspace.append(".bazelrc", "build --extra_toolchains=//toolchain\n")
    else:
        name = "MODULE.bazel" if (workspace.root / "MODULE.bazel").exists() else "WORKSPACE"
        workspace.append(name, 'register_toolchains("//toolchain")\n')
    if not (workspace.root / "MODULE.bazel").exists():  # Bazel 6 needs this.
        workspace.append(".bazelrc", "build --incompatible_enable_cc_toolchain_resolution\n")
