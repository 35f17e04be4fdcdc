"""A first configure with ten dependencies, beside CMake finding the same ten."""

from devenv import packages
from devenv.bazel import bazel
from devenv.bench import table
from devenv.bench.timing import cmake, first_run, medians
from devenv.workspace import scratch

# bzconf's entry, and the arguments of CMake's find_package.
_TEN = {
    "zlib:": "ZLIB",
    "openssl:": "OpenSSL",
    "sqlite3:": "SQLite3",
    "expat:": "EXPAT",
    "fmt: {cmake: fmt}": "fmt",
    "openmp:": "OpenMP",
    "mpi:": "MPI",
    "blas:": "BLAS",
    "lapack:": "LAPACK",
    "python:": "Python3 COMPONENTS Interpreter Development.Module",
}


def run() -> bool:
    packages.debian(["libexpat1-dev", "libsqlite3-dev", "libssl-dev", "strace"])
    project = "uses: []\ndependencies:\n" + "".join(f"  {entry}\n" for entry in _TEN)
    calls = "".join(f"find_package({arguments} REQUIRED)\n" for arguments in _TEN.values())
    with scratch(bazel(7)) as workspace:
        theirs, alone, offering = medians(
            cmake(workspace, f"project(p C CXX)\n{calls}"),
            first_run(workspace, "--offer=none", project=project),
            first_run(workspace, project=project),
        )
        trace = workspace.bzconf(prefix=["strace", "-f", "-e", "trace=execve"]).stderr
    started = trace.count("execve(") - 1
    table.heading("Ten dependencies", "bzconf (s)", "CMake (s)", "Ratio", "Target", "Result")
    for case, seconds in (("`--offer none`", alone), ("every config", offering)):
        cells = (f"{seconds:.2f}", f"{theirs:.2f}", f"{seconds / theirs:.2f}", 1)
        table.row(case, *cells, table.verdict(seconds <= theirs))
    print(f"\nA repeat starts {started} processes (target 0): {table.verdict(not started)}")
    return max(alone, offering) <= theirs and not started
