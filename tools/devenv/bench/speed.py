"""bzconf beside CMake, Meson and a bare Python, interleaved so that all feel the same load."""

import json
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from devenv import packages
from devenv.bazel import bazel
from devenv.bench import table
from devenv.workspace import Workspace, scratch

# What the `bzconf` command that pip installs does.
_ENTRY = "import sys; from bzconf.__main__ import main; sys.exit(main())"
_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); "
_LEAST_ROUNDS, _SECONDS = 7, 10

Step = Callable[[], float]


def _timed(workspace: Workspace, *argv: object, fresh: str = "", project: str = "") -> Step:
    def step() -> float:
        if fresh:
            for name in (fresh, "third_party"):
                shutil.rmtree(workspace.root / name, ignore_errors=True)
            workspace.write({"bzconf.yaml": project, ".bazelrc": ""})
        started = time.perf_counter()
        workspace.run(*argv)
        return time.perf_counter() - started

    return step


def _bzconf(workspace: Workspace, *arguments: str, first: bool = False, project: str = "") -> Step:
    argv = (sys.executable, "-c", _ENTRY, *arguments)
    return _timed(workspace, *argv, fresh=".bzconf" * first, project=project)


def _medians(*steps: Step) -> list[float]:
    for step in steps:  # Fills the system's page cache.
        step()
    rounds: list[list[float]] = []
    while len(rounds) < _LEAST_ROUNDS or sum(map(sum, rounds)) < _SECONDS:
        rounds.append([step() for step in steps])
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def peak_megabytes(workspace: Workspace, *arguments: object) -> float:
    """Of bzconf itself, without the tools that it starts."""
    status = workspace.run(sys.executable, "-c", _PEAK + _ENTRY, *arguments).stdout
    return int(status.rpartition("VmHWM:")[2].split()[0]) / 1024


def run() -> bool:
    toolkit, results = packages.cuda_system_layout(), []

    def report(
        case: str, ours: float, name: str, baseline: float, target: float, meson: str = ""
    ) -> None:
        results.append(ours <= baseline * target)
        ratio = f"{ours / baseline:.2f}"
        table.row(
            case,
            f"{ours:.3f}",
            f"{baseline:.3f} ({name})",
            meson,
            ratio,
            target,
            table.verdict(results[-1]),
        )

    table.heading("Case", "bzconf (s)", "Baseline (s)", "Meson (s)", "Ratio", "Target", "Result")
    with scratch(bazel(7)) as workspace:
        workspace.env["PATH"] += f":{toolkit}/bin"
        with_cuda = ("--cuda-path", str(toolkit))
        for title, flags, languages, target in (
            ("with CUDA", with_cuda, ("CXX CUDA", "'cpp', 'cuda'"), 0.6),
            ("`--no-cuda`", ("--no-cuda",), ("CXX", "'cpp'"), 2),
        ):
            workspace.write(
                {
                    "other/CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\n"
                    f"project(p {languages[0]})\n"
                }
            )
            workspace.write({"other/meson.build": f"project('p', {languages[1]})\n"})
            both, gcc_only, cmake, meson = _medians(
                _bzconf(workspace, *flags, first=True),
                _bzconf(workspace, *flags, first=True, project="requires: {clang: '>=999'}"),
                _timed(workspace, "cmake", "--fresh", "-S", "other", "-B", "out", fresh="out"),
                _timed(
                    workspace,
                    Path(sys.executable).with_name("meson"),
                    "setup",
                    "out",
                    "other",
                    fresh="out",
                ),
            )
            report(
                f"first configure {title}, gcc alone",
                gcc_only,
                "CMake",
                cmake,
                target,
                f"{meson:.3f}",
            )
            report(
                f"first configure {title}, gcc and clang",
                both,
                "CMake",
                cmake,
                target,
                f"{meson:.3f}",
            )
        peak = peak_megabytes(workspace, *with_cuda)
        cases = {"configure again": (), "`--check`": ("--check",), "`--help`": ("--help",)}
        python = _timed(workspace, sys.executable, "-c", "import click")
        baseline, *times = _medians(
            python, *(_bzconf(workspace, *flags) for flags in cases.values())
        )
        for case, seconds in zip(cases, times, strict=True):
            report(case, seconds, "import click", baseline, 2 if "help" in case else 1.5)
    print(
        f"\nPeak memory of a first configure with CUDA: {peak:.0f} MB (target 60): "
        f"{table.verdict(peak < 60)}"
    )
    return all(results) and peak < 60


def run_scale() -> bool:
    def project(options: int) -> str:
        checks = {f"have_{n}": {"compiles": f"int value = {n};"} for n in range(options // 2)}
        return json.dumps(
            {"options": {f"option_{n}": {} for n in range(options)}, "checks": checks}
        )

    with scratch() as workspace:
        small, large = _medians(
            *(_bzconf(workspace, "--no-cuda", first=True, project=project(n)) for n in (20, 200))
        )
    print(
        f"\n200 options and 100 checks: {large:.2f} s; 20 and 10: {small:.2f} s; "
        f"ratio {large / small:.1f} (target 10): {table.verdict(large <= 10 * small)}"
    )
    return large <= 10 * small
