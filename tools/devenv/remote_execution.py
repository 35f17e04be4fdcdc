"""`tools/demo-remote`: Bazel 9 builds through buildbox, which runs on loopback.

buildbox is only in Debian's unstable suite, so it is unpacked with that suite's libraries and
started through its loader. Bazel 6 and 7 refuse its API version. Given rules_cc, it builds and
tests a project that has an environment, on a worker that has no compiler.
"""

import argparse
import contextlib
import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from devenv import bare_machine, packages
from devenv.bazel import CHOSEN, MODULES, REGISTRY, bazel
from devenv.cache import ROOT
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


@contextlib.contextmanager
def _serving(workspace: Workspace, start: Sequence[str] = ()) -> Iterator[str]:
    """Gives bzconf's flag for the server. `start` comes ahead of its command."""
    tree, port = packages.unpacked("buildbox", ["buildbox"], suite="sid"), free_port()
    argv = [
        *start,
        str(_launcher(workspace, tree, "buildbox-casd")),
        f"--bind=127.0.0.1:{port}",
        f"--buildbox-run={_launcher(workspace, tree, 'buildbox-run-hosttools')}",
        "--log-level=error",
        str(workspace.folder / "store"),
    ]
    with subprocess.Popen(argv, env={**os.environ, "BUILDBOX_STAGER": "copy-or-link"}) as server:
        try:
            _wait_for(port, server)
            yield f"--remote-executor=grpc://127.0.0.1:{port}"
        finally:
            server.terminate()


def _with_the_workers_compiler() -> None:
    with scratch(bazel(9)) as workspace, _serving(workspace) as executor:
        workspace.add_examples()
        (workspace.root / "examples/simd/BUILD").unlink()
        workspace.write({"BUILD": _BUILD})
        print(workspace.bzconf("--no-cuda", "--cpu=avx", executor).stdout)
        actions = workspace.plan("build", "//:sum")["results"][0]["actions"]
        print(f"Actions: {actions}\n{workspace.run('bazel-bin/sum.bin').stdout}", end="")
        if not actions.get("remote"):
            raise SystemExit("No action ran remotely.")


def _with_an_environment() -> None:
    """The worker sees no compiler of the system's, and not the folder of any environment."""
    projects = {
        "--cuda-archs=8.0": bare_machine.project(),
        "--no-cuda": bare_machine.clang_project(),
    }
    with scratch(bazel(9)) as workspace:
        bare_machine.with_downloads(workspace)
        start = bare_machine.hiding(workspace.home, ROOT / "downloads")
        with _serving(workspace, start) as executor:
            for flag, files in projects.items():
                workspace.write(files)
                print(workspace.bzconf("--fresh", "--offer=none", flag, executor).stdout)
                only_remote = ("--spawn_strategy=remote", "--noremote_local_fallback")
                done = workspace.bazel("test", "//...", *only_remote)
                print(*re.findall(r"INFO: \d+ processes.*", done.stderr), done.stdout, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/demo-remote", description=__doc__)
    parser.add_argument("--modules", metavar="DIR", help="checkouts of rules_cc and what it needs")
    parser.add_argument("--registry", metavar="URL", help="a registry with rules_cc, or `default`")
    stated = parser.parse_args()
    if not (stated.modules or stated.registry):
        _with_the_workers_compiler()
        return
    os.environ |= {CHOSEN: "9", MODULES: stated.modules or "", REGISTRY: stated.registry or ""}
    _with_an_environment()


if __name__ == "__main__":
    main()
