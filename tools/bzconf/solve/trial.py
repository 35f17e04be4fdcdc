"""Proves one combination of tools, and puts a failure into the user's terms."""

import dataclasses
import os
import re
from collections.abc import Iterable

from bzconf import process
from bzconf.errors import Impossible
from bzconf.model.tools import Compiler
from bzconf.plan import assemble, cpu, cpu_flags, project_lines, toolchain_lines
from bzconf.plan.cuda_commands import CudaCommand
from bzconf.plan.records import BuildFlags
from bzconf.plan.request import Request
from bzconf.plan.selection import Selection, Toolchain
from bzconf.prove.prover import Prover
from bzconf.prove.runner import Verdict
from bzconf.prove.sources import CPU_MISMATCH


class Trial:
    def __init__(self, request: Request, prover: Prover) -> None:
        self.request = request
        self.prover = prover

    def flags(self, selection: Selection, config: Iterable[str] = ()) -> BuildFlags:
        """What the compiler gets in the default configuration, with a config's flags on top."""
        lines = assemble.default_lines(selection, self.request)
        plain = (line for line in lines if not line.config and line.command in ("build", "common"))
        return BuildFlags.of([*(flag for line in plain for flag in line.flags), *config])

    def toolchain(self, draft: Selection) -> Selection:
        """Prove the draft's compiler, find its linker, and run the project's checks with it."""
        compiler, cxx = draft.compiler, self.request.project.cxx
        self._refuse_outside_includes(compiler)
        linkers = compiler.linkers or (None,)
        features = draft.cpu.expected
        flags = self.flags(draft)
        verdict = self.prover.program(compiler, flags, features, cxx, linkers)
        if not verdict.ok:
            raise self._diagnose(draft, verdict)
        proved = dataclasses.replace(draft, toolchain=Toolchain(compiler, linkers[verdict.choice]))
        if not (checks := self.request.project.checks):
            return proved
        linked = self.flags(proved)
        results = process.parallel(lambda check: self.prover.check(check, compiler, linked), checks)
        found = {check.name: result for check, result in zip(checks, results, strict=True)}
        proved = dataclasses.replace(proved, toolchain=proved.toolchain._replace(checks=found))
        project_lines.check_required(proved, self.request)
        if (final := self.flags(proved)) != linked:  # An option that waited for a check adds flags.
            verdict = self.prover.program(compiler, final, features, cxx)
            if not verdict.ok:
                raise self._diagnose(proved, verdict)
        return proved

    def alternative(self, default: Selection, compiler: Compiler) -> Selection:
        """Prove a compiler for a config, which Bazel applies after all of the default's lines."""
        other = self.toolchain(dataclasses.replace(default, toolchain=Toolchain(compiler)))
        own, inherited = (list(project_lines.lines(s, self.request)) for s in (other, default))
        if own != inherited:  # An option's `when` holds for only one of the two.
            config = toolchain_lines.compiler_flags(other.toolchain, None, self.request)
            verdict = self.prover.program(compiler, self.flags(default, config), other.cpu.expected)
            if not verdict.ok:
                raise _bad_option(compiler, verdict)
        return other

    def start_cuda(self, draft: Selection) -> None:
        """Begin the slowest proof now, on the guess that the best linker will pass."""
        if draft.cuda and draft.compiler.linkers:
            guess = Toolchain(draft.compiler, draft.compiler.linkers[0])
            flags = self.flags(dataclasses.replace(draft, toolchain=guess))
            process.start(self.prover.cuda, draft.cuda.commands[0], flags, self.request.project.cxx)

    def tools(self, compiler: Compiler) -> Toolchain:
        """Prove the compiler of a cross build's own tools."""
        baseline = cpu_flags.spell(cpu.baseline(compiler.cpu_family), compiler)
        draft = Selection(Toolchain(compiler), baseline)
        flags = [flag for line in toolchain_lines.lines(draft, self.request) for flag in line.flags]
        linkers = compiler.linkers or (None,)
        verdict = self.prover.program(
            compiler, BuildFlags.of(flags, "host_"), None, self.request.project.cxx, linkers
        )
        if not verdict.ok:
            raise _broken(compiler, verdict, "")
        return Toolchain(compiler, linkers[verdict.choice])

    def cuda(self, command: CudaCommand, selection: Selection) -> CudaCommand:
        """Prove `command`, whose host is the compiler of `selection`."""
        verdict = self.prover.cuda(command, self.flags(selection), self.request.project.cxx)
        if verdict.ok:
            return command
        toolkit, compiler = command.toolkit, command.clang or "nvcc"
        fix = "choose another compiler with --cc, or another toolkit with --cuda-path."
        if command.clang:
            fix = "pass --cuda-compiler nvcc, or use a clang that knows this CUDA and these GPUs."
        if "curand_mtgp32_kernel.h" in verdict.message:
            fix = "install cuRAND's headers, which clang needs, or pass --cuda-compiler nvcc."
        host = "" if command.clang == command.host else f" and {command.host}"
        raise Impossible(
            f"{compiler} cannot {verdict.stage} for {command.archs} "
            f"with CUDA {toolkit.version}{host}.",
            fix,
            details=[re.sub(r"^/\S*/", "", verdict.message)],
            option="cuda-compiler" if command.clang else "cuda-path",
        )

    def _refuse_outside_includes(self, compiler: Compiler) -> None:
        copts = self.request.sheet.words("copt")
        for flag, following in zip(copts, (*copts[1:], ""), strict=False):
            match = re.fullmatch(r"(?:-I|-isystem|-iquote)(.*)", flag)
            folder = os.path.normpath(match[1] or following) if match else ""
            own = any(folder.startswith(os.path.normpath(d)) for d in compiler.include_dirs)
            if (os.path.isabs(folder) and not own) or folder.startswith(".."):
                raise Impossible(
                    f"Bazel rejects {flag}{self.request.sheet.credit('copt')}: "
                    "it is an include path outside the workspace.",
                    "reach those headers through a cc_library, or through a pkg-config check.",
                    option="copt",
                )

    def _diagnose(self, draft: Selection, verdict: Verdict) -> Impossible:
        """Add the flags one kind at a time, to find the first that the compiler cannot take."""
        compiler, sheet, cxx = draft.compiler, self.request.sheet, self.request.project.cxx
        full, features = self.flags(draft), draft.cpu.expected

        def attempt(flags: BuildFlags, expected: frozenset[str] | None, std: str | None) -> Verdict:
            return self.prover.program(compiler, flags, expected, std, compiler.linkers or (None,))

        if not (step := attempt(BuildFlags(), None, None)).ok:
            return _broken(compiler, step, sheet.credit("cc"))
        flags = BuildFlags(draft.cpu.flags)
        if not (step := attempt(flags, features, None)).ok:
            return Impossible(
                f"{compiler} cannot build for {draft.cpu.target.name}{sheet.credit('cpu')}.",
                "choose a lower --cpu, or a newer compiler.",
                details=[step.message],
                option="cpu",
            )
        flags = flags._replace(cxxopts=full.cxxopts[:1] if cxx else ())
        if not (step := attempt(flags, features, cxx)).ok:
            cause = f"{compiler} cannot compile C++{cxx}, which the project requires."
            return Impossible(
                cause, "install a newer compiler.", details=[step.message], option="cc"
            )
        copts = sheet.words("copt")
        if not (step := attempt(flags._replace(copts=(*flags.copts, *copts)), features, cxx)).ok:
            alone = (
                flag
                for flag in copts
                if attempt(flags._replace(copts=(*flags.copts, flag)), features, cxx)[:3]
                == step[:3]
            )
            return _bad_copt(next(alone, " ".join(copts)) + sheet.credit("copt"), compiler, step)
        return _bad_option(compiler, verdict)


def _bad_option(compiler: Compiler, verdict: Verdict) -> Impossible:
    return Impossible(
        f"{compiler} cannot {verdict.stage} with the flags that options or a profile add.",
        "install what those flags need, or choose other options.",
        details=[verdict.message],
    )


def _broken(compiler: Compiler, verdict: Verdict, credit: str) -> Impossible:
    return Impossible(
        f"{compiler}{credit} cannot {verdict.stage} a simple program.",
        "repair it (it needs binutils and the C and C++ libraries), or choose another with --cc.",
        details=[verdict.message],
        option="cc",
    )


def _bad_copt(flag: str, compiler: Compiler, verdict: Verdict) -> Impossible:
    if mismatch := re.search(rf"{CPU_MISMATCH} (\w+)", verdict.message):
        return Impossible(
            f"{flag} changes {mismatch[1]}, so select() would disagree with the compiler.",
            "drop it, and choose the instruction sets with --cpu.",
            option="copt",
        )
    return Impossible(
        f"{compiler} cannot {verdict.stage} with {flag}.",
        "correct the flag, or drop it (a saved one with --unset copt).",
        details=[verdict.message],
        option="copt",
    )
