"""`audit` on real libraries that hold over 100 MB of code."""

import time
from pathlib import Path

from bzconf.audit.elf import Elf
from devenv import packages
from devenv.bench import table
from devenv.bench.speed import peak_megabytes
from devenv.workspace import scratch


def _code_megabytes(path: Path) -> float:
    with path.open("rb") as file:
        return sum(len(function.code) for function in Elf(file).functions()) / 1e6


def run() -> bool:
    folder = Path("/usr/lib/llvm-22/lib")
    cases = {
        "LLVM 22's two libraries": [
            *folder.glob("libLLVM.so.*"),
            *folder.glob("libclang-cpp.so.*"),
        ],
        "libc": [Path("/lib/x86_64-linux-gnu/libc.so.6")],
        "NumPy 2.2.6 wheel": [packages.numpy_wheel()],
    }
    table.heading("Input", "Code (MB)", "Seconds", "Peak memory (MB)", "Under 30 s and 1 GB")
    results = []
    with scratch() as workspace:
        for title, paths in cases.items():
            files = sorted({path.resolve() for path in paths})
            started = time.perf_counter()
            peak = peak_megabytes(workspace, "audit", *files)
            seconds = time.perf_counter() - started
            results.append(seconds < 30 and peak < 1024)
            size = "" if files[0].suffix == ".whl" else f"{sum(map(_code_megabytes, files)):.0f}"
            table.row(title, size, f"{seconds:.1f}", f"{peak:.0f}", table.verdict(results[-1]))
    return all(results)
