"""No file that bzconf writes gives a credential of the user's away."""

import pytest

from devenv.projects import PROBE
from sampling import beyond_ci

PROJECT = "uses: []\ndefaults: {offer: [none]}\noptions: {mirror: {type: string}}\n"


def modes_of_files_with(ws, secret):
    folders = (ws.root / ".bzconf", ws.root / "third_party", ws.folder / "cache")
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return {
        path.name.partition("-")[0]: path.stat().st_mode & 0o777
        for path in files
        if secret.encode() in path.read_bytes()
    }


@pytest.mark.parametrize("flavour", ["7", beyond_ci("8")])
def test_a_password_of_an_rc_file_is_stored_nowhere_and_one_of_an_answer_privately(
    with_bazel, flavour
):
    ws = with_bazel(flavour)
    ws.write(PROBE | {"bzconf.yaml": PROJECT})
    ws.append(
        ws.home / ".bazelrc",
        "build --copt=-DMIRROR=http://me:hunter2@mirror --copt=-march=native\n"
        "build --remote_header=x-key=hunter2 --disk_cache=http://me:hunter2@cache\n",
    )
    ws.write({".bazelrc": ""})
    (ws.root / ".bazelrc").chmod(0o600)
    arguments = ("--proof=bazel", "--disk-cache=cache", "--mirror=https://me:swordfish@mirror")
    first, again = ws.bzconf(*arguments), ws.bzconf(*arguments)
    assert "***@cache" in first.stderr and "hunter2" not in first.stderr
    assert "***@cache" in again.stderr and "up to date" in again.stdout
    assert modes_of_files_with(ws, "hunter2") == {}
    assert modes_of_files_with(ws, "swordfish") == {"answers.yaml": 0o600, "project": 0o600}
    ours = [ws.root / ".bzconf" / name for name in ("stamp", "cache", "config.log")]
    for path in (*ours, ws.root / ".bazelrc", *(ws.folder / "cache/bzconf").iterdir()):
        assert path.stat().st_mode & 0o777 == 0o600, path
    ws.bazel("build", "--disk_cache=", "//:all")
