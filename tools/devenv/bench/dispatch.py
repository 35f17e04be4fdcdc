"""The example's dispatched kernel, against the same source built for one level alone."""

import shutil

from devenv.bazel import bazel
from devenv.bench import table
from devenv.workspace import Workspace, scratch

_ALLOWED = 1.03
_ROUNDS = 15
_COUNTS = (4096, 32)  # The first fills the level 1 cache. With the second, a call's cost shows.
_FILES = {
    "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_binary")
cc_binary(name = "dispatched", srcs = ["timer.cc"], deps = ["//examples/simd:dot_kernel"])
cc_binary(
    name = "alone",
    srcs = ["timer.cc", "//examples/simd:dot.cc", "//examples/simd:dot.h"],
    copts = ["-O3"],
)
""",
    "timer.cc": """
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include "examples/simd/dot.h"

alignas(64) static float a[4096], b[4096];

// Prints the level, and the nanoseconds for a call in the quickest of many short batches.
int main(int, char** argv) {
  const int count = std::atoi(argv[1]), calls = 4000000 / count;
  std::fill(a, a + count, 1.5f);
  std::fill(b, b + count, 2.0f);
  double best = 1e9;
  for (int batch = 0; batch < 100; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) {
      if (dot(a, b, count) != 3.0f * count) return 1;
    }
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    best = std::min(best, took.count() / calls);
  }
  std::printf("%s %f\\n", dot_level(), best);
}
""",
}


def _build(workspace: Workspace, target: str, level: str, name: str) -> None:
    workspace.bazel("build", f"//:{target}", "--config=opt", f"--config={level}")
    shutil.copyfile(workspace.root / "bazel-bin" / target, workspace.bin / name)
    (workspace.bin / name).chmod(0o755)


def _nanoseconds(workspace: Workspace, programs: list[str], count: int) -> list[float]:
    """The best time of each. They take turns, so that a busy moment hurts all alike."""
    times: dict[str, list[float]] = {program: [] for program in programs}
    for _ in range(_ROUNDS):
        for program in programs:
            times[program].append(float(workspace.run(program, count).stdout.split()[1]))
    return [min(times[program]) for program in programs]


def run() -> bool:
    table.heading(
        *("Compiler", "Floats", "Variant", "Baseline (ns)", "That level alone (ns)"),
        *("Dispatched (ns)", "Against that level", "Gain over the baseline", "Result"),
    )
    results = []
    with scratch(bazel(7)) as workspace:
        workspace.add_examples()
        workspace.write(_FILES)
        workspace.append("examples/simd/BUILD", 'exports_files(["dot.cc", "dot.h"])\n')
        for compiler in ("gcc", "clang"):
            workspace.bzconf("--no-cuda", "--cpu=baseline", f"--cc={compiler}")
            _build(workspace, "dispatched", "baseline", "dispatched")
            level = workspace.run("dispatched", 32).stdout.split()[0]
            _build(workspace, "alone", "baseline", "lowest")
            _build(workspace, "alone", level, "alone")
            for count in _COUNTS:
                times = _nanoseconds(workspace, ["lowest", "alone", "dispatched"], count)
                lowest, alone, dispatched = times
                result = "no target"
                if count == _COUNTS[0]:
                    results.append(dispatched <= alone * _ALLOWED)
                    result = table.verdict(results[-1])
                ratios = (f"{dispatched / alone - 1:+.1%}", f"{lowest / dispatched:.2f}x")
                table.row(compiler, count, level, *(f"{t:.1f}" for t in times), *ratios, result)
    return all(results)
