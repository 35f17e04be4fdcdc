"""cpu_dispatch_library.

An ordinary cc_library compiles the sources for each level. dispatch_tool then rewrites the objects,
so that no linker can take one variant's code for another's, and writes the dispatcher's source.
"""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common", "cc_library")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")
load("//third_party/bzconf/rules:flags.bzl", "FlagInfo")
load(":cpu_levels.bzl", "arm_flag", "levels_above", "problem_with", "x86_flags")

_X86 = Label("//third_party/bzconf/rules/dispatch:linux_x86_64")
_ARM = Label("//third_party/bzconf/rules/dispatch:linux_aarch64")
_ELSEWHERE = "//conditions:default"

# cc_library's attributes, by the targets that need them. Any other goes to every cc_library.
_FOR_COMPILING = ["additional_compiler_inputs", "conlyopts", "copts", "cxxopts", "local_defines", "local_includes", "nocopts", "srcs"]
_FOR_PUBLIC = ["aspect_hints", "data", "deprecation", "linkstamp", "visibility"]
_FOR_ALL = ["compatible_with", "exec_compatible_with", "restricted_to", "tags", "target_compatible_with", "testonly", "visibility"]

# The tool needs machine code, with each function and variable in a section of its own. One set
# of position-independent objects serves every kind of link.
_VARIANT_COPTS = ["-fno-lto", "-ffunction-sections", "-fdata-sections", "-fPIC", "-fno-semantic-interposition"]

# LTO does not see the symbols that assembly defines. UBSan objects to a call through a pointer of
# another type, which is how initialisers are always called.
_DISPATCHER_COPTS = ["-fno-lto", "-fno-sanitize=undefined", "-std=gnu11", "-w"]

# What in `srcs` becomes a part of each variant. The rest is headers and built libraries.
_COMPILED = ["C", "S", "asm", "c", "c++", "cc", "cl", "cpp", "cu", "cxx", "o", "obj", "s"]

_OWN_LEVEL = {"_own_level": attr.label(default = "//third_party/bzconf/rules/dispatch:own_cpu_level")}

def _own_level(ctx):
    # The flag leaks into the builds of tools, which are for the baseline, and lack the mark.
    is_target = "-DBZCONF_TARGET" in ctx.fragments.cpp.copts
    return (ctx.attr._own_level[FlagInfo].value if is_target else "") or "baseline"

def _arm_flags_impl(ctx):
    own = _own_level(ctx)
    flags = {"BZCONF_MARCH_%d" % index: arm_flag(own, level) for index, level in enumerate(ctx.attr.levels)}
    return [platform_common.TemplateVariableInfo(flags)]

_arm_flags = rule(
    implementation = _arm_flags_impl,
    attrs = _OWN_LEVEL | {"levels": attr.string_list()},
    fragments = ["cpp"],
)

def _objects_of(variant):
    """The objects that a cc_library has compiled or was given, position-independent where it has both."""
    objects = {}
    for linker_input in variant[CcInfo].linking_context.linker_inputs.to_list():
        for part in linker_input.libraries if linker_input.owner == variant.label else []:
            given = [file for file in part.objects or [] if file.path.endswith(".nopic.o")]
            for file in given + (part.pic_objects or part.objects or []):
                objects[file.path.removesuffix(".nopic.o").removesuffix(".pic.o")] = file
    return objects.values()

def _joined(ctx, folder, name):
    """One object from a folder of them, which is what a folder of generated sources compiles to."""
    toolchain = find_cc_toolchain(ctx)
    joined = ctx.actions.declare_file(name + ".joined.o")
    ctx.actions.run(
        executable = toolchain.ld_executable,
        arguments = [ctx.actions.args().add("-r").add("-o", joined).add_all([folder])],
        inputs = depset([folder], transitive = [toolchain.all_files]),
        outputs = [joined],
        use_default_shell_env = True,
        mnemonic = "CpuDispatchJoin",
    )
    return joined

def _add_command(job, action, sources, scratch):
    """Tells the tool how an object was compiled, with the outputs moved to its scratch folder."""
    moved = {file.path: scratch.path + "/" + file.extension for file in action.outputs.to_list()}
    job.add_all([word for word in action.argv if word in sources], format_each = "source %s")
    job.add_all([moved.get(word, word) for word in action.argv], format_each = "argument %s")
    job.add_all(["%s=%s" % item for item in action.env.items()], format_each = "environment %s")

def _add_variant(ctx, job, level, variant, scratch):
    """Adds a variant's objects to the job, and returns the job's inputs and outputs for them."""
    sources = {file.path: None for file in ctx.files.srcs if file.extension in _COMPILED}
    compiles = [action for action in variant.actions if action.mnemonic == "CppCompile"]
    made_by = {file: action for action in compiles for file in action.outputs.to_list()}
    inputs, outputs = [variant[CcInfo].compilation_context.headers], []
    job.add(level, format = "level %s")
    for index, file in enumerate(_objects_of(variant)):
        stem = file.basename.removesuffix(".o").removesuffix(".pic")
        name = "_objs/%s/%d_%s.%s" % (ctx.label.name, index, stem, level)
        if file.is_directory:
            file = _joined(ctx, file, name)
        inputs.append(depset([file]))
        outputs.append(ctx.actions.declare_file(name + ".o"))
        job.add(file, format = "input %s")
        job.add(outputs[-1], format = "output %s")
        if file.path in sources:
            job.add(file, format = "prebuilt %s")
        if file not in made_by:
            continue
        action = made_by[file]
        _add_command(job, action, sources, scratch)
        inputs += [action.inputs, action.outputs]
        for debug_info in [output for output in action.outputs.to_list() if output.extension == "dwo"]:
            outputs.append(ctx.actions.declare_file(name + ".S"))
            job.add(debug_info, format = "dwo %s")
            job.add(outputs[-1], format = "dwo_output %s")
    return inputs, outputs

def _variants_impl(ctx):
    library = str(ctx.label).rpartition(".")[0].lstrip("@")
    if not ctx.attr.functions:
        fail("%s has no `functions`. Fix: list the extern \"C\" functions that other code calls." % library)
    by_level = dict(zip(["baseline"] + ctx.attr.levels, ctx.attr.variants))
    dispatcher = ctx.actions.declare_file(ctx.label.name + ".c")
    scratch = ctx.actions.declare_directory(ctx.label.name + ".scratch")

    # Each line of the job is a key, a space and a value. dispatch_tool.cc lists the keys.
    job = ctx.actions.args().set_param_file_format("multiline").use_param_file("%s", use_always = True)
    job.add(library, format = "library %s")
    job.add(dispatcher, format = "dispatcher %s")
    job.add(scratch.path, format = "scratch %s")
    job.add_all(ctx.files._runtime, format_each = "runtime %s")
    job.add_all(ctx.attr.functions, format_each = "function %s", uniquify = True)
    if "thin_lto" in ctx.features:
        job.add("lto thin")
    job.add_all(ctx.attr.shared_variables, format_each = "shared %s")
    job.add_all(ctx.attr.private_variables, format_each = "private %s")

    # Once a compile has run, Bazel may list only the headers that it read, so all are named here.
    inputs = [dep[CcInfo].compilation_context.headers for dep in ctx.attr.implementation_deps if CcInfo in dep]
    outputs = [dispatcher]
    worst_first = ["baseline"] + levels_above(ctx.attr.family, _own_level(ctx), ctx.attr.levels)[::-1]
    for level in worst_first:
        more_inputs, more_outputs = _add_variant(ctx, job, level, by_level[level], scratch)
        inputs += more_inputs
        outputs += more_outputs
    ctx.actions.run(
        executable = ctx.executable._tool,
        arguments = [job],
        inputs = depset(ctx.files._runtime, transitive = inputs),
        outputs = outputs + [scratch],
        use_default_shell_env = True,
        mnemonic = "CpuDispatch",
        progress_message = "Separating the CPU variants of " + library,
    )
    passed_on = [file for file in ctx.files.srcs if file.extension not in _COMPILED and not file.is_directory]
    folders = depset([file for file in ctx.files.srcs if file.is_directory])
    return [
        DefaultInfo(files = depset(outputs + passed_on)),
        CcInfo(compilation_context = cc_common.create_compilation_context(headers = folders)),
    ]

_variants = rule(
    doc = "Its files are the `srcs` of the library that users depend on.",
    implementation = _variants_impl,
    attrs = _OWN_LEVEL | {
        "family": attr.string(),
        "functions": attr.string_list(),
        "implementation_deps": attr.label_list(),
        "levels": attr.string_list(),
        "private_variables": attr.string_list(),
        "shared_variables": attr.string_list(),
        "srcs": attr.label_list(allow_files = True),
        "variants": attr.label_list(doc = "For the build's own level, and then for each of `levels`."),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
        "_runtime": attr.label(default = "//third_party/bzconf/rules/dispatch:dispatch_runtime"),
        "_tool": attr.label(default = "//third_party/bzconf/rules/dispatch:dispatch_tool", cfg = "exec", executable = True),
    },
    fragments = ["cpp"],
    toolchains = ["@bazel_tools//tools/cpp:toolchain_type"],
)

def _checked(name, levels):
    if type(levels) not in ("list", "tuple") or [level for level in levels if type(level) != "string"]:
        fail(("The `levels` of %s are not a plain list of strings. Fix: list the levels of every CPU " +
              "family, as in [\"avx2\", \"sve\"]; those of other families are skipped.") % name)
    for level in levels:
        if problem_with(level):
            fail("In the `levels` of %s, %s" % (name, problem_with(level)))
    return [level for level in {level.lower(): None for level in levels} if level != "baseline"]

def _without(attributes, names):
    return {key: value for key, value in attributes.items() if key not in names}

def _adding(attributes, **additions):
    return attributes | {key: attributes.get(key, []) + value for key, value in additions.items()}

def _by_platform(dispatched, elsewhere = []):
    return select({_ARM: dispatched, _X86: dispatched, _ELSEWHERE: elsewhere})

def declare_dispatch_library(name, symbols, levels, attributes):
    """Declares a cpu_dispatch_library, and its inner targets, whose names start with `NAME.`.

    Args:
      name: The target's name.
      symbols: Its `functions`, `shared_variables` and `private_variables`.
      levels: The levels of any family.
      attributes: Those of cc_library.
    """
    levels = _checked(name, levels)
    attributes = {key: value for key, value in attributes.items() if value != None}
    inner = _without(attributes, _FOR_PUBLIC) | {
        "tags": ["manual"] + [tag for tag in attributes.get("tags", []) if tag != "manual"],
        "visibility": ["//visibility:private"],
    }
    common = {key: value for key, value in inner.items() if key in _FOR_ALL}

    # What `$(location)` names in a flag may be among the data.
    inner["data"] = attributes.get("data", [])
    cc_library(name = name + ".plain", **inner)

    _arm_flags(name = name + ".arm_flags", levels = levels, **common)
    variant = _adding(inner, copts = _VARIANT_COPTS, features = ["-thin_lto"]) | {"linkstatic": True}
    cc_library(name = name + ".own", **variant)
    for index, level in enumerate(levels):
        flags = select({_ARM: ["$(BZCONF_MARCH_%d)" % index], _X86: x86_flags(level), _ELSEWHERE: []})
        cc_library(name = name + "." + level, **_adding(variant, copts = flags, toolchains = [name + ".arm_flags"]))

    _variants(
        name = name + ".variants",
        family = select({_ARM: "aarch64", _ELSEWHERE: "x86_64"}),
        srcs = attributes.get("srcs", []),
        implementation_deps = attributes.get("implementation_deps", []),
        levels = levels,
        variants = [name + "." + level for level in ["own"] + levels],
        **(symbols | common)
    )
    cc_library(
        name = name,
        srcs = _by_platform([name + ".variants"]),
        copts = _by_platform(_DISPATCHER_COPTS) + select({_X86: ["-masm=att"], _ELSEWHERE: []}),
        **_adding(
            _without(attributes, _FOR_COMPILING),
            deps = _by_platform([name + ".variants"], elsewhere = [name + ".plain"]),
            # This target's `copts` are the dispatcher's, which would not compile the headers.
            features = ["-parse_headers", "-thin_lto"],
            linkopts = _by_platform(["-pthread"]),
        )
    )
