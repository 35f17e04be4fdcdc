"""The rule for HIP sources."""

load(":gpu.bzl", "gpu_library")
load(":gpu_toolchain.bzl", "gpu_language")

def hip_library(name, srcs = [], hdrs = [], deps = [], copts = [], defines = [], includes = [], **kwargs):
    """A library of HIP sources, for the `deps` of any cc_* rule. Skipped where HIP is off.

    Args:
      name: The target's name.
      srcs: HIP sources, and private headers.
      hdrs: Public headers.
      deps: C++ or HIP libraries.
      copts: Flags for the HIP compiler.
      defines: Macros for this library and its dependents.
      includes: Include folders for this library and its dependents.
      **kwargs: `local_defines`, `host_copts`, and those of cc_library that mean the same here.
    """
    gpu_library(gpu_language("hip"), name, srcs, hdrs, deps, copts, defines, includes, False, kwargs)
