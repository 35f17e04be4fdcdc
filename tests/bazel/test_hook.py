"""Plain `bazel`, started by Bazelisk, keeps a checkout configured."""

import os
import signal
import subprocess
import time

import pexpect
import pytest

from team import Team, Version


@pytest.fixture
def team(bws, tmp_path):
    bws.use_bazelisk()
    return Team(bws, tmp_path, Version())


def report(ws, *flags):
    return ws.bazel("run", "//:report", *flags).stdout


@pytest.mark.parametrize("flavour", ["6", "7"])
def test_a_clone_is_configured_and_each_later_change_is_followed(with_bazel, tmp_path, flavour):
    ws = with_bazel(flavour)
    ws.use_bazelisk()
    team = Team(ws, tmp_path, Version(greet="required"))
    first = ws.bazel("test", "//...", code=3)
    assert "//:failing_test" in first.stdout and "bzconf has configured" in first.stderr
    assert report(ws) == "gcc 12, mman, greet 1/1"
    assert "has configured" not in ws.bazel("build", "//:report").stderr
    assert not team.git("status", "--short")

    team.pull(Version(logging=True, mman=False, greet="required"))
    assert report(ws) == "gcc 12, logging, greet 1/1"
    team.install_library(2)
    team.install_compiler("11")
    assert report(ws) == "gcc 11, logging, greet 2/2"

    team.install_library(0)
    refused = ws.bazel("build", "//:plain", code=None)
    assert refused.returncode and not refused.stdout and "Build completed" not in refused.stderr
    assert all(word in refused.stderr for word in ("greet", "Fix:", "bzconf"))


def test_a_new_compiler_never_fills_the_shared_cache_under_the_old_ones_name(team, tmp_path):
    ws, cache = team.ws, f"--disk_cache={tmp_path}/shared"
    ws.bazel("build", "//:plain")
    team.install_compiler("11")
    assert report(ws, cache) == "gcc 11, mman"
    team.install_compiler("12")
    ws.bazel("clean")
    assert report(ws, cache) == "gcc 12, mman"


def test_commands_that_build_nothing_configure_nothing(team):
    for command in (["version"], ["help", "build"], ["info", "workspace"], ["query", "//:all"]):
        team.ws.bazel(*command)
    team.ws.bazel("help", "completion")
    assert not (team.ws.root / ".bzconf").exists()


def test_an_editors_calls_at_once_from_a_sub_folder_all_succeed(team):
    ws = team.ws
    commands = (["build", "//:report"], ["cquery", "//:report"], ["info", "bazel-bin"])
    children = [
        subprocess.Popen(
            ["bazel", *command], cwd=ws.root / "sub", env=ws.env, stdout=subprocess.PIPE, text=True
        )
        for command in commands
    ]
    outputs = [child.communicate()[0] for child in children]
    assert [child.returncode for child in children] == [0, 0, 0]
    assert outputs[0] == "" and outputs[1].startswith("//:report (")
    assert ws.run(f"{outputs[2].strip()}/report").stdout == "gcc 12, mman"


PROGRAM = """#include <signal.h>
#include <stdio.h>
#include <unistd.h>
int main(int count, char** words) {
  for (int n = 1; n < count; ++n) printf("[%s]", words[n]);
  printf("terminal %d, SIGPIPE %d.\\n", isatty(0) && isatty(1), signal(SIGPIPE, SIG_DFL) == SIG_DFL);
  return 42;
}
"""


def test_the_program_gets_its_arguments_and_the_terminal_and_nothing_is_asked(team):
    ws = team.ws
    ws.write({"plain.cc": PROGRAM})
    words = ["--nosystem_rc", "run", "//:plain", "--", "a b", "", "--help", "--config=asan", "$x"]
    outputs = []
    for hook in ("", "true"):
        env = ws.env | {"BAZELISK_SKIP_WRAPPER": hook}
        child = pexpect.spawn(str(ws.bin / "bazel"), words, cwd=ws.root, env=env, timeout=300)
        child.expect(r"\[a b\].*\.")
        outputs.append(child.match[0].decode())
        child.expect(pexpect.EOF)
        child.close()
        assert child.exitstatus == 42
    assert outputs[0] == outputs[1]
    assert outputs[0].startswith("[a b][][--help][--config=asan][$x]terminal 1")
    assert "asan" not in ws.read(".bzconf/bazelrc")


def test_an_interrupt_reaches_bazel(team, tmp_path):
    ws, mark = team.ws, tmp_path / "started"
    ws.append(
        "BUILD",
        f'genrule(name = "slow", outs = ["x"], cmd = "touch {mark}; sleep 300", local = True)',
    )
    with subprocess.Popen(
        ["bazel", "build", "//:slow"], cwd=ws.root, env=ws.env, start_new_session=True
    ) as child:
        while not mark.exists() and child.poll() is None:
            time.sleep(0.1)
        os.killpg(child.pid, signal.SIGINT)
    assert child.returncode == 8


def test_a_proof_may_call_bazel_from_inside_the_hook(team):
    ws = team.ws
    ws.env["BZCONF_PROOF"] = "bazel"
    done = ws.bazel("run", "//:report")
    assert done.stdout == "gcc 12, mman" and "built by Bazel" in done.stderr
    assert "built by Bazel" in ws.bzconf("--fresh").stdout
    assert ws.bzconf("run", "//:report").stdout == "gcc 12, mman"


def test_without_bzconf_it_says_how_to_get_it_and_the_guard_takes_over(team):
    ws = team.ws
    ws.bazel("build", "//:report")
    (ws.bin / "bzconf").unlink()
    assert "pipx install" in ws.bazel("build", "//:report").stderr
    team.pull(Version(logging=True))
    assert "Fix: run bzconf" in ws.bazel("build", "//:report", code=1).stderr


def test_a_config_outside_the_offer_is_proved_when_it_is_first_named(team):
    ws = team.ws
    assert report(ws) == "gcc 12, mman"
    assert "build:asan" not in ws.read(".bzconf/bazelrc")
    ws.bazel("build", "//:plain", "--config", "asan")
    assert "__asan_init" in ws.run("nm", "bazel-bin/plain").stdout
    assert "has configured" not in ws.bazel("build", "//:plain", "--config=asan").stderr


def test_running_bzconf_by_hand_and_through_the_hook_agree(team):
    ws = team.ws
    ws.bzconf("--logging")
    written = ws.read(".bzconf/bazelrc")
    done = ws.bazel("run", "//:report")
    assert done.stdout == "gcc 12, logging, mman" and "has configured" not in done.stderr
    assert ws.read(".bzconf/bazelrc") == written
    ws.bzconf("--check")
