"""Times commands in turn, so that all feel the same load."""

import shutil
import statistics
import sys
import time
from collections.abc import Callable

from devenv.workspace import Workspace

# What the `bzconf` command that pip installs does.
_ENTRY = "import sys; from bzconf.__main__ import main; sys.exit(main())"
_PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read())); "
_LEAST_ROUNDS, _SECONDS = 7, 10

Step = Callable[[], float]


def timed(workspace: Workspace, *argv: object, fresh: str = "", project: str = "") -> Step:
    def step() -> float:
        if fresh:
            for name in (fresh, "third_party"):
                shutil.rmtree(workspace.root / name, ignore_errors=True)
            workspace.write({"bzconf.yaml": project, ".bazelrc": ""})
        started = time.perf_counter()
        workspace.run(*argv)
        return time.perf_counter() - started

    return step


def bzconf(workspace: Workspace, *arguments: str, first: bool = False, project: str = "") -> Step:
    argv = (sys.executable, "-c", _ENTRY, *arguments)
    return timed(workspace, *argv, fresh=".bzconf" * first, project=project)


def medians(*steps: Step) -> list[float]:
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
