"""The proofs: of a compiler, a CUDA command, a library and a project's check."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence

from bzconf.model.tools import Compiler, Library, Toolkit
from bzconf.plan.cuda_commands import CudaCommand
from bzconf.plan.cuda_lines import link_flags
from bzconf.plan.records import BuildFlags
from bzconf.plan.selection import CheckResult
from bzconf.probe.libraries import KINDS
from bzconf.project.model import Check
from bzconf.prove import sources
from bzconf.prove.commands import HOST_FLAGS_FILE, compile_command, cuda_command, link_command
from bzconf.prove.runner import Proof, Runner, Verdict

_LIBRARY_FOLDERS = ("/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/local/lib64")


class Prover:
    """`pkg_config_env` is the user's PKG_CONFIG_* variables; Bazel never runs that tool."""

    def __init__(self, runner: Runner, pkg_config_env: Mapping[str, str]) -> None:
        self._runner = runner
        self._pkg_config_env = pkg_config_env

    def program(
        self,
        compiler: Compiler,
        flags: BuildFlags,
        features: frozenset[str] | None,
        cxx: str | None = None,
        linkers: Sequence[str | None] = (None,),
    ) -> Verdict:
        """Compile C and C++, and link with the first of `linkers` that can."""
        text = sources.expect_features(features, compiler.family) + sources.expect_standard(cxx)
        text += sources.LIBRARY_HEADERS + sources.CXX
        files = sources.quiet("main.cc", text) | sources.quiet("part.c", sources.C)
        names = ["main.cc", "part.c"]
        links = [
            link_command(compiler, flags, names, [f"-fuse-ld={linker}"] if linker else [])
            for linker in linkers
        ]
        compiles = [compile_command(compiler, flags, name) for name in names]
        return self._runner.run(Proof(files, compiles, links), compiler.files)

    def variant(
        self, compiler: Compiler, flags: BuildFlags, features: frozenset[str] | None, *, link: bool
    ) -> Verdict:
        """A config's flags, with a compiler that has passed `program`."""
        text = sources.expect_features(features, compiler.family) + sources.CXX
        proof = Proof(
            sources.quiet("main.cc", text),
            [compile_command(compiler, flags, "main.cc")],
            [link_command(compiler, flags, ["main.cc"])] if link else [],
        )
        return self._runner.run(proof, compiler.files)

    def cuda(self, command: CudaCommand, flags: BuildFlags, cxx: str | None) -> Verdict:
        argv, host_flags = cuda_command(command, flags, "main.cu")
        runtime = [command.toolkit.cudart, "-ldl", "-lpthread", "-lrt"]
        proof = Proof(
            sources.quiet("main.cu", sources.expect_standard(cxx) + sources.CUDA)
            | {HOST_FLAGS_FILE: host_flags},
            [argv],
            [link_command(command.host, flags, ["main.cu"], runtime)],
            env={"PATH": command.path, "LD_LIBRARY_PATH": ""},
            heavy=True,
        )
        clang = command.clang or command.host
        return self._runner.run(proof, [*command.toolkit.files, *command.host.files, *clang.files])

    def library(
        self, library: Library, toolkit: Toolkit, compiler: Compiler, flags: BuildFlags
    ) -> Verdict:
        kind = KINDS[library.name]
        header = os.path.join(os.path.dirname(library.headers[0]), kind.header)
        text = f"int main() {{ return static_cast<int>({kind.version_call}); }}\n"
        extra = ["-w", "-isystem", toolkit.include_dir, "-idirafter", os.path.dirname(header)]
        if toolkit.layout == "debian":
            del extra[1:3]
        proof = Proof(
            {"main.cc": text},
            [compile_command(compiler, flags, "main.cc", [*extra, "-include", header])],
            [link_command(compiler, flags, ["main.cc"], link_flags(library))],
        )
        return self._runner.run(proof, [*compiler.files, header, library.shared])

    def check(self, check: Check, compiler: Compiler, flags: BuildFlags) -> CheckResult:
        package = self._package(check.package) if check.package else CheckResult(True)
        if not package.found:
            return package
        name = "check.c" if check.language == "c" else "check.cc"
        extra = [*package.cflags, *check.flags]
        if check.flags:  # gcc says nothing of an unknown `-Wno-x`, and clang only warns.
            extra = [re.sub("^-Wno-(?!error)", "-W", flag) for flag in extra]
            extra.append("/WX" if compiler.cl else "-Werror")
        else:
            extra.append("/w" if compiler.cl else "-w")
        libs = (*package.libs, *(f"-l{library}" for library in check.libraries))
        compiles = [compile_command(compiler, flags, name, extra)]
        links = [link_command(compiler, flags, [name], libs)] if check.links or check.symbol else []
        folders = [*compiler.include_dirs, *(f[2:] for f in package.cflags if f.startswith("-I"))]
        headers = [*check.headers, *re.findall(r'#\s*include\s*[<"]([^>"]+)', check.snippet or "")]
        watched = [os.path.join(folder, header) for folder in folders for header in headers]
        watched += [*compiler.files, *(_library_folders(compiler) if check.links else ())]
        for by_address in (True, False):
            files = sources.quiet(name, sources.check(check, by_address=by_address))
            verdict = self._runner.run(Proof(files, compiles, links), watched)
            if verdict.stage != "compile":
                break
        return CheckResult(verdict.ok, verdict.message, package.cflags, libs)

    def _package(self, package: str) -> CheckResult:
        def ask(*words: str, depends_on: Sequence[str] = ()) -> Verdict:
            proof = Proof({}, [["pkg-config", *words]], env=self._pkg_config_env)
            return self._runner.run(proof, [*folders, *depends_on])

        search = os.pathsep.join(self._pkg_config_env.values())
        folders = [folder for folder in search.split(os.pathsep) if os.path.isabs(folder)]
        folders += ask("--variable=pc_path", "pkg-config").output.strip().split(os.pathsep)
        files = [os.path.join(folder, f"{package.split()[0]}.pc") for folder in folders]
        cflags, libs = (
            ask("--print-errors", "--short-errors", part, package, depends_on=files)
            for part in ("--cflags", "--libs")
        )
        if not (cflags.ok and libs.ok):
            return CheckResult(False, cflags.message or libs.message)
        return CheckResult(
            True, "", tuple(shlex.split(cflags.output)), tuple(shlex.split(libs.output))
        )


def _library_folders(compiler: Compiler) -> list[str]:
    beside = os.path.join(os.path.dirname(os.path.dirname(compiler.path)), "lib")
    return [*_LIBRARY_FOLDERS, f"/usr/lib/{compiler.triple.replace('-pc-', '-')}", beside]
