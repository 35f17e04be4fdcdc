"""Compile and link commands, as Bazel's own C++ toolchain would form them."""

import os
import re
from collections.abc import Iterable, Sequence

from bzconf.model.tools import Compiler
from bzconf.plan.cuda_commands import CudaCommand
from bzconf.plan.records import BuildFlags

HOST_FLAGS_FILE = "host.flags"


def compile_command(
    compiler: Compiler, flags: BuildFlags, source: str, extra: Iterable[str] = ()
) -> list[str]:
    options = [*flags.copts, *(() if source.endswith(".c") else flags.cxxopts), *extra]
    if compiler.cl:
        return [compiler.path, "/nologo", "/c", *options, source, f"/Fo{source}.o"]
    paths = (
        "-fno-canonical-system-headers" if compiler.family == "gcc" else "-no-canonical-prefixes"
    )
    usual = ["-fstack-protector", "-Wall", "-fPIC", paths]
    return [
        compiler.path,
        *compiler.target_flags,
        *usual,
        *options,
        "-c",
        source,
        "-o",
        f"{source}.o",
    ]


def link_command(
    compiler: Compiler, flags: BuildFlags, sources: Sequence[str], libraries: Iterable[str] = ()
) -> list[str]:
    """Bazel links with the C driver, and hands it no `--copt`."""
    objects = [f"{source}.o" for source in sources]
    if compiler.cl:
        names = (re.sub("^-l(.*)", r"\1.lib", library) for library in libraries)
        return [
            compiler.path,
            "/nologo",
            *objects,
            *names,
            "/Feproof.exe",
            "/link",
            *flags.linkopts,
        ]
    runtime = "-lc++" if compiler.os == "macos" else "-lstdc++"
    direct = not (compiler.cross or compiler.has_awkward_path)
    return [
        *(compiler.path, *compiler.target_flags, *[f"-B{os.path.dirname(compiler.path)}"] * direct),
        *("-o", "proof", *objects, *libraries, *flags.linkopts, runtime, "-lm"),
    ]


def cuda_command(command: CudaCommand, flags: BuildFlags, source: str) -> tuple[list[str], str]:
    """The command, and its file of host flags; `cuda_library` forms both in the same way.

    nvcc splits `-Xcompiler` at commas and hands it to a shell, but leaves a file alone.
    """
    options = ["-fPIC", *flags.copts, *flags.cxxopts]
    standard = [flag.replace("gnu++", "c++") for flag in options if flag.startswith("-std=")][-1:]
    quoted = (re.sub(r'(["\\])', r"\\\1", flag) for flag in options if not flag.startswith("-std="))
    host = [f"@{HOST_FLAGS_FILE}"] if command.clang else ["-Xcompiler", f"@{HOST_FLAGS_FILE}"]
    argv = [*command.argv, *standard, *host, "-c", source, "-o", f"{source}.o"]
    return argv, "".join(f'"{flag}"\n' for flag in quoted)
