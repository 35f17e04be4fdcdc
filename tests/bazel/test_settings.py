"""The settings package, on every version of Bazel."""

import re
import shutil

import pytest

from bzconf import features
from devenv.workspace import CHECKOUT
from sampling import beyond_ci

PROJECT = """
options:
  logging: {type: bool, default: true}
  allocator: {type: choice, choices: [system, jemalloc]}
  tag: {type: string}
  peers: {type: bool, default: true, when: cuda}
checks:
  have_mman: {header: sys/mman.h}
"""
NAMES = [
    *features.builtins().settings,
    "logging",
    "allocator_system",
    "allocator_jemalloc",
    "tag",
    "peers",
    "have_mman",
]
BUILD = f"""
genrule(name = "on", outs = ["on.txt"], cmd = "echo" + {
    " + ".join(
        f'select({{"//third_party/bzconf:{n}": " {n}", "//conditions:default": ""}})' for n in NAMES
    )
} + " > $@")
genrule(name = "in_tool", outs = ["in_tool.txt"], tools = [":on"], cmd = "cp $(location :on) $@")
genrule(name = "best", outs = ["best.txt"], cmd = select({{
    "//third_party/bzconf:" + n: "echo %s" % n for n in ["sse4_2", "avx", "avx2", "avx512"]
}}) + select({{
    "//third_party/bzconf:" + n: " " + n for n in ["cuda", "cuda_min_sm_70", "cuda_min_sm_86", "cuda_min_sm_90"]
}}) + " > $@")
"""
FLAGS = "--//third_party/bzconf/flags"


def matching(ws, *flags, target="on"):
    ws.bazel("build", f"//:{target}", *flags)
    return set(ws.read(f"bazel-bin/{target}.txt").split())


@pytest.mark.parametrize("flavour", ["6", beyond_ci("7-workspace"), "7", "9"])
def test_settings_follow_the_plan_the_configs_and_the_command_line(with_bazel, cuda_13, flavour):
    ws = with_bazel(flavour)
    ws.write({"BUILD": BUILD, "bzconf.yaml": PROJECT})
    plan = ws.plan("--cc=gcc", "--cpu=avx2", "--cuda-path", cuda_13, "--cuda-archs=8.6,9.0")
    on = matching(ws)
    assert on == set(plan["settings"]) >= {"avx2", "cuda_nvcc", "cuda_min_sm_86", "peers"}
    assert matching(ws, target="best") == {"avx2", "cuda_min_sm_86"}
    vector = {"sse4_2", "avx", "avx2", "fma"}
    assert matching(ws, target="in_tool") == on - vector | {"optimized"}
    cuda = {name for name in on if name.startswith("cuda")} | {"peers"}
    assert on - matching(ws, "--config=nocuda") == cuda
    assert matching(ws, "--config=opt", "--config=dbg", "--config=monolithic") - on == {
        "debug",
        "monolithic",
    }
    changed = matching(
        ws, f"{FLAGS}:logging=false", f"{FLAGS}:allocator=jemalloc", f"{FLAGS}:tag=x"
    )
    assert changed ^ on == {"logging", "allocator_system", "allocator_jemalloc", "tag"}

    for config in plan["configs"]:
        said = ws.bazel("build", "--nobuild", f"--config={config}").stderr
        assert "deprecated" not in said and "more than once" not in said
    ws.bazel("query", "--config=avx", "//third_party/bzconf:avx")


@pytest.mark.parametrize("flavour", [beyond_ci("6"), "7"])
def test_a_clone_builds_and_queries_before_any_configure(with_bazel, flavour):
    ws = with_bazel(flavour)
    ws.add_examples()
    shutil.copytree(CHECKOUT / "third_party", ws.root / "third_party")
    shutil.copy(CHECKOUT / ".bazelrc", ws.root)
    said = ws.bazel("build", "//examples/cuda:gpu_test", code=1).stderr
    assert "nobody has looked for that on this machine. Fix: run bzconf" in said
    ws.bazel("build", "//examples/simd:all", "//examples/cuda:saxpy")
    assert "//examples/cuda:saxpy_gpu" in ws.bazel("query", "//...").stdout
    assert ws.run("bazel-bin/examples/simd/sum").stdout.startswith("scalar")


@pytest.mark.parametrize("flavour", ["6", "7", "8"])
def test_init_starts_a_workspace_that_builds_at_once(with_bazel, flavour):
    ws = with_bazel(flavour)
    for path in ws.root.iterdir():
        path.unlink()
    ws.bzconf("init", "--no-cuda", "--cpu=baseline")
    assert ws.bazel("run", "//:hello").stdout == "Hello.\n"


def test_an_unchanged_configure_runs_no_action_and_keeps_the_analysis(bws):
    bws.add_examples()
    bws.bzconf("--no-cuda", "--copt=-DX", "--jobs=2")
    bws.bazel("build", "//...")
    (bws.root / ".bzconf/stamp").unlink()
    bws.bzconf()
    said = bws.bazel("build", "//...").stderr
    assert re.search(r"1 process: (1 action cache hit, )?1 internal", said)
    assert "discarding analysis" not in said
