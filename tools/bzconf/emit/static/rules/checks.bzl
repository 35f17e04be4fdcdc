"""Answers a check during the build, with the toolchain and the flags that the build has."""

load("@rules_cc//cc:defs.bzl", "CcInfo")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")
load(":answers.bzl", "module_of")
load(":flags.bzl", "FlagInfo")
load(":toolchain.bzl", "TOOLCHAIN_ATTRS", "TOOLCHAIN_TYPES", "toolchain_command")

# As in a system header, the build's warnings do not apply to the check's text.
_QUIET = "#ifdef __GNUC__\n#pragma GCC system_header\n#endif\n"
_EMPTY_PROGRAM = "int main(void) { return 0; }\n"

# The answer is the macro's definition, or an empty file. The log has what the compiler said.
_SCRIPT = """
: > {answer}; : > {log}
{applies} || exit 0
trap "rm -rf {scratch}" EXIT; mkdir -p {scratch}
stop() {{ printf '\\n%s\\n\\n' "$1" >&2; head -n 20 {log} >&2; exit 1; }}
if {{ {attempts}; }} > {log} 2>&1; then
  value=$({value})
  [ -n "$value" ] || stop {no_size}
  echo {definition} "$value" > {answer}
elif ! {{ {control}; }} >> {log} 2>&1; then
  stop {broken}
elif {required}; then
  stop {failed}
fi
"""

# A size is read from an error that names the type `char (*)[SIZE]`.
_READ_SIZE = " 2>&1 | sed -n 's/.*(\\*) *\\[\\([0-9][0-9]*\\)\\].*/\\1/p' | head -n 1"

def _quoted(*words):
    return " ".join(["'%s'" % word.replace("'", "'\\''") for word in words])

def _write_source(ctx, name, text):
    """Returns the source, and the header that has its text."""
    stem = "%s.sources/%s" % (ctx.label.name, name)
    source = ctx.actions.declare_file(stem + (".c" if ctx.attr.language == "c" else ".cc"))
    header = ctx.actions.declare_file(stem + ".h")
    ctx.actions.write(source, "#include \"%s\"\n" % header.basename)

    # Unlike a string, an Args keeps bytes that are not ASCII on every version of Bazel.
    ctx.actions.write(header, ctx.actions.args().set_param_file_format("multiline").add(_QUIET + text))
    return [source, header]

def _compile(ctx, library, source, scratch, own_flags):
    cpp, context, is_c = ctx.fragments.cpp, library.compilation_context, ctx.attr.language == "c"
    is_cl = find_cc_toolchain(ctx).compiler in ["clang-cl", "msvc-cl"]

    # clang only warns of a flag that it does not know.
    own_flags = own_flags + ["/WX" if is_cl else "-Werror"] if own_flags else ["-w"]
    return toolchain_command(
        ctx,
        "c-compile" if is_c else "c++-compile",
        source_file = source.path,
        output_file = scratch + "/check.o",
        user_compile_flags = cpp.copts + (cpp.conlyopts if is_c else cpp.cxxopts) + own_flags,
        include_directories = context.includes,
        quote_include_directories = context.quote_includes,
        system_include_directories = depset(transitive = [context.system_includes, getattr(context, "external_includes", depset())]),
        preprocessor_defines = context.defines,
        use_pic = not is_cl,
    )

def _link(ctx, library, scratch):
    """Returns the command for the shell, its variables, and the files that it reads."""
    files, flags = [], []
    for linker_input in library.linking_context.linker_inputs.to_list():
        for part in linker_input.libraries:
            files.append(part.pic_static_library or part.static_library or part.interface_library or part.dynamic_library)
        flags += linker_input.user_link_flags
    command = toolchain_command(ctx, "c++-link-executable", output_file = scratch + "/check", user_link_flags = flags + ctx.fragments.cpp.linkopts)
    files += find_cc_toolchain(ctx).static_runtime_lib(feature_configuration = command.features).to_list()
    words = [command.compiler, scratch + "/check.o"] + [file.path for file in files] + command.flags
    return struct(env = command.env, files = files, text = _quoted(*words))

def _messages(ctx):
    module = module_of(ctx.label)
    check = "check %s%s" % (ctx.label.name, " of the module " + module if module else "")
    fix = ctx.attr.help or "install what it needs, or build with another toolchain or other flags."
    return {
        "broken": _quoted("The %s has no answer, since the toolchain cannot build an empty program. Fix: correct what it reports." % check),
        "failed": _quoted("The required %s fails with this toolchain. Fix: %s" % (check, fix)),
        "no_size": _quoted("The compiler does not tell the size for the %s. Fix: build with another toolchain." % check),
    }

def _build_check_impl(ctx):
    if not ctx.attr.applies or (ctx.attr.answer and ctx.attr.answer[FlagInfo].value):
        return []
    answer, log = [ctx.actions.declare_file(ctx.label.name + ending) for ending in [".txt", ".log"]]
    scratch = answer.path + ".scratch"
    library = ctx.attr.library[CcInfo] if ctx.attr.library else CcInfo()
    link = _link(ctx, library, scratch) if ctx.attr.links else struct(env = {}, files = [], text = ":")
    inputs, env = link.files + ctx.files.after, dict(link.env)

    def compile_text(name, text, own_flags):
        files = _write_source(ctx, name, text)
        command = _compile(ctx, library, files[0], scratch, own_flags)
        inputs.extend(files)
        env.update(command.env)
        return _quoted(command.compiler, *command.flags)

    attempts = [compile_text(str(number), text, ctx.attr.flags) for number, text in enumerate(ctx.attr.sources)]
    script = _SCRIPT.format(
        answer = _quoted(answer.path),
        applies = " && ".join(["true"] + ["[ -s %s ]" % _quoted(file.path) for file in ctx.files.after]),
        attempts = "{ %s; } && %s" % (" || ".join(attempts), link.text),
        control = "%s && %s" % (compile_text("empty", _EMPTY_PROGRAM, []), link.text),
        definition = _quoted("#define " + ctx.attr.macro),
        log = _quoted(log.path),
        required = "true" if ctx.attr.required else "false",
        scratch = _quoted(scratch),
        value = compile_text("size", ctx.attr.size_source, []) + _READ_SIZE if ctx.attr.size_source else "echo 1",
        **_messages(ctx)
    )
    ctx.actions.run_shell(
        command = script,
        inputs = depset(inputs, transitive = [find_cc_toolchain(ctx).all_files, library.compilation_context.headers]),
        outputs = [answer, log],
        env = env,
        use_default_shell_env = True,
        mnemonic = "BzconfCheck",
        progress_message = "Checking " + ctx.label.name,
    )
    return [DefaultInfo(files = depset([answer]))]

build_check = rule(
    doc = "Its file defines the macro if the check passes. It has no file where bzconf has answered.",
    implementation = _build_check_impl,
    attrs = TOOLCHAIN_ATTRS | {
        "after": attr.label(doc = "The check that must have passed."),
        "answer": attr.label(doc = "The flag with bzconf's answer.", providers = [FlagInfo]),
        "applies": attr.bool(default = True, doc = "Whether the setting above it in `when` matches."),
        "flags": attr.string_list(doc = "These must be accepted with no warning."),
        "help": attr.string(),
        "language": attr.string(default = "c++"),
        "library": attr.label(doc = "The dependency that its `when` names.", providers = [CcInfo]),
        "links": attr.bool(),
        "macro": attr.string(),
        "required": attr.bool(),
        "size_source": attr.string(doc = "A text whose error tells the size."),
        "sources": attr.string_list(doc = "The first of these texts that compiles is the one that counts."),
    },
    fragments = ["cpp"],
    toolchains = TOOLCHAIN_TYPES,
)
