"""`compile-commands`, judged by a real clangd."""

import json

import pytest

import installs
from devenv import packages

OURS = {
    "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//third_party/bzconf:defs.bzl", "cuda_library")
genrule(name = "made", outs = ["made.h", "made.cuh"], cmd = "echo '#define MADE 1' | tee $(OUTS) > /dev/null")
cc_binary(name = "app", srcs = ["app.cc", "made.h"], copts = ["-fconserve-stack"],
          deps = ["//third_party/bzconf/deps:foo", "//third_party/bzconf/deps:openmp", "@other"])
cuda_library(name = "k", srcs = ["k.cu", "made.cuh"], local_defines = ["ONE=1"],
             copts = ["--expt-relaxed-constexpr", "-maxrregcount=32", "-Xcompiler=-DTWO=2,-Wall", "-D", "THREE=3"])
""",
    "app.cc": '#include <foo.h>\n#include "made.h"\n#include "other.h"\nint main() { return foo() + MADE + _OPENMP + OTHER; }',
    "k.cu": '#include "made.cuh"\n__global__ void k(int* out) { *out = threadIdx.x + MADE + ONE + TWO + THREE; }',
    "../home/other/BUILD": 'cc_library(name = "other", hdrs = ["other.h"], visibility = ["//visibility:public"])',
    "../home/other/other.h": "#define OTHER 1",
    "../home/other/WORKSPACE": "",
    "bzconf.yaml": "requires: {cxx: 17, clang: 999}\ndependencies: {foo: {header: foo.h, library: foo}, openmp: , cublas: {when: cuda}}",
}


@pytest.mark.parametrize(("flavour", "cuda"), [("7-workspace", "13"), ("6", "12.9")])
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
    assert cuda != "13" or {"examples/hip/squares.hip", "examples/layer/apply.cu"} <= set(files)
    for file in files:
        assert (
            "0 errors" in ws.run("clangd-19", f"--check={file}", "--check-locations=false").stderr
        )

    ws.bzconf("compile-commands", "--config=nocuda", "//examples/cuda:saxpy")
    assert [entry["file"] for entry in json.loads(ws.read("compile_commands.json"))] == [
        "examples/cuda/main.cc"
    ]
    assert "Bazel failed on //nope" in ws.bzconf("compile-commands", "//nope", code=1).stderr
