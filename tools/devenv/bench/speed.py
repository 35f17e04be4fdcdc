"""bzconf beside CMake and a bare Python."""

import json
import sys
import time
from functools import partial
from pathlib import Path

from devenv import packages, projects
from devenv.bazel import bazel
from devenv.bench import table
from devenv.bench.timing import (
    CMAKE_START,
    ENTRY,
    bzconf,
    cmake,
    first_run,
    in_cpu_time,
    medians,
    new_checkout,
    new_machine,
    peak_megabytes,
    timed,
)
from devenv.workspace import Workspace, scratch

_PLAIN = "uses: []\n"


def _row(case: str, ours: float, name: str, baseline: float, target: float | None) -> bool:
    is_met = target is None or ours <= baseline * target
    result = table.verdict(is_met) if target else ""
    figures = (f"{ours:.3f}", f"{baseline:.3f} ({name})", f"{ours / baseline:.2f}")
    table.row(case, *figures, target or "", result)
    return is_met


def _adopt(workspace: Workspace) -> None:
    """Give it the hook and Bazelisk, as `bzconf init` and the README do."""
    workspace.use_bazelisk()
    command = workspace.bin / "bzconf"
    command.write_text(f"#!{sys.executable}\n{ENTRY}\n")
    command.chmod(0o755)
    workspace.write(projects.PROBE)
    workspace.run(command, "init")


def _first_runs(workspace: Workspace, cuda: tuple[str, ...]) -> list[bool]:
    plain, cmakes = medians(
        first_run(workspace, project=_PLAIN), cmake(workspace, "project(p CXX)")
    )
    results = [_row("`uses: []`, as `init` writes it", plain, "CMake", cmakes, None)]
    for state, flags, languages, target in (
        ("CUDA off", (), "CXX", 2),
        ("one CUDA architecture", (*cuda, "--cuda-archs=8.0"), "CXX CUDA", 0.5),
    ):
        usual, again, offering, cmakes = medians(
            first_run(workspace, *flags),
            bzconf(workspace, *flags, before=partial(new_checkout, workspace)),
            first_run(workspace, *flags, "--offer=all"),
            cmake(workspace, f"project(p {languages})"),
        )
        results += [
            _row(f"nothing stated, {state}", usual, "CMake", cmakes, target),
            _row("the same, in a new checkout", again, "CMake", cmakes, None),
            _row("the same, with every config", offering, "CMake", cmakes, None),
        ]
    return results


def _checks(workspace: Workspace) -> list[bool]:
    found = [*Path("/usr/include").glob("[a-z]*.h"), *Path("/usr/include/linux").glob("*.h")]
    headers = [str(path.relative_to("/usr/include")) for path in sorted(found)]

    def ours(names: list[str]) -> str:
        return json.dumps({"checks": {f"have_{n}": {"header": h} for n, h in enumerate(names)}})

    def theirs(names: list[str]) -> str:
        calls = "".join(f"check_include_file_cxx({h} HAVE_{n})\n" for n, h in enumerate(names))
        return f"project(p CXX)\ninclude(CheckIncludeFileCXX)\n{calls}"

    first, cmakes = medians(
        first_run(workspace, project=ours(headers[:60])), cmake(workspace, theirs(headers[:60]))
    )
    known, fresh = headers[:129], iter(headers[129:])
    first_run(workspace, project=ours(known))()
    cmake(workspace, theirs(known))()

    def add_ours() -> None:
        workspace.write({"bzconf.yaml": ours([*known, next(fresh)])})

    def add_theirs() -> None:
        added = f"check_include_file_cxx({next(fresh)} HAVE_{time.monotonic_ns()})\n"
        workspace.write({"other/CMakeLists.txt": CMAKE_START + theirs(known) + added})

    one, cmakes_one = medians(
        in_cpu_time(bzconf(workspace, before=add_ours)),
        in_cpu_time(timed(workspace, "cmake", "-S", "other", "-B", "out", before=add_theirs)),
    )
    return [
        _row("60 header checks", first, "CMake", cmakes, 0.4),
        _row("one check added to 129, in CPU time", one, "CMake", cmakes_one, 2.5),
    ]


def _proof_by_bazel(workspace: Workspace) -> bool:
    """A first run in a workspace that registers a toolchain, with no Bazel server running."""

    def before() -> None:
        workspace.bare_bazel("clean", "--expunge")
        new_machine(workspace, _PLAIN)
        projects.register(workspace, "/usr/bin/gcc", by_flag=True)

    ours, cmakes = medians(bzconf(workspace, before=before), cmake(workspace, "project(p CXX)"))
    return _row("a registered toolchain, proved by Bazel", ours, "CMake", cmakes, None)


def run_hook() -> bool:
    """A build that has nothing to do, through Bazelisk with the hook and without it."""
    table.heading("No-op build", "With the hook (s)", "Without (s)", "Ratio", "Target", "Result")
    results = []
    with scratch(bazel(7)) as workspace:
        _adopt(workspace)
        for title, flags in (("no flag", ()), ("a flag that is followed", ("--copt=-mavx",))):
            build = ("bazel", "build", "//:probe", *flags)
            hooked, bare = medians(
                timed(workspace, "env", *build),
                timed(
                    workspace,
                    "env",
                    "BAZELISK_SKIP_WRAPPER=true",
                    "bazel",
                    *_startup(workspace, flags),
                    *build[1:],
                ),
            )
            results.append(_row(title, hooked, "Bazelisk", bare, 1.25))
    return all(results)


def _startup(workspace: Workspace, flags: tuple[str, ...]) -> list[str]:
    """What the hook would add, so that both sides build one configuration."""
    workspace.bazel("build", "//:probe", *flags)
    found = workspace.root.glob(".bzconf/*/bazelrc") if flags else ()
    return [word for rc in found for word in ("--noworkspace_rc", "--nohome_rc", f"--bazelrc={rc}")]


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
        _adopt(workspace)
        results = [*_first_runs(workspace, cuda), *_checks(workspace), _proof_by_bazel(workspace)]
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
