"""`compile-commands`, judged by a real clangd."""

import json

import pytest

import installs
from devenv import packages
from sampling import beyond_ci

OURS = {
    "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//third_party/bzconf:defs.bzl", "cuda_library")
genrule(name = "made", outs = ["made.h", "made.cuh"], cmd = "echo '#define MADE 1' | tee $(OUTS) > /dev/null")
cc_binary(name = "app", srcs = ["app.cc", "made.h"], copts = ["-fconserve-stack"],
          deps = ["//third_party/bzconf/deps:foo", "//third_party/bzconf/deps:openmp", "@other"])
cuda_library(name = "k", srcs = ["k.cu", "made.cuh"], local_defines = ["ONE=1"],
             copts = ["--expt-relaxed-constexpr", "-maxrregcount=32", "-Xcompiler=-DTWO=2,-Wall", "-D", "THREE=3"])
cc_library(name = "only", hdrs = ["lib/include/only.h"], strip_include_prefix = "lib/include", defines = ["FOUR=4"],
           copts = ["-DFIVE=5"], deps = [":only_below", "//third_party/bzconf/deps:foo"])
cc_library(name = "only_below", hdrs = ["far/inc/below.h", "made.h"], includes = ["far/inc"])
cuda_library(name = "only_cuda", hdrs = ["lib/only.cuh"], local_defines = ["SIX=6"], deps = [":only_below"])
""",
    "lib/include/only.h": "#include <below.h>\n#include <foo.h>\ninline int only() { return foo() + *below + FOUR + FIVE; }",
    "far/inc/below.h": '#pragma once\n#include <optional>\n#include "made.h"\ninline std::optional<int> below = MADE;',
    "lib/only.cuh": "#include <below.h>\ninline __device__ int six() { return threadIdx.x + SIX + MADE; }",
    "app.cc": '#include <foo.h>\n#include "made.h"\n#include "other.h"\nint main() { return foo() + MADE + _OPENMP + OTHER; }',
    "k.cu": '#include "made.cuh"\n__global__ void k(int* out) { *out = threadIdx.x + MADE + ONE + TWO + THREE; }',
    "../home/other/BUILD": 'cc_library(name = "other", hdrs = ["other.h"], visibility = ["//visibility:public"])',
    "../home/other/other.h": "#define OTHER 1",
    "../home/other/WORKSPACE": "",
    "bzconf.yaml": "requires: {cxx: 17, clang: 999}\ndependencies: {foo: {header: foo.h, library: foo}, openmp: , cublas: {when: cuda}}",
}


@pytest.mark.parametrize(("flavour", "cuda"), [("7-workspace", "13"), beyond_ci("6", "12.9")])
def test_clangd_reads_every_file_and_bazel_keeps_its_analysis(with_bazel, flavour, cuda):
    ws = with_bazel(flavour)
    toolkit = packages.cuda_wheels_in_full() if cuda == "13" else packages.conda("cuda-12.9-full")
    ws.add_examples(*(("simd", "cuda", "layer", "hip") if cuda == "13" else ["cuda"]))
    ws.write({**OURS, "WORKSPACE": f'local_repository(name = "other", path = "{ws.home}/other")'})
    prefix = installs.library(ws.home / "my prefix", "foo")
    ws.bzconf(
        "--cuda-path",
        toolkit,
        "--with",
        f"foo={prefix}",
        *(["--hip-path=/usr"] if cuda == "13" else []),
    )
    ws.bazel("build", "--nobuild", "//...")

    assert "discarding" not in ws.bzconf("compile-commands").stderr
    again = ws.bazel("build", "--nobuild", "//...").stderr
    assert "(0 packages loaded, 0 targets configured)" in again and "discarding" not in again
    files = [entry["file"] for entry in json.loads(ws.read("compile_commands.json"))]
    assert {"app.cc", "k.cu", "examples/cuda/saxpy.cu", "examples/cuda/main.cc"} <= set(files)
    assert {"lib/include/only.h", "far/inc/below.h", "lib/only.cuh"} <= set(files)
    assert cuda != "13" or {"examples/hip/squares.hip", "examples/layer/apply.cu"} <= set(files)
    for file in files:
        assert (
            "0 errors" in ws.run("clangd-19", f"--check={file}", "--check-locations=false").stderr
        )

    ws.bzconf("compile-commands", "--config=nocuda", "//examples/cuda:saxpy")
    assert [entry["file"] for entry in json.loads(ws.read("compile_commands.json"))] == [
        "examples/cuda/main.cc"
    ]
    ws.bzconf("compile-commands", "//:only_below")
    assert "far/inc/below.h" in [
        entry["file"] for entry in json.loads(ws.read("compile_commands.json"))
    ]
    assert "Bazel failed on //nope" in ws.bzconf("compile-commands", "//nope", code=1).stderr
