"""Declares the targets of the project's dependencies."""

load(":flags.bzl", "FLAGS")
load(":items.bzl", "ROWS")

def _program_impl(ctx):
    executable = ctx.actions.declare_file(ctx.label.name)
    actual = ctx.attr.actual[DefaultInfo]
    file = actual.files_to_run.executable or ctx.files.actual[0]
    ctx.actions.symlink(output = executable, target_file = file, is_executable = True)
    return [DefaultInfo(executable = executable, runfiles = actual.default_runfiles)]

_program = rule(
    doc = "Makes a program of this machine's, or its fallback, a target that Bazel can run.",
    implementation = _program_impl,
    attrs = {"actual": attr.label(allow_files = True)},
    executable = True,
)

# buildifier: disable=unnamed-macro
def dependencies():
    """One that is absent is skipped, with all that depends on it, provided that it was sought."""
    chosen = {"freebsd": True, "linux": True, "macos": True, "windows": True}  # The settings that need no search.
    for row in ROWS:
        is_chosen = not row.when or row.when in chosen
        if row.kind in ["condition", "option"] and is_chosen and all([name in chosen for name in row.operands]):
            chosen |= {name: True for name in [row.name] + row.choices.keys()}
        if not row.targets:
            continue
        branches = {
            "//third_party/bzconf:" + row.name: FLAGS + "_library_" + row.name,
            "//conditions:default": FLAGS + "_not_found",
        }
        if row.when and is_chosen:
            branches |= {"//third_party/bzconf:" + row.when: FLAGS + "_not_found", "//conditions:default": FLAGS + "_not_found_since_off"}

        # This branch is never taken. It holds the library to the compiler that it was proved with.
        branches[FLAGS + "_has_no_compiler"] = FLAGS + "_not_found"
        (_program if row.is_program else native.alias)(name = row.targets[0], actual = select(branches), tags = ["manual"])
        for name in row.targets[1:]:
            native.alias(name = name, actual = row.targets[0], tags = ["manual"])
        if row.fallback:
            native.alias(name = "_fallback_" + row.targets[-1], actual = row.fallback, tags = ["manual"])
