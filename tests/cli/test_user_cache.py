"""Results that workspaces share through the user's cache folder."""

import shutil
import subprocess

import pytest

from bzconf.state import user_cache
from devenv.workspace import BZCONF, CHECKOUT, MODULE

pytestmark = pytest.mark.quick


@pytest.fixture
def logged(cpu_ws):
    """A workspace whose compiler leaves a line in `calls` each time that it runs."""
    cpu_ws.env["BZCONF_CC"] = str(
        cpu_ws.script("mine", f'echo | tee -a {cpu_ws.home}/calls > /dev/null; exec gcc "$@"')
    )
    cpu_ws.offer("opt", "asan")
    del cpu_ws.env["XDG_CACHE_HOME"]
    return cpu_ws


def calls_in_a_new_checkout(ws, *arguments, code=0):
    shutil.rmtree(ws.root / ".bzconf", ignore_errors=True)
    (ws.home / "calls").write_text("")
    ws.bzconf(*arguments, code=code)
    return len((ws.home / "calls").read_text())


def test_a_new_checkout_proves_nothing_again_until_a_tool_changes(logged):
    first = calls_in_a_new_checkout(logged)
    rc = logged.read(".bzconf/bazelrc")
    assert (
        first > 5 and calls_in_a_new_checkout(logged) == 0 and logged.read(".bzconf/bazelrc") == rc
    )
    assert calls_in_a_new_checkout(logged, "--fresh") == first
    logged.script("mine", 'case "$*" in *" -c "*) exit 1;; esac; exec gcc "$@"')
    calls_in_a_new_checkout(logged, code=1)


def test_other_code_with_the_same_version_number_shares_no_verdict(logged):
    copy = shutil.copytree(CHECKOUT / "tools/bzconf", logged.folder / "other/bzconf")
    logged.env["PYTHONPATH"] = f"{copy.parent}:{logged.env['PYTHONPATH']}"
    first = calls_in_a_new_checkout(logged)
    assert first > 5 and calls_in_a_new_checkout(logged) == 0
    with (copy / "toolchain/direct.py").open("a") as file:
        file.write("# A later commit.\n")
    assert calls_in_a_new_checkout(logged) == first


def test_a_damaged_or_unwritable_cache_does_no_harm(logged):
    first = calls_in_a_new_checkout(logged)
    for index, path in enumerate((logged.home / ".cache/bzconf").iterdir()):
        path.write_bytes(
            [path.read_bytes()[:-9], b"\xff\0", path.read_bytes().replace(b"true", b"false")][
                index % 3
            ]
            + b" "
        )
    assert calls_in_a_new_checkout(logged) == first
    logged.env["XDG_CACHE_HOME"] = "/dev/null"
    assert calls_in_a_new_checkout(logged) == first


def test_runs_in_several_workspaces_at_once_agree(logged):
    folders = [logged.home / name for name in "abc"]
    for folder in folders:
        logged.write({folder / "MODULE.bazel": MODULE})
    runs = [
        subprocess.Popen(BZCONF, cwd=f, env=logged.env, stdin=subprocess.DEVNULL) for f in folders
    ]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert calls_in_a_new_checkout(logged) == 0
    assert {(f / ".bzconf/bazelrc").read_text() for f in folders} == {
        logged.read(".bzconf/bazelrc")
    }


def test_the_folder_is_bounded_and_keeps_what_is_newest(tmp_path):
    cache = user_cache.UserCache(tmp_path)
    for number in range(40):
        cache.put({str(number): "x" * (1 << 20)})
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= user_cache.MOST_BYTES
    assert cache.get("39") and not cache.get("0")
