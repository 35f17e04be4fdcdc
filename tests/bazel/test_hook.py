"""Plain `bazel`, started by Bazelisk, keeps a checkout configured."""

import os
import signal
import subprocess
import time

import pexpect
import pytest

from sampling import beyond_ci
from team import Team, Version


@pytest.fixture
def team(bws, tmp_path):
    bws.use_bazelisk()
    return Team(bws, tmp_path, Version())


def report(ws, *flags):
    return ws.bazel("run", "//:report", *flags).stdout


@pytest.mark.parametrize("flavour", [beyond_ci("6"), "7"])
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


def test_a_second_checkout_hits_the_disk_cache_since_the_hook_is_off_bazels_path(team):
    ws = team.ws
    ws.append("BUILD", 'genrule(name = "path", outs = ["path.txt"], cmd = "echo $$PATH > $@")')
    ws.bazel("build", "//:path", "--noincompatible_strict_action_env")
    assert ws.read("bazel-bin/path.txt") == ws.env["PATH"] + "\n"
    (ws.bin / "bzconf").unlink()
    ws.bazel("build", "//:path", "--noincompatible_strict_action_env")
    assert ws.read("bazel-bin/path.txt") == ws.env["PATH"] + "\n"


def test_a_projects_own_wrapper_runs_to_its_end_and_its_flags_are_followed(team):
    ws = team.ws
    start = '#!/bin/sh\necho "before" >&2\n'
    end = 'echo "after" >&2\nexec "$BAZEL_REAL" "$@" --config=ubsan\n'
    ws.write({"tools/bazel": start + end})
    line = ws.bzconf("init").stderr.partition("$BAZEL_REAL: ")[2].splitlines()[0]
    ws.write({"tools/bazel": f"{start}{line}\n{end}"})
    said = ws.bazel("build", "//:report").stderr
    assert said.startswith("before\nafter\n") and "build:ubsan" in ws.read(".bzconf/bazelrc")


def test_the_hook_goes_where_bazelisk_is_sent(team):
    ws = team.ws
    ws.write({".bazeliskrc": "BAZELISK_WRAPPER_DIRECTORY=./build/scripts\n"})
    assert "sends it to build/scripts/bazel" in ws.bzconf("doctor", code=3).stdout
    ws.bzconf("init")
    ws.bzconf("doctor")
    (ws.root / ".bzconf/bazelrc").unlink()
    assert "has configured" in ws.bazel("build", "//:report").stderr


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ("chmod -x tools/bazel", "chmod +x tools/bazel"),
        ("cp /bin/true tools/bazel.x86_64", "runs tools/bazel.x86_64 in place of tools/bazel"),
        ("echo BAZELISK_SKIP_WRAPPER=1 > ~/.bazeliskrc", "sets BAZELISK_SKIP_WRAPPER"),
        (r"sed -i 's/$/\r/' tools/bazel", "Windows' line ends"),
    ],
)
def test_doctor_names_whatever_else_keeps_the_hook_from_running(team, change, finding):
    team.ws.run("sh", "-c", change)
    team.ws.bazel("build", "--nobuild", code=None)
    assert not (team.ws.root / ".bzconf").exists()
    assert finding in " ".join(team.ws.bzconf("doctor", code=3).stdout.split())


def test_a_configured_checkout_builds_when_it_is_read_only(team):
    ws = team.ws
    ws.bazel("build", "//:report")
    (ws.root / ".bzconf/stamp").unlink()  # As after a copy into an image.
    script = 'mount --bind -o ro .bzconf .bzconf && exec "$@"'
    read_only = ("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh")
    assert ws.run(*read_only, "bazel", "run", "//:report").stdout == "gcc 12, mman"
    team.pull(Version(logging=True))
    assert "is read-only" in ws.run(*read_only, "bazel", "build", "//:report", code=125).stderr
