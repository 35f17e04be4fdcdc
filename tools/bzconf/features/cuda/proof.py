"""Proves a CUDA command with a real device compile and link, and explains a failure."""

import re
from dataclasses import replace

from bzconf.base.errors import Impossible
from bzconf.base.version import Version
from bzconf.engine import compilers
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.cuda import libraries
from bzconf.features.cuda.command import CLANGS_HEADERS, CudaCommand
from bzconf.features.cuda.ranking import Target
from bzconf.features.flags.planner import expect_standard
from bzconf.toolchain import sources
from bzconf.toolchain.program import Program, Verdict

_SOURCE = """
__global__ void bzconf_fill(float* out) { out[threadIdx.x] = 1.0f; }
int main() { bzconf_fill<<<1, 1>>>(nullptr); return cudaDeviceSynchronize(); }
"""
_TOO_NEW = re.compile(r"gcc versions later than (?P<newest>\d+)|must be less than (?P<past>\d+)")


def commands(selection: Selection, target: Target, compiler: str) -> list[CudaCommand]:
    """The selection's compiler as the host of nvcc, or of each clang that might serve."""
    request, host = selection.request, selection.compiler
    command = CudaCommand(*target, host, copts=request.answers.words("cuda-copt"))
    if compiler == "nvcc":
        return [command]
    if any(arch not in target.archs.sass for arch in target.archs.ptx):
        return []
    clangs = [host] if host.family == "clang" else compilers.installed(request, "clang")
    return [replace(command, clang=clang) for clang in clangs]


def program(selection: Selection, command: CudaCommand) -> Program:
    text = expect_standard(selection.request.project.cxx) + _SOURCE
    tools = (*command.toolkit.files, *(command.clang.files if command.clang else ()))
    own = Program(
        sources.quiet("main.cu", text), script=command.script, device_link=True, depends_on=tools
    )
    return libraries.runtime(command.toolkit).added_to(own)


def prove(trial: Trial, selection: Selection, target: Target, compiler: str) -> CudaCommand:
    """The first command with `compiler`, nvcc or clang, that passes. Raises if none does."""
    refusals = []
    too_old = Version([0])  # A header that one clang misses in the toolkit, older ones miss too.
    for command in commands(selection, target, compiler):
        if command.clang and command.clang.version <= too_old:
            continue
        verdict = trial.prove(selection, program(selection, command))
        if verdict.ok:
            return command
        refusals.append(_refusal(trial, selection, command, verdict))
        if command.clang and any(header in verdict.message for header in CLANGS_HEADERS):
            too_old = command.clang.version
    raise refusals[0] if refusals else _no_clang(target)


def _no_clang(target: Target) -> Impossible:
    for arch in target.archs.ptx:
        if arch not in target.archs.sass:
            return Impossible(
                f"clang cannot build PTX without binary code ({arch}-virtual).",
                f"write {arch.dotted}, or pass --cuda-compiler nvcc.",
                option="cuda-compiler",
            )
    return Impossible(
        "no clang was found to compile CUDA sources.",
        "install clang, or pass --cuda-compiler nvcc.",
        option="cuda-compiler",
    )


def _refusal(
    trial: Trial, selection: Selection, command: CudaCommand, verdict: Verdict
) -> Impossible:
    answers, toolkit, host = trial.request.answers, command.toolkit, command.host
    if limit := _TOO_NEW.search(verdict.output):
        newest = limit["newest"] or int(limit["past"]) - 1
        return Impossible(
            f"{host}{answers.source_note('cc')} is too new for CUDA {toolkit.version}.",
            f"install {host.family} {newest} or older, or a newer CUDA.",
            details=[f"Its nvcc takes {host.family} up to {newest}."],
            option="cc",
        )
    compiler, details = command.clang or "nvcc", [re.sub(r"^/\S*/", "", verdict.message)]
    if blamed := _flag_to_blame(trial, selection, command, verdict):
        cause = f"{compiler} cannot {verdict.stage} CUDA code with {blamed}."
        return Impossible(cause, "correct the flag, or remove it.", details=details)
    fix = "choose another compiler with --cc, or another toolkit with --cuda-path."
    if command.clang:
        fix = "pass --cuda-compiler nvcc, or use a clang that knows this CUDA and these GPUs."
    if "curand_mtgp32_kernel.h" in verdict.message:
        fix = "install cuRAND's headers, which clang needs, or pass --cuda-compiler nvcc."
    hosted = "" if command.clang == host else f" and {host}"
    return Impossible(
        f"{compiler} cannot {verdict.stage} for {command.archs} "
        f"with CUDA {toolkit.version}{hosted}.",
        fix,
        details=details,
        option="cuda-compiler" if command.clang else "cuda-path",
    )


def _flag_to_blame(
    trial: Trial, selection: Selection, command: CudaCommand, verdict: Verdict
) -> str | None:
    """A compile costs seconds, so a flag is blamed only if the message names it."""
    message = verdict.message.replace("-Werror=", "-W").replace("-Werror,", "")
    for word in command.copts:
        if word.lstrip("-").partition("=")[0] in message:
            return f"{word}{trial.request.answers.source_note('cuda-copt')}"
    for flag, word in selection.flags.passed_by("copt", "cxxopt"):
        named = word.replace("-Werror=", "-W").removeprefix("-std=")
        if flag.line.is_given and len(named) > 3 and named in message:
            return flag.cited
    return None
