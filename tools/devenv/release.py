"""`tools/release`."""

import argparse
import re
import shutil
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import bzconf
from devenv import packages, smoke
from devenv.cache import run
from devenv.workspace import CHECKOUT


def faults_in_checkout(checkout: Path, version: str, tag: str | None) -> Iterator[str]:
    """The steps of the release procedure that are still to be done."""
    series = version.rpartition(".")[0]
    if tag and tag != f"v{version}":
        yield f"the tag is {tag}, and the version is {version}"
    if not (checkout / "tests/data" / series / "interface.txt").exists():
        yield f"tests/data/{series} is not frozen"
    if not re.search(rf"(?m)^## {re.escape(series)}\b", (checkout / "CHANGELOG.md").read_text()):
        yield f"CHANGELOG.md has no section for {series}"


def build(checkout: Path, folder: Path) -> tuple[Path, Path]:
    """The source archive, and the wheel that is built from that archive."""
    run(sys.executable, "-m", "build", "--outdir", folder, checkout)
    return next(folder.glob("*.tar.gz")), next(folder.glob("*.whl"))


def faults_in_files(checkout: Path, archive: Path, wheel: Path) -> Iterator[str]:
    run(packages.conda("twine") / "bin/twine", "check", "--strict", archive, wheel)
    tracked = run("git", "ls-files", "bzconf", cwd=checkout / "tools").splitlines()
    with zipfile.ZipFile(wheel) as contents:
        packed = {name for name in contents.namelist() if ".dist-info/" not in name}
    for name in sorted(packed.symmetric_difference(tracked)):
        yield f"{name} is missing from {'git' if name in packed else 'the wheel'}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/release", description=__doc__)
    parser.add_argument("--tag", help="the git tag, which must be v and the version")
    faults = list(faults_in_checkout(CHECKOUT, bzconf.__version__, parser.parse_args().tag))
    shutil.rmtree(CHECKOUT / "dist", ignore_errors=True)
    archive, wheel = build(CHECKOUT, CHECKOUT / "dist")
    faults += faults_in_files(CHECKOUT, archive, wheel)
    if faults:
        sys.exit("\n".join(f"error: {fault}." for fault in faults))
    smoke.check(wheel)
    print(f"Ready to publish: {archive} {wheel}")


if __name__ == "__main__":
    main()
