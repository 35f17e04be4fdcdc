"""`bzconf build`, `test` and `run`."""

import json
import signal
import subprocess
import time

import pytest

from devenv.workspace import BZCONF

FILES = {
    "bzconf.yaml": """
defaults: {cuda: false}
options: {broken: {type: bool}}
profiles:
  old: {cpu: baseline, copt: -DOLD}
  bad: {broken: true}
  impossible: {copt: -mavx3}
  fast: {cpu: avx, configs: [opt]}
templates: {cpu.j2: cpu.txt}
""",
    "cpu.j2": "{{ cpu.target }}",
    "main.cc": '#include <cstdio>\n#include "bzconf/config.h"\n'
    "#if BZCONF_BROKEN || (defined(OLD) && (defined(SAVED) || defined(__AVX__)))\n#error no\n#endif\n"
    'int main(int n, char** v) { for (int i = 1; i < n; ++i) std::printf("[%s]", v[i]);\n'
    "std::puts(__VERSION__); return n > 1 ? 9 : 0; }",
    "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_test")
cc_test(name = "main", srcs = ["main.cc"], size = "small", deps = ["//third_party/bzconf/cc:config_h"])
genrule(name = "killed", outs = ["k"], cmd = "kill -9 $$$$", tags = ["manual"])
genrule(name = "slow", outs = ["s"], cmd = "touch $$MARK; sleep 60", tags = ["manual", "local"])
""",
}


@pytest.fixture
def project(bws):
    bws.write(FILES)
    bws.env["BZCONF_CUDA"] = "0"
    return bws


def test_run_configures_with_the_last_runs_inputs_and_passes_everything_on(project):
    project.bzconf(CC="gcc-11")
    project.write(
        {"bzconf.yaml": FILES["bzconf.yaml"].replace("options: {", "options: {added: {}, ")}
    )
    profile = project.folder / "profile.gz"
    ran = project.bzconf(
        "run", "-c", "opt", f"--bazel-profile={profile}", "//:main", "--", "--json", "a b", code=9
    )
    assert ran.stdout.splitlines()[-1].startswith("[--json][a b]11.")
    assert profile.exists() and "flags:added=false" in project.rc_text()
    project.bzconf("build", "//:absent", code=1)


def test_the_value_of_a_bazel_flag_reaches_the_test(project):
    said = project.bzconf("test", "--test_arg", "--help", "--test_output=all", "//:main", code=3)
    assert "[--help]" in said.stdout and "Usage" not in said.stdout


def test_profiles_build_as_a_matrix_and_leave_the_saved_configuration(project):
    project.bzconf("--cpu=avx2", "--copt=-DSAVED")
    kept = (".bzconf/bazelrc", ".bzconf/answers.yaml", "cpu.txt")
    before = [project.read(name) for name in kept]
    summary = project.folder / "summary.md"
    profiles = [f"--profile={name}" for name in ("old", "bad", "impossible", "fast")]
    done = project.bzconf(
        "test", *profiles, "--json", "//:main", code=1, GITHUB_STEP_SUMMARY=str(summary)
    )
    results = json.loads(done.stdout)["results"]
    assert [r["status"] for r in results] == ["ok", "failed", "configure failed", "ok"]
    assert results[0]["tests"] == {"passed": 1, "failed": 0} and results[1]["failed"] == ["//:main"]
    assert "-mavx3" in results[2]["error"]["cause"]
    assert "| fast | ok | 1 | 0 | 1/1 |" in summary.read_text()
    assert [project.read(name) for name in kept] == before
    project.bzconf("--check")
    table = project.bzconf("build", "--profile=old", "--profile=fast", "//:main").stdout
    assert [line.split()[:2] for line in table.splitlines()] == [
        ["Profile", "Result"],
        ["old", "ok"],
        ["fast", "ok"],
    ]


def test_a_killed_compiler_gets_its_cause_and_fix(project):
    said = project.bzconf("build", "//:killed", code=1).stderr
    assert "lack of memory" in said and "--jobs" in said


def test_an_unsupported_architecture_gets_its_cause_and_fix(bws, cuda_13):
    bws.write(
        {
            "k.cu": "",
            "BUILD": 'load("//third_party/bzconf:defs.bzl", "cuda_library")\n'
            'cuda_library(name = "k", srcs = ["k.cu"], copts = ["-gencode=arch=compute_70,code=sm_70"])',
        }
    )
    bws.offer("none")
    bws.bzconf("--cuda-path", cuda_13)
    assert (
        "does not support the architecture compute_70" in bws.bzconf("build", "//:k", code=1).stderr
    )


def test_a_signal_reaches_bazel(project):
    mark = project.folder / "started"
    argv = [*BZCONF, "build", "//:slow", f"--action_env=MARK={mark}", "--json"]
    with subprocess.Popen(
        argv, cwd=project.root, env=project.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        while not mark.exists() and child.poll() is None:
            time.sleep(0.1)
        child.send_signal(signal.SIGINT)
        assert json.load(child.stdout)["results"][0]["status"] == "interrupted"
    assert child.returncode == 8
