"""Holds bzconf's verdict on real toolchains against the truth.

Where bzconf accepts, the truth is a Bazel build of the CUDA example, with the code that was
asked for in it. Where it refuses, the truth is the compiler run by hand, with nothing of ours.
"""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from devenv import packages
from devenv.bazel import bazel
from devenv.bench import table
from devenv.workspace import Workspace, scratch

HOSTS = ("gcc-11", "gcc-12", "gcc-14", "clang-14", "clang-19", "clang-22")
_TOOLKITS = {
    "12.4 conda": lambda: packages.conda("cuda-12.4"),
    "12.9 conda": lambda: packages.conda("cuda-12.9"),
    "13.0 wheel": packages.cuda_wheels,
    "13.0 system": packages.cuda_system_layout,
}
_MOST_LINES = 6


class Cell(NamedTuple):
    host: str
    toolkit: str
    compiler: str
    arch: str

    @property
    def cc(self) -> str:
        if self.host == "gcc-14":
            return str(packages.conda("gcc-14") / "bin/x86_64-conda-linux-gnu-gcc")
        return f"/usr/bin/{self.host}"


class Outcome(NamedTuple):
    accepted: bool
    builds: bool
    message: str

    @property
    def is_right(self) -> bool:
        explained = "Fix: " in self.message and len(self.message.splitlines()) <= _MOST_LINES
        return self.accepted == self.builds and (self.accepted or explained)


def cells() -> Iterator[Cell]:
    """Every host, toolkit and CUDA compiler together, with two architectures for CUDA 12 and one
    for each layout of CUDA 13. The architectures rotate, so each toolkit meets them all."""
    for toolkit, compiler in itertools.product(_TOOLKITS, ("nvcc", "clang")):
        archs = itertools.cycle(
            ("86", "70", "90a", "120") if "system" not in toolkit else ("120", "86", "70", "90a")
        )
        for host in HOSTS:
            for arch in itertools.islice(archs, 2 if toolkit.startswith("12") else 1):
                yield Cell(host, toolkit, compiler, arch)


def judge(workspace: Workspace, cell: Cell) -> Outcome:
    root = _TOOLKITS[cell.toolkit]()
    flags = [f"--cc={cell.cc}", f"--cuda-path={root}", f"--cuda-compiler={cell.compiler}"]
    done = workspace.bzconf(*flags, f"--cuda-archs=sm_{cell.arch}", code=None)
    accepted = done.returncode == 0
    return Outcome(
        accepted,
        _with_bazel(workspace, cell) if accepted else _by_hand(workspace, cell, root),
        done.stderr,
    )


def _with_bazel(workspace: Workspace, cell: Cell) -> bool:
    if workspace.bazel("run", "//examples/cuda:saxpy", code=None).returncode:
        return False
    tool = packages.conda("cuobjdump") / "bin/cuobjdump"
    listing = workspace.run(tool, "-lelf", "-lptx", "bazel-bin/examples/cuda/saxpy").stdout
    return re.findall(r"sm_\w+\.\w+$", listing, re.MULTILINE) == [f"sm_{cell.arch}.cubin"]


def _by_hand(workspace: Workspace, cell: Cell, root: Path) -> bool:
    home = next((folder for folder in root.glob("targets/*") if "conda" in cell.toolkit), root)
    commands: list[list[object]] = [
        [
            root / "bin/nvcc",
            "-ccbin",
            cell.cc,
            f"-gencode=arch=compute_{cell.arch},code=sm_{cell.arch}",
        ]
    ]
    if cell.compiler == "clang":
        clangs = (
            [cell.cc]
            if "clang" in cell.host
            else list(map(str, Path("/usr/bin").glob("clang-[0-9]*")))
        )
        commands = [
            [clang, f"--cuda-path={home}", f"--cuda-gpu-arch=sm_{cell.arch}"] for clang in clangs
        ]
    source = [
        "-I.",
        "-Xcompiler=-fPIC" if cell.compiler == "nvcc" else "-fPIC",
        "-c",
        "examples/cuda/saxpy.cu",
        "-o",
        "hand.o",
    ]
    link = [
        cell.cc,
        "-I.",
        "examples/cuda/gpu_test.cc",
        "hand.o",
        next(root.glob("**/libcudart_static.a")),
    ]
    link += ["-lstdc++", "-lm", "-ldl", "-lpthread", "-lrt", "-o", "hand"]
    path = f"{root}/bin:/usr/bin:/bin"
    return any(
        all(
            workspace.run(*argv, code=None, PATH=path).returncode == 0
            for argv in ([*command, *source], link)
        )
        for command in commands
    )


def run() -> bool:
    outcomes = []
    table.heading("CUDA", "CUDA compiler", "Host", "Architecture", "bzconf", "Truth", "Cause given")
    with scratch(bazel(7)) as workspace:
        workspace.add_examples()
        for cell in cells():
            outcomes.append(outcome := judge(workspace, cell))
            verdict = ("accepts" if outcome.accepted else "refuses") + " (**wrong**)" * (
                not outcome.is_right
            )
            cause = re.sub(
                r"^error: | \([^)]*\)",
                "",
                "" if outcome.accepted else outcome.message.partition("\n")[0],
            )
            table.row(
                cell.toolkit,
                cell.compiler,
                cell.host,
                cell.arch,
                verdict,
                "builds" if outcome.builds else "fails",
                cause,
            )
    print(
        f"\n{len(outcomes)} cells: {sum(o.accepted for o in outcomes)} accepted, "
        f"{sum(o.accepted and not o.builds for o in outcomes)} false accepts, "
        f"{sum(o.builds and not o.accepted for o in outcomes)} false refusals; "
        "the longest refusal has "
        f"{max(len(o.message.splitlines()) for o in outcomes if not o.accepted)} lines."
    )
    return all(outcome.is_right for outcome in outcomes)
