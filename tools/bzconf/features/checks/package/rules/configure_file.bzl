"""Fills a template of CMake's, Autoconf's or Meson's with the project's macros."""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")
load(":checks.bzl", "truth_for")
load(":conditions.bzl", "TruthInfo", "joined", "quoted")
load(":config_h.bzl", "MacrosInfo", "literal")
load(":flags.bzl", "FLAGS", "FlagInfo")
load(":items.bzl", "ROWS")

_NAME_SIGNS = "_/.+-"

def _project_lines(macros):
    """Returns the commands of checks/configure_file.sh that state the project's macros."""
    lines = ["has_failed " + macro for macro in macros.owned]
    for macro, value in macros.values.items():
        lines.append("is_set " + quoted(macro, value if type(value) == "string" else literal(value), literal(value)))
    lines += ["read_answers " + quoted(file.path) for file in macros.answers]
    lines += ["is_doubted " + quoted(macro, doubt) for macro, doubt in macros.doubts.items()]

    # Upstream's template knows nothing of the header's prefix.
    for row in [row for row in ROWS if row.macro]:
        macros_by_name = {row.name: row.macro} | {name: choice[1] for name, choice in row.choices.items()}
        lines += ["may_stand_for " + quoted(name.upper(), macro) for name, macro in macros_by_name.items()]
    return lines

def _own_lines(ctx):
    """Returns the commands for the rule's own values, and the files that they read."""
    values = ctx.attr.values | {name: target[FlagInfo].value for target, name in ctx.attr.selected.items()}
    checked = [json.decode(text) for text in ctx.attr.checked_values]
    for name in values.keys() + ctx.attr.undefined + [name for _, name, _ in checked]:
        if not name or not all([sign.isalnum() or sign in _NAME_SIGNS for sign in name.elems()]):
            fail("%r cannot be a name in a template. Fix: use letters, digits and _." % name)
        if name in values and name in ctx.attr.undefined:
            fail("%s is in both `values` and `undefined`. Fix: keep one of the two." % name)
    lines = ["is_off " + quoted(name) for name in ctx.attr.undefined] + ["is_known " + quoted(name) for _, name, _ in checked]
    lines += ["is_set " + quoted(name, value) for name, value in values.items()]
    truths, files = {name: target[TruthInfo] for target, name in ctx.attr.conditions.items()}, []
    for condition, name, number in reversed(checked):  # The first that holds is the last to be set.
        truth = joined("not", [truths[condition[1:]]]) if condition.startswith("!") else truths[condition]
        lines.append("! %s || is_set %s" % (truth.test, quoted(name, ctx.attr.checked_texts[number])))
        lines += ["is_doubted " + quoted(name, truth.doubt)] if truth.doubt else []
        files.append(truth.files)
    return lines, files

def _configure_file_impl(ctx):
    macros, out = ctx.attr._config_h[MacrosInfo], ctx.outputs.out
    own_lines, own_files = _own_lines(ctx)
    table = ctx.actions.declare_file(ctx.label.name + ".values.sh")

    # Unlike a string, an Args keeps bytes that are not ASCII on every version of Bazel.
    ctx.actions.write(table, ctx.actions.args().set_param_file_format("multiline").add_all(_project_lines(macros) + own_lines))
    ctx.actions.run_shell(
        # git may have checked the script out with CRLF.
        command = "script=$(< \"$1\"); shift; eval \"${script//$'\\r'/}\"",
        arguments = [ctx.file._script.path, table.path, ctx.file.template.path, out.path, ctx.attr.syntax],
        inputs = depset([ctx.file._script, table, ctx.file.template] + macros.answers + macros.inputs, transitive = own_files),
        outputs = [out],
        mnemonic = "BzconfTemplate",
        progress_message = "Filling " + ctx.file.template.short_path,
    )
    package = "/".join([part for part in [out.root.path, ctx.label.workspace_root, ctx.label.package] if part])
    context = cc_common.create_compilation_context(headers = depset([out] + ctx.files._guard), includes = depset([package, out.dirname]))
    return [DefaultInfo(files = depset([out])), CcInfo(compilation_context = context, linking_context = ctx.attr._config_h[CcInfo].linking_context)]

_configure_file = rule(
    implementation = _configure_file_impl,
    attrs = {
        "checked_texts": attr.string_list(),
        "checked_values": attr.string_list(doc = "Each is JSON: a condition, a name, and the index of its text."),
        "conditions": attr.label_keyed_string_dict(doc = "Each setting's name.", providers = [TruthInfo]),
        "out": attr.output(mandatory = True),
        "selected": attr.label_keyed_string_dict(doc = "The name of each value that is a select()."),
        "syntax": attr.string(values = ["auto", "autoconf", "cmake", "cmake@", "meson"]),
        "template": attr.label(allow_single_file = True, mandatory = True),
        "undefined": attr.string_list(),
        "values": attr.string_dict(),
        "_config_h": attr.label(default = "//third_party/bzconf/cc:_config_h"),
        "_guard": attr.label(default = FLAGS + "_guard_has_passed"),
        "_script": attr.label(default = "//third_party/bzconf/checks:configure_file.sh", allow_single_file = True),
    },
)

def _value_impl(ctx):
    return [FlagInfo(value = ctx.attr.value)]

_value = rule(_value_impl, doc = "Settles a select(), which a dict cannot hold.", attrs = {"value": attr.string()})

def _text(value):
    return "1" if value == True else str(value)

def configure_file(name, template, out, values = {}, undefined = [], checked_values = {}, syntax = "auto", **kwargs):
    """Writes `out`. As a dependency, it also gives the include folder, and what the checks need to link.

    Args:
      name: The target's name.
      template: The file to fill. A name in it that nothing accounts for fails the build.
      out: The file to write.
      values: Texts by their names, ahead of the project's macros. The dict, or a value, may be a select().
      undefined: The names that have no value.
      checked_values: Values for each condition, as `checked_srcs` has them. The first that holds wins.
      syntax: autoconf, cmake, meson, or cmake@, which leaves ${NAME} alone. `auto` goes by the template.
      **kwargs: The attributes of every rule, such as `visibility`.
    """
    selected = {}
    if type(values) == "dict":
        given, values = values, {}
        for key, value in given.items():
            if type(value) == "select":
                label = "%s.value_%d" % (name, len(selected))
                _value(name = label, value = value, tags = ["manual"], visibility = ["//visibility:private"])
                selected[label] = key
            elif value in [False, None]:
                undefined = undefined + [key]
            else:
                values[key] = _text(value)
    checked = [(condition, key, value) for condition in checked_values for key, value in checked_values[condition].items()]
    _configure_file(
        name = name,
        checked_texts = [_text(value) for _, _, value in checked],
        checked_values = [json.encode([one[0], one[1], number]) for number, one in enumerate(checked)],
        conditions = {truth_for(condition): condition.removeprefix("!") for condition in checked_values},
        out = out,
        selected = selected,
        syntax = syntax,
        template = template,
        undefined = undefined,
        values = values,
        **kwargs
    )
