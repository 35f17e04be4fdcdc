"""CUDA toolkits: where they are, how each is laid out, and what it says that it supports."""

import functools
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bzconf.base import process
from bzconf.base.elf import built_for
from bzconf.base.errors import Change, Fix, Impossible
from bzconf.base.textfile import read_system_file
from bzconf.base.triple import family_of
from bzconf.base.version import Version
from bzconf.features.cuda.arch import CudaArch
from bzconf.machine.host import Host
from bzconf.state.cache import digest
from bzconf.state.content import content_digest
from bzconf.toolchain.compiler import Unusable

_ROOTS = (
    "usr/local/cuda*",
    "opt/cuda*",
    "opt/nvidia/cuda*",
    "opt/nvidia/hpc_sdk/*/*/cuda/*.*",
    "usr/lib/nvidia-cuda-toolkit",
)
# Where nvcc is, below a folder that a user might give as the toolkit.
_NVCC_BELOW = ("bin/nvcc", "nvcc", "cu*/bin/nvcc", "nvidia/cu*/bin/nvcc", "cuda/*.*/bin/nvcc")
_FIX = "give the folder that holds bin/nvcc."
_JETSON = "aarch64-linux"  # Up to CUDA 12. Servers have sbsa-linux, which from 13 on serves both.


class Home(NamedTuple):
    """A toolkit's headers and runtime library for one CPU family."""

    name: str  # Its folder in `targets`, if it is there.
    family: str
    include_dir: str
    cudart: str  # The static runtime library.
    cudart_shared: str | None


@dataclass(frozen=True)
class Toolkit:
    """A CUDA toolkit, in any layout."""

    root: str
    version: Version  # Major and minor.
    nvcc: str
    home: Home  # The one in use; at first, this machine's if it has that.
    homes: tuple[Home, ...]
    clang_root: str  # The folder that has `include` and `nvvm/libdevice`.
    layout: str  # standard, conda, wheel, debian or hpc-sdk
    archs: tuple[CudaArch, ...]
    newest_gcc: int | None = None  # As its header states. Only nvcc itself refuses a compiler.
    newest_clang: int | None = None
    files: tuple[str, ...] = ()

    @functools.cached_property
    def digest(self) -> str:
        """Of its programs and its runtime, which are read only for a toolkit that is tried."""
        return digest(self.version, process.parallel(content_digest, self.files))

    @property
    def nvcc_target(self) -> str:
        """The folder in `targets` to name to nvcc. conda's nvcc seeks its own programs there."""
        home = self.home
        is_whole = home.include_dir.startswith(f"{self.root}/targets/{home.name}/")
        if self.layout == "conda":
            is_whole = os.path.exists(f"{self.root}/targets/{home.name}/nvvm")
        name = (home if is_whole else self.homes[0]).name
        return name or (".." if any(other.name for other in self.homes) else "")

    def __str__(self) -> str:
        return f"CUDA {self.version} ({self.root})"


def candidates(host: Host) -> list[Path]:
    """Each nvcc that might be the start of a toolkit."""
    variables = ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT")
    roots = [Path(host.env[name]) for name in variables if host.env.get(name)]
    roots += host.conda_prefixes()
    roots += [root for pattern in _ROOTS for root in host.glob(pattern)]
    roots += [root for site in host.python_sites() for root in host.glob("nvidia/cu*", site)]
    folders = [*host.folders(), *(root / "bin" for root in roots)]
    found = (nvcc for folder in folders for nvcc in host.glob("nvcc", folder))
    return list(dict.fromkeys(nvcc.resolve() for nvcc in found))


def everything(host: Host) -> list[Toolkit | Unusable]:
    found = process.parallel(lambda nvcc: identify(host, nvcc), candidates(host))
    return list(dict.fromkeys(found))


def at(host: Host, stated: str) -> Toolkit | Unusable:
    """The toolkit that a user means by a folder, or by the path of its nvcc."""
    path = Path(stated)
    found = [nvcc for pattern in _NVCC_BELOW for nvcc in reversed(host.glob(pattern, path))]
    if os.path.isfile(path):
        found = [path]
    elif path.parts[-2:] == ("lib", "cuda"):  # Debian's stand-in for a root has an empty bin.
        found += host.glob("nvidia-cuda-toolkit/bin/nvcc", path.parent)
    if not found:
        return Unusable(stated, "has no nvcc" if os.path.exists(path) else "does not exist", _FIX)
    return identify(host, found[0].resolve())


def identify(host: Host, nvcc: Path) -> Toolkit | Unusable:
    nvcc = _unwrap(host, nvcc)
    root = nvcc.parent.parent
    banner = host.ask([str(nvcc), "--version"])
    release = re.search(r"release (\d+)\.(\d+)", banner.stdout)
    if not release:
        return Unusable(str(root), f"has an nvcc that does not run: {banner.complaint}", _FIX)
    top = root.parent.parent if root.name == "nvidia-cuda-toolkit" else root
    homes = _homes(host, top, release[1])
    if not homes:
        has_header = host.glob("include/cuda_runtime.h", top) or host.glob(
            "targets/*/include/cuda_runtime.h", top
        )
        return Unusable(
            str(root),
            f"has nvcc but no {'libcudart_static.a' if has_header else 'cuda_runtime.h'}",
            "install the toolkit's runtime and its headers (cuda-cudart-dev, nvidia-cuda-runtime).",
        )
    header = Path(homes[0].include_dir, "cuda_runtime.h")
    if not (archs := _archs(host, str(nvcc))):
        return Unusable(str(root), "has an nvcc that names no architecture", "reinstall it.")
    limits = header.with_name("crt") / "host_config.h"
    newest_gcc, newest_clang = parse_host_limits(read_system_file(limits))
    clang_roots = [header.parent.parent, root, root.parent / "cuda"]
    clang_root = next((r for r in clang_roots if (r / "nvvm/libdevice").exists()), root)
    files = [nvcc, nvcc.parent, nvcc.with_name("ptxas"), header.parent, header, limits]
    files += [Path(home.cudart) for home in homes]
    files += [clang_root / "nvvm/bin/cicc", nvcc.with_name("nvcc.profile")]
    return Toolkit(
        root=str(top),
        version=Version(map(int, release.groups())),
        nvcc=str(nvcc),
        home=homes[0],
        homes=homes,
        clang_root=str(clang_root),
        layout=_layout(root),
        archs=archs,
        newest_gcc=newest_gcc,
        newest_clang=newest_clang,
        files=tuple(host.cache.watch(files)),
    )


def _homes(host: Host, top: Path, major: str) -> tuple[Home, ...]:
    """This machine's comes first. A library itself says which CPUs it is for."""
    here, found = family_of(platform.machine()), dict[Path, Home]()
    folders = [*host.glob("targets/*", top), top]
    with_headers = [folder for folder in folders if host.glob("include/cuda_runtime.h", folder)]
    # The headers are the same for every CPU, and the runtime's wheel has only a part of them.
    whole = [folder for folder in with_headers if (folder / "include/crt").exists()] or with_headers
    for folder in folders if whole else ():
        headers = folder if folder in whole else whole[-1]
        for sub in ("lib64", "lib", "lib/*-linux-gnu"):
            for cudart in host.glob(f"{sub}/libcudart_static.a", folder):
                shared = next(map(str, host.glob(f"libcudart.so.{major}", cudart.parent)), None)
                name, family = "" if folder == top else folder.name, built_for(str(cudart)) or here
                home = Home(name, family, str(headers / "include"), str(cudart), shared)
                found.setdefault(cudart.resolve(), home)
    return tuple(sorted(found.values(), key=lambda home: home.family != here))


def home_for(toolkit: Toolkit, family: str, *, is_jetson: bool) -> Home:
    """The headers and libraries for a CPU family. Raises if the toolkit has none."""
    major, minor = toolkit.version
    homes = [home for home in toolkit.homes if home.family == family]
    homes.sort(key=lambda home: (home.name == _JETSON) != is_jetson)
    if is_jetson and major < 13:
        homes = [home for home in homes if home.name != "sbsa-linux"]
    if homes:
        return homes[0]
    kind = "aarch64" if is_jetson and major < 13 else "sbsa"
    fixes = {
        "conda": "add conda's package cuda-nvcc_linux-aarch64 to that environment",
        "wheel": "unpack AArch64's wheel of nvidia-cuda-runtime, and move its lib folder to "
        f"{toolkit.root}/targets/sbsa-linux/lib",
    }
    fix = fixes.get(toolkit.layout, f"install NVIDIA's package cuda-cross-{kind}-{major}-{minor}")
    if family != "aarch64":
        fix = Fix("choose another", Change("cuda-path"))
    raise Impossible(
        f"{toolkit} has no runtime library for {'a Jetson' if is_jetson else family}.",
        Fix(fix, "; or ", Change("cuda", False), "."),
        option="cuda-path",
    )


def parse_host_limits(header: str) -> tuple[int | None, int | None]:
    """The newest gcc and clang that `crt/host_config.h` lets through."""
    gcc = re.findall(r"^#if __GNUC__ > (\d+)\s*$", header, re.MULTILINE)
    # Blocks for other platforms come first, and the one for Linux last.
    clang = re.findall(r"^#if \(__clang_major__ >= +(\d+)\)", header, re.MULTILINE)
    return (int(gcc[-1]) if gcc else None, int(clang[-1]) - 1 if clang else None)


def _unwrap(host: Host, nvcc: Path) -> Path:
    """The nvcc that a wrapper script starts. A real one has its profile beside it."""
    if nvcc.with_name("nvcc.profile").exists() and nvcc.parent.name == "bin":
        return nvcc
    result = host.ask([str(nvcc), "--dryrun", "-E", "-x", "cu", os.devnull])
    here = re.search(r"^#\$ _HERE_=(.+)", result.stderr, re.MULTILINE)
    return Path(here[1], "nvcc").resolve() if here else nvcc


def _archs(host: Host, nvcc: str) -> tuple[CudaArch, ...]:
    def named(option: str) -> set[CudaArch]:
        words = re.findall(r"\bsm_\d+[af]?\b", host.ask([nvcc, option]).stdout)
        return set(filter(None, map(CudaArch.parse, words)))

    # Only the help text has the `a` and `f` forms, but its examples name removed architectures.
    listed, in_help = process.parallel(named, ["--list-gpu-code", "--help"])
    suffixed = {arch for arch in in_help if CudaArch(arch.number) in listed}
    return tuple(sorted(listed | suffixed or in_help))


def _layout(root: Path) -> str:
    if (root / "conda-meta").exists():
        return "conda"
    if root.name == "nvidia-cuda-toolkit":
        return "debian"
    if root.parent.name == "nvidia" and re.fullmatch(r"cu\d+", root.name):
        return "wheel"
    return "hpc-sdk" if "hpc_sdk" in root.parts else "standard"
