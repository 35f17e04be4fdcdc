"""`configure` as CI uses it."""

import json
import os
import subprocess

import pytest

from devenv.workspace import BZCONF
from machines import describe, nvidia_smi

PROJECT = """
defaults: {cpu: baseline}
options:
  level: {type: int, default: 1, env: OLD_LEVEL}
profiles:
  fast: {cpu: avx2, level: 2}
"""


def snapshot(ws):
    return {p: (p.stat().st_mtime_ns, p.read_bytes()) for p in ws.root.rglob("*") if p.is_file()}


def test_precedence_and_what_is_saved(cpu_ws):
    ws = cpu_ws
    ws.write({"bzconf.yaml": PROJECT})

    def chosen(*flags, **env):
        plan = ws.plan(*flags, **env)
        return plan["cpu"]["target"], plan["options"]["level"]

    assert chosen() == ("baseline", 1)
    assert chosen("--cpu=avx", BZCONF_CPU="avx512", OLD_LEVEL="5") == ("avx", 5)
    assert chosen() == ("avx", 5)
    assert chosen("--profile=fast", BZCONF_LEVEL="7") == ("avx2", 7)
    assert chosen() == ("avx2", 7)
    assert chosen("--unset=level", "--cpu=avx") == ("avx", 2)
    assert chosen("--unset", "profile") == ("avx", 1)
    assert chosen("--fresh") == ("baseline", 1)
    detected = ws.plan("detect")["cpu"]["level"].replace("avx512", "avx2")
    assert chosen("--cpu=auto") == chosen() == (detected, 1)


def test_cc_is_weak_and_unsaved_and_a_value_that_loses_is_reported(cpu_ws):
    assert cpu_ws.plan(CC="gcc-11")["cc"]["version"].startswith("11.")
    assert cpu_ws.plan()["cc"]["path"] == "/usr/bin/gcc"
    for _ in range(2):
        said = cpu_ws.bzconf("--cc=clang-14", CC="gcc-11", BZCONF_CUDA_ARCH="86").stderr
        assert "not gcc-11 (from CC)" in said and "did you mean BZCONF_CUDA_ARCHS?" in said


def test_lists_replace_and_never_merge(cpu_ws):
    cpu_ws.bzconf("--copt=-DA", "--copt", "-DB=x y")
    assert '--copt=-DA "--copt=-DB=x y"' in cpu_ws.read(".bzconf/bazelrc")
    cpu_ws.bzconf(BZCONF_COPT="-DC '-DD=1 2'")
    assert '\nbuild --copt=-DC "--copt=-DD=1 2"\n' in cpu_ws.read(".bzconf/bazelrc")


def test_a_cuda_value_switches_cuda_on_and_cuda_home_does_not(ws, cuda_13):
    ws.offer("cuda")
    ws.env |= {"CUDA_HOME": str(cuda_13), "CUDA_VISIBLE_DEVICES": "", "BZCONF_CC": "gcc"}
    assert ws.plan()["cuda"] is None
    assert "cuda" not in ws.plan("--no-cuda")["configs"]
    cuda = ws.plan("--cuda-compiler=nvcc")["cuda"]
    assert (cuda["path"], cuda["sass"], cuda["ptx"]) == (str(cuda_13), ["75"], ["75"])
    assert ws.plan()["cuda"] == cuda
    assert "cuda-compiler (from the saved answers) is not used" in ws.bzconf("--no-cuda").stderr
    assert ws.plan()["cuda"] is None


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("--cuda-archs=7.0", 1, "It supports 7.5 to 12.1"),
        ("--cuda-archs=sm_999", 1, "drop 99.9"),
        ("--cuda-archs=8.6a", 1, "9.0a"),
        ("--cuda-archs=Volta", 1, "no Volta"),
        ("--cuda-archs=8,6", 2, "write 8.6"),
        ("--cuda-archs=86-virtual --cuda-compiler=clang", 1, "PTX without binary code"),
        ("--cuda-path=/nowhere", 1, "does not exist"),
        ("--cuda --cudnn-path=/usr", 1, "no usable cuDNN"),
        ("--no-cuda --cuda-archs=8.6", 2, "contradicts"),
        ("--no-cuda --copt=-O2 --copt=-mavx3", 1, "cannot compile with -mavx3 "),
        ("--no-cuda --cpu=avx --copt=-mavx2", 1, "with --cpu"),
        ("--no-cuda --copt=-march=native", 1, "--cpu native"),
        ("--no-cuda --cc=gcc --copt=-fsanitize=address", 1, "cannot link"),
        ("--no-cuda --cc=absent-cc", 1, "not found"),
        ("--no-cuda --cc=/bin/true", 1, "not gcc, clang or MSVC"),
        ("--no-cuda --cpu=s390x", 1, "g++-s390x-linux-gnu"),
        ("--cpu=aarch64 --cuda", 1, "no runtime library for aarch64"),
        ("--cpu=avx3", 2, "did you mean avx"),
        ("--disk-cache=/etc/passwd/cache", 1, "no folder"),
        ("--jobs=0", 2, "1 to 5000"),
        ("--profile=x", 2, "no profile"),
        ("--unset=cpus", 2, "did you mean cpu?"),
        ("--machine=/etc/passwd", 2, "describes no"),
        ("--remote-executor=http://127.0.0.1", 2, "grpc"),
        ("--cuda-arch=86", 2, "--cuda-archs"),
    ],
)
def test_a_refusal_gives_its_cause_and_fix_and_writes_no_configuration(
    ws, cuda_13, flags, code, words
):
    done = ws.bzconf(*flags.split(), "--json", code=code, CUDA_HOME=str(cuda_13))
    assert words in done.stderr and len(done.stderr.splitlines()) <= 6
    assert set(json.loads(done.stdout)["error"]) == {"cause", "fix"}
    assert not (ws.root / ".bzconf/bazelrc").exists() and not (ws.root / "third_party").exists()


def test_dry_run_and_check_write_nothing_and_an_unchanged_file_is_left_alone(cpu_ws):
    ws, before = cpu_ws, snapshot(cpu_ws)
    assert "+try-import %workspace%/.bzconf/bazelrc" in ws.bzconf("--dry-run").stdout
    ws.bzconf("--check", code=3)
    ws.bzconf(code=3, BZCONF_CHECK="1")
    assert snapshot(ws) == before
    assert "binaries need" in ws.bzconf("--cpu=avx").stdout
    before = snapshot(ws)
    ws.bzconf("--check")
    ws.bzconf("--check", "--cpu=baseline", code=3)
    assert snapshot(ws) == before
    ws.bzconf("--fresh", "--cpu=avx")
    rewritten = {path.name for path, state in snapshot(ws).items() if state != before[path]}
    assert rewritten <= {"cache", "config.log", "lock", "stamp"}


def test_a_silent_pipe_and_a_stream_of_newlines_are_never_read(cpu_ws):
    reader, writer = os.pipe()
    done = subprocess.run(
        BZCONF, cwd=cpu_ws.root, env=cpu_ws.env, stdin=reader, timeout=120, check=False
    )
    os.close(reader)
    os.close(writer)
    assert done.returncode == 0
    assert "Next:" in cpu_ws.run("sh", "-c", "yes '' | \"$@\" --fresh", "sh", *BZCONF).stdout


def test_the_package_is_the_same_bytes_on_every_machine(cpu_ws):
    cpu_ws.write({"bzconf.yaml": "options: {data: {type: path, default: share/data}}"})
    cpu_ws.bzconf("generate", "--check", code=3)
    cpu_ws.bzconf("--cc=clang-14", "--cpu=native")
    moved = cpu_ws.root.rename(cpu_ws.folder / "moved")
    cpu_ws.root.mkdir()
    cpu_ws.bzconf("generate", "--check", "--workspace", moved, PATH="")
    cpu_ws.bzconf("--workspace", moved, "--check", code=3)


def test_files_that_bzconf_did_not_write_or_that_are_newer_are_left_alone(cpu_ws):
    for text, words in (
        ("# Mine.\n", "not written by"),
        ("# Generated by bzconf (package format 99).\n", "upgrade"),
    ):
        cpu_ws.write({"third_party/bzconf/BUILD": text})
        assert words in cpu_ws.bzconf(code=1).stderr
        assert cpu_ws.read("third_party/bzconf/BUILD") == text


def test_a_missing_module_is_printed_and_only_init_adds_it(cpu_ws):
    module = '# bazel_dep(name = "rules_cc")\r\nbazel_dep(name = "platforms", repo_name = "plat")'
    cpu_ws.write({"MODULE.bazel": module, "main.cc": ""})
    assert 'bazel_dep(name = "rules_cc", version =' in cpu_ws.bzconf(code=1).stderr
    cpu_ws.bzconf("init")
    assert (cpu_ws.root / "MODULE.bazel").read_bytes().startswith(module.encode() + b"\r\n")
    assert "@plat//os:linux" in cpu_ws.read("third_party/bzconf/table.bzl")
    assert not (cpu_ws.root / "hello.cc").exists()
    assert "up to date" in cpu_ws.bzconf("init").stdout


def test_a_config_that_the_project_defines_is_left_to_it(cpu_ws):
    cpu_ws.write(
        {".bazelrc": "import %workspace%/more.rc\n", "more.rc": "\nbuild:asan --define=a=b\n"}
    )
    assert "asan" not in cpu_ws.plan()["configs"]
    assert "more.rc:2 defines it" in cpu_ws.bzconf("explain", "asan").stdout


def test_a_fleet_gets_the_best_level_that_all_have(cpu_ws):
    ws = cpu_ws
    skylake, ivy = (f"--machine={describe(ws, name)}" for name in ("skylake", "ivybridge"))
    assert ws.plan(skylake)["cpu"]["target"] == "avx512"
    assert ws.plan(skylake, ivy)["cpu"]["llvm"]["features"].endswith("+xsave,+avx")
    assert "ivybridge holds the level below avx2" in ws.bzconf("explain", "cpu").stdout
    assert "ivybridge cannot run" in ws.bzconf("--cpu=avx2", code=1).stderr
    assert (
        "no binary runs on both" in ws.bzconf(ivy, "--machine", describe(ws, "v1"), code=1).stderr
    )
    assert (
        "will not run on this machine"
        in ws.bzconf("--fresh", "--cpu=mic_knl", "--cc=gcc-11").stderr
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_snapshot_reads_back_however_it_was_saved(cpu_ws, encoding):
    nvidia_smi(cpu_ws, "8.6")
    facts = cpu_ws.plan("detect")
    cpu_ws.write({"node.json": json.dumps(facts, indent=1).replace("\n", "\r\n").encode(encoding)})
    assert cpu_ws.plan("--machine=node.json")["cpu"]["target"] == facts["cpu"]["level"]
    cpu_ws.write({"node.json": json.dumps(facts | {"version": 2})})
    assert "upgrade" in cpu_ws.bzconf(code=1).stderr
    cpu_ws.write({"node.json": json.dumps(facts | {"cpu": []})})
    assert "not a snapshot" in cpu_ws.bzconf(code=2).stderr


def test_bucket_urls_become_ones_that_bazel_takes(cpu_ws):
    assert "anonymously" in cpu_ws.bzconf("--remote-cache=gs://bucket/ci", "--dry-run").stderr
    diff = cpu_ws.bzconf("--remote-cache=s3://bucket/ci/", "--dry-run").stdout
    assert "--remote_cache=https://bucket.s3.amazonaws.com/ci\n" in diff


def test_build_without_bazel_is_a_failure_of_ours(cpu_ws):
    assert (
        "install Bazelisk" in cpu_ws.bzconf("build", "//...", code=125, PATH=str(cpu_ws.bin)).stderr
    )


@pytest.mark.parametrize(
    "files",
    [
        {
            "MODULE.bazel": 'include("//deps:gpu.MODULE.bazel")\nbazel_dep(name = "rules_cc")\nbazel_dep(name = "platforms")',
            "deps/gpu.MODULE.bazel": 'bazel_dep(\n  name = "rules_cuda",\n  repo_name = "gpu",\n)',
        },
        {"WORKSPACE": 'http_archive(name = "gpu")\nload("@gpu//cuda:repositories.bzl", "x")'},
    ],
)
def test_rules_cuda_gets_the_same_choice_under_its_own_name(ws, cuda_12_9, files):
    ws.write({**files, "bzconf.yaml": "requires: {clang: 999, cxx: 20}"})
    ws.bzconf("--cuda-path", cuda_12_9, "--cuda-archs=sm_80,90-virtual", "--cpu=avx2", "--cc=gcc")
    words = ws.read(".bzconf/bazelrc").replace('"', "").split()
    for flag in (
        "enable=True",
        "compiler=nvcc",
        "copts=-std=c++20",
        "host_copts=-march=x86-64-v3",
        "archs=compute_80:sm_80;compute_90:compute_90",
    ):
        assert f"--@gpu//cuda:{flag}" in words
    root = next(word for word in words if "CUDA_PATH=" in word).rpartition("=")[2]
    assert all(
        os.path.exists(f"{root}/{name}")
        for name in ("bin/nvcc", "include/cuda.h", "lib64/libcudart.so")
    )
    assert not os.path.exists(f"{root}/BUILD")  # rules_cuda's glob would stop at it.
    ws.bzconf("--no-cuda")
    assert "enable=True" not in ws.rc_text() and not os.path.exists(root)


def test_rules_cudas_version_and_its_own_toolkit_are_followed(ws, cuda_12_9, cuda_13):
    ws.offer("none")
    ws.append("MODULE.bazel", 'bazel_dep(name = "rules_cuda", version = "0.3.0")\n')
    refusal = ws.bzconf("--cuda-path", cuda_13, "--cuda-archs=11.0", code=1).stderr
    assert "rules_cuda 0.3.0 rejects compute capability 11.0" in refusal
    assert ws.plan("--cuda-path", cuda_13, "--cuda-archs=all-major")["cuda"]["sass"] == [
        "75",
        "80",
        "90",
        "100",
        "120",
    ]
    ws.append(
        "MODULE.bazel",
        f'cuda = use_extension("a", "b")\ncuda.toolkit(toolkit_path = "{cuda_12_9}")\n',
    )
    assert f"rules_cuda takes {cuda_12_9} (from MODULE.bazel:7)" in ws.bzconf(code=1).stderr
    assert ws.plan("--cuda-path=auto", "--cuda-archs=8.0")["cuda"]["version"] == "12.9"
