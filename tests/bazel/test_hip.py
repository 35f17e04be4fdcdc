"""Real HIP builds with ROCm 5.2 and 6, checked with roc-obj-ls."""

import pytest

from gpus import cuda_code, hip_code
from sampling import beyond_ci

BOTH = """
load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//third_party/bzconf:defs.bzl", "cuda_library", "hip_library", "if_hip")
cuda_library(name = "green", srcs = ["green.cu"])
hip_library(name = "red", srcs = ["red.hip"], local_defines = ["THREE=3"], hdrs = ["red.h"])
cc_binary(name = "both", srcs = ["both.cc"], deps = [":green", "//third_party/bzconf/cc:config_h"] + if_hip([":red"]))
"""


@pytest.mark.parametrize(("flavour", "family"), [beyond_ci("6", "gfx1030"), ("7", "gfx11-generic")])
def test_the_example_holds_exactly_the_two_architectures(
    with_bazel, rocm_6, gcc_14, flavour, family
):
    ws = with_bazel(flavour)
    ws.add_examples("hip")
    ws.offer("nohip")
    flags = ["--hip-path=/usr"]
    if flavour == "7":  # conda-forge's runtime needs a newer libstdc++ than the system's.
        flags = ["--hip-path", rocm_6, "--cc", gcc_14, "--proof=bazel"]
    ws.bzconf("--no-cuda", f"--hip-archs={family}, GFX90A:xnack+", *flags)
    assert ws.bazel("run", "//examples/hip:main").stdout.startswith(("No AMD GPU", "GPU: 1 4 9"))
    assert hip_code(ws, "bazel-bin/examples/hip/main") == [family, "gfx90a:xnack+"]
    assert (
        "incompatible" in ws.bazel("build", "--config=nohip", "//examples/hip:main", code=1).stderr
    )


def test_cuda_and_hip_link_into_one_program_under_each_config(bws, cuda_13):
    kernel = "static __global__ void Fill(int* out) { *out = 1; }\nint NAME() { Fill<<<1, 1>>>(nullptr); return THREE; }"
    bws.write(
        {
            "BUILD": BOTH,
            "bzconf.yaml": "requires: {cxx: 17}",
            "green.cu": kernel.replace("NAME", "Green").replace("THREE", "4"),
            "red.hip": '#include "red.h"\nstatic_assert(__cplusplus == 201703L);\n'
            + kernel.replace("NAME", "Red"),
            "red.h": "#include <hip/hip_runtime.h>\nint Red();",
            "both.cc": '#include "bzconf/config.h"\n#if BZCONF_HIP\n#include "red.h"\n#else\nint Red() { return 0; }\n#endif\n'
            "int Green();\nint main() { return Green() + Red(); }",
        }
    )
    (bws.bin / "hipcc").symlink_to("/usr/bin/hipcc")
    plan = bws.plan("--cc=gcc", "--cuda-path", cuda_13, "--cuda-archs=sm_80")
    assert plan["hip"] is None and "hip" in plan["configs"]
    bws.bazel("run", ":both", code=4)
    for configs in (["--config=clang", "--config=opt"], ["--config=asan"]):
        bws.bazel("run", "--config=hip", *configs, ":both", code=7)
    assert (hip_code(bws, "bazel-bin/both"), cuda_code(bws, "bazel-bin/both")) == (
        ["gfx90a"],
        [["80"], []],
    )


def test_openmp_in_a_hip_source_under_gcc_gets_its_cause_and_fix(bws):
    bws.write(
        {
            "BUILD": BOTH.partition("cuda_library(name")[0]
            + 'hip_library(name = "red", srcs = ["red.hip"], deps = ["//third_party/bzconf/deps:openmp"])\n'
            'cc_binary(name = "main", deps = [":red"])',
            "bzconf.yaml": "requires: {clang: 999}\ndependencies: [openmp]",
            "red.hip": "int main() {\n#pragma omp parallel\n{}\n}",
        }
    )
    bws.bzconf("--no-cuda", "--hip-path=/usr")
    assert "move that code to a C++ source" in bws.bzconf("build", ":main", code=1).stderr
