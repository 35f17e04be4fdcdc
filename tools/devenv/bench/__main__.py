"""Runs the parts that are named, or all of them. Exits 1 if a target is missed."""

import argparse
import sys

from devenv import checks, packages
from devenv.bench import (
    audit,
    dependencies,
    dispatch,
    editable,
    environment,
    imports,
    install,
    libraries,
    matrix,
    speed,
)

_PARTS = {
    "speed": speed.run,
    "hook": speed.run_hook,
    "scale": speed.run_scale,
    "dependencies": dependencies.run,
    "dispatch": dispatch.run,
    "audit": audit.run,
    "install": install.run,
    "editable": editable.run,
    "environment": environment.run,
    "matrix": matrix.run,
    "libraries": libraries.run,
    "import": imports.run,
    "import-speed": imports.run_speed,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(_PARTS))
    parts = parser.parse_args().parts or list(_PARTS)
    if unknown := set(parts) - set(_PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    checks.set_up()
    packages.debian(["automake", "clang-22", "libssl-dev", "libtool"])
    results = [_PARTS[part]() for part in parts]
    return 0 if all(results) else 1


sys.exit(main())
