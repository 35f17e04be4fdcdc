"""What each proof of a first run costs, in seconds of CPU time."""

import json
import resource
import statistics
import sys
import threading
from collections import defaultdict
from typing import Any

from bzconf.__main__ import main
from bzconf.base import process
from bzconf.toolchain.direct import DirectProver
from bzconf.toolchain.program import Program
from bzconf.toolchain.toolchain import Toolchain
from devenv import isolated, packages
from devenv.bazel import bazel
from devenv.bench import table
from devenv.bench.timing import new_machine
from devenv.workspace import scratch

_ROUNDS = 5
_ASKING = "asking each compiler, toolkit and Bazel what it is"


def run() -> bool:
    toolkit = packages.cuda_system_layout()
    with scratch(bazel(7)) as workspace:
        rounds = []
        for _ in range(_ROUNDS):
            new_machine(workspace)
            done = workspace.run(sys.executable, "-m", __name__, "--cuda-path", toolkit)
            rounds.append(json.loads(done.stdout.splitlines()[-1]))
    costs = {name: statistics.median(spent[name] for spent in rounds) for name in rounds[0]}
    table.heading("Work", "CPU time (s)")
    for name in sorted(costs, key=lambda name: -costs[name]):
        table.row(name, f"{costs[name]:.2f}")
    table.row("in all", f"{sum(costs.values()):.2f}")
    return True


def _purpose(toolchain: Toolchain, program: Program) -> str:
    family = toolchain.compiler.family
    if program.script:
        compiler = "clang" if "--cuda-path=" in program.script else "nvcc"
        return f"CUDA code with {compiler}, and {family} as the host"
    if program.runs and "part.c" not in program.files:
        return "the toolkit's libraries"
    if program.config:
        return "the sanitizers' configs" if program.link else "the CPU configs"
    return f"{'a tool' if program.as_tool else 'a C and C++ program'} with {family}"


def _cpu_seconds(who: int) -> float:
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


def _measure() -> None:
    """Run bzconf with one tool at a time, and print what was spent on each purpose."""
    spent: defaultdict[str, float] = defaultdict(float)
    thread, one_at_a_time = threading.local(), threading.Lock()
    real_prove, real_run = DirectProver.prove, process.run

    def prove(prover: DirectProver, toolchain: Toolchain, flags: Any, program: Program) -> Any:
        thread.purpose = _purpose(toolchain, program)
        try:
            return real_prove(prover, toolchain, flags, program)
        finally:
            del thread.purpose

    def run_tool(*arguments: Any, **options: Any) -> process.Completed:
        with one_at_a_time:
            before = _cpu_seconds(resource.RUSAGE_CHILDREN)
            result = real_run(*arguments, **options)
            used = _cpu_seconds(resource.RUSAGE_CHILDREN) - before
            spent[getattr(thread, "purpose", _ASKING)] += used
        return result

    DirectProver.prove, process.run = prove, run_tool  # type: ignore[assignment, method-assign]
    isolated.isolate()
    if code := main():
        sys.exit(code)
    print(json.dumps({**spent, "bzconf's own Python": _cpu_seconds(resource.RUSAGE_SELF)}))


if __name__ == "__main__":
    _measure()
