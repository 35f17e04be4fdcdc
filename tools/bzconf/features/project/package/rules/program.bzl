"""Makes a program of this machine's a target that Bazel can run."""

def _program_impl(ctx):
    executable = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = executable, target_file = ctx.files.actual[0], is_executable = True)
    return [DefaultInfo(executable = executable)]

program = rule(
    implementation = _program_impl,
    attrs = {"actual": attr.label(doc = "The script that starts it.")},
    executable = True,
)
