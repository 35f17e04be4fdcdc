"""`tools/demo-remote`: Bazel 9 builds through buildbox, which runs on loopback.

buildbox is only in Debian's unstable suite, so it is unpacked with that suite's libraries and
started through its loader. Bazel 6 and 7 refuse its API version.
"""

import os
import socket
import subprocess
import time
from pathlib import Path

from devenv import packages
from devenv.bazel import bazel
from devenv.workspace import Workspace, free_port, scratch

# A genrule, since a Bazel 9 with no registry has no C++ rules.
_BUILD = """
genrule(
    name = "sum",
    srcs = glob(["examples/simd/*.cc", "examples/simd/*.h"]),
    outs = ["sum.bin"],
    cmd = "g++ -I. -o $@ examples/simd/main.cc " + select({
        "//third_party/bzconf:avx": "-mavx examples/simd/kernel_avx.cc",
        "//conditions:default": "examples/simd/kernel_scalar.cc",
    }),
)
"""


def _launcher(workspace: Workspace, tree: Path, name: str) -> Path:
    libraries = tree / "usr/lib/x86_64-linux-gnu"
    program = next(path for path in tree.glob(f"usr/**/{name}") if path.is_file())
    loader = f"'{libraries}/ld-linux-x86-64.so.2' --library-path '{libraries}'"
    return workspace.script(name, f"exec {loader} '{program}' \"$@\"")


def _wait_for(port: int, server: "subprocess.Popen[bytes]") -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise SystemExit("buildbox did not start.")


def main() -> None:
    tree, port = packages.unpacked("buildbox", ["buildbox"], suite="sid"), free_port()
    with scratch(bazel(9)) as workspace:
        workspace.add_examples()
        (workspace.root / "examples/simd/BUILD").unlink()
        workspace.write({"BUILD": _BUILD})
        argv = [
            str(_launcher(workspace, tree, "buildbox-casd")),
            f"--bind=127.0.0.1:{port}",
            f"--buildbox-run={_launcher(workspace, tree, 'buildbox-run-hosttools')}",
            "--log-level=error",
            str(workspace.folder / "store"),
        ]
        with subprocess.Popen(
            argv, env={**os.environ, "BUILDBOX_STAGER": "copy-or-link"}
        ) as server:
            try:
                _wait_for(port, server)
                flags = ("--no-cuda", "--cpu=avx", f"--remote-executor=grpc://127.0.0.1:{port}")
                print(workspace.bzconf(*flags).stdout)
                actions = workspace.plan("build", "//:sum")["results"][0]["actions"]
            finally:
                server.terminate()
        print(f"Actions: {actions}\n{workspace.run('bazel-bin/sum.bin').stdout}", end="")
        if not actions.get("remote"):
            raise SystemExit("No action ran remotely.")


if __name__ == "__main__":
    main()
