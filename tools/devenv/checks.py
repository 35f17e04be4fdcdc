"""`tools/test`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from devenv import packages
from devenv.bazel import VERSIONS, bazel
from devenv.cache import NO_DOWNLOADS, ROOT
from devenv.workspace import CHECKOUT

_PYTHON = (sys.executable, "-m")
_SCRIPTS = [f"tools/{name}" for name in ("bench", "demo", "demo-remote", "regenerate", "test")]


def set_up() -> None:
    with ThreadPoolExecutor(1) as pool:
        system = pool.submit(packages.debian, packages.DEBIAN)
        for name in packages.CONDA:
            packages.conda(name)
        packages.bazelisk()
        packages.cuda_wheels()
        packages.cuda_wheels_in_full()
        packages.intel_mpi()
        packages.numpy_wheel()
        packages.unpacked_libraries()
        packages.python_with_jax()
        system.result()
    packages.rocm_6()
    for major in VERSIONS:
        bazel(major)


def _python_checks() -> list[tuple[str, ...]]:
    formatted = ("configure.py", "tests", "tools", *_SCRIPTS)
    return [
        (*_PYTHON, "ruff", "check", "--no-cache", ".", *_SCRIPTS),
        (*_PYTHON, "ruff", "format", "--no-cache", "--check", *formatted),
        (*_PYTHON, "mypy", f"--cache-dir={ROOT / 'mypy'}"),
    ]


def main() -> int:
    arguments = sys.argv[1:]
    pytest = (*_PYTHON, "pytest", "--numprocesses=2", "--dist=worksteal", "--quiet")
    if arguments[:1] == ["--quick"]:
        os.environ[NO_DOWNLOADS] = "1"
        return _run([*_python_checks(), (*pytest, "-m", "quick", *arguments[1:])])
    set_up()
    if arguments:
        return _run([(*_PYTHON, "pytest", *arguments)])
    buildifier = str(packages.conda("buildifier") / "bin/buildifier")
    starlark = ("BUILD", "MODULE.bazel", "WORKSPACE", "examples", "third_party", "tools/bzconf")
    return _run(
        [*_python_checks(), (buildifier, "-mode=check", "-lint=warn", "-r", *starlark), pytest]
    )


def _run(steps: list[tuple[str, ...]]) -> int:
    for step in steps:
        if code := subprocess.run(step, cwd=CHECKOUT, check=False).returncode:
            return code
    return 0


if __name__ == "__main__":
    sys.exit(main())
