"""The command that compiles a CUDA source. The proof and `cuda_library` run the same one."""

import os
import re
from typing import NamedTuple

from bzconf.errors import Impossible
from bzconf.model.cuda_arch import Archs
from bzconf.model.tools import Compiler, Toolkit


class CudaCommand(NamedTuple):
    """`clang` is None for nvcc."""

    toolkit: Toolkit
    archs: Archs
    host: Compiler
    clang: Compiler | None = None

    @property
    def compiler(self) -> str:
        return "clang" if self.clang else "nvcc"

    @property
    def pair(self) -> str:
        return f"{self.host.family}+{self.compiler}"

    @property
    def path(self) -> str:
        """PATH for the command: clang seeks ptxas there, and must find this toolkit's."""
        return f"{os.path.dirname(self.toolkit.nvcc)}:/usr/local/bin:/usr/bin:/bin"

    @property
    def argv(self) -> tuple[str, ...]:
        """All but the flags of the build and the names of the files."""
        digests = (tool.digest for tool in (self.toolkit, self.clang) if tool)
        return (
            *(self._clang(self.clang) if self.clang else self._nvcc()),
            f"-DBZCONF_CUDA_{'_'.join(digests)}",  # A replaced toolkit must cause a rebuild.
        )

    def _nvcc(self) -> list[str]:
        argv = [
            self.toolkit.nvcc,
            "-x",
            "cu",
            "-ccbin",
            self.host.path,
            "-Wno-deprecated-gpu-targets",
        ]
        for arch in self.archs.every:
            codes = [f"sm_{arch}"] * (arch in self.archs.sass)
            codes += [f"compute_{arch}"] * (arch in self.archs.ptx)
            argv += [f"-gencode=arch=compute_{arch},code={code}" for code in codes]
        return argv

    def _clang(self, clang: Compiler) -> list[str]:
        return [
            *(clang.path, "-x", "cuda", f"--cuda-path={self.toolkit.clang_root}"),
            *_library_of(self.host, clang),
            "-Wno-unknown-cuda-version",
            *(f"--cuda-gpu-arch=sm_{arch}" for arch in self.archs.sass),
            "--no-cuda-include-ptx=all",
            *(f"--cuda-include-ptx=sm_{arch}" for arch in self.archs.ptx),
        ]

    def check(self) -> None:
        """Refuse what the command would accept, but not build as asked."""
        alone = [arch for arch in self.archs.ptx if arch not in self.archs.sass]
        if self.clang and alone:
            raise Impossible(
                f"clang cannot build PTX without binary code ({alone[0]}-virtual).",
                f"write {alone[0].dotted}, or pass --cuda-compiler nvcc.",
                option="cuda-compiler",
            )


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
