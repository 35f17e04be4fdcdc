"""Whether a setting holds, where only an action of the build may be able to tell."""

load(":flags.bzl", "DoubtInfo")

TruthInfo = provider(
    "Whether a setting, a check or a condition holds.",
    fields = {
        "doubt": "Why not even the build can tell, or None.",
        "files": "A depset of the files that `test` reads.",
        "test": "A command of the shell's own. It is `true` or `false` wherever that is known.",
    },
)

def quoted(*words):
    return " ".join(["'%s'" % word.replace("'", "'\\''") for word in words])

def known(holds, doubt = None):
    return TruthInfo(doubt = doubt, files = depset(), test = "true" if holds else "false")

def joined(operator, truths):
    """Joins truths.

    Args:
      operator: not, all or any.
      truths: The TruthInfo of each operand.

    Returns:
      The TruthInfo of the whole.
    """
    doubt = ([truth.doubt for truth in truths if truth.doubt] + [None])[0]
    tests = [truth.test for truth in truths]
    waiting = [test for test in tests if test not in ["false", "true"]]
    if operator != "not" and ("true" if operator == "any" else "false") in tests:
        return known(operator == "any", doubt)
    if not waiting:
        return known(operator == "all" or (operator == "not" and tests == ["false"]), doubt)
    test = "{ %s%s; }" % ("! " if operator == "not" else "", (" || " if operator == "any" else " && ").join(waiting))
    return TruthInfo(doubt = doubt, files = depset(transitive = [truth.files for truth in truths]), test = test)

def _truth_impl(ctx):
    if ctx.attr.operator:
        return [joined(ctx.attr.operator, [operand[TruthInfo] for operand in ctx.attr.operands])]
    return [known(ctx.attr.matches, ctx.attr.doubt[DoubtInfo].of_macros if ctx.attr.doubt else None)]

truth = rule(
    doc = "Either a setting that needs no compiler, or an operator with its operands.",
    implementation = _truth_impl,
    attrs = {
        "doubt": attr.label(),
        "matches": attr.bool(),
        "operands": attr.label_list(providers = [TruthInfo]),
        "operator": attr.string(),
    },
)
