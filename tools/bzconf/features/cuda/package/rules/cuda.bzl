"""The rules for CUDA sources."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load(":gpu.bzl", "gpu_library", "gpu_program")
load(":gpu_toolchain.bzl", "gpu_language", "skip_note")

_CUDA = gpu_language("cuda")

def cuda_library(name, srcs = [], hdrs = [], deps = [], copts = [], defines = [], includes = [], rdc = False, **kwargs):
    """A library of CUDA sources, for the `deps` of any cc_* rule. Skipped where CUDA is off.

    Args:
      name: The target's name.
      srcs: CUDA sources, and private headers.
      hdrs: Public headers.
      deps: C++ or CUDA libraries.
      copts: Flags for the CUDA compiler.
      defines: Macros for this library and its dependents.
      includes: Include folders for this library and its dependents.
      rdc: Lets its device code call, and be called by, that of other files with `rdc`.
      **kwargs: `local_defines`, `host_copts`, and those of cc_library that mean the same here.
    """
    gpu_library(_CUDA, name, srcs, hdrs, deps, copts, defines, includes, rdc, kwargs)

def cuda_binary(name, srcs = [], deps = [], copts = [], defines = [], includes = [], rdc = None, **kwargs):
    """A program, or with `linkshared` a shared library, that device-links all its `rdc` code.

    Args:
      name: The target's name.
      srcs: CUDA sources, and headers.
      deps: C++ or CUDA libraries.
      copts: Flags for the CUDA compiler.
      defines: Macros.
      includes: Include folders.
      rdc: As for cuda_library. By default it is on if any library below has it.
      **kwargs: `host_copts`, and the other attributes of cc_binary.
    """
    gpu_program(_CUDA, cc_binary, name, srcs, deps, copts, defines, includes, rdc, kwargs)

def cuda_test(name, srcs = [], deps = [], copts = [], defines = [], includes = [], rdc = None, **kwargs):
    """A test that needs an NVIDIA GPU. Where there is none, it is built and not run.

    Args:
      name: The target's name.
      srcs: CUDA sources, and headers.
      deps: C++ or CUDA libraries.
      copts: Flags for the CUDA compiler.
      defines: Macros.
      includes: Include folders.
      rdc: As for cuda_binary.
      **kwargs: `host_copts`, and the other attributes of cc_test.
    """
    note = name + "_skip_note"
    skip_note(name = note, reason = _CUDA.skip_reason, tags = ["manual"], test = name, visibility = ["//visibility:private"])
    kwargs["data"] = kwargs.get("data", []) + [note]
    kwargs["tags"] = depset(kwargs.get("tags", []) + ["requires-gpu", "requires-gpu-nvidia"]).to_list()
    kwargs["testonly"] = True

    # A scheduler hands out GPUs by the first two, and a container finds the driver by the third.
    inherited = ["CUDA_DEVICE_ORDER", "CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH"]
    kwargs["env_inherit"] = kwargs.get("env_inherit", []) + inherited
    gpu_program(_CUDA, cc_test, name, srcs, deps, copts, defines, includes, rdc, kwargs)
