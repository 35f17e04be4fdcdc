"""`tools/test`."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devenv import bare_machine, packages, wheelhouse
from devenv.bazel import CHOSEN, MODULES, REGISTRY, VERSIONS, bazel
from devenv.cache import NO_DOWNLOADS, ROOT
from devenv.windows import prefix as windows
from devenv.workspace import CHECKOUT

_PYTHON = (sys.executable, "-m")
_SCRIPTS = [
    f"tools/{name}"
    for name in ("bench", "demo", "demo-remote", "regenerate", "release", "smoke", "test")
]


def set_up() -> None:
    with ThreadPoolExecutor(1) as pool:
        system = pool.submit(packages.debian, packages.DEBIAN)
        for name in packages.CONDA:
            packages.conda(name)
        packages.bazelisk()
        packages.cuda_wheels()
        packages.cuda_wheels_in_full()
        packages.intel_mpi()
        packages.meson()
        packages.numpy_wheel()
        packages.unpacked_libraries()
        packages.unpacked_jpeg()
        packages.python_with_jax()
        wheelhouse.of_pin()
        system.result()
    bare_machine.project()
    packages.rocm_6()
    packages.arm_python()
    windows.prefix()
    for major in VERSIONS:
        bazel(major)


def _python_checks() -> list[tuple[str, ...]]:
    formatted = ("configure.py", "tests", "tools", *_SCRIPTS)
    return [
        (*_PYTHON, "ruff", "check", "--no-cache", ".", *_SCRIPTS),
        (*_PYTHON, "ruff", "format", "--no-cache", "--check", *formatted),
        (*_PYTHON, "mypy", f"--cache-dir={ROOT / 'mypy'}"),
    ]


def _other_checks() -> list[tuple[str, ...]]:
    buildifier = str(packages.conda("buildifier") / "bin/buildifier")
    starlark = ("BUILD", "MODULE.bazel", "WORKSPACE", "examples", "third_party", "tools/bzconf")
    linters = packages.conda("actionlint") / "bin"
    workflows = map(str, sorted(CHECKOUT.glob(".github/workflows/*.yml")))
    return [
        (buildifier, "-mode=check", "-lint=warn", "-r", *starlark),
        (str(linters / "actionlint"), f"-shellcheck={linters / 'shellcheck'}", *workflows),
    ]


def _parse() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="tools/test",
        description="Sets up every tool, then runs the linters and the tests.",
        epilog="Any other argument goes to pytest, and the linters are then left out.",
        allow_abbrev=False,
    )
    tier = parser.add_mutually_exclusive_group()
    tier.add_argument("--quick", action="store_true", help="only what needs no large download")
    tier.add_argument("--wine", action="store_true", help="only the tests of Windows, under Wine")
    tier.add_argument(
        "--bazel", choices=["8", "9"], help="only the Bazel tests, on this version in place of 7"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--registry", metavar="URL", help="where that Bazel gets its modules, or `default`"
    )
    source.add_argument(
        "--modules",
        metavar="FOLDER",
        type=Path,
        help="a folder with a copy of each module that it needs, named for the module",
    )
    options, for_pytest = parser.parse_known_args()
    has_source = bool(options.registry or options.modules)
    if has_source and not options.bazel:
        parser.error("--registry and --modules need --bazel")
    if options.bazel == "9" and not has_source:
        parser.error("Bazel 9 builds no C++ without rules_cc: pass --registry or --modules")
    if options.modules and not (options.modules / "rules_cc/MODULE.bazel").exists():
        parser.error(f"{options.modules} must hold rules_cc, bazel_skylib and bazel_features")
    return options, for_pytest


def main() -> int:
    options, arguments = _parse()
    pytest = (*_PYTHON, "pytest", "--numprocesses=2", "--dist=worksteal", "--quiet")
    if options.quick:
        os.environ[NO_DOWNLOADS] = "1"
        return _run([*_python_checks(), (*pytest, "-m", "quick", *arguments)])
    if options.wine:
        packages.debian(packages.DEBIAN)
        return _run([(*pytest, "tests/windows", *arguments)])
    if options.bazel:
        os.environ[CHOSEN] = options.bazel
        os.environ[REGISTRY] = options.registry or ""
        os.environ[MODULES] = str(options.modules.resolve()) if options.modules else ""
    set_up()
    if arguments:
        return _run([(*_PYTHON, "pytest", *arguments)])
    if options.bazel:
        return _run([pytest])
    return _run([*_python_checks(), *_other_checks(), pytest])


def _run(steps: list[tuple[str, ...]]) -> int:
    for step in steps:
        if code := subprocess.run(step, cwd=CHECKOUT, check=False).returncode:
            return code
    return 0


if __name__ == "__main__":
    sys.exit(main())
