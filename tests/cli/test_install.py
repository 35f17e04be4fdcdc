"""The ways to get bzconf, each from a fresh clone and with the real package index."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from devenv import release
from devenv.workspace import CHECKOUT


@pytest.fixture
def clone(ws):
    """A repository with this checkout's files, as they are now."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    folder = ws.folder / "clone"
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    for step in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-m."],
    ):
        ws.run("git", "-C", folder, *step)
    # pip needs the user's own settings, and nothing may come from this checkout.
    ws.env = {**os.environ, "PATH": "/usr/bin:/bin", "PYTHONPATH": "", "BZCONF_CUDA": "0"}
    return folder


def test_configure_py_sets_itself_up_and_leaves_the_clone_clean(ws, clone):
    ws.root = clone
    assert "Next: " in ws.run(sys.executable, "-S", "configure.py").stdout
    assert ws.run("git", "status", "--short").stdout == ""
    again = ws.run(sys.executable, "-S", "configure.py")
    assert "up to date" in again.stdout and not again.stderr


def test_configure_py_recovers_from_a_set_up_that_another_python_began(ws, clone):
    ws.root = clone
    ws.write({".bzconf-venv/installed.txt": "2.7"})
    (clone / ".bzconf-venv/bin").mkdir()
    (clone / ".bzconf-venv/bin/python").symlink_to("/bin/false")
    offline = ws.run(sys.executable, "-S", "configure.py", code=1, PIP_NO_INDEX="1")
    assert "Fix: check that pip can reach" in offline.stderr
    libraries = sysconfig.get_path("purelib")
    assert "Wrote" in ws.run(sys.executable, "-S", "configure.py", PYTHONPATH=libraries).stdout
    assert "Wrote" in ws.run(sys.executable, "-S", "configure.py", "--cpu=baseline").stdout


def test_pip_installs_a_bzconf_that_works_outside_the_checkout(ws, clone):
    ws.run(sys.executable, "-m", "venv", "--without-pip", venv := ws.folder / "venv")
    ws.run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        venv / "bin/python",
        "install",
        f"git+file://{clone}",
    )
    archive, wheel = release.build(clone, ws.folder / "dist")
    assert not list(release.faults_in_files(clone, archive, wheel))
    shutil.rmtree(clone)
    assert "Wrote" in ws.run(venv / "bin/bzconf").stdout


@pytest.mark.quick
def test_a_release_needs_its_tag_its_frozen_data_and_its_changelog():
    assert list(release.faults_in_checkout(CHECKOUT, "0.3.0", "v0.3.0")) == []
    assert list(release.faults_in_checkout(CHECKOUT, "99.0.0", "v0.3.0")) == [
        "the tag is v0.3.0, and the version is 99.0.0",
        "tests/data/99.0 is not frozen",
        "CHANGELOG.md has no section for 99.0",
    ]
