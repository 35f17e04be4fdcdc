"""NVIDIA's libraries: what their files are called, and how to find them below a folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bzconf.base import elf
from bzconf.base.textfile import read_system_file
from bzconf.base.version import Version
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.libraries import from_flags, linking, prefix
from bzconf.libraries.dependency import Dependency
from bzconf.machine.host import Host

_INCLUDE = (
    *("include", "include/*-linux-gnu", "targets/*/include", "extras/CUPTI/include"),
    *("include/cccl", "targets/*/include/cccl"),
)
_LIB = ("lib64", "lib", "lib/*-linux-gnu", "targets/*/lib", "extras/CUPTI/lib64")


class Layout(NamedTuple):
    title: str
    header: str
    header_glob: str  # All of its headers, in the folder that has `header`.
    stem: str  # Of its shared library. Empty if it has only headers.
    function: str  # One that must link.
    packages: str  # In conda, and as a wheel.
    version_glob: str = ""  # Empty where it has the toolkit's version.
    macros: str = ""  # A pattern for the start of the version macros' names.


LAYOUTS = {
    "cudnn": Layout(
        "cuDNN",
        "cudnn.h",
        "cudnn*.h",
        "cudnn",
        "cudnnGetVersion",
        "cudnn nvidia-cudnn-cu{major}",
        "cudnn_version*.h",
        "CUDNN",
    ),
    "nccl": Layout(
        "NCCL",
        "nccl.h",
        "nccl*",
        "nccl",
        "ncclGetVersion",
        "nccl nvidia-nccl-cu{major}",
        "nccl*.h",
        "NCCL",
    ),
    "tensorrt": Layout(
        "TensorRT",
        "NvInfer.h",
        "Nv*.h",
        "nvinfer",
        "getInferLibVersion",
        "",
        "NvInferVersion*.h",
        "(?:NV_TENSORRT|TRT)",
    ),
    "cublas": Layout(
        "cuBLAS",
        "cublas_v2.h",
        "cublas*.h",
        "cublas",
        "cublasCreate_v2",
        "libcublas-dev nvidia-cublas",
        "cublas_api.h",
        "CUBLAS",
    ),
    "cublaslt": Layout(
        "cuBLASLt",
        "cublasLt.h",
        "cublas*.h",
        "cublasLt",
        "cublasLtCreate",
        "libcublas-dev nvidia-cublas",
        "cublas_api.h",
        "CUBLAS",
    ),
    "cufft": Layout(
        "cuFFT",
        "cufft.h",
        "cu*ft*.h",
        "cufft",
        "cufftGetVersion",
        "libcufft-dev nvidia-cufft",
        "cufft.h",
        "CUFFT",
    ),
    "curand": Layout(
        "cuRAND",
        "curand.h",
        "curand*.h",
        "curand",
        "curandGetVersion",
        "libcurand-dev nvidia-curand",
        "curand.h",
        "CURAND",
    ),
    "cusolver": Layout(
        "cuSOLVER",
        "cusolverDn.h",
        "cusolver*.h",
        "cusolver",
        "cusolverDnCreate",
        "libcusolver-dev nvidia-cusolver",
        "cusolver_common.h",
        "CUSOLVER",
    ),
    "cusparse": Layout(
        "cuSPARSE",
        "cusparse.h",
        "cusparse*.h",
        "cusparse",
        "cusparseCreate",
        "libcusparse-dev nvidia-cusparse",
        "cusparse.h",
        "CUSPARSE",
    ),
    "nvrtc": Layout(
        "NVRTC", "nvrtc.h", "nvrtc.h", "nvrtc", "nvrtcVersion", "cuda-nvrtc-dev nvidia-cuda-nvrtc"
    ),
    "nvjitlink": Layout(
        "nvJitLink",
        "nvJitLink.h",
        "nvJitLink.h",
        "nvJitLink",
        "nvJitLinkCreate",
        "libnvjitlink-dev nvidia-nvjitlink",
    ),
    "cupti": Layout(
        "CUPTI", "cupti.h", "*", "cupti", "cuptiGetVersion", "cuda-cupti-dev nvidia-cuda-cupti"
    ),
    "nvtx": Layout(
        "NVTX", "nvtx3/nvToolsExt.h", "nvtx3", "", "nvtxMarkA", "cuda-nvtx-dev nvidia-nvtx"
    ),
    "cccl": Layout("CCCL", "thrust/version.h", "*", "", "", "cuda-cccl nvidia-cuda-cccl"),
    "cuda_driver": Layout(
        "the driver's stub", "cuda.h", "cuda*.h", "cuda", "cuInit", "cuda-driver-dev"
    ),
}


def below(host: Host, name: str, root: Path, toolkit: Toolkit | None) -> Iterator[Dependency]:
    """Each pair of headers and a shared library of the same major version."""
    layout = LAYOUTS[name]
    for folder in (path for sub in _INCLUDE for path in host.glob(sub, root)):
        headers = host.glob(layout.header, folder)
        version = _version(host, name, folder, toolkit) if headers else None
        if not version:
            continue
        found = Dependency(layout.title, version, "cuda", str(headers[0]), files=(str(headers[0]),))
        found = found._replace(include_dirs=(str(folder),))
        if not toolkit or not folder.resolve().is_relative_to(
            os.path.realpath(toolkit.home.include_dir)
        ):
            links = {f"include/{path.name}": str(path) for path in folder.glob(layout.header_glob)}
            found = found._replace(links=dict(sorted(links.items())), includes=("include",))
        if not layout.stem:
            yield from_flags.with_digest(host, found)
        for shared in _shared_files(host, name, root, version) if layout.stem else ():
            if not toolkit or elf.built_for(shared) == toolkit.home.family:
                yield from_flags.with_digest(host, _linking(found, name, shared), [shared])


def _shared_files(host: Host, name: str, root: Path, version: Version) -> list[str]:
    if name != "cuda_driver":
        file = f"lib{LAYOUTS[name].stem}.so.{version.major}"
        return [str(path) for sub in _LIB for path in host.glob(f"{sub}/{file}", root)]
    found = [path for sub in _LIB for path in host.glob(f"{sub}/stubs/libcuda.so", root)]
    # No wheel has the stub, but the driver's own library links as well.
    found += [path for sub in _LIB for path in host.glob(f"usr/{sub}/libcuda.so.1")]
    return list(map(str, found))


def _linking(found: Dependency, name: str, shared: str) -> Dependency:
    """By its real path: behind a symlink of Bazel's, it would not find the libraries beside it.

    A stub in the run path would be loaded in the driver's place.
    """
    run_path = [] if name == "cuda_driver" else linking.run_path_flags([os.path.dirname(shared)])
    return found._replace(location=shared, libraries=(shared,), linkopts=(shared, *run_path))


def _version(host: Host, name: str, folder: Path, toolkit: Toolkit | None) -> Version | None:
    layout = LAYOUTS[name]
    if name == "cccl":  # One number, such as 200802 for 2.8.2.
        stated = re.search(
            r"define THRUST_VERSION (\d+)(\d{3})(\d\d)", read_system_file(folder / layout.header)
        )
        return Version(map(int, stated.groups())) if stated else None
    if layout.version_glob:
        return prefix.version_in(host.glob(layout.version_glob, folder), layout.macros)
    return toolkit.version if toolkit else None


def how_to_install(name: str, toolkit: Toolkit) -> str:
    layout, (major, minor) = LAYOUTS[name], toolkit.version
    conda, _, wheel = layout.packages.format(major=major).partition(" ")
    if toolkit.layout == "conda" and conda:
        return f"install the conda package {conda} in {toolkit.root}"
    if toolkit.layout == "wheel" and wheel:
        return f"install the wheel {wheel} beside the toolkit"
    if toolkit.layout == "wheel" and name == "cuda_driver":
        return (
            "install NVIDIA's driver, or use a toolkit with cuda-driver-dev: no wheel has the stub"
        )
    if not conda.startswith(("lib", "cuda-")):
        return f"install {layout.title}, or give its root with --{name}-path"
    if toolkit.layout == "debian":
        return f"install the package {'libcupti-dev' if name == 'cupti' else 'nvidia-cuda-dev'}"
    system = conda.replace("cuda-nvtx-dev", "cuda-nvtx")
    return f"install NVIDIA's package {system}-{major}-{minor}"
