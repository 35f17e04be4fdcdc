"""Picks sources by the answers of checks, also where only the build can answer them."""

load(":checks.bzl", "truth_for")
load(":conditions.bzl", "TruthInfo", "joined", "quoted")

# What stands in for a source that is not picked. A linker takes an object without that section
# to need an executable stack.
_NO_ASSEMBLY = {"S": "#ifdef __ELF__\n.section .note.GNU-stack,\"\",%progbits\n#endif", "asm": "", "s": ""}
_NOTHING = _NO_ASSEMBLY | {ending: "typedef int bzconf_not_picked;" for ending in ["C", "c", "c++", "cc", "cpp", "cu", "cxx", "hip", "m", "mm"]}

# The copy lies in another folder, so it names each header that lies beside the original in full.
_COPY = """
source={source} path={path} number=0
{test} || {{ echo {nothing} > {copy}; exit; }}
include='^[[:blank:]]*#[[:blank:]]*(include|import)[[:blank:]]*"([^"]+)"'
LC_ALL=C
{{
  ! {is_preprocessed} || echo "#line 1 \\"$path\\""
  while IFS= read -r line || [ -n "$line" ]; do
    ((number++)) || line=${{line#$'\\xef\\xbb\\xbf'}}
    if {is_preprocessed} && [[ $line =~ $include ]]; then
      verb=${{BASH_REMATCH[1]}} name=${{BASH_REMATCH[2]}} folder=/$path
      folder=${{folder%/*}}
      while [[ $name == ../* && $folder ]]; do name=${{name#../}} folder=${{folder%/*}}; done
      near=$folder/$name rest=${{line#*\\"*\\"}}
      printf '#if __has_include("%s")\\n#%s "%s"\\n#else\\n%s\\n#endif\\n#line %d\\n%s\\n' "${{near#/}}" "$verb" "${{near#/}}" "${{line%"$rest"}}" "$number" "$rest"
    else
      printf '%s\\n' "$line"
    fi
  done < "$source"
}} > {copy}
"""

def _copy(ctx, source, truth):
    path = source.short_path.split("/", 2)[2] if source.short_path.startswith("../") else source.short_path
    copy = ctx.actions.declare_file("%s.picked/%s" % (ctx.label.name, path))
    ctx.actions.run_shell(
        command = _COPY.format(
            copy = quoted(copy.path),
            is_preprocessed = "true" if _NOTHING[source.extension] else "false",
            nothing = quoted(_NOTHING[source.extension]),
            path = quoted(path),
            source = quoted(source.path),
            test = truth.test,
        ),
        inputs = depset([source], transitive = [truth.files]),
        outputs = [copy],
        mnemonic = "BzconfPick",
        progress_message = "Picking " + path,
    )
    return copy

def _checked_srcs_impl(ctx):
    truths = {}
    for target, name in ctx.attr.conditions.items():
        truths |= {name: target[TruthInfo], "!" + name: joined("not", [target[TruthInfo]])}
        if target[TruthInfo].doubt:
            fail("\n\n%s\n\n" % target[TruthInfo].doubt)
    reasons = {}
    for target, conditions in ctx.attr.srcs.items():
        for source in target.files.to_list():
            reasons.setdefault(source, []).extend([truths[name] for name in conditions.split(" ")])
    picked = []
    for source in reasons:
        truth = joined("any", reasons[source])
        if truth.test == "true" or (truth.test != "false" and source.extension in ["h", "hh", "hpp", "hxx", "inc", "inl"]):
            picked.append(source)
        elif truth.test != "false" and source.extension not in _NOTHING:
            fail("checked_srcs cannot leave out %s during the build. Fix: list only sources and headers." % source.short_path)
        elif truth.test != "false":
            picked.append(_copy(ctx, source, truth))
    if not picked:  # Bazel refuses a target in `srcs` that gives no file.
        picked.append(ctx.actions.declare_file(ctx.label.name + ".picked/nothing.h"))
        ctx.actions.write(picked[0], "")
    return [DefaultInfo(files = depset(picked))]

_checked_srcs = rule(
    implementation = _checked_srcs_impl,
    attrs = {
        "conditions": attr.label_keyed_string_dict(doc = "Each setting's name.", providers = [TruthInfo]),
        "srcs": attr.label_keyed_string_dict(doc = "The conditions that pick each source.", allow_files = True),
    },
)

def checked_srcs(name, srcs, **kwargs):
    """Declares sources to name in the `srcs` of a C or C++ target.

    Args:
      name: The target's name.
      srcs: The sources for each condition. That is a check's or a setting's name, perhaps after a `!`.
      **kwargs: The attributes of every rule, such as `visibility`.
    """
    by_source = {}
    for condition, sources in srcs.items():
        if type(sources) != "list":
            fail("checked_srcs takes a list of sources for %r. Fix: put them in brackets." % condition)
        for source in sources:
            by_source[source] = (by_source.get(source, "") + " " + condition).strip()
    conditions = {truth_for(condition): condition.removeprefix("!") for condition in srcs}
    _checked_srcs(name = name, conditions = conditions, srcs = by_source, **kwargs)
