"""The script that compiles a HIP source, and its proof: a real device compile and link."""

import json
import os

from bzconf.base.errors import Impossible
from bzconf.base.paths import EDITOR_FLAGS
from bzconf.base.render import render
from bzconf.dependencies import from_flags, linking
from bzconf.dependencies.dependency import Dependency
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.flags.planner import expect_standard
from bzconf.features.hip.installs import Rocm
from bzconf.features.hip.ranking import Target
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain import guest_clang, sources
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program

_SOURCE = """
#include <hip/hip_runtime.h>
__global__ void bzconf_fill(float* out) { out[threadIdx.x] = sinf(*out); }
int main() { bzconf_fill<<<1, 1>>>(nullptr); return hipDeviceSynchronize(); }
"""


def package(target: Target, host: Compiler) -> MachinePackage:
    for_editors = [
        "clang++",
        "-x",
        "hip",
        "--cuda-host-only",
        "-nogpulib",
        *_flags(target, host)[:2],
    ]
    return MachinePackage(
        "The HIP command that was proved",
        scripts={"compile": _script(target, host)},
        texts={EDITOR_FLAGS: json.dumps(for_editors)},
    )


def _flags(target: Target, host: Compiler) -> list[str]:
    rocm = target.rocm
    return [
        f"--rocm-path={rocm.root}",
        f"--hip-version={rocm.version}",
        f"--hip-device-lib-path={rocm.bitcode}",
        *(f"--offload-arch={name}" for name in target.archs),
        *guest_clang.flags(host, rocm.clang),
        f"-DBZCONF_HIP_{rocm.clang.digest}",  # It makes a replaced compiler cause a rebuild.
    ]


def _script(target: Target, host: Compiler) -> str:
    """It runs ROCm's clang itself. hipcc would add flags by the environment, and by the GPUs."""
    rocm, flags = target.rocm, _flags(target, host)
    path = f"{os.path.dirname(rocm.clang.path)}:/usr/local/bin:/usr/bin:/bin"  # It seeks lld there.
    return render(
        "features/hip/templates/compile.sh", clang=rocm.clang.path, flags=flags, path=path
    )


def runtime(selection: Selection, rocm: Rocm) -> Dependency:
    """With the macro that HIP's headers need under a plain C++ compiler."""
    request, folder = selection.request, f"{rocm.root}/include"
    own = list(map(os.path.realpath, selection.compiler.include_dirs))
    links = {}
    if folder not in own:  # ROCm's libraries keep their headers there too; a system has far more.
        links = {"include": folder} if rocm.root != "/usr" else {"include/hip": f"{folder}/hip"}
    found = Dependency(
        "HIP",
        rocm.version,
        location=rocm.root,
        links=links,
        includes=("include",) if links else (),
        defines=("__HIP_PLATFORM_AMD__",),
        linkopts=(rocm.runtime, *linking.run_path_flags([os.path.dirname(rocm.runtime)])),
        libraries=(rocm.runtime,),
    )
    return from_flags.with_digest(request.host, found, [rocm.runtime, f"{rocm.bitcode}/ockl.bc"])


def program(selection: Selection, target: Target) -> Program:
    files = sources.quiet("main.hip", expect_standard(selection.request.project.cxx) + _SOURCE)
    tools = (*target.rocm.clang.files, target.rocm.bitcode)
    own = Program(files, script=_script(target, selection.compiler), depends_on=tools)
    return runtime(selection, target.rocm).added_to(own)


def prove(trial: Trial, selection: Selection, target: Target) -> None:
    """Raises if it fails."""
    if selection.compiler.cross:
        cause = "bzconf builds HIP code only for the CPU family that it runs on."
        raise Impossible(cause, "pass --no-hip, or configure on such a machine.", option="hip")
    verdict = trial.prove(selection, program(selection, target))
    if verdict.ok:
        return
    title, details = f"{target.rocm}, with clang {target.rocm.clang.version},", [verdict.message]
    for flag, word in selection.flags.passed_by("copt", "cxxopt"):
        if flag.line.is_given and word.partition("=")[2 if "=" in word else 0] in verdict.message:
            cause = f"{title} cannot {verdict.action} HIP code with {flag.cited}."
            raise Impossible(cause, "correct the flag, or remove it.", details=details)
    option, fix = "hip-path", "choose another ROCm with --hip-path, or another compiler with --cc."
    if "target ID" in verdict.message or "offload arch" in verdict.message:
        option, fix = "hip-archs", "name each processor once, with only the features that it has."
    cause = (
        f"{title} cannot {verdict.action} for {','.join(target.archs)} beside {selection.compiler}."
    )
    raise Impossible(cause, fix, details=details, option=option)
