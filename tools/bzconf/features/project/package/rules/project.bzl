"""The rule for Python's extension modules."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")

_PYTHON = Label("//third_party/bzconf/deps:python")

def python_extension(name, srcs = [], deps = [], copts = [], **kwargs):
    """Builds NAME.so, a module for the chosen Python. Skipped where that has no headers.

    Args:
      name: The module's name. The target of this name has that one file.
      srcs: C and C++ sources.
      deps: Libraries, which are linked in. Python's own headers need no mention.
      copts: Flags for the compiler.
      **kwargs: Other attributes of cc_binary.
    """

    # A library of its own, since `deps` may name Python too, and Bazel refuses a label twice.
    inner = {key: kwargs[key] for key in ["target_compatible_with", "testonly"] if key in kwargs}
    cc_library(name = name + "_python", tags = ["manual"], deps = [_PYTHON], **inner)

    # PyTorch's modules take their name from this macro.
    local_defines = kwargs.pop("local_defines", [])
    if "TORCH_EXTENSION_NAME" not in str([copts, local_defines, kwargs.get("defines")]):
        local_defines = local_defines + ["TORCH_EXTENSION_NAME=" + name.split("/")[-1].split(".")[0]]
    cc_binary(
        name = name + ".so",
        srcs = srcs,
        copts = copts,
        linkopts = kwargs.pop("linkopts", []) + select({
            Label("@platforms//os:macos"): ["-Wl,-undefined,dynamic_lookup"],
            "//conditions:default": [],
        }),
        linkshared = True,
        local_defines = local_defines,
        deps = deps + [name + "_python"],
        **kwargs
    )
    shown = {key: kwargs[key] for key in ["tags", "visibility"] if key in kwargs}
    native.filegroup(name = name, srcs = [name + ".so"], data = [name + ".so"], **(inner | shown))
