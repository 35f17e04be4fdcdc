"""Makes a program of this machine's, or its fallback, a target that Bazel can run."""

def _program_impl(ctx):
    executable = ctx.actions.declare_file(ctx.label.name)
    actual = ctx.attr.actual[DefaultInfo]
    file = actual.files_to_run.executable or ctx.files.actual[0]
    ctx.actions.symlink(output = executable, target_file = file, is_executable = True)
    return [DefaultInfo(executable = executable, runfiles = actual.default_runfiles)]

program = rule(
    implementation = _program_impl,
    attrs = {"actual": attr.label(allow_files = True, doc = "The script that starts it, or the fallback.")},
    executable = True,
)
