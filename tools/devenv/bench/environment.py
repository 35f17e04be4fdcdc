"""What a locked environment and a pinned bzconf cost, beside the system's own tools."""

import itertools
import statistics
import sys

from devenv import bare_machine, wheelhouse
from devenv.bazel import bazel
from devenv.bench import table, timing
from devenv.bench.timing import timed
from devenv.workspace import Workspace, scratch

_FILES = 100
_SMALL = """#include <string>
#include <vector>
#include "round.h"
std::vector<std::string> Part{0}() {{ return {{std::to_string({0} + ROUND)}}; }}
"""
_BUILD = """load("@rules_cc//cc:defs.bzl", "cc_library")
cc_library(name = "small", srcs = glob(["*.cc", "*.h"]), linkstatic = True)
cc_library(name = "warm", srcs = ["part0.cc", "part1.cc", "round.h"], linkstatic = True)
"""


def _row(title: str, ours: float, other: float, target: str, is_met: bool) -> bool:
    table.row(title, f"{ours:.2f}", f"{other:.2f}", target, table.verdict(is_met))
    return is_met


def _new_checkout(workspace: Workspace) -> bool:
    project = workspace.read("bzconf.yaml")

    def configure(place: str) -> timing.Step:
        flags = (f"--environment={place}", "--offer=none")
        return timing.bzconf(
            workspace, *flags, before=lambda: timing.new_checkout(workspace, project)
        )

    locked, system = timing.medians(configure("locked"), configure("system"))
    return _row(
        "a new checkout; the system's compiler", locked, system, "1 s more", locked <= system + 1
    )


def _idle_build(workspace: Workspace) -> bool:
    workspace.bzconf("init", "--environment=locked")
    workspace.bzconf("pin", "--vendor", wheelhouse.copy_of_bzconf(workspace.folder / "source"))
    (workspace.bin / "python3").unlink()
    (workspace.bin / "python3").symlink_to(sys.executable)
    build = ("bazel", "build", "//:greet")
    hooked, bare = timing.medians(
        timed(workspace, "env", *build),
        timed(workspace, "env", "BAZELISK_SKIP_WRAPPER=true", *build),
    )
    return _row("an idle build; with no hook", hooked, bare, "1.25 times", hooked <= 1.25 * bare)


def _small_compiles(workspace: Workspace) -> bool:
    workspace.write({f"small/part{n}.cc": _SMALL.format(n) for n in range(_FILES)})
    workspace.write({"small/BUILD": _BUILD})
    rounds = itertools.count()

    def edit() -> None:
        workspace.write({"small/round.h": f"#define ROUND {next(rounds)}\n"})

    def seconds(*flags: str) -> float:
        workspace.run("./configure.py", *flags)
        edit()
        workspace.bazel("build", "//small:warm")
        build = timed(workspace, "bazel", "build", "//small", before=edit)
        return statistics.median(build() for _ in range(3))

    declared = seconds("--environment=locked")
    (compiler,) = workspace.home.glob(".cache/bzconf/environments/*/base/bin/*-linux-gnu-gcc")
    outside = seconds(
        "--environment=system", f"--cc={compiler}", f"--with=fmt={compiler.parents[1]}"
    )
    title = f"{_FILES} small compiles; that compiler as no input"
    return _row(title, declared, outside, "1.3 times", declared <= 1.3 * outside)


def run() -> bool:
    table.heading("Case; compared with", "Locked (s)", "Other (s)", "Target", "Result")
    with scratch(bazel(7)) as workspace:
        workspace.write(bare_machine.project())
        workspace.use_bazelisk()
        bare_machine.with_downloads(workspace)
        bare_machine.with_wheels(workspace)
        results = [part(workspace) for part in (_new_checkout, _idle_build, _small_compiles)]
    return all(results)
