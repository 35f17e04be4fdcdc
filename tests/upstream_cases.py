"""The folders that the recorded inputs of the upstream scripts name, and what Bazel ends up with."""

import sys

from bzconf.machine.host import Host
from bzconf.workspace.bazel_version import Bazel
from bzconf.workspace.rc import effective, reader

RC_FILES = {
    "tensorflow": ".tf_configure.bazelrc",
    "xla": "xla_configure.bazelrc",
    "jax": ".jax_configure.bazelrc",
}
_ADD_UP = ("config", "copt", "host_copt", "linkopt", "override_module", "override_repository")


def prepare(folder, toolkit):
    """Fill the folder that `{dir}` stands for."""
    for name in ("site", "cudnn", "nccl", "rocm", "xla", "ndk/meta", "sdk/build-tools/34.0.0"):
        (folder / name).mkdir(parents=True)
    for level in (30, 34):
        (folder / f"sdk/platforms/android-{level}").mkdir(parents=True)
    (folder / "ndk/source.properties").write_text("Pkg.Revision = 25.2.9519653\n")
    (folder / "ndk/meta/platforms.json").write_text('{"aliases": {"L": 21}}')
    (folder / "python").symlink_to(sys.executable)
    (folder / "cuda").symlink_to(toolkit)
    (folder / "ld.lld").symlink_to("/usr/bin/ld.lld-19")


def final_options(workspace, name, text):
    """For each way of calling Bazel, its options once `text` is the project's configured file."""
    rc = reader.read(workspace, Host({}, root=workspace), Bazel(), (RC_FILES[name],))
    written = effective.flags_in(
        rc.around({RC_FILES[name]: list(reader.parse(text, RC_FILES[name]))})
    )
    found = set()
    for command, *configs in (["build"], ["test"], ["build", "opt"], ["test", "v1"]):
        flags = effective.expand(written, command, "linux", configs)
        winners = {str(flag) if flag.name in _ADD_UP else flag.key: flag for flag in flags}
        found |= {(" ".join([command, *configs]), str(flag)) for flag in winners.values()}
    return found
