"""Installs of ROCm: where they are, their parts, and the architectures that each can build for."""

import os
import platform
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from bzconf.base import elf, process
from bzconf.base.triple import family_of
from bzconf.base.version import Version
from bzconf.features.hip import arch
from bzconf.libraries import prefix
from bzconf.machine.host import Host
from bzconf.toolchain import identify
from bzconf.toolchain.compiler import Compiler, Unusable

_LIB = ("lib", "lib64", "lib/*-linux-gnu")
_BITCODE = ("amdgcn/bitcode", *(f"{lib}/amdgcn/bitcode" for lib in _LIB))
_BITCODE_OF_CLANG = ("lib/clang/*/amdgcn/bitcode", "lib/clang/*/lib/amdgcn/bitcode")
_OWN_CLANG = ("llvm/bin/clang", "lib/llvm/bin/clang")
_FIX = "give the folder that holds include/hip, such as /opt/rocm."


class Rocm(NamedTuple):
    root: str
    version: Version  # HIP's.
    clang: Compiler
    runtime: str  # The shared library.
    bitcode: str  # The folder of its device libraries.
    compiler_archs: tuple[str, ...]
    archs: tuple[str, ...]  # Those that the device libraries have too.

    @property
    def gpu_archs(self) -> list[str]:
        return list(filter(arch.is_of_one_gpu, self.archs))

    def __str__(self) -> str:
        return f"HIP {Version(self.version[:2])} ({self.root})"


def roots(host: Host) -> list[Path]:
    """Each folder that looks like an install. No process is started."""
    found = [Path(value) for name in ("ROCM_PATH", "HIP_PATH") if (value := host.variable(name))]
    if hipcc := host.which("hipcc"):
        found.append(Path(hipcc).resolve().parents[1])
    others = [*host.conda_prefixes(), *host.glob("opt/rocm*"), *host.glob("opt/rocm/core-*")]
    found += [root for root in others if host.glob("lib*/libamdhip64.so", root)]
    return list(dict.fromkeys(root.resolve() for root in found))


def everything(host: Host) -> list[Rocm | Unusable]:
    return process.parallel(lambda root: at(host, str(root)), roots(host))


def at(host: Host, stated: str) -> Rocm | Unusable:
    """The install that a user means by a folder, or by the path of its hipcc."""
    root = Path(stated).resolve()
    root = root.parents[1] if root.is_file() else root
    header = _first(host, root, ["include/hip/hip_version.h"])
    runtime = _first(host, root, (f"{lib}/libamdhip64.so" for lib in _LIB), is_library=True)
    version = prefix.version_in([header], "HIP") if header else None
    if not os.path.exists(stated):
        return Unusable(stated, "does not exist", _FIX)
    if not version or not runtime:
        fix = "install HIP's compiler and headers (the package hipcc, or hip-dev)."
        lack = "libamdhip64.so" if version else "include/hip"
        return Unusable(str(root), f"has no {lack}", fix if version or runtime else _FIX)
    clang = _clang(host, root)
    if isinstance(clang, Unusable):
        return Unusable(str(root), f"has a compiler, {clang.path}, that {clang.reason}", clang.fix)
    bitcode = _first(host, root, (f"{sub}/ockl.bc" for sub in _BITCODE))
    home = Path(clang.path).resolve().parents[1]
    bitcode = bitcode or _first(host, home, (f"{sub}/ockl.bc" for sub in _BITCODE_OF_CLANG))
    if not bitcode:
        return Unusable(
            str(root), "has no device libraries", "install the package rocm-device-libs."
        )
    question = [clang.path, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-print-supported-cpus"]
    said = host.ask(question)
    known = arch.in_order(re.findall(r"(?m)^\s*(gfx[\w-]+)$", said.stdout + said.stderr))
    files = {path.name for path in host.glob("oclc_isa_version_*.bc", bitcode.parent)}
    usable = [name for name in known if f"oclc_isa_version_{name[3:]}.bc" in files]
    if not any(map(arch.is_of_one_gpu, usable)):
        return Unusable(str(root), f"has {clang}, which builds for no AMD GPU", "reinstall ROCm.")
    if clang.version.major >= 19:  # SPIR-V is not a processor, and needs no device library.
        known.append(arch.SPIRV)
        usable.append(arch.SPIRV)
    return Rocm(
        str(root), version, clang, str(runtime), str(bitcode.parent), tuple(known), tuple(usable)
    )


def _first(
    host: Host, root: Path, patterns: Iterable[str], *, is_library: bool = False
) -> Path | None:
    here = family_of(platform.machine())
    for path in (path for pattern in patterns for path in host.glob(pattern, root)):
        if not is_library or elf.built_for(str(path)) in (here, None):
            return path
    return None


def _clang(host: Host, root: Path) -> Compiler | Unusable:
    """AMD's installs have their own. In a distribution's, only hipcc knows the right one."""
    path = _first(host, root, _OWN_CLANG)
    if not path and (hipcc := _first(host, root, ["bin/hipcc"])):
        # Unless it is told both, it turns to nvcc, or asks for a GPU.
        env = {**host.tool_env, "HIP_PLATFORM": "amd", "HIPCC_VERBOSE": "1"}
        said = host.ask([str(hipcc), "--offload-arch=gfx906", "--version"], env=env).stdout
        if command := re.search(
            r'^hipcc-cmd: +"?(/.*?clang)(?:\+\+)?([\w.-]*)', said, re.MULTILINE
        ):
            path = Path(command[1] + command[2])
    path = path or _first(host, root, ["bin/clang"])
    if not path:
        return Unusable("clang", "is missing", "install the package hipcc.")
    return identify.identify(host, os.path.realpath(path), host.tool_env)
