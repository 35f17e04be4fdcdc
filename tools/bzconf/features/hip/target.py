"""An install of ROCm with the architectures to build: its command, and what a plan gets from it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bzconf.base.render import render
from bzconf.engine.records import Contribution, Decision, Provided, Row
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.features.hip import arch
from bzconf.features.hip.hardware import gpus_of
from bzconf.features.hip.installs import Rocm
from bzconf.gpu.language import Advice, Command, Device, Target
from bzconf.libraries import from_flags, linking
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.resolve import Result
from bzconf.machine.machine import Machine
from bzconf.toolchain import toolchain
from bzconf.toolchain.program import Verdict


@dataclass(frozen=True)
class HipTarget(Target):
    toolkit: Rocm
    archs: tuple[str, ...]

    @property
    def archs_text(self) -> str:
        return ",".join(self.archs)

    def devices(self, machine: Machine) -> list[Device]:
        return [
            Device(
                title=str(gpu),
                arch=gpu.arch,
                has_code=any(arch.runs_on(name, gpu.arch) for name in self.archs),
                is_known=gpu.arch in self.toolkit.archs,
            )
            for gpu in gpus_of(machine).devices
        ]

    def commands(self, selection: Selection, compiler: str) -> Iterator[Command]:
        """It runs ROCm's clang itself. hipcc would add flags by the environment and the GPUs."""
        rocm, host = self.toolkit, selection.compiler
        where = [f"--rocm-path={rocm.root}", f"--hip-version={rocm.version}"]
        flags = [
            *where,
            f"--hip-device-lib-path={rocm.bitcode}",
            *(f"--offload-arch={name}" for name in self.archs),
            # A generic architecture needs this format, which only newer compilers default to.
            *(["-mcode-object-version=6"] if any(map(arch.is_generic, self.archs)) else []),
            *toolchain.guest_clang_flags(host, rocm.clang),
            f"-DBZCONF_HIP_{rocm.clang.digest}",  # It makes a replaced compiler cause a rebuild.
        ]
        script = render(
            "features/hip/templates/compile.sh",
            clang=rocm.clang.path,
            flags=flags,
            # clang seeks lld on PATH.
            path=f"{os.path.dirname(rocm.clang.path)}:/usr/local/bin:/usr/bin:/bin",
        )
        for_editors = ["clang++", "-x", "hip", "--cuda-host-only", "-nogpulib", *where]
        files = (*rocm.clang.files, rocm.bitcode)
        yield Command(host, compiler, rocm.clang, script, for_editors, files)

    def runtime(self, selection: Selection) -> Dependency:
        """With the macro that HIP's headers need under a plain C++ compiler."""
        rocm, folder = self.toolkit, f"{self.toolkit.root}/include"
        compiler = (selection.default or selection).compiler  # One library serves both.
        links = {}
        if folder not in map(os.path.realpath, compiler.include_dirs):
            # ROCm's libraries keep their headers there too, but a system has far more.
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
        files = [rocm.runtime, f"{rocm.bitcode}/ockl.bc"]
        return from_flags.with_digest(selection.request.host, found, files)

    def advice(self, command: Command, verdict: Verdict) -> Advice | None:
        if arch.SPIRV in self.archs and "only one offload target" in verdict.output:
            return Advice(f"name {arch.SPIRV} alone, or install a newer ROCm.", "hip-archs")
        if arch.SPIRV in self.archs and "amdgcn-link" in verdict.output:
            fix = "use a ROCm that has AMD's own llvm-spirv, or name the GPUs' architectures."
            return Advice(fix, "hip-archs")
        if "target ID" in verdict.message or "offload arch" in verdict.message:
            fix = "name each processor once, with only the features that it has."
            return Advice(fix, "hip-archs")
        return None

    def describe(
        self, request: Request, commands: Sequence[Command], libraries: Mapping[str, Result]
    ) -> Contribution:
        rocm = self.toolkit
        described = {"path": rocm.root, "version": str(rocm.version), "archs": list(self.archs)}
        title = f"{str(rocm).removeprefix('HIP ')}, for {' '.join(self.archs)}"
        return Contribution(
            # A dependency such as rocBLAS is sought in ROCm too.
            provided=Provided(prefixes=() if rocm.root == "/usr" else (Path(rocm.root),)),
            tool_paths=[rocm.runtime, rocm.clang.path],
            watched=[rocm.runtime, *rocm.clang.programs],
            decisions=[Decision("hip-path", f"{rocm}, with {rocm.clang}")],
            summary=[Row("HIP", [title])],
            json={"hip": described},
        )
