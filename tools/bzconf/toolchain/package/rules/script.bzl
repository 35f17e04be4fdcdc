"""Compiles sources of another language with a script of bzconf's, and the resolved C++ compiler.

The script is called as `SCRIPT COMPILER FLAGS MODE ARGUMENT...`. The file FLAGS has one flag on each
line: the toolchain's own, then `--`, then the user's. MODE is `plain` or `relocatable` for a compile.
It is `link` for a device link, and `link-if-whole` for one that gives an empty object where a device
function is undefined.
"""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")
load(":toolchain.bzl", "TOOLCHAIN_ATTRS", "TOOLCHAIN_TYPES", "toolchain_command")

ScriptInfo = provider("This build's script and what it runs, or why it has none.", fields = ["file", "inputs", "problem"])

_RelocatableInfo = provider("Device code that still needs a device link.", fields = ["objects"])

_HEADERS = ["cuh", "h", "hh", "hpp", "hxx", "inc", "inl"]

def _resources(_os, _inputs):
    return {"cpu": 1, "memory": 2048}

def _script(target):
    if ScriptInfo not in target:  # A proof names its script directly.
        return target[DefaultInfo].files.to_list()[0]
    return target[ScriptInfo].file or fail(target[ScriptInfo].problem)

def _script_inputs(target):
    return target[ScriptInfo].inputs if ScriptInfo in target else depset()

def _relocatable_below(targets):
    return depset(transitive = [target[_RelocatableInfo].objects for target in targets if _RelocatableInfo in target])

_EDGES = ["deps", "implementation_deps", "srcs"]

def _find_relocatable_impl(target, ctx):
    is_own = ctx.rule.kind == "script_objects" and _is_relocatable(ctx.rule.attr)
    edges = [getattr(ctx.rule.attr, name, []) for name in _EDGES]
    below = [dep for edge in edges if type(edge) == "list" for dep in edge if type(dep) == "Target"]
    own = [file for file in target[DefaultInfo].files.to_list() if file.extension == "o"] if is_own else []
    if "bzconf_device_code" in getattr(ctx.rule.attr, "tags", []):  # A dependency's archives.
        own = [file for file in ctx.rule.files.data if file.extension == "a"]
    return [_RelocatableInfo(objects = depset(own, transitive = [_relocatable_below(below)]))]

_find_relocatable = aspect(implementation = _find_relocatable_impl, attr_aspects = _EDGES)

def _is_relocatable(attr):
    return attr.relocatable == "yes" or (attr.relocatable == "as_deps" and bool(_relocatable_below(attr.deps)))

def _nothing(ctx):
    """A target in the `srcs` of a cc_* rule must have a file."""
    header = ctx.actions.declare_file(ctx.label.name + ".empty.h")
    ctx.actions.write(header, "")
    return header

def _flags_file(ctx, command, of_libraries = [], own = []):
    """Bazel 6 and 7 garble an argument that is not ASCII, but not a line of such a file."""
    flags = ctx.actions.args().set_param_file_format("multiline")
    flags.add_all(command.flags + ["--"] + of_libraries + ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + own)
    file = ctx.actions.declare_file(ctx.label.name + ".flags")
    ctx.actions.write(file, flags)
    return file

def _expanded(ctx, attribute, text):
    """As cc_library has it: `$$` is a dollar sign, and so is a `$` that no bracket follows."""
    toolchain = ctx.attr._cc_toolchain
    variables = toolchain[platform_common.TemplateVariableInfo].variables if platform_common.TemplateVariableInfo in toolchain else {}
    targets = {target: None for target in ctx.attr.additional_compiler_inputs + ctx.attr.data + ctx.attr.named_deps}.keys()
    parts = []
    for part in text.split("$$"):
        pieces = part.split("$(")
        for index in range(1, len(pieces)):
            name, bracket, rest = pieces[index].partition(")")
            reference = "$(" + name + bracket
            if " " in name:
                pieces[index] = ctx.expand_location(reference, targets) + rest
            else:
                pieces[index] = ctx.expand_make_variables(attribute, reference, {k: v for k, v in variables.items() if k not in ctx.var}) + rest
        parts.append("".join(pieces))
    return "$".join(parts)

def _words(ctx, attribute):
    """Expanded, and then split and unquoted as by a shell."""
    words = []
    for text in getattr(ctx.attr, attribute):
        is_one_variable = text.startswith("$(") and text.find(")") == len(text) - 1 and " " not in text
        expanded = _expanded(ctx, attribute, text)
        words += ctx.tokenize(expanded) if is_one_variable or "no_copts_tokenization" not in ctx.features else [expanded]
    return words

def _local_defines(ctx):
    defines = []
    for text in ctx.attr.local_defines:
        words = ctx.tokenize(_expanded(ctx, "local_defines", text))
        if len(words) != 1:
            fail("The `local_defines` of %s has %r, which is %d words. Fix: give one macro in each entry, with any space in quotes." % (ctx.label, text, len(words)))
        defines += words
    return defines

def _split_off_macros(copts):
    """The -D and -U flags, and the others. nvcc would split a macro at commas, and hand it to a shell."""
    macros, others, before = [], [], ""
    for word in copts:
        is_passed_on = before.startswith("-X") and "=" not in before or before.startswith("--") and before.endswith("-options")
        is_macro = (word.startswith(("-D", "-U")) and not is_passed_on) or (before in ("-D", "-U") and macros[-1:] == [before])
        (macros if is_macro else others).append(word)
        before = word
    return macros, others

def _local_includes(ctx):
    """Each is below the target's package, among both the sources and the generated files."""
    folders = []
    for stated in ctx.attr.local_includes:
        folder = ctx.expand_make_variables("local_includes", stated, {})
        if folder.startswith("/"):
            fail("The `local_includes` of %s has the absolute path %s. Fix: give it from the package's folder." % (ctx.label, folder))
        path = "/".join([part for part in [ctx.label.workspace_root, ctx.label.package, folder] if part])
        folders += [path or ".", ctx.bin_dir.path + "/" + path]
    return folders

def _script_objects_impl(ctx):
    script = _script(ctx.attr.script)
    command = toolchain_command(ctx)
    context = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps]).compilation_context

    # A folder named `@FILE` carries a library's flags, which are for the host compiler.
    folders = context.quote_includes.to_list()
    passed = [word for folder in folders if folder.startswith("@") for word in ["-iquote", folder]]
    defines = ["-D" + define for define in context.defines.to_list() + _local_defines(ctx)]
    macros, copts = _split_off_macros(_words(ctx, "copts"))
    flags_file = _flags_file(ctx, command, defines + passed, _words(ctx, "host_copts") + macros)

    common = ctx.actions.args().add(command.compiler).add(flags_file)
    common.add("relocatable" if _is_relocatable(ctx.attr) else "plain")
    common.add_all([folder for folder in folders if not folder.startswith("@")], before_each = "-I")
    common.add_all(_local_includes(ctx), before_each = "-I")
    common.add_all(context.includes, before_each = "-I")
    common.add_all(context.system_includes, before_each = "-isystem")
    common.add_all(getattr(context, "external_includes", []), before_each = "-isystem")
    common.add_all(copts)

    headers = [file for file in ctx.files.srcs if file.extension in _HEADERS]
    inputs = depset([flags_file] + headers + ctx.files.additional_compiler_inputs, transitive = [context.headers, command.files, _script_inputs(ctx.attr.script)])
    sources = [file for file in ctx.files.srcs if file not in headers]

    # With no sources, each header gets an action that never runs, for `bzconf compile-commands`.
    objects = []
    for index, source in enumerate(sources or headers + ctx.files.hdrs):
        output = ctx.actions.declare_file("_objs/%s/%d_%s.o" % (ctx.label.name, index, source.basename))
        ctx.actions.run(
            executable = script,
            arguments = [common, "-c", source.path, "-o", output.path],
            inputs = depset([source], transitive = [inputs]),
            outputs = [output],
            env = command.env,
            use_default_shell_env = True,
            mnemonic = ctx.attr.mnemonic,
            progress_message = "Compiling " + source.short_path,
            resource_set = _resources,
        )
        objects.append(output)

    # `bzconf compile-commands` asks for this group, which cc_library has too.
    prerequisites = depset([flags_file] + ctx.files.srcs, transitive = [context.headers])
    return [
        DefaultInfo(files = depset(objects if sources else [_nothing(ctx)])),
        OutputGroupInfo(compilation_prerequisites_INTERNAL_ = prerequisites),
    ]

script_objects = rule(
    implementation = _script_objects_impl,
    attrs = TOOLCHAIN_ATTRS | {
        "additional_compiler_inputs": attr.label_list(allow_files = True),
        "copts": attr.string_list(),
        "data": attr.label_list(allow_files = True),
        "deps": attr.label_list(aspects = [_find_relocatable], providers = [CcInfo]),
        "hdrs": attr.label_list(allow_files = True),
        "host_copts": attr.string_list(),
        "local_defines": attr.string_list(),
        "local_includes": attr.string_list(),
        "mnemonic": attr.string(default = "ScriptCompile"),
        "named_deps": attr.label_list(doc = "What a flag's `$(location)` may name, beside its files.", allow_files = True),
        "relocatable": attr.string(default = "no", values = ["as_deps", "no", "yes"]),
        "script": attr.label(allow_files = True),
        "srcs": attr.label_list(allow_files = True),
    },
    fragments = ["cpp"],
    toolchains = TOOLCHAIN_TYPES,
)

def _device_link_impl(ctx):
    objects = _relocatable_below(ctx.attr.deps)
    if not objects:
        return [DefaultInfo(files = depset([_nothing(ctx)]))]
    command = toolchain_command(ctx)
    flags_file = _flags_file(ctx, command)
    output = ctx.actions.declare_file("_objs/%s/device_link.o" % ctx.label.name)
    arguments = ctx.actions.args().add(command.compiler).add(flags_file)
    arguments.add("link-if-whole" if ctx.attr.if_whole else "link").add("-o", output).add_all(objects)
    ctx.actions.run(
        executable = _script(ctx.attr.script),
        arguments = [arguments],
        inputs = depset([flags_file], transitive = [objects, command.files, _script_inputs(ctx.attr.script)]),
        outputs = [output],
        env = command.env,
        use_default_shell_env = True,
        mnemonic = "DeviceLink",
        progress_message = "Linking the device code of %{label}",
    )
    return [DefaultInfo(files = depset([output]))]

device_link = rule(
    doc = "One object that links all the relocatable device code below `deps`.",
    implementation = _device_link_impl,
    attrs = TOOLCHAIN_ATTRS | {
        "deps": attr.label_list(aspects = [_find_relocatable]),
        "if_whole": attr.bool(),
        "script": attr.label(allow_files = True),
    },
    fragments = ["cpp"],
    toolchains = TOOLCHAIN_TYPES,
)
