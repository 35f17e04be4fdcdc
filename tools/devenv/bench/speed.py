"""bzconf beside CMake, Meson and a bare Python."""

import json
import sys
from functools import partial
from pathlib import Path

from devenv import packages, projects
from devenv.bazel import bazel
from devenv.bench import table
from devenv.bench.timing import (
    ENTRY,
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

_PLAIN, _CUDA = "uses: []\n", "uses: [cuda]\n"


def _row(case: str, ours: float, name: str, baseline: float, target: float | None) -> bool:
    is_met = target is None or ours <= baseline * target
    result = table.verdict(is_met) if target else ""
    figures = (f"{ours:.3f}", f"{baseline:.3f} ({name})", f"{ours / baseline:.2f}")
    table.row(case, *figures, target or "", result)
    return is_met


def _first_runs(workspace: Workspace, cuda: tuple[str, ...]) -> list[bool]:
    results = []
    meson = (Path(sys.executable).with_name("meson"), "setup", "out", "other")
    for project, flags, (for_cmake, for_meson), targets in (
        (_PLAIN, (), ("CXX", "'cpp'"), (2, 4, None)),
        (_CUDA, cuda, ("CXX CUDA", "'cpp', 'cuda'"), (0.6, 1.2, 0.2)),
    ):
        workspace.write({"other/meson.build": f"project('p', {for_meson})\n"})
        alone, offering, again, unstated, cmakes, mesons = medians(
            first_run(workspace, *flags, "--offer=none", project=project),
            first_run(workspace, *flags, project=project),
            bzconf(workspace, *flags, before=partial(new_checkout, workspace, project)),
            first_run(workspace, *flags),
            cmake(workspace, f"project(p {for_cmake})"),
            timed(workspace, *meson, before=lambda: new_checkout(workspace)),
        )
        title, state = f"`{project.strip()}`", "on" if flags else "optional"
        results += [
            _row(f"{title}, `--offer none`", alone, "CMake", cmakes, targets[0]),
            _row("the same", alone, "Meson", mesons, None),
            _row(f"{title}, every config", offering, "CMake", cmakes, targets[1]),
            _row("the same, in a new checkout", again, "CMake", cmakes, targets[2]),
            _row(f"nothing stated, CUDA {state}", unstated, "CMake", cmakes, None),
        ]
    return results


def _proof_by_bazel(workspace: Workspace) -> bool:
    """A first run in a workspace that registers a toolchain, with no Bazel server running."""

    def before() -> None:
        workspace.bazel("clean", "--expunge")
        new_machine(workspace, _PLAIN)
        projects.register(workspace, "/usr/bin/gcc", by_flag=True)

    ours, cmakes = medians(
        bzconf(workspace, "--offer=none", before=before), cmake(workspace, "project(p CXX)")
    )
    return _row("`uses: []`, `--offer none`, proved by Bazel", ours, "CMake", cmakes, None)


def run_hook() -> bool:
    """A build that has nothing to do, through Bazelisk with the hook and without it."""
    table.heading("No-op build", "With the hook (s)", "Without (s)", "Ratio", "Target", "Result")
    results = []
    with scratch(bazel(7)) as workspace:
        workspace.use_bazelisk()
        command = workspace.bin / "bzconf"
        command.write_text(f"#!{sys.executable}\n{ENTRY}\n")
        command.chmod(0o755)
        workspace.write(projects.PROBE)
        build = ("bazel", "build", "//:probe")
        for title, project in (("`uses: []`", _PLAIN), ("nothing stated", "")):
            new_checkout(workspace, project)
            workspace.run(command, "init")
            hooked, bare = medians(
                timed(workspace, "env", *build),
                timed(workspace, "env", "BAZELISK_SKIP_WRAPPER=true", *build),
            )
            results.append(_row(title, hooked, "Bazelisk", bare, 1.25))
    return all(results)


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
        results = [*_first_runs(workspace, cuda), _proof_by_bazel(workspace)]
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
        switches: dict[str, object] = {f"option_{n}": {} for n in range(options)}
        return json.dumps({"uses": [], "options": switches, "checks": checks})

    with scratch() as workspace:
        small, large = medians(*(first_run(workspace, project=project(n)) for n in (20, 200)))
    print(
        f"\n200 options and 100 checks: {large:.2f} s; 20 and 10: {small:.2f} s; "
        f"ratio {large / small:.1f} (target 10): {table.verdict(large <= 10 * small)}"
    )
    return large <= 10 * small
