"""Answers a check during the build, with the toolchain and the flags that the build has.

Where bzconf has answered it for other flags, the build holds that answer against its own.
"""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")
load("//third_party/bzconf:table.bzl", "SETTINGS", "STARTS", "TESTS")
load(":answers.bzl", "AnswerInfo")
load(":conditions.bzl", "TruthInfo", "known", "quoted", "truth")
load(":config_h.bzl", "CheckInfo", "literal")
load(":flags.bzl", "FLAGS", "FlagInfo", "flag_attrs", "is_tool", "module_of")
load(":items.bzl", "ROWS", "doubts_of_settings", "holds")
load(":toolchain.bzl", "TOOLCHAIN_ATTRS", "TOOLCHAIN_TYPES", "toolchain_command")

# As in a system header, the build's warnings do not apply to the check's text.
_QUIET = "#ifdef __GNUC__\n#pragma GCC system_header\n#endif\n"
_EMPTY_PROGRAM = "int main(void) { return 0; }\n"
_DROPS_CODE = ["-Wl,--gc-sections", "-Wl,-dead_strip"]  # And with it, what that code lacks.

# The answer is the macro's definition, or an empty file. The log has what the compiler said.
# A toolchain may set a PATH that has only its own tools, so this uses nothing but the shell.
_SCRIPT = """
answer={answer} log={log} needed={needed} value= library=
: > "$answer"; : > "$log"; : > "$needed"
{applies} || exit 0
stop() {{ text=$(< "$log"); printf '\\n%s\\n\\n%s\\n' "$1" "${{text:0:3000}}" >&2; exit 1; }}
link() {{ {link}; }}
link_with() {{ link "$@" && library=$1; }}
says() {{ pattern=$1; shift; [[ $("$@" 2>&1) =~ $pattern ]]; }}
number() {{
  part='char ?\\(\\*\\) ?\\[([0-9]+)\\]'
  says "$part, ?$part, ?$part, ?$part" "$@" || return
  set -- "${{BASH_REMATCH[@]}}"
  printf -v value %u $((($3 - 1 << 44) + ($4 - 1 << 22) + $5 - 1))
  case $2:$value in
    2:9223372036854775808) value='(-9223372036854775807-1)' ;;
    2:*) value="(-$value)" ;;
    *) ((value >= 0)) || value+=U ;;
  esac
}}
if {{ {steps}; }} > "$log" 2>&1; then
  {value} || stop {no_number}
  echo {definition} "$value" > "$answer"; echo "$library" > "$needed"
elif ! {{ {control}; }} >> "$log" 2>&1; then
  stop {broken}
elif {required}; then
  stop {failed}
fi
! {verifies} || [ "$value$library" = {proved} ] || stop {differs}
"""

def _is_cl(ctx):
    return find_cc_toolchain(ctx).compiler in ["clang-cl", "msvc-cl"]

def _library_flag(ctx, name):
    return ("-DEFAULTLIB:%s.lib" if _is_cl(ctx) else "-l%s") % name

def _write_source(ctx, name, text):
    """Returns the source, and the header that has its text."""
    stem = "%s.sources/%s" % (ctx.label.name, name)
    source = ctx.actions.declare_file(stem + (".c" if ctx.attr.language == "c" else ".cc"))
    header = ctx.actions.declare_file(stem + ".h")
    ctx.actions.write(source, "#include \"%s\"\n" % header.basename)

    # Unlike a string, an Args keeps bytes that are not ASCII on every version of Bazel.
    ctx.actions.write(header, ctx.actions.args().set_param_file_format("multiline").add(text))
    return [source, header]

def _without_warnings(flags):
    """A user's `-Werror` must not fail a check, nor their `-w` pass one."""
    kept = []
    for flag in flags:
        is_warning = flag in ["-w", "/w", "-pedantic", "-pedantic-errors"] or (flag.startswith(("-W", "/W")) and flag[3:4] != ",")
        if not is_warning or (kept and kept[-1].startswith("-X")):
            kept.append(flag)
    return kept

def _strict_flags(ctx):
    """For the project's own code. A compiler only warns of much that it does not know."""
    if _is_cl(ctx):
        return ["/WX-", "/we4013", "/we5030"]
    of_c = ["-Werror=implicit-function-declaration"] if ctx.attr.language == "c" else []
    return ["-fno-lto", "-Wno-error", "-Wno-all", "-Werror=attributes"] + of_c

def _compile(ctx, library, source, scratch, own_flags):
    cpp, context, is_c = ctx.fragments.cpp, library.compilation_context, ctx.attr.language == "c"
    return toolchain_command(
        ctx,
        "c-compile" if is_c else "c++-compile",
        source_file = source.path,
        output_file = scratch + ".o",
        user_compile_flags = _without_warnings(cpp.copts + (cpp.conlyopts if is_c else cpp.cxxopts)) + own_flags,
        include_directories = context.includes,
        quote_include_directories = context.quote_includes,
        system_include_directories = depset(transitive = [context.system_includes, getattr(context, "external_includes", depset())]),
        preprocessor_defines = context.defines,
        use_pic = not _is_cl(ctx),
    )

def _link(ctx, library, scratch):
    """Returns the command for the shell, its variables, and the files that it reads."""
    files, more_files, flags = [], [], []
    for linker_input in library.linking_context.linker_inputs.to_list():
        for part in linker_input.libraries:
            files.append(part.pic_static_library or part.static_library or part.interface_library or part.dynamic_library)
        flags += linker_input.user_link_flags
        more_files += linker_input.additional_inputs
    command = toolchain_command(ctx, "c++-link-executable", output_file = scratch + ".exe", user_link_flags = flags + ctx.fragments.cpp.linkopts)
    files += find_cc_toolchain(ctx).static_runtime_lib(feature_configuration = command.features).to_list()
    words = [command.compiler, scratch + ".o"] + [file.path for file in files]
    words += [flag for flag in command.flags if flag not in _DROPS_CODE or not ctx.attr.is_strict]
    return struct(env = command.env, files = files + more_files, text = quoted(*words) + ' "$@"')

def _messages(ctx):
    module = module_of(ctx.label)
    check = "check %s%s" % (ctx.label.name, " of the module " + module if module else "")
    fix = ctx.attr.help or "install what it needs, or build with another toolchain or other flags."
    return {
        "broken": quoted("The %s has no answer, since the toolchain cannot build an empty program. Fix: correct what it reports." % check),
        "differs": quoted("This build's flags give the %s another answer than bzconf found. Fix: put them in .bazelrc and run bzconf, or build through the hook in tools/bazel." % check),
        "failed": quoted("The required %s fails with this toolchain. Fix: %s" % (check, fix)),
        "no_number": quoted("The compiler does not tell the number for the %s. Fix: build with another toolchain." % check),
    }

def _has_unproved_flags(ctx):
    """bzconf lists the hashes of the flags that it proved, in an rc line beside each."""
    cpp, proved = ctx.fragments.cpp, ",".join(ctx.attr._proved_flags[FlagInfo].value).split(",")
    for flag in cpp.copts + cpp.cxxopts + cpp.conlyopts + cpp.linkopts + [ctx.var["COMPILATION_MODE"]]:
        if str(hash(flag)) not in proved:
            return True
        proved.remove(str(hash(flag)))
    return False

def _steps(ctx, compile_text):
    """Returns the commands that must all succeed for the check to pass."""
    attr, steps = ctx.attr, ["true"]
    if attr.flags:  # gcc judges each flag by those ahead of it, and clang only warns of an unknown one.
        steps.append(compile_text("flags", _QUIET + "typedef int bzconf_flags;", ["/WX" if _is_cl(ctx) else "-Werror"] + attr.flags))
    silencing = [flag.replace("+", "[+]") for flag in attr.flags if flag.startswith("-Wno-")]
    if silencing:  # gcc names an unknown one of these only once it has something else to report.
        pattern = "option [^-]*(%s)[^-a-z0-9]" % "|".join(silencing)
        steps.append("! says %s %s" % (quoted(pattern), compile_text("silencing", "#error", attr.flags)))
    start, flags = (attr.start, _strict_flags(ctx)) if attr.is_strict else (_QUIET + attr.start, ["-w"])
    if attr.endings:
        steps.append("{ %s; }" % " || ".join([compile_text(str(n), start + text, flags + attr.flags) for n, text in enumerate(attr.endings)]))
    if attr.links:
        own = "" if _is_cl(ctx) else quoted(*attr.link_flags)
        steps.append("{ %s; }" % " || ".join(["link " + own] + ["link_with %s %s" % (quoted(_library_flag(ctx, name)), own) for name in attr.if_needed]))
    return " && ".join(steps)

def _run(ctx, after, proved):
    """Returns the files with the answer, and with the flag of the library that it needs."""
    answer, needed, log = [ctx.actions.declare_file(ctx.label.name + ending) for ending in [".txt", ".params", ".log"]]
    scratch = answer.path + ".scratch"
    library = cc_common.merge_cc_infos(cc_infos = [target[CcInfo] for target in ctx.attr.libraries])
    link = _link(ctx, library, scratch) if ctx.attr.links else struct(env = {}, files = [], text = ":")
    inputs, env = list(link.files), dict(link.env)

    def compile_text(name, text, own_flags):
        files = _write_source(ctx, name, text)
        command = _compile(ctx, library, files[0], scratch, own_flags)
        inputs.extend(files)
        env.update(command.env)
        return quoted(command.compiler, *command.flags)

    number = ctx.attr.number_ending
    script = _SCRIPT.format(
        answer = quoted(answer.path),
        applies = after.test,
        control = compile_text("empty", _EMPTY_PROGRAM, ["-w"]) + " && link",
        definition = quoted("define " + ctx.attr.macro),
        link = link.text,
        log = quoted(log.path),
        needed = quoted(needed.path),
        proved = quoted(proved or ""),
        required = "true" if ctx.attr.required else "false",
        steps = _steps(ctx, compile_text),
        value = "number " + compile_text("number", _QUIET + ctx.attr.start + number, ["-w"] + ctx.attr.flags) if number else "value=1",
        verifies = "false" if proved == None else "true",
        **_messages(ctx)
    )
    ctx.actions.run_shell(
        command = script,
        inputs = depset(inputs, transitive = [after.files, find_cc_toolchain(ctx).all_files, library.compilation_context.headers]),
        outputs = [answer, needed, log],
        env = env,
        use_default_shell_env = True,
        mnemonic = "BzconfCheck",
        progress_message = "Checking " + ctx.label.name,
    )
    return answer, needed

def _linking(ctx, flags, files = []):
    if not flags:
        return CcInfo()
    linker_input = cc_common.create_linker_input(owner = ctx.label, user_link_flags = flags, additional_inputs = depset(files))
    return CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset([linker_input])))

def _build_check_impl(ctx):
    after = ctx.attr.after[TruthInfo] if ctx.attr.after else known(True)
    if after.test == "false":
        return [after, CcInfo()]
    if not ctx.attr.answer and ctx.attr._compiler[FlagInfo].value:
        return [known(ctx.attr.matches)]
    if not ctx.attr.answer or not ctx.attr.answer[FlagInfo].value:
        answer, needed = _run(ctx, after, None)
        return [
            DefaultInfo(files = depset([answer])),
            CheckInfo(answer = answer, macro = ctx.attr.macro),
            TruthInfo(doubt = after.doubt, files = depset([answer]), test = "[ -s %s ]" % quoted(answer.path)),
            _linking(ctx, [("@" if _is_cl(ctx) else "-Wl,@") + needed.path] if ctx.attr.if_needed else [], [needed]),
        ]
    value, library = ctx.attr.passes[FlagInfo].value, ctx.attr.passes[AnswerInfo].library
    flags = [_library_flag(ctx, library)] if library else []
    providers = [known(value != None, after.doubt), _linking(ctx, flags)]
    if ctx.attr.is_unverifiable or is_tool(ctx) or not _has_unproved_flags(ctx):
        return providers
    answer, _ = _run(ctx, after, "" if value == None else literal(value) + "".join(flags))
    return providers + [DefaultInfo(files = depset([answer])), CheckInfo(answer = answer, macro = None)]

_build_check = rule(
    doc = "Its file defines the macro if the check passes. It has no file where bzconf has answered.",
    implementation = _build_check_impl,
    attrs = TOOLCHAIN_ATTRS | flag_attrs("_compiler", "_proved_flags") | {
        "after": attr.label(doc = "Its `when`.", providers = [TruthInfo]),
        "answer": attr.label(doc = "The flag with bzconf's answer. A built-in setting has none.", providers = [FlagInfo]),
        "endings": attr.string_list(doc = "The first of these texts that compiles is the one that counts."),
        "flags": attr.string_list(doc = "These must be accepted with no warning."),
        "help": attr.string(),
        "if_needed": attr.string_list(doc = "The libraries to try, if it does not link without."),
        "is_strict": attr.bool(doc = "It has code of the project's own."),
        "is_unverifiable": attr.bool(doc = "The build lacks something that bzconf's answer had."),
        "language": attr.string(default = "c++"),
        "libraries": attr.label_list(doc = "The dependencies that its `when` needs.", providers = [CcInfo]),
        "link_flags": attr.string_list(),
        "links": attr.bool(),
        "macro": attr.string(),
        "matches": attr.bool(doc = "bzconf's answer for a built-in setting."),
        "number_ending": attr.string(doc = "A text whose error tells the number."),
        "passes": attr.label(doc = "Has bzconf's answer under the configs in force."),
        "required": attr.bool(),
        "start": attr.string(doc = "The text ahead of each ending."),
    },
    fragments = ["cpp"],
    toolchains = TOOLCHAIN_TYPES,
)

def _truths():
    """Returns the name of the target with the TruthInfo of each setting."""
    names = {name: "_is_" + name for name in SETTINGS | doubts_of_settings()}
    return names | {row.name: row.name for row in ROWS if row.kind == "check"}

_TRUTHS = _truths()

def truth_for(condition):
    """Finds a condition of a BUILD file's, such as `have_epoll` or `!have_epoll`.

    Args:
      condition: A setting's name, perhaps after a `!`.

    Returns:
      The label of the setting's TruthInfo.
    """
    name = condition.removeprefix("!")
    if name not in _TRUTHS:
        alike = [other for other in _TRUTHS if name.lower()[-4:] in other or other in name.lower()]
        fail("%r names no check, option or setting. Fix: %s." % (condition, "did you mean %s" % " or ".join(alike[:3]) if alike else "add it to bzconf.yaml, and run bzconf"))
    return Label("//third_party/bzconf/checks:" + _TRUTHS[name])

# buildifier: disable=unnamed-macro
def checks():
    """Declares a target for each check that gives no library, and for each setting."""
    doubts, conditions = doubts_of_settings(), {row.name: row for row in ROWS if row.operator}
    for name, target in _TRUTHS.items():
        if name in TESTS:
            text = "#if !(%s)\n#error It does not hold.\n#endif\n" % TESTS[name]
            _build_check(name = target, endings = [text], macro = "holds", matches = holds(name, True, False), tags = ["manual"])
        elif name in conditions:
            row = conditions[name]
            truth(name = target, operands = [_TRUTHS[one] for one in row.operands], operator = row.operator, tags = ["manual"])
        elif name != target:
            truth(name = target, doubt = FLAGS + doubts[name] if name in doubts else None, matches = holds(name, True, False), tags = ["manual"])
    for row in [row for row in ROWS if row.kind == "check"]:
        libraries = []
        for setting, library in row.libraries.items():
            libraries += holds(setting, ["//third_party/bzconf/deps:" + library], [])
        _build_check(
            name = row.name,
            after = _TRUTHS.get(row.when),
            answer = FLAGS + "_check_" + row.name,
            libraries = libraries,
            macro = row.macro,
            passes = FLAGS + "_passes_" + row.name,
            required = row.required,
            start = STARTS[row.start],
            tags = ["manual"],
            **row.build
        )
