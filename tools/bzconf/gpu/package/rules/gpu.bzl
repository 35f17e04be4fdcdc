"""The targets behind cuda_library, hip_library and their like.

`language` is a struct of its `name`, the labels of its `script` and its `runtime` library, the
`mnemonic` of its compiles, and a `requirement` for `target_compatible_with`.
"""

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":device_links.bzl", "linked_on_demand", "without_device_links")
load(":script.bzl", "device_link", "script_objects")

# The further attributes, by the inner targets that need them.
_FOR_HEADERS = ["include_prefix", "strip_include_prefix", "textual_hdrs"]
_FOR_OBJECTS = ["additional_compiler_inputs", "exec_compatible_with", "exec_properties", "host_copts", "local_defines", "local_includes"]
_FOR_EXPANDING = ["data", "toolchains"]  # What `$(location ...)` and `$(NAME)` may name.
_FOR_ALL = ["compatible_with", "features", "restricted_to", "testonly"]
_FOR_LIBRARY = [
    "additional_linker_inputs",
    "alwayslink",
    "applicable_licenses",
    "aspect_hints",
    "data",
    "deprecation",
    "implementation_deps",
    "licenses",
    "linkopts",
    "linkstamp",
    "package_metadata",
    "tags",
    "toolchains",
    "visibility",
]

def _picked(attributes, names):
    return {name: attributes[name] for name in names if name in attributes}

def _for_inner_targets(kwargs):
    return _picked(kwargs, _FOR_ALL + ["target_compatible_with"]) | {
        "tags": ["bzconf-inner", "manual"] + [tag for tag in kwargs.get("tags", []) if tag != "manual"],
        "visibility": ["//visibility:private"],
    }

def _compile(language, name, srcs, hdrs, deps, copts, defines, includes, relocatable, kwargs):
    """Declares NAME_headers and NAME_objects."""
    inner = _for_inner_targets(kwargs)
    cc_library(
        name = name + "_headers",
        hdrs = hdrs,
        defines = defines,
        includes = includes,
        deps = deps + [language.runtime],
        **(inner | _picked(kwargs, _FOR_HEADERS + _FOR_EXPANDING))
    )
    script_objects(
        name = name + "_objects",
        srcs = srcs,
        hdrs = hdrs,
        copts = copts,
        mnemonic = language.mnemonic,
        named_deps = deps,
        relocatable = relocatable,
        script = language.script,
        deps = [name + "_headers"] + kwargs.get("implementation_deps", []),
        **(inner | _picked(kwargs, _FOR_OBJECTS + _FOR_EXPANDING))
    )

def gpu_library(language, name, srcs, hdrs, deps, copts, defines, includes, rdc, kwargs):
    """Declares a library.

    With `rdc`, it depends on NAME_linked, an archive that adds a device link of all the relocatable
    code below it. That is for a plain cc_binary, whose linker takes the first such object that it
    meets and needs no other. Nothing else builds it.

    Args:
      language: See above.
      name: The target's name.
      srcs: Sources, and private headers.
      hdrs: Public headers.
      deps: Libraries.
      copts: Flags for the GPU's compiler.
      defines: Macros for it and its dependents.
      includes: Include folders for it and its dependents.
      rdc: Whether its device code is relocatable.
      kwargs: Its other attributes.
    """
    kwargs = kwargs | {"target_compatible_with": kwargs.get("target_compatible_with", []) + language.requirement}
    for attribute in kwargs:
        if attribute not in _FOR_HEADERS + _FOR_OBJECTS + _FOR_ALL + _FOR_LIBRARY + ["target_compatible_with"]:
            fail(("%s_library has no attribute `%s`. Fix: remove it; flags go in `copts`, " +
                  "`host_copts` or `local_defines`.") % (language.name, attribute))
    _compile(language, name, srcs, hdrs, deps, copts, defines, includes, "yes" if rdc else "no", kwargs)
    objects, below = [name + "_objects"], [name + "_headers"]
    if rdc:
        inner = _for_inner_targets(kwargs)
        device_link(name = name + "_device_link", if_whole = True, script = language.script, deps = objects, **inner)

        # The link and the objects need each other, and a linker looks back only within one archive.
        cc_library(
            name = name + "_linked",
            srcs = objects + [name + "_device_link"],
            linkopts = ["-Wl,-u,bzconf_device_link"],
            linkstatic = True,
            deps = below,
            **(inner | _picked(kwargs, ["implementation_deps"]))
        )
        linked_on_demand(name = name + "_on_demand", archive = name + "_linked", **inner)
        below = below + [name + "_on_demand"]
    cc_library(
        name = name,
        srcs = objects,
        hdrs = hdrs,
        linkstatic = True,
        deps = below,
        **_picked(kwargs, _FOR_HEADERS + _FOR_ALL + _FOR_LIBRARY + ["target_compatible_with"])
    )

def gpu_program(language, rule, name, srcs, deps, copts, defines, includes, rdc, kwargs):
    """Declares a program, with one device link of all the relocatable code in it.

    Args:
      language: See above.
      rule: cc_binary or cc_test.
      name: The target's name.
      srcs: Sources and headers.
      deps: Libraries.
      copts: Flags for the GPU's compiler.
      defines: Macros.
      includes: Include folders.
      rdc: Whether its own device code is relocatable. None means: if that of any library is.
      kwargs: Its other attributes.
    """
    kwargs = kwargs | {"target_compatible_with": kwargs.get("target_compatible_with", []) + language.requirement}
    for attribute in ["conlyopts", "cxxopts", "nocopts"]:
        if kwargs.get(attribute):
            fail("The `%s` of %s would reach no source. Fix: put the flags in `copts` or `host_copts`." % (attribute, name))
    relocatable = "as_deps" if rdc == None else "yes" if rdc else "no"
    _compile(language, name, srcs, [], deps, copts, defines, includes, relocatable, kwargs)
    inner = _for_inner_targets(kwargs)
    device_link(name = name + "_device_link", script = language.script, deps = [name + "_objects"], **inner)
    without_device_links(name = name + "_unlinked", deps = [name + "_headers"], **inner)
    rule(
        name = name,
        srcs = [name + "_objects", name + "_device_link"],
        deps = [name + "_unlinked"],
        **{key: value for key, value in kwargs.items() if key not in ["additional_compiler_inputs", "host_copts", "local_defines", "local_includes"]}
    )
