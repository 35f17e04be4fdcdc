"""The script that compiles a CUDA source, with nvcc or with clang."""

import os
import re
from typing import NamedTuple

from bzconf.base.render import render
from bzconf.features.cuda.arch import Archs
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.gpu.language import Command
from bzconf.libraries import usage
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain import toolchain
from bzconf.toolchain.compiler import Compiler

# nvcc hands its host compiler code of its own writing, which these warnings find fault with.
_NOT_FOR_NVCC = """pedantic old-style-cast everything useless-cast cast-qual cast-align undef
    missing-declarations missing-prototypes missing-variable-declarations redundant-decls
    zero-as-null-pointer-constant reserved-identifier reserved-id-macro gnu-line-marker gnu
    extra-semi extra-semi-stmt sign-conversion conversion unused-macros effc++ global-constructors
    long-long overlength-strings"""
# clang's own CUDA header includes these. CUDA 13 has dropped one, and the other is cuRAND's.
CLANGS_HEADERS = MachinePackage(
    "Empty headers, without which clangd cannot read CUDA",
    texts={"texture_fetch_functions.h": "", "curand_mtgp32_kernel.h": ""},
)
_ALSO_FOR_LINK = ("-dlto", "-G", "--device-debug")


def make(
    toolkit: Toolkit, archs: Archs, host: Compiler, clang: Compiler | None, copts: tuple[str, ...]
) -> Command:
    """`clang` is None for nvcc."""
    tools = _Tools(toolkit, archs, host, clang, copts)
    files = (*toolkit.files, *(clang.files if clang else ()))
    compiler = "clang" if clang else "nvcc"
    command = Command(host, compiler, clang, tools.script(), tools.editor_flags(), files)
    if clang:  # It often misses a header in the toolkit, and parses all the rest before it says so.
        return command._replace(quick_copts=("-M", "--cuda-host-only"))
    has_threads = any(re.match(r"--threads|-t(=?\d+)?$", flag) for flag in copts)
    if toolkit.version >= (11, 2) and not has_threads:
        return command._replace(proof_copts=("--threads=0",))
    return command


class _Tools(NamedTuple):
    toolkit: Toolkit
    archs: Archs
    host: Compiler
    clang: Compiler | None
    copts: tuple[str, ...]

    def script(self) -> str:
        """nvcc does the device link, also of clang's objects."""
        digests = "_".join(tool.digest for tool in (self.toolkit, self.clang) if tool)
        mark = f"-DBZCONF_CUDA_{digests}"  # It makes a replaced toolkit cause a rebuild.
        for_link = [flag for flag in self.copts if flag in _ALSO_FOR_LINK]
        return render(
            "features/cuda/templates/compile.sh",
            # clang seeks ptxas on PATH, and must find this toolkit's.
            path=f"{os.path.dirname(self.toolkit.nvcc)}:/usr/local/bin:/usr/bin:/bin",
            nvcc=self.toolkit.nvcc,
            nvcc_flags=[*self._nvcc_flags(), mark],
            link_flags=[f"-L{os.path.dirname(self.toolkit.home.cudart)}", *for_link],
            relocatable_flags=self._relocatable_flags(),
            clang=self.clang.path if self.clang and self.clang != self.host else None,
            clang_flags=[*self._clang_flags(self.clang), mark] if self.clang else [],
            copts=self.copts,
            for_nvcc=usage.FOR_NVCC,
            not_for_nvcc="|".join(map(re.escape, _NOT_FOR_NVCC.split())).replace("\\-", "-"),
        )

    def _nvcc_flags(self) -> list[str]:
        flags = ["-Wno-deprecated-gpu-targets"]
        if self.toolkit.homes[1:]:  # Left alone, nvcc would guess from the host compiler.
            folder = self.toolkit.nvcc_target
            flags += [f"--target-directory={folder}"] if folder else []
        for arch in self.archs.every:
            if arch in self.archs.sass:
                flags.append(f"-gencode=arch=compute_{arch},code=sm_{arch}")
            if arch in self.archs.ptx:
                flags.append(f"-gencode=arch=compute_{arch},code=compute_{arch}")
        return flags

    def _clang_flags(self, clang: Compiler) -> list[str]:
        return [
            *("-x", "cuda", f"--cuda-path={self.toolkit.clang_root}"),
            *toolchain.guest_clang_flags(self.host, clang),
            *(f"--cuda-gpu-arch=sm_{arch}" for arch in self.archs.sass),
            "--no-cuda-include-ptx=all",
            *(f"--cuda-include-ptx=sm_{arch}" for arch in self.archs.ptx),
        ]

    def editor_flags(self) -> list[str]:
        """For a clangd that may be older than the toolkit."""
        toolkit, stand_ins = self.toolkit, CLANGS_HEADERS.folder
        return [
            *("clang++", "-x", "cuda", "--cuda-host-only", "-std=c++17"),
            f"--cuda-path={toolkit.clang_root}",
            *([f"--target={self.host.triple.multiarch}"] if self.host.cross else []),
            *("--no-cuda-version-check", "-Wno-unknown-cuda-version", "-idirafter", stand_ins),
            *(["-D_NV_RSQRT_SPECIFIER="] if toolkit.version >= (13, 1) else []),
            *(flag for flag in self.copts if flag.startswith(("-D", "-U"))),
        ]

    def _relocatable_flags(self) -> list[str]:
        if not self.clang:
            return ["-rdc=true"]
        # Only clang itself could link the objects of its newer driver.
        older_driver = ["--no-offload-new-driver"] if self.clang.version.major >= 15 else []
        return ["-fgpu-rdc", *older_driver]
