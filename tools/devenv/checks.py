"""`tools/test`."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from devenv import packages
from devenv.bazel import VERSIONS, bazel
from devenv.cache import ROOT
from devenv.workspace import CHECKOUT

_SCRIPTS = [f"tools/{name}" for name in ("bench", "demo", "demo-remote", "regenerate", "test")]


def set_up() -> None:
    with ThreadPoolExecutor(1) as pool:
        system = pool.submit(packages.debian, packages.DEBIAN)
        for name in packages.CONDA:
            packages.conda(name)
        packages.cuda_wheels()
        packages.cuda_wheels_in_full()
        packages.numpy_wheel()
        packages.python_with_jax()
        system.result()
    for major in VERSIONS:
        bazel(major)


def main() -> int:
    set_up()
    python = (sys.executable, "-m")
    buildifier = packages.conda("buildifier") / "bin/buildifier"
    starlark = ("BUILD", "MODULE.bazel", "WORKSPACE", "examples", "third_party")
    steps = [
        (*python, "ruff", "check", "--no-cache", ".", *_SCRIPTS),
        (
            *python,
            "ruff",
            "format",
            "--no-cache",
            "--check",
            "configure.py",
            "tests",
            "tools",
            *_SCRIPTS,
        ),
        (*python, "mypy", f"--cache-dir={ROOT / 'mypy'}"),
        (str(buildifier), "-mode=check", "-lint=warn", "-r", *starlark),
        (*python, "pytest", "--numprocesses=2", "--dist=worksteal", "--quiet"),
    ]
    if sys.argv[1:]:
        steps = [(*python, "pytest", *sys.argv[1:])]
    for step in steps:
        if code := subprocess.run(step, cwd=CHECKOUT, check=False).returncode:
            return code
    return 0


if __name__ == "__main__":
    sys.exit(main())
