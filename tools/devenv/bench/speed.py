"""bzconf beside CMake, Meson and a bare Python."""

import json
import sys
from pathlib import Path

from devenv import packages
from devenv.bazel import bazel
from devenv.bench import table
from devenv.bench.timing import (
    GCC_ALONE,
    bzconf,
    cmake,
    first_run,
    medians,
    new_checkout,
    new_machine,
    peak_megabytes,
    timed,
)
from devenv.workspace import Workspace, scratch

_NOISE = 1.03


def _row(case: str, ours: float, name: str, baseline: float, target: float | None) -> bool:
    is_met = target is None or ours <= baseline * target
    result = table.verdict(is_met) if target else ""
    figures = (f"{ours:.3f}", f"{baseline:.3f} ({name})", f"{ours / baseline:.2f}")
    table.row(case, *figures, target or "", result)
    return is_met


def _first_runs(workspace: Workspace, cuda: tuple[str, ...]) -> list[bool]:
    results = []
    meson = (Path(sys.executable).with_name("meson"), "setup", "out", "other")
    for title, flags, (for_cmake, for_meson), target in (
        ("CUDA", cuda, ("CXX CUDA", "'cpp', 'cuda'"), 0.8),
        ("`--no-cuda`", ("--no-cuda",), ("CXX", "'cpp'"), 1.5),
    ):
        workspace.write({"other/meson.build": f"project('p', {for_meson})\n"})
        gcc_only, both, again, cmakes, mesons = medians(
            first_run(workspace, *flags, project=GCC_ALONE),
            first_run(workspace, *flags),
            bzconf(workspace, *flags, before=lambda: new_checkout(workspace)),
            cmake(workspace, f"project(p {for_cmake})"),
            timed(workspace, *meson, before=lambda: new_checkout(workspace)),
        )
        results += [
            _row(f"first run, {title}", both, "CMake", cmakes, target),
            _row("the same", both, "Meson", mesons, None),
            _row("the same, with gcc alone", gcc_only, "CMake", cmakes, None),
            _row(f"new checkout, {title}", again, "CMake", cmakes, 0.2 if flags == cuda else None),
        ]
    return results


def _without_rocm(workspace: Workspace) -> bool:
    """The search for ROCm is in every run, and shows best where there is nothing to prove."""
    searching, told = medians(
        bzconf(workspace, "--no-cuda", before=lambda: new_checkout(workspace)),
        bzconf(workspace, "--no-cuda", "--no-hip", before=lambda: new_checkout(workspace)),
    )
    return _row("new checkout, with no ROCm to find", searching, "`--no-hip`", told, _NOISE)


def _repeats(workspace: Workspace) -> list[bool]:
    python = timed(workspace, sys.executable, "-c", "import click")
    baseline, repeat, check, usage = medians(
        python,
        bzconf(workspace),
        bzconf(workspace, "--check"),
        timed(workspace, sys.executable, "-m", "bzconf", "--help"),
    )
    return [
        _row("repeat", repeat, "`import click`", baseline, 1.3),
        _row("`--check`", check, "`import click`", baseline, 1.5),
        _row("`--help`", usage, "`import click`", baseline, 2),
    ]


def run() -> bool:
    toolkit = packages.cuda_system_layout()
    cuda = ("--cuda-path", str(toolkit))
    table.heading("Case", "bzconf (s)", "Baseline (s)", "Ratio", "Target", "Result")
    with scratch(bazel(7)) as workspace:
        workspace.env["PATH"] += f":{toolkit}/bin"
        results = [*_first_runs(workspace, cuda), _without_rocm(workspace)]
        new_machine(workspace)
        first, repeat = (peak_megabytes(workspace, *cuda) for _ in range(2))
        results += _repeats(workspace)
    for case, peak, limit in (("first run with CUDA", first, 60), ("repeat", repeat, 40)):
        results.append(peak < limit)
        verdict = table.verdict(peak < limit)
        print(f"\nPeak memory of a {case}: {peak:.0f} MB (target {limit}): {verdict}")
    return all(results)


def run_scale() -> bool:
    def project(options: int) -> str:
        checks = {f"have_{n}": {"compiles": f"int value = {n};"} for n in range(options // 2)}
        return json.dumps(
            {"options": {f"option_{n}": {} for n in range(options)}, "checks": checks}
        )

    with scratch() as workspace:
        small, large = medians(
            *(first_run(workspace, "--no-cuda", project=project(n)) for n in (20, 200))
        )
    print(
        f"\n200 options and 100 checks: {large:.2f} s; 20 and 10: {small:.2f} s; "
        f"ratio {large / small:.1f} (target 10): {table.verdict(large <= 10 * small)}"
    )
    return large <= 10 * small
