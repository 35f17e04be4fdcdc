"""Keeps a library's device link out of each build that does not need it.

A library's link repeats all the code below it, so the links of a chain grow with its length squared.
"""

load("@rules_cc//cc:defs.bzl", "CcInfo", "cc_common")

def _linked_on_demand_impl(ctx):
    return [ctx.attr.archive[CcInfo]]

linked_on_demand = rule(
    doc = "`archive`, for programs alone. A cc_library would build the objects of a direct dep.",
    implementation = _linked_on_demand_impl,
    attrs = {"archive": attr.label(providers = [CcInfo])},
    provides = [CcInfo],
)

_UnlinkedInfo = provider("What to link for a library that has device links below it.", fields = ["cc_info"])

def _unlinked(target):
    return target[_UnlinkedInfo].cc_info if _UnlinkedInfo in target else target[CcInfo]

def _drop_device_links_impl(target, ctx):
    if ctx.rule.kind == "linked_on_demand":
        return [_UnlinkedInfo(cc_info = CcInfo())]
    if ctx.rule.kind != "cc_library":
        return []
    deps = [dep for dep in ctx.rule.attr.deps + getattr(ctx.rule.attr, "implementation_deps", []) if CcInfo in dep]
    if not [dep for dep in deps if _UnlinkedInfo in dep]:
        return []

    # No rule can pass on a library's own split debug information, so such a library stays whole.
    if [file for action in target.actions for file in action.outputs.to_list() if file.extension == "dwo"]:
        return []
    inputs = target[CcInfo].linking_context.linker_inputs.to_list()
    below = [_unlinked(dep) for dep in deps]
    linking = cc_common.create_linking_context(linker_inputs = depset(
        [linker_input for linker_input in inputs if linker_input.owner == target.label],
        transitive = [info.linking_context.linker_inputs for info in below],
        order = "topological",
    ))
    own = CcInfo(compilation_context = target[CcInfo].compilation_context, linking_context = linking)
    return [_UnlinkedInfo(cc_info = cc_common.merge_cc_infos(cc_infos = [own] + below))]

_drop_device_links = aspect(implementation = _drop_device_links_impl, attr_aspects = ["deps", "implementation_deps"])

def _without_device_links_impl(ctx):
    runfiles = ctx.runfiles().merge_all([dep[DefaultInfo].default_runfiles for dep in ctx.attr.deps])
    return [DefaultInfo(runfiles = runfiles), cc_common.merge_cc_infos(cc_infos = [_unlinked(dep) for dep in ctx.attr.deps])]

without_device_links = rule(
    doc = "`deps`, for a program with a device link of its own.",
    implementation = _without_device_links_impl,
    attrs = {"deps": attr.label_list(aspects = [_drop_device_links], providers = [CcInfo])},
    provides = [CcInfo],
)
