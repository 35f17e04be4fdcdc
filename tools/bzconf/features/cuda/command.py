"""The script that compiles a CUDA source. The proof and `cuda_library` run the very same one."""

import functools
import os
import re
from dataclasses import dataclass

from bzconf.base.render import render
from bzconf.features.cuda.arch import Archs
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.toolchain.compiler import Compiler

# nvcc hands its host compiler code of its own writing, which these warnings find fault with.
_NOT_FOR_NVCC = """pedantic old-style-cast everything useless-cast cast-qual cast-align undef
    missing-declarations missing-prototypes missing-variable-declarations redundant-decls
    zero-as-null-pointer-constant reserved-identifier reserved-id-macro gnu-line-marker gnu
    extra-semi extra-semi-stmt sign-conversion conversion unused-macros effc++ global-constructors
    long-long overlength-strings"""


@dataclass(frozen=True)
class CudaCommand:
    """`clang` is None for nvcc."""

    toolkit: Toolkit
    archs: Archs
    host: Compiler
    clang: Compiler | None = None
    copts: tuple[str, ...] = ()

    @property
    def compiler(self) -> str:
        return "clang" if self.clang else "nvcc"

    @property
    def pair(self) -> str:
        return f"{self.host.family}+{self.compiler}"

    @functools.cached_property
    def script(self) -> str:
        digests = "_".join(tool.digest for tool in (self.toolkit, self.clang) if tool)
        return render(
            "features/cuda/templates/compile.sh",
            # clang seeks ptxas on PATH, and must find this toolkit's.
            path=f"{os.path.dirname(self.toolkit.nvcc)}:/usr/local/bin:/usr/bin:/bin",
            nvcc=None if self.clang else self.toolkit.nvcc,
            clang=self.clang.path if self.clang and self.clang != self.host else None,
            # The macro makes a replaced toolkit cause a rebuild.
            flags=[*self._flags(), f"-DBZCONF_CUDA_{digests}"],
            copts=self.copts,
            not_for_nvcc="|".join(map(re.escape, _NOT_FOR_NVCC.split())).replace("\\-", "-"),
        )

    def _flags(self) -> list[str]:
        if self.clang:
            return [
                *("-x", "cuda", f"--cuda-path={self.toolkit.clang_root}"),
                *_library_of(self.host, self.clang),
                *(f"--cuda-gpu-arch=sm_{arch}" for arch in self.archs.sass),
                "--no-cuda-include-ptx=all",
                *(f"--cuda-include-ptx=sm_{arch}" for arch in self.archs.ptx),
            ]
        flags = ["-x", "cu", "-Wno-deprecated-gpu-targets"]
        for arch in self.archs.every:
            if arch in self.archs.sass:
                flags.append(f"-gencode=arch=compute_{arch},code=sm_{arch}")
            if arch in self.archs.ptx:
                flags.append(f"-gencode=arch=compute_{arch},code=compute_{arch}")
        return flags


def _library_of(host: Compiler, clang: Compiler) -> list[str]:
    """Make clang compile against the C and C++ libraries that a gcc host will link."""
    if host.family != "gcc" or clang.version.major < 16:
        return []
    flags = []
    for folder in map(os.path.normpath, host.include_dirs):
        if match := re.fullmatch(r"(.*/gcc/[^/]+/[0-9.]+)/include", folder):
            flags.append(f"--gcc-install-dir={match[1]}")
        elif match := re.fullmatch(r"(.*/sysroot)/usr/include", folder):
            flags.append(f"--sysroot={match[1]}")
    return flags
