"""The commands of the C++ toolchain that Bazel resolves."""

load("@rules_cc//cc:defs.bzl", "cc_common")
load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")

TOOLCHAIN_ATTRS = {"_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain")}
TOOLCHAIN_TYPES = ["@bazel_tools//tools/cpp:toolchain_type"]

# These need files that only Bazel's own C++ actions have.
_UNSUPPORTED = ["fdo_instrument", "fdo_optimize", "header_modules", "layering_check", "module_maps", "thin_lto", "use_module_maps"]

def toolchain_command(ctx, action_name = "c++-compile", **variables):
    """Finds how the resolved toolchain compiles or links.

    Args:
      ctx: Of a rule that has TOOLCHAIN_ATTRS, TOOLCHAIN_TYPES and the `cpp` fragment.
      action_name: Bazel's name for the kind of command.
      **variables: Those that cc_common takes for that kind.

    Returns:
      A struct of the compiler, its flags, its variables, and the toolchain's files and features.
    """
    toolchain = find_cc_toolchain(ctx)
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features + _UNSUPPORTED,
    )
    action = {"action_name": action_name, "feature_configuration": features}
    create = cc_common.create_link_variables if "link" in action_name else cc_common.create_compile_variables
    variables = create(cc_toolchain = toolchain, feature_configuration = features, **variables)
    return struct(
        compiler = cc_common.get_tool_for_action(**action),
        env = cc_common.get_environment_variables(variables = variables, **action),
        features = features,
        files = toolchain.all_files,
        flags = cc_common.get_memory_inefficient_command_line(variables = variables, **action),
    )
