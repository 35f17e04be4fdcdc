"""The matrix's cells of host compiler, CUDA toolkit, CUDA compiler and architecture.

Where bzconf accepts, the truth is a Bazel build of the CUDA example, with the code that was asked
for in it. Where it refuses, the truth is a genrule that runs the compiler, with nothing of ours.
"""

import itertools
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from devenv import packages
from devenv.bench.outcome import Outcome
from devenv.workspace import Workspace

HOSTS = ("gcc-11", "gcc-12", "gcc-14", "clang-14", "clang-19", "clang-22")
_TOOLKITS = {
    "12.4 conda": lambda: packages.conda("cuda-12.4"),
    "12.9 conda": lambda: packages.conda("cuda-12.9"),
    "13.0 wheel": packages.cuda_wheels,
    "13.0 system": packages.cuda_system_layout,
}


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
    workspace.reset()
    workspace.add_examples()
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
    attempts = [
        " && ".join(shlex.join(map(str, argv)) for argv in ([*command, *source], link))
        for command in commands
    ]
    script = f"export PATH={root}/bin:/usr/bin:/bin; (({') || ('.join(attempts)})) && mv hand $@"
    (workspace.root / "examples/cuda/BUILD").unlink()
    rule = f'genrule(name = "g", srcs = glob(["examples/cuda/*"]), outs = ["o"], cmd = {script!r})'
    workspace.write({"BUILD": rule})
    return workspace.bazel("build", "//:g", code=None).returncode == 0
