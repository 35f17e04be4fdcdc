"""The rule for Python's extension modules."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_binary", "cc_common", "cc_library")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")
load(":toolchain.bzl", "TOOLCHAIN_ATTRS", "TOOLCHAIN_TYPES")

_PYTHON = Label("//third_party/bzconf/deps:python")

_OwnCodeInfo = provider("A library's own linker inputs; or, if it has no code, those of its deps.", fields = ["inputs"])

def _own_code_impl(target, ctx):
    if CcInfo not in target or target.label.package.startswith(".bzconf/"):  # This machine's.
        return [_OwnCodeInfo(inputs = depset())]
    inputs = target[CcInfo].linking_context.linker_inputs.to_list()
    own = [one for one in inputs if one.owner == target.label and one.libraries]
    deps = getattr(ctx.rule.attr, "deps", [])
    below = [dep[_OwnCodeInfo].inputs for dep in deps if _OwnCodeInfo in dep] if type(deps) == "list" else []
    return [_OwnCodeInfo(inputs = depset(own) if own else depset(transitive = below))]

_own_code = aspect(implementation = _own_code_impl, attr_aspects = ["deps"])

def _linked_whole_impl(ctx):
    toolchain = find_cc_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    inputs = []
    for one in depset(transitive = [dep[_OwnCodeInfo].inputs for dep in ctx.attr.deps]).to_list():
        whole = [
            cc_common.create_library_to_link(
                actions = ctx.actions,
                alwayslink = True,
                cc_toolchain = toolchain,
                feature_configuration = features,
                pic_static_library = library.pic_static_library,
                static_library = library.static_library,
            )
            for library in one.libraries
            if (library.pic_static_library or library.static_library) and not library.alwayslink and
               (ctx.attr.linkstatic or not library.dynamic_library)
        ]
        inputs.append(cc_common.create_linker_input(owner = one.owner, libraries = depset(whole)))
    return [CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset(inputs)))]

_linked_whole = rule(
    doc = "All the code of `deps`. A linker drops what nothing calls, such as code that registers itself.",
    implementation = _linked_whole_impl,
    attrs = TOOLCHAIN_ATTRS | {"deps": attr.label_list(aspects = [_own_code]), "linkstatic": attr.bool()},
    fragments = ["cpp"],
    provides = [CcInfo],
    toolchains = TOOLCHAIN_TYPES,
)

def python_extension(name, srcs = [], deps = [], copts = [], **kwargs):
    """Builds NAME.so, a module for the chosen Python. Skipped where that has no headers.

    Args:
      name: The module's name. The target of this name has that one file.
      srcs: C and C++ sources.
      deps: Libraries, which are linked in whole. Python's own headers need no mention.
      copts: Flags for the compiler.
      **kwargs: Other attributes of cc_binary.
    """

    # A library of its own, since `deps` may name Python too, and Bazel refuses a label twice.
    inner = {key: kwargs[key] for key in ["target_compatible_with", "testonly"] if key in kwargs}
    cc_library(name = name + "_python", tags = ["manual"], deps = [_PYTHON], **inner)
    _linked_whole(name = name + "_whole", linkstatic = kwargs.get("linkstatic", True), tags = ["manual"], deps = deps, **inner)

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
        deps = [name + "_whole"] + deps + [name + "_python"],
        **kwargs
    )
    shown = {key: kwargs[key] for key in ["tags", "visibility"] if key in kwargs}
    native.filegroup(name = name, srcs = [name + ".so"], data = [name + ".so"], **(inner | shown))
