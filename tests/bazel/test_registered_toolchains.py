"""Workspaces that bring their own C++ toolchain, which Bazel itself must prove."""

import json
import subprocess
import time

from devenv import projects
from devenv.projects import build_probe
from devenv.workspace import BZCONF

CLANG = "/usr/lib/llvm-19/bin/clang"


def test_everything_follows_the_compiler_that_bazel_resolves(probe_ws):
    ws = probe_ws
    projects.register(ws, CLANG)
    checks = {
        "ours": {"compiles": "#if !FROM_TOOLCHAIN || !__clang__\n#error\n#endif"},
        "gcc_only": {"flag": "-fipa-pta"},
        "have_z": {"pkg-config": "zlib", "header": "zlib.h", "symbol": "deflate"},
    }
    ws.write({"bzconf.yaml": json.dumps({"checks": checks})})
    before = set(ws.root.iterdir())
    refusal = ws.bzconf("--cc=gcc", "--dry-run", code=1).stderr
    assert "gcc (from --cc) would not be used" in refusal and "clang 19" in refusal
    assert set(ws.root.iterdir()) == before

    plan = ws.plan("--cpu=avx")
    assert (plan["proof"], plan["cc"]["family"]) == ("bazel", "clang")
    assert plan["cc"]["path"] == str(ws.root / "toolchain/cc.sh")
    assert plan["checks"] == {"ours": True, "gcc_only": False, "have_z": True}
    assert "clang" in plan["settings"] and "gcc" not in plan["configs"]
    assert build_probe(ws) == ("clang", "19", "17", {"sse4_2", "avx"})
    assert "avx2" in build_probe(ws, "--config=avx2", "--config=ubsan").features
    assert not list((ws.root / ".bzconf").glob("proof-*"))

    (ws.root / ".bzconf/stamp").unlink()
    (ws.root / ".bzconf/config.log").write_text("")
    ws.bzconf("--jobs=1")
    assert " build " not in ws.read(".bzconf/config.log")  # Bazel's answers were kept.

    ws.write({"toolchain/cc.sh": '#!/bin/sh\nexec /usr/bin/gcc-11 "$@"\n'})
    ws.bzconf("--check", code=3)


def test_a_toolchain_in_extra_toolchains_hosts_cuda_and_keeps_its_march(bws, cuda_13):
    bws.write(projects.PROBE)
    projects.register(bws, "/usr/bin/gcc-11", "-march=nehalem", by_flag=True)
    bws.offer("none")
    bws.write(
        {
            "gpu/k.cu": "#if __GNUC__ != 11 || !FROM_TOOLCHAIN\n#error another host\n#endif\n__global__ void k() {}\n",
            "gpu/BUILD": 'load("//third_party/bzconf:defs.bzl", "cuda_library")\ncuda_library(name = "k", srcs = ["k.cu"])',
        }
    )
    plan = bws.plan("--cuda-path", cuda_13, CC="clang-19")
    assert plan["cc"]["version"].startswith("11.") and plan["cpu"]["features"] == ["sse4_2"]
    assert build_probe(bws, "//gpu:k") == ("gcc", "11", "17", {"sse4_2"})


def test_a_toolchain_for_another_language_leaves_the_choice_to_bzconf(probe_ws):
    ws = probe_ws
    ws.write(
        {
            "other/BUILD": 'toolchain_type(name = "t")\ntoolchain(name = "other", toolchain = ":t", toolchain_type = ":t")',
            "bzconf.yaml": "requires: {clang: 999}",
        }
    )
    ws.append("MODULE.bazel", 'register_toolchains("//other")\n')
    ws.write({".bazelrc": "build --per_file_copt=.*@-fbogus\n"})
    assert "--per_file_copt=.*@-fbogus (from .bazelrc:1)" in ws.bzconf("--cc=gcc-11", code=1).stderr
    ws.write({".bazelrc": ""})
    assert ws.plan("--cc=gcc-11")["proof"] == "bazel"
    assert build_probe(ws).major == "11"


def test_bazels_caches_do_not_stand_in_for_a_proof(probe_ws):
    ws, library = probe_ws, probe_ws.home / "libmine.a"
    projects.register(ws, "/usr/bin/gcc")
    library.write_text("!<arch>\n")
    ws.bzconf(f"--linkopt=-L{ws.home}", "--linkopt=-lmine", "--disk-cache", ws.home / "cache")
    library.unlink()
    assert "cannot link with -lmine" in ws.bzconf(code=1).stderr


def test_what_stops_bazel_is_passed_on_and_no_toolchain_is_blamed(probe_ws):
    ws, module = probe_ws, probe_ws.read("MODULE.bazel")
    ws.offer("none")
    archive = 'use_repo_rule("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")'
    for lines, words in {
        f'get = {archive}\nget(name = "llvm", urls = ["file://{ws.home}/absent.tar.gz"])': (
            "cannot fetch the repository",
            "Failed to download repository",
        ),
        'bazel_dep(name = "llvm", version = "1.0")': ("fetch this workspace's modules", "llvm@1.0"),
        "misspelt()": ("cannot build C++ in this workspace", "'misspelt' is not defined"),
    }.items():
        ws.write({"MODULE.bazel": f'{module}\n{lines}\nregister_toolchains("@llvm//:all")\n'})
        said = " ".join(ws.bzconf(code=1).stderr.split())
        assert all(word in said for word in words) and "register a toolchain" not in said, said


def test_the_next_run_clears_a_killed_proof_away_but_not_a_live_one(probe_ws):
    ws = probe_ws
    ws.offer("none")
    ws.bzconf("--cc=gcc")
    real = (ws.bin / "bazel").resolve()
    wait = f"touch {ws.home}/begun; exec cat {ws.home}/gate"
    stalled = ws.script("stalled/bazel", f'case "$*" in *proof-*) {wait};; esac; exec {real} "$@"')
    ws.run("mkfifo", ws.home / "gate")
    env = ws.env | {"PATH": f"{stalled.parent}:{ws.env['PATH']}"}
    with subprocess.Popen([*BZCONF, "--proof=bazel", "--dry-run"], cwd=ws.root, env=env) as preview:
        while not (ws.home / "begun").exists():
            assert preview.poll() is None
            time.sleep(0.05)
        ws.bzconf()
        assert list(ws.root.glob(".bzconf/proof-*/BUILD"))
        preview.kill()
    (ws.home / "gate").write_text("")
    assert list(ws.root.glob(".bzconf/proof-*"))
    ws.bzconf()
    assert not list(ws.root.glob(".bzconf/proof-*"))
