"""`audit` on real libraries that hold over 100 MB of code."""

import time
from pathlib import Path

from bzconf.audit.elf import Elf
from devenv import packages
from devenv.bench import table
from devenv.bench.timing import peak_megabytes
from devenv.workspace import Workspace, scratch


def _code_megabytes(path: Path) -> float:
    with path.open("rb") as file:
        return sum(len(function.code) for function in Elf(file).functions()) / 1e6


def _one_large_library(workspace: Workspace, source: Path) -> Path:
    """Real code three times over in one section, with no symbol to divide it."""
    workspace.run("objcopy", "-O", "binary", "--only-section=.text", source, "code")
    workspace.write({"large.s": '.text\n.rept 3\n.incbin "code"\n.endr\n'})
    workspace.run("gcc", "-shared", "-nostdlib", "large.s", "-o", "large.so")
    return workspace.root / "large.so"


def run() -> bool:
    folder = Path("/usr/lib/x86_64-linux-gnu")
    llvm = sorted({path.resolve() for path in folder.glob("libLLVM*.so*")})
    table.heading("Input", "Code (MB)", "Seconds", "Peak memory (MB)", "Result")
    results = []
    with scratch() as workspace:
        cases = {
            f"the system's {len(llvm)} LLVM libraries": llvm,
            "one library made of LLVM's code": [_one_large_library(workspace, llvm[-1])],
            "libc": [folder / "libc.so.6"],
            "NumPy 2.2.6 wheel": [packages.numpy_wheel()],
        }
        for title, files in cases.items():
            started = time.perf_counter()
            peak = peak_megabytes(workspace, "audit", *files)
            seconds = time.perf_counter() - started
            size = 0 if files[0].suffix == ".whl" else sum(map(_code_megabytes, files))
            results.append(seconds < 30 * max(1, size / 100) and peak < 1024)
            figures = (f"{size:.0f}" if size else "", f"{seconds:.1f}", f"{peak:.0f}")
            table.row(title, *figures, table.verdict(results[-1]))
    return all(results)
