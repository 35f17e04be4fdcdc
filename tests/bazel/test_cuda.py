"""Real CUDA builds, checked with cuobjdump."""

import re

import pytest

from devenv import packages
from gpus import cuda_code
from machines import describe
from sampling import beyond_ci

SAME_AS_ANOTHER = {"avx_linux", "cuda", "gcc", "nohip", "nosan", "short_logs", "verbose_logs"}
LIBRARY = "bazel-bin/examples/cuda/libsaxpy_gpu.a"


@pytest.mark.parametrize("flavour", ["6", beyond_ci("7-workspace"), "7"])
def test_a_library_holds_exactly_the_code_that_was_asked_for(with_bazel, cuda_13, flavour):
    ws = with_bazel(flavour)
    ws.add_examples()
    ws.offer("nocuda")
    ws.bzconf("--cuda-path", cuda_13, "--cuda-archs", "sm_80; 8.6, 89-virtual sm_90a")
    tested = ws.bazel("test", "//...").stdout
    assert "saxpy_test" in tested and "gpu_test" not in tested
    assert cuda_code(ws, LIBRARY) == [["80", "86", "90a"], ["86", "89"]]
    assert re.fullmatch(
        r"(CPU \(.+\)|GPU): 12 24 36\n", ws.run("bazel-bin/examples/cuda/saxpy").stdout
    )
    assert "without CUDA" in ws.bazel("run", "--config=nocuda", "//examples/cuda:saxpy").stdout


@pytest.mark.parametrize("stride", [4, beyond_ci(1)])
def test_every_offered_config_builds_on_its_own(bws, cuda_12_9, stride):
    bws.add_examples()
    plan = bws.plan("--cc=gcc", "--cuda-path", cuda_12_9, "--cuda-archs=8.6")
    assert {"clang", "cuda_clang", "asan", "avx512"} <= set(plan["configs"])
    for config in sorted(set(plan["configs"]) - SAME_AS_ANOTHER)[::stride]:
        bws.bazel("build", "//examples/cuda:saxpy", f"--config={config}")
    bws.bazel("build", "//examples/cuda:saxpy_gpu", "--config=cuda_clang")
    assert cuda_code(bws, LIBRARY) == [["86"], ["86"]]

    only_gcc = "--//third_party/bzconf/flags:_cuda_pairs=gcc+nvcc"
    refused = bws.bazel("build", "//examples/cuda:saxpy", "--config=clang", only_gcc, code=1)
    assert "clang+nvcc were not proved" in refused.stderr


def test_cuda_library_passes_on_defines_includes_copts_and_host_flags(bws, cuda_13):
    bws.write(
        {
            "bzconf.yaml": "requires: {cxx: 20}",
            "inc/lib.h": "int Answer();\n",
            "private.cuh": "#define PRIVATE 1\n",
            "lib.cu": '#include "lib.h"\n#include "private.cuh"\n#include <cuda/std/array>\n'
            'static_assert(__cplusplus >= 202002L && MINE == 2 && sizeof(TEXT) == sizeof("a,b $c\'"));\n'
            "#if !defined(__AVX__) || defined(__AVX2__)\n#error\n#endif\n"
            "int Answer() { return SHARED + PRIVATE; }\n",
            "user.cc": '#include <cuda_runtime.h>\n#include "lib.h"\n'
            "int Use() { cudaGetLastError(); return Answer() - SHARED - 1; }\n",
            "test.cc": "int Use();\nint main() { return Use(); }\n",
            "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//third_party/bzconf:defs.bzl", "cuda_library")
cuda_library(name = "lib", srcs = ["lib.cu", "private.cuh"], hdrs = ["inc/lib.h"],
             includes = ["inc"], defines = ["SHARED=40"], copts = ["-DMINE=2"])
cc_library(name = "user", srcs = ["user.cc"], deps = [":lib"])
cc_test(name = "test", srcs = ["test.cc"], deps = [":user"])
""",
        }
    )
    bws.bzconf("--cuda-path", cuda_13, "--cpu=avx", '--copt=-DTEXT="a,b $c\'"')
    assert "1 test passes" in bws.bazel("test", "//:test").stdout


def test_cudnn_and_nccl_link_and_run_and_a_missing_library_is_skipped(bws, cuda_12_9):
    libraries = packages.conda("cuda-libraries")
    bws.write(
        {
            "main.cc": "#include <cudnn.h>\n#include <nccl.h>\n#include <cstdio>\nint main() {"
            'int v; ncclGetVersion(&v); std::printf("%zu %d", cudnnGetVersion() / 10000, v / 10000); }',
            "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_binary")
cc_binary(name = "main", srcs = ["main.cc"],
          deps = ["//third_party/bzconf/cc:cudnn", "//third_party/bzconf/cc:nccl"])
cc_binary(name = "trt", srcs = ["absent.cc"], deps = ["//third_party/bzconf/cc:tensorrt"])
""",
        }
    )
    bws.offer("none")
    plan = bws.plan("--cuda-path", cuda_12_9, "--cudnn-path", libraries, "--nccl-path", libraries)
    assert plan["cuda"]["libraries"]["cudnn"].startswith("9.")
    bws.bazel("build", "//...")
    assert bws.run("bazel-bin/main").stdout == "9 2"


def test_a_runner_with_no_gpu_builds_for_a_fleet_and_audit_checks_it(bws, cuda_12_9):
    bws.add_examples()
    bws.offer("none")
    fleet = describe(bws, "haswell", ["7.5"]), describe(bws, "skylake", ["9.0", "8.6"])
    bws.bzconf(*(f"--machine={path}" for path in fleet), CUDA_HOME=str(cuda_12_9))
    bws.bazel("build", "//examples/cuda:all")
    assert cuda_code(bws, LIBRARY) == [["75", "86", "90"], ["90"]]
    audit = ("audit", "bazel-bin/examples/cuda/saxpy", LIBRARY)
    bws.env["CUDA_HOME"] = str(packages.conda("cuobjdump"))
    bws.bzconf(*audit, "--machine", fleet[1])
    volta = describe(bws, "haswell", ["7.0"])
    assert "7.0" in bws.bzconf(*audit, "--machine", volta, code=3).stdout


def test_a_whole_toolchain_below_a_path_with_spaces_and_accents_builds(with_bazel, cuda_13, gcc_14):
    ws = with_bazel("6")
    ws.bazel("shutdown")  # The server that bzconf then starts must be able to read such paths.
    ws.add_examples()
    ws.offer("none")
    (folder := ws.home / "my tööls").mkdir()
    ws.run("cp", "--archive", "--reflink=auto", cuda_13, gcc_14.parents[1], folder)
    ws.bzconf("--cuda-path", folder / "cu13", "--cc", folder / "gcc-14/bin" / gcc_14.name)
    assert "2 tests pass" in ws.bazel("test", "//...").stdout


WARNINGS = [
    "all",
    "extra",
    "pedantic",
    "old-style-cast",
    "cast-qual",
    "cast-align",
    "undef",
    "shadow",
    "conversion",
    "sign-conversion",
    "missing-declarations",
    "redundant-decls",
    "zero-as-null-pointer-constant",
    "extra-semi",
    "format=2",
    "double-promotion",
    "non-virtual-dtor",
    "overloaded-virtual",
    "float-equal",
    "switch-enum",
    "switch-default",
    "unused-macros",
    "effc++",
]


@pytest.mark.parametrize("cc", ["gcc", beyond_ci("clang-19")])
def test_the_projects_host_flags_are_put_in_nvccs_terms(bws, cuda_13, cc):
    flags = ["-std=gnu++1z", "-Werror", "-Werror=old-style-cast", "-pedantic-errors", "-flto"]
    flags += [f"-W{name}" for name in WARNINGS] + (["-Wuseless-cast"] if cc == "gcc" else [])
    kernel = "#include <cuda_runtime.h>\nstatic_assert(__cplusplus == 201703L && ONE == 1 && TWO == 2);\n"
    kernel += "__global__ void fill(float* out) { *out = 1; }\nvoid start();\nvoid start() { fill<<<1, 1>>>(nullptr); }\n"
    bws.write(
        {
            ".bazelrc": "build --linkopt=-flto "
            + " ".join(f"--cxxopt={flag}" for flag in flags)
            + "\n",
            "bzconf.yaml": f"requires: {{{'clang' if cc == 'gcc' else 'gcc'}: 999}}",
            "k.cu": kernel,
            "BUILD": 'load("//third_party/bzconf:defs.bzl", "cuda_library")\n'
            'cuda_library(name = "k", srcs = ["k.cu"], local_defines = ["ONE=1"])',
        }
    )
    bws.bzconf("--cc", cc, "--cuda-path", cuda_13, "--cuda-copt=-DTWO=2")
    bws.bazel("build", "//:k")


def test_each_attribute_of_cuda_library_works_or_is_refused(bws, cuda_13):
    bws.offer("none")
    bws.write(
        {
            "src/api.h": "#define API 1\n",
            "text.inc": "#define TEXT 1\n",
            "hidden.h": "#define HIDDEN 1\n",
            "extra.def": "#define EXTRA 1\n",
            "k.cu": '#include "lib/api.h"\n#include "text.inc"\n#include "hidden.h"\n#include "extra.def"\n'
            "static_assert(API + TEXT + HIDDEN + EXTRA + LOCAL + HOST == 6);\n",
            "user.cc": '#include "lib/api.h"\n#ifdef LOCAL\n#error\n#endif\n',
            "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_library")
load("//third_party/bzconf:defs.bzl", "cuda_library")
cc_library(name = "hidden", hdrs = ["hidden.h"])
cuda_library(name = "k", srcs = ["k.cu"], hdrs = ["src/api.h"], strip_include_prefix = "src",
             include_prefix = "lib", textual_hdrs = ["text.inc"], implementation_deps = [":hidden"],
             additional_compiler_inputs = ["extra.def"], local_defines = ["LOCAL=1"], host_copts = ["-DHOST=1"])
cc_library(name = "user", srcs = ["user.cc"], deps = [":k"])
""",
            "bad/BUILD": 'load("//third_party/bzconf:defs.bzl", "cuda_library")\ncuda_library(name = "k", nocopts = "x")',
        }
    )
    assert (
        "-bogus (from --cuda-copt)"
        in bws.bzconf("--cc=gcc-12", "--cuda-path", cuda_13, "--cuda-copt=-bogus", code=1).stderr
    )
    bws.bzconf("--cuda-path", cuda_13)
    bws.bazel("build", "//:user", "//:k")
    assert "has no attribute `nocopts`" in bws.bazel("build", "//bad:k", code=1).stderr
