"""Writes the project's header from the flags of the build, and asks the compiler what they leave open."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common", "cc_library")
load("//third_party/bzconf:table.bzl", "CPU_TESTS", "HEADER", "MACROS")
load(":flags.bzl", "DoubtInfo", "FLAGS", "FlagInfo", "flag_attrs")
load(":toolchain.bzl", "TOOLCHAIN_ATTRS", "TOOLCHAIN_TYPES", "toolchain_command")

CheckInfo = provider("A check that the build runs.", fields = {"answer": "A file with its value, or an empty one.", "macro": "None if bzconf has answered it."})
MacrosInfo = provider("The project's macros.", fields = {"answers": "The files that define more of them.", "doubts": "Why each of some has no answer.", "inputs": "The files of all checks that run.", "owned": "Every name.", "values": "Those that are known."})

# A question mark could start a trigraph.
_ESCAPES = [("\\", "\\\\"), ("\"", "\\\""), ("?", "\\?"), ("\n", "\\n"), ("\r", "\\r")]

# Several projects may have a header of one path, or a macro of one name. So in a build the header
# leads to a second file, which leads on to that of each other project with this path. There each
# project claims its macros, and two that disagree stop the compile.
_CLAIMS = "bzconf_claims/" + HEADER
_CLASH = "Fix: give one of them a `header` with a path and a prefix of its own, in its bzconf.yaml."
_CLAIM = "#if defined BZCONF_OF_{0} && BZCONF_OF_{0} != {1}\n#error \"Two projects give {0} different values. " + _CLASH + "\"\n#endif\n#define BZCONF_OF_{0} {1}"
_HEADER_START = "#pragma once\n#ifdef __has_include\n#if __has_include(<{0}>)\n#include <{0}>\n#endif\n#endif".format(_CLAIMS)
_CLAIMS_START = "#ifdef __has_include_next\n#pragma GCC system_header\n#if __has_include_next(<{0}>)\n#include_next <{0}>\n#endif\n#endif".format(_CLAIMS)
_POISON = "#undef {0}\n#ifdef __GNUC__\n#pragma message {1}\n#pragma GCC poison {0}\n#else\n#error {1}\n#endif"
_LACKS = "#if defined BZCONF_TARGET && defined __GNUC__ && !defined __CUDACC__ && !defined __HIP__ && !(%s)\n%s\n#endif"
_LOWERED = "This file is compiled for a lower CPU than bzconf chose, so it cannot test %s. Fix: choose the CPU with --config or `bzconf --cpu`."

# It adds what the compiler has answered. The arguments are pairs of a macro and its answer's file.
_JOIN = """header=$1 claims=$2 claim=$3; echo "$(< $4)" > $header; echo "$(< $5)" > $claims; shift 5
while [ $# != 0 ]; do
  while read -r word macro value; do
    [ "$word" != define ] || { echo "#define $macro $value" >> $header; echo "#define $macro $value" >> $claims; }
  done < $2
  read -r _ _ value < $2 && state="(${value:-0} * 2 + 1)" || state=0
  text=${claim//\\{0\\}/$1}; [ -z "$1" ] || echo "${text//\\{1\\}/$state}" >> $claims
  shift 2
done"""

# buildifier: disable=function-docstring
def literal(value):
    if type(value) == "int":
        return "(%d-1)" % (value + 1) if value == -(1 << 63) else "(%d)" % value if value < 0 else "%dU" % value if value >> 63 else str(value)
    for old, new in _ESCAPES:
        value = value.replace(old, new)
    return "\"%s\"" % value

def _cpu_macros(ctx, command):
    """They are settled once, so that a target's own `copts` cannot give it another header."""
    question, answer = [ctx.actions.declare_file(name) for name in ["cpu_macros.cc", "cpu_macros.txt"]]
    ctx.actions.write(question, "".join(["#if %s\ndefine %s 1\n#endif\n" % (test, macro) for macro, test in CPU_TESTS.items()]))
    ctx.actions.run_shell(
        command = "\"$@\" > '%s'" % answer.path,
        arguments = [command.compiler] + command.flags + ["-w", "-E", question.path],
        inputs = depset([question], transitive = [command.files]),
        outputs = [answer],
        env = command.env,
        use_default_shell_env = True,
        mnemonic = "BzconfCheck",
    )
    return answer

def _config_h_impl(ctx):
    command = toolchain_command(ctx, user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts)
    values = {macro: 1 for macro in ctx.attr.defined}
    values |= {macro: flag[FlagInfo].value for flag, macro in ctx.attr.valued.items() if macro in values}
    doubts = {macro: target[DoubtInfo].of_macros for target in ctx.attr.doubts for macro in target[DoubtInfo].macros if target[DoubtInfo].of_macros}
    checks = [target[CheckInfo] for target in ctx.attr.checks if CheckInfo in target]
    answers = [(check.macro, check.answer) for check in checks if check.macro and check.macro not in doubts]
    unclaimed = CPU_TESTS | doubts | dict(answers)
    answers += [] if ctx.attr._compiler[FlagInfo].value else [("", _cpu_macros(ctx, command))]
    defines = ["#define %s %s" % (macro, literal(value)) for macro, value in values.items() if macro not in doubts]
    header = [_HEADER_START] + defines + [_POISON.format(macro, literal(doubt)) for macro, doubt in doubts.items()]
    header += [_LACKS % (test, _POISON.format(macro, literal(_LOWERED % macro))) for macro, test in CPU_TESTS.items() if macro in values]
    claims = [_CLAIMS_START] + defines
    for macro in [macro for macro in ctx.attr.owned if macro not in unclaimed]:
        value = values.get(macro)
        claims.append(_CLAIM.format(macro, 0 if value == None else "(%d * 2 + 1)" % (value if type(value) == "int" else hash(value))))

    # MSVC has no #include_next. It takes the first folder's header and the last flag's macro.
    owner = "BZCONF_OWNER_%d" % (hash(HEADER) & 0x7fffffff), hash(ctx.label.workspace_name) & 0x7fffffff
    header.append("#if defined %s && %s != %d\n#error \"Two projects generate %s. %s\"\n#endif" % (owner[0], owner[0], owner[1], HEADER, _CLASH))
    flags = ["%s=%d" % owner] if command.compiler.lower().replace("\\", "/").endswith("/cl.exe") else []

    outputs = [ctx.outputs.out, ctx.outputs.claims]
    known = [ctx.actions.declare_file(name) for name in ["known_macros.txt", "known_claims.txt"]] if answers or checks else outputs
    for file, lines in zip(known, [header, claims]):
        # Unlike a string, an Args keeps bytes that are not ASCII on every version of Bazel.
        ctx.actions.write(file, ctx.actions.args().set_param_file_format("multiline").add_all(lines))
    if answers or checks:
        ctx.actions.run_shell(
            command = _JOIN,
            arguments = [outputs[0].path, outputs[1].path, _CLAIM, known[0].path, known[1].path] + [word for macro, file in answers for word in [macro, file.path]],
            inputs = known + [file for _, file in answers] + [check.answer for check in checks],
            outputs = outputs,
        )
    macros = MacrosInfo(answers = [file for _, file in answers], doubts = doubts, inputs = [check.answer for check in checks], owned = ctx.attr.owned, values = values)
    own = CcInfo(compilation_context = cc_common.create_compilation_context(defines = depset(flags)))
    return [DefaultInfo(files = depset([ctx.outputs.out])), macros, cc_common.merge_cc_infos(cc_infos = [own] + [check[CcInfo] for check in ctx.attr.checks])]

_config_h = rule(
    implementation = _config_h_impl,
    attrs = TOOLCHAIN_ATTRS | flag_attrs("_compiler", "_family") | {
        "checks": attr.label_list(doc = "Each has the library that it needs, if any."),
        "claims": attr.output(),
        "defined": attr.string_list(doc = "Each is 1, or as `valued` says."),
        "doubts": attr.label_list(),
        "out": attr.output(),
        "owned": attr.string_list(doc = "All macros of the project's, defined or not."),
        "valued": attr.label_keyed_string_dict(doc = "The macro that has each flag's value."),
    },
    fragments = ["cpp"],
    toolchains = TOOLCHAIN_TYPES,
)

def config_h(name, items = {}):
    """Declares the header's library.

    Args:
      name: The library's name.
      items: The `macros`, `checks`, `doubts` and `valued` of the project's own items.
    """
    kwargs = dict(items)
    macros, defined = MACROS | kwargs.pop("macros", {}), []
    for macro, setting in macros.items():
        defined += select({FLAGS + "_is_" + setting: [macro], "//conditions:default": []}) if setting else [macro]
    out, claims = "include/" + HEADER, "include/" + _CLAIMS
    _config_h(name = "_" + name, out = out, claims = claims, defined = defined, owned = macros.keys(), tags = ["manual"], **kwargs)
    cc_library(name = name, hdrs = [out], includes = ["include"], textual_hdrs = [claims, FLAGS + "_guard_has_passed"], deps = ["_" + name])
