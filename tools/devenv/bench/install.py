"""`install` beside `cmake --install`, each putting 1,000 files into an empty prefix."""

import shutil
import sys
import time

from bzconf.shipping import records
from bzconf.shipping.prefix import Prefix
from bzconf.shipping.tree import Tree
from devenv.bazel import bazel
from devenv.bench import table, timing
from devenv.workspace import Workspace, scratch

_FILES = {f"data/{n % 20}/{n}.txt": f"line {n}\n" * 1000 for n in range(1000)}
_PROJECT = {
    "bzconf.yaml": "uses: []\ndefaults: {offer: [none]}\ninstall: {share: //:data}",
    "BUILD": 'filegroup(name = "data", srcs = glob(["data/**"]))',
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"
    "install(DIRECTORY data DESTINATION share)",
}
# The command as pip installs it, which also prints how long it waited for Bazel.
_ENTRY = """
from bzconf.bazel import invoke
real = invoke.invoke
def timed(*arguments):
    finished = real(*arguments)
    print(finished.seconds)
    return finished
invoke.invoke = timed
"""


def _copy(workspace: Workspace, prefix: str) -> None:
    """What `install` does once Bazel has said which files there are."""
    tree = Tree()
    for name in _FILES:
        tree.add_file(f"share/{name}", "//:data", f"{workspace.root}/{name}")
    Prefix(prefix, "data", records.folder_for(prefix, None, is_staged=False)).install(tree)


def run() -> bool:
    with scratch(bazel(7)) as workspace:
        workspace.write(_FILES | _PROJECT)
        workspace.run("cmake", "-B", workspace.home / "out")
        prefix = str(workspace.home / "prefix")

        def empty() -> None:
            shutil.rmtree(prefix, ignore_errors=True)

        def whole_command() -> float:
            empty()
            started = time.perf_counter()
            command = (sys.executable, "-c", _ENTRY + timing.ENTRY, "install", "--prefix", prefix)
            said = workspace.run(*command).stdout
            return time.perf_counter() - started - float(said.split()[0])

        def copying() -> float:
            empty()
            started = time.perf_counter()
            _copy(workspace, prefix)
            return time.perf_counter() - started

        command = ("cmake", "--install", workspace.home / "out", "--prefix", prefix)
        cmake = timing.timed(workspace, *command, before=empty)
        whole, part, theirs = timing.medians(whole_command, copying, cmake)
    table.heading("1,000 files", "bzconf (s)", "CMake (s)", "Ratio", "Target", "Result")
    for title, ours, target in (
        ("the command, less its wait for Bazel", whole, (1, table.verdict(whole <= theirs))),
        ("reading and writing the files alone", part, ("", "")),
    ):
        table.row(title, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}", *target)
    return whole <= theirs
