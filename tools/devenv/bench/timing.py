"""Times commands in turn, so that all feel the same load."""

import resource
import shutil
import statistics
import sys
import time
from collections.abc import Callable

from devenv.workspace import Workspace

ENTRY = "import sys; from bzconf.__main__ import main; sys.exit(main())"  # As pip installs it.
_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); "
CMAKE_START = "cmake_minimum_required(VERSION 3.20)\n"
_LEAST_ROUNDS, _SECONDS = 7, 10

Step = Callable[[], float]


def timed(workspace: Workspace, *argv: object, before: Callable[[], None] | None = None) -> Step:
    def step() -> float:
        if before:
            before()
        started = time.perf_counter()
        workspace.run(*argv)
        return time.perf_counter() - started

    return step


def in_cpu_time(step: Step) -> Step:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def measured() -> float:
        before = spent()
        step()
        return spent() - before

    return measured


def new_checkout(workspace: Workspace, project: str = "") -> None:
    for name in (".bzconf", "third_party"):
        shutil.rmtree(workspace.root / name, ignore_errors=True)
    workspace.write({"bzconf.yaml": project, ".bazelrc": ""})


def new_machine(workspace: Workspace, project: str = "") -> None:
    new_checkout(workspace, project)
    shutil.rmtree(workspace.home / ".cache/bzconf", ignore_errors=True)


def bzconf(workspace: Workspace, *arguments: str, before: Callable[[], None] | None = None) -> Step:
    return timed(workspace, sys.executable, "-c", ENTRY, *arguments, before=before)


def first_run(workspace: Workspace, *arguments: str, project: str = "") -> Step:
    return bzconf(workspace, *arguments, before=lambda: new_machine(workspace, project))


def cmake(workspace: Workspace, body: str) -> Step:
    def before() -> None:
        shutil.rmtree(workspace.root / "out", ignore_errors=True)
        workspace.write({"other/CMakeLists.txt": f"{CMAKE_START}{body}\n"})

    return timed(workspace, "cmake", "-S", "other", "-B", "out", before=before)


def medians(*steps: Step) -> list[float]:
    for step in steps:  # Fills the system's page cache.
        step()
    rounds: list[list[float]] = []
    while len(rounds) < _LEAST_ROUNDS or sum(map(sum, rounds)) < _SECONDS:
        rounds.append([step() for step in steps])
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def peak_megabytes(workspace: Workspace, *arguments: object) -> float:
    """Of bzconf itself, without the tools that it starts."""
    status = workspace.run(sys.executable, "-c", _PEAK + ENTRY, *arguments).stdout
    return int(status.rpartition("VmHWM:")[2].split()[0]) / 1024
