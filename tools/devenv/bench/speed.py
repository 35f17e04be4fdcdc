"""bzconf beside CMake, Meson and a bare Python."""

import json
import sys
from pathlib import Path

from devenv import packages
from devenv.bazel import bazel
from devenv.bench import table
from devenv.bench.timing import bzconf, medians, peak_megabytes, timed
from devenv.workspace import scratch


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
            both, gcc_only, cmake, meson = medians(
                bzconf(workspace, *flags, first=True),
                bzconf(workspace, *flags, first=True, project="requires: {clang: '>=999'}"),
                timed(workspace, "cmake", "--fresh", "-S", "other", "-B", "out", fresh="out"),
                timed(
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
        python = timed(workspace, sys.executable, "-c", "import click")
        baseline, *times = medians(python, *(bzconf(workspace, *flags) for flags in cases.values()))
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
        small, large = medians(
            *(bzconf(workspace, "--no-cuda", first=True, project=project(n)) for n in (20, 200))
        )
    print(
        f"\n200 options and 100 checks: {large:.2f} s; 20 and 10: {small:.2f} s; "
        f"ratio {large / small:.1f} (target 10): {table.verdict(large <= 10 * small)}"
    )
    return large <= 10 * small
