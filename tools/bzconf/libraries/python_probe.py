"""Prints what a Python says of itself, or of one of its packages, as JSON.

The chosen Python runs this file, so it imports nothing of bzconf's and works from Python 3.8 on.
"""

from __future__ import annotations

import ast
import importlib
import importlib.util
import json
import os
import platform
import re
import sys
import sysconfig
from typing import Any


def interpreter() -> dict[str, Any]:
    variable = sysconfig.get_config_var
    library, library_dirs = variable("LDVERSION"), [variable("LIBDIR"), variable("LIBPL")]
    if sys.platform == "win32":
        library = variable("py_version_nodot") + ("t" if variable("Py_GIL_DISABLED") else "")
        library_dirs = [os.path.join(sys.base_prefix, "libs")]
    return {
        "version": platform.python_version(),
        "executable": sys.executable,
        "prefix": sys.prefix,
        "machine": platform.machine(),
        "path": sys.path,
        "include_dirs": [sysconfig.get_path("include"), variable("INCLUDEPY")],
        "library": "python" + (library or ""),
        "library_dirs": library_dirs,
        "system_libs": f"{variable('LIBS') or ''} {variable('SYSLIBS') or ''}",
        "pkg_config_dir": variable("LIBPC"),
    }


def _numpy(numpy: Any) -> dict[str, Any]:
    return {"cflags": ["-I" + numpy.get_include()]}


def _pybind11(pybind11: Any) -> dict[str, Any]:
    return {"cflags": ["-I" + pybind11.get_include()]}


def _nanobind(nanobind: Any) -> dict[str, Any]:
    home = os.path.dirname(nanobind.include_dir())
    folders = ["include", "src", "ext/robin_map/include"]
    cflags = ["-std=c++17", *("-I" + os.path.join(home, name) for name in folders)]
    if sysconfig.get_config_var("Py_GIL_DISABLED"):  # Or each module would turn the lock back on.
        cflags.append("-DNB_FREE_THREADED")
    return {"cflags": cflags}


def _torch(torch: Any) -> dict[str, Any]:
    home = os.path.dirname(torch.__file__)
    with open(f"{home}/share/cmake/Torch/TorchConfig.cmake", encoding="utf-8") as file:
        standard = re.search(r"CXX_STANDARD (\d+)", file.read())
    cflags = [f"-I{home}/include", f"-I{home}/include/torch/csrc/api/include"]
    cflags.append(f"-std=c++{standard[1] if standard else 17}")
    if sys.platform == "linux":
        cflags.append(f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}")
    libs = [f"-L{home}/lib", "-ltorch", "-ltorch_cpu", "-lc10"]
    # Code for the CPU must load with any build of PyTorch, and a program cannot load Python's part.
    if_needed = ["-ltorch_python"] if sys.platform == "linux" else []
    if torch.version.cuda:
        if_needed += ["-ltorch_cuda", "-lc10_cuda"]
    if getattr(torch.version, "hip", None):
        cflags += ["-D__HIP_PLATFORM_AMD__=1", "-DUSE_ROCM=1", "-DHIPBLAS_V2"]
        if_needed += ["-ltorch_hip", "-lc10_hip"]
        if os.path.exists(f"{home}/lib/libamdhip64.so"):  # A wheel brings HIP's runtime along.
            if_needed.append("-lamdhip64")
    if sys.platform == "linux":
        if_needed = ["-Wl,--push-state,--as-needed", *if_needed, "-Wl,--pop-state"]
    return {
        "cflags": cflags,
        "libs": [*libs, *if_needed],
        "cuda": torch.version.cuda,
        "nvcc_flags": _nvcc_flags(f"{home}/utils/cpp_extension.py"),
    }


def _nvcc_flags(path: str) -> list[str]:
    """PyTorch's module is only read, since its import needs setuptools and looks for a GPU."""
    if not os.path.exists(path):
        return []
    with open(path, encoding="utf-8") as file:
        listed = re.search(r"(?ms)^COMMON_NVCC_FLAGS = (\[.*?\])", file.read())
    return ast.literal_eval(listed[1]) if listed else []


def _tensorflow(tensorflow: Any) -> dict[str, Any]:
    config = tensorflow.sysconfig
    built = config.get_build_info()
    return {
        "cflags": ["-std=c++14", *config.get_compile_flags()],
        "libs": config.get_link_flags(),
        "cuda": built.get("cuda_version") if built.get("is_cuda_build") else None,
    }


def _jax(jax: Any) -> dict[str, Any]:
    home = os.path.dirname(importlib.import_module("jaxlib").__file__ or "")
    plugins = [n for n in range(11, 20) if importlib.util.find_spec(f"jax_cuda{n}_plugin")]
    return {
        "cflags": ["-std=c++17", f"-I{home}/include"],
        "cuda": str(plugins[-1]) if plugins else None,
    }


PACKAGES = {
    "numpy": _numpy,
    "pybind11": _pybind11,
    "nanobind": _nanobind,
    "torch": _torch,
    "tensorflow": _tensorflow,
    "jax": _jax,
}


def package(name: str) -> dict[str, Any]:
    if not importlib.util.find_spec(name):
        return {"problem": "is not installed"}
    try:
        module = importlib.import_module(name)
        said = {"version": str(module.__version__), "file": module.__file__}
        return {**said, "libs": [], **PACKAGES[name](module)}
    except Exception as error:  # An import can raise anything.
        return {"problem": f"cannot be imported ({type(error).__name__}: {error})"}


if __name__ == "__main__":
    del sys.path[0]  # This folder's modules must not hide the environment's.
    print("\n" + json.dumps(package(sys.argv[1]) if sys.argv[1:] else interpreter()))
