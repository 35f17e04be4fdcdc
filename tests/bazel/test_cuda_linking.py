"""Separate compilation, the toolkit's libraries, cross builds and tests that need a GPU."""

import re
import shutil

import pytest

from devenv import packages
from devenv.workspace import CHECKOUT
from gpus import cuda_code, kfd
from machines import nvidia_smi
from sampling import beyond_ci

RULES = """load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//third_party/bzconf:defs.bzl", "cuda_binary", "cuda_library", "cuda_test", "python_extension")
"""
# left and right both call base's device function. `caller` needs one that only a program defines.
DIAMOND = {
    "base.cu": "__device__ int Base() { return 1; }\nint BaseOnHost() { return 1; }",
    "left.cu": "__device__ int Base();\n__device__ int Left() { return Base(); }\nint LeftOnHost() { return 2; }",
    "right.cu": "__device__ int Base();\n__device__ int Right() { return Base(); }\nint RightOnHost() { return 4; }",
    "top.cu": "__device__ int Left(), Right(), Beside();\nint LeftOnHost(), RightOnHost();\n"
    "__global__ void Top(int* out) { *out = Left() + Right() + Beside(); }\n"
    'extern "C" int Run() { Top<<<1, 1>>>(nullptr); return LeftOnHost() + RightOnHost(); }',
    "beside.cu": "__device__ int Beside() { return 8; }",
    "caller.cu": "__device__ int Callback();\n__global__ void Call(int* out) { *out = Callback(); }",
    "own.cu": "__device__ int Left();\n__device__ int Callback() { return Left(); }\nint RightOnHost();\n"
    "int main() { return RightOnHost() != 4; }",
    "main.cc": 'extern "C" int Run();\nint BaseOnHost();\nint main() { return Run() + BaseOnHost() != 7; }',
    "sides.cc": "int LeftOnHost(), RightOnHost();\nint main() { return LeftOnHost() + RightOnHost() != 6; }",
    "module.cc": '#include <Python.h>\nextern "C" int Run();\nstatic PyModuleDef module = {PyModuleDef_HEAD_INIT, "module"};\n'
    'PyMODINIT_FUNC PyInit_module() { auto* m = PyModule_Create(&module); PyModule_AddIntConstant(m, "n", Run()); return m; }',
    "BUILD": RULES
    + """
cuda_library(name = "base", srcs = ["base.cu"], rdc = True)
cuda_library(name = "left", srcs = ["left.cu"], rdc = True, deps = [":base"], alwayslink = True)
cuda_library(name = "right", srcs = ["right.cu"], rdc = True, deps = [":base", "//third_party/bzconf/cc:cudart"])
cuda_library(name = "top", srcs = ["top.cu", "beside.cu"], rdc = True, deps = [":left", ":right"])
cuda_library(name = "both", rdc = True, deps = [":left", ":right"])
cuda_library(name = "caller", srcs = ["caller.cu"], rdc = True)
cc_library(name = "between", deps = [":right"])
cc_binary(name = "plain", srcs = ["main.cc"], deps = [":base", ":top"])
cc_test(name = "plain_test", srcs = ["sides.cc"], deps = [":both"])
cuda_binary(name = "own", srcs = ["own.cu"], deps = [":left", ":between", ":caller"])
cuda_binary(name = "libshared.so", linkshared = True, deps = [":top"])
python_extension(name = "module", srcs = ["module.cc"], deps = [":top"])
""",
}


def toolkit(name):
    return packages.cuda_wheels_in_full() if name == "13" else packages.conda("cuda-12.9-full")


@pytest.mark.parametrize(
    ("flavour", "cuda", "flags"),
    [
        ("7", "13", ["--cc=gcc", "--linker=bfd"]),
        beyond_ci("6", "12.9", ["--cc=gcc", "--linker=gold"]),
        beyond_ci("7", "12.9", ["--cc=clang-19", "--cuda-compiler=clang"]),
    ],
)
def test_relocatable_code_links_across_files_libraries_and_diamonds(
    with_bazel, flavour, cuda, flags
):
    ws = with_bazel(flavour)
    other = "clang" if "--cc=gcc" in flags else "gcc"
    ws.write({**DIAMOND, "bzconf.yaml": f"requires: {{{other}: 999}}\ndependencies: [python]"})
    ws.bzconf("--cuda-path", toolkit(cuda), "--cuda-archs=sm_80,9.0", *flags)
    ws.bazel("test", "//:all")
    for program in ("plain", "own"):
        ws.run(f"bazel-bin/{program}")
    code = "import ctypes, module; print(module.n, ctypes.CDLL('bazel-bin/libshared.so').Run())"
    assert ws.run("python3", "-c", code, PYTHONPATH="bazel-bin").stdout == "6 6\n"
    for name in ("plain", "plain_test", "own", "libshared.so", "module.so"):
        assert cuda_code(ws, f"bazel-bin/{name}")[0] == ["80", "90"], name  # So there is one link.
        sass, ptx = cuda_code(ws, f"bazel-bin/{name}", "--all-fatbin")
        assert (set(sass), set(ptx)) == ({"80", "90"}, {"90"}), name


def test_a_chain_of_libraries_costs_a_program_one_device_link(bws, cuda_13):
    build = """
cc_library(name = "host", srcs = ["host.cc"], data = ["data.txt"])
[cuda_library(name = "l%d" % n, srcs = ["l.cu"], rdc = True, deps = [":c%d" % (n - 1) if n else ":host"],
              local_defines = ["SELF=F%d" % n, "BELOW=F%d" % max(n - 1, 0)], alwayslink = n == 1) for n in range(3)]
[cc_library(name = "c%d" % n, deps = [":l%d" % n]) for n in range(3)]
genrule(name = "made", outs = ["private/made.h"], cmd = "echo '#define MADE 2' > $@")
cuda_test(name = "main", srcs = ["main.cu", "private/kept.h", "private/made.h"], local_includes = ["private"], deps = [":c2"])
cuda_library(name = "inner", srcs = ["inner.cu"], hdrs = ["private/kept.h"], local_includes = ["private"])
cuda_library(name = "outer", srcs = ["inner.cu"], deps = [":inner"], tags = ["manual"])
"""
    bws.write(
        {
            "chain/BUILD": RULES + build,
            "chain/data.txt": "",
            "chain/host.cc": "int Host() { return 4; }",
            "chain/l.cu": "__device__ int BELOW(int);\n__device__ int SELF(int n) { return n ? BELOW(n - 1) : 0; }",
            "chain/private/kept.h": "#define KEPT 1",
            "chain/inner.cu": "#include <kept.h>",
            "chain/main.cu": "#include <kept.h>\n#include <made.h>\nint Host();\n__device__ int F2(int);\n"
            "__global__ void Run(int* out) { *out = F2(*out); }\nint main() { return KEPT + MADE + Host(); }",
        }
    )
    bws.offer("none")
    bws.bzconf("--cuda-path", cuda_13, "--cuda-archs=sm_80")
    bws.bazel("build", "//chain:all")
    links = [path.parent.name for path in bws.root.glob("bazel-bin/chain/_objs/*/device_link.o")]
    assert links == ["main_device_link"]
    bws.run("bazel-bin/chain/main", code=7)
    assert list(bws.root.glob("bazel-bin/chain/main.runfiles/*/chain/data.txt"))
    assert "kept.h: No such file" in bws.bazel("build", "//chain:outer", code=1).stderr


CALLS = {
    "cublas": ("cublas_v2.h", "cublasGetProperty(MAJOR_VERSION, &n)"),
    "cublaslt": ("cublasLt.h", "!cublasLtGetVersion()"),
    "cufft": ("cufft.h", "cufftGetVersion(&n)"),
    "curand": ("curand.h", "curandGetVersion(&n)"),
    "cusolver": ("cusolverDn.h", "cusolverGetVersion(&n)"),
    "cusparse": ("cusparse.h", "cusparseGetProperty(MAJOR_VERSION, &n)"),
    "nvrtc": ("nvrtc.h", "nvrtcVersion(&n, &n)"),
    "nvjitlink": ("nvJitLink.h", "nvJitLinkVersion(&u, &u)"),
    "cupti": ("cupti.h", "cuptiGetVersion(&u)"),
    "nvtx": ("nvtx3/nvToolsExt.h", '(nvtxMarkA("a"), 0)'),
    "cccl": ("thrust/version.h", "THRUST_VERSION < 200000"),
}


@pytest.mark.parametrize("cuda", [beyond_ci("12.9"), "13"])
def test_each_library_of_the_toolkit_links_and_runs_and_so_does_the_example(bws, cuda):
    bws.add_examples("layer")
    shutil.copy(CHECKOUT / "bzconf.yaml", bws.root)
    bws.write(
        {
            "bzconf.yaml": bws.read("bzconf.yaml").replace("cxx: 17", "cxx: 17, clang: 999"),
            "BUILD": RULES,
        }
    )
    for name, (header, call) in {**CALLS, "cuda_driver": ("cuda.h", "cuInit(0)")}.items():
        bws.write(
            {
                f"{name}.cc": f"#include <{header}>\nint n; unsigned u;\nint main() {{ return {call}; }}"
            }
        )
        rule = "cc_test" if name in CALLS else "cc_binary"
        bws.append(
            "BUILD",
            f'{rule}(name = "{name}", srcs = ["{name}.cc"], deps = ["//third_party/bzconf/cc:{name}"])\n',
        )
    plan = bws.plan("--cuda-path", toolkit(cuda), "--cuda-archs=sm_86")
    assert set(plan["cuda"]["toolkit_libraries"]) >= set(CALLS)
    done = bws.bazel("test", "//...")
    assert f"{len(CALLS)} tests pass" in done.stdout
    assert "skips //examples/layer:gpu_test: it needs an NVIDIA GPU" in done.stderr
    assert bws.run("bazel-bin/examples/layer/main").stdout == "0.84 3.00\n"
    assert cuda_code(bws, "bazel-bin/examples/layer/gpu_test") == [["86"], []]
    if cuda == "12.9":  # No wheel has the stub.
        dynamic = bws.run("readelf", "-d", "bazel-bin/cuda_driver").stdout
        assert "[libcuda.so.1]" in dynamic and "stubs" not in dynamic
    assert bws.bazel("run", "--config=nocuda", "//examples/layer:main").stdout == "0.84 3.00\n"


FOLLOWS = """#include "inner.h"
#include <cstdio>
static_assert(__cplusplus > 201703L);
__global__ void Fill(int* out) { *out = VALUE; }
int main(int count, char**) {
#ifdef __OPTIMIZE__
  std::printf("opt ");
#endif
#ifdef __AVX2__
  std::printf("avx2 ");
#endif
  std::printf("%d", VALUE);
  volatile int* past = new int[1];
  return count > 1 ? past[1] : (delete[] past, 0);
}"""


@pytest.mark.parametrize("cuda", ["12.9", beyond_ci("13")])
def test_cuda_sources_follow_the_mode_the_level_the_sanitizer_and_each_header(bws, cuda):
    bws.write({"bzconf.yaml": "requires: {cxx: 20, clang: 999}", "main.cu": FOLLOWS})
    bws.write({"inner.h": '#include "deep.h"', "deep.h": "#define VALUE 1"})
    bws.write(
        {
            "BUILD": RULES
            + 'cc_library(name = "h", hdrs = ["inner.h", "deep.h"])\ncuda_binary(name = "main", srcs = ["main.cu"], deps = [":h"])'
        }
    )
    bws.bzconf("--cuda-path", toolkit(cuda), "--cuda-archs=8.6", "--cpu=baseline")

    def run(*flags):
        said = bws.bazel("run", ":main", *flags).stdout
        ptx = bws.run(
            packages.conda("cuobjdump") / "bin/cuobjdump", "-ptx", "bazel-bin/main"
        ).stdout
        return said, bool(re.search(r"\.loc\s", ptx))

    assert run("-c", "dbg") == ("1", True)
    bws.write({"deep.h": "#define VALUE 2"})
    assert run("-c", "dbg") == ("2", True)
    assert run("-c", "opt", "--config=avx2") == ("opt avx2 2", False)
    report = bws.bazel("run", "--config=asan", ":main", "--", "overflow", code=1).stderr
    assert "heap-buffer-overflow" in report and "main.cu:" in report


def test_a_cross_built_program_starts_under_qemu(bws):
    bws.write(
        {
            **DIAMOND,
            "bzconf.yaml": "requires: {clang: 999}\ndependencies: {python: {required: false}}",
        }
    )
    plan = bws.plan("--cpu=aarch64", "--cuda-path", toolkit("13"), "--cuda-archs=sm_90,sm_110")
    assert "cublas" not in plan["cuda"]["toolkit_libraries"]  # That is this machine's.
    bws.bazel("build", ":own")
    bws.run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "bazel-bin/own")
    assert cuda_code(bws, "bazel-bin/own")[0] == ["110", "90"]
    said = bws.bzconf("--cuda-path", toolkit("12.9"), "--cuda-archs=8.7", code=1).stderr
    assert "no runtime library for a Jetson" in said and "cuda-nvcc_linux-aarch64" in said


def test_a_cuda_test_runs_only_where_there_is_an_nvidia_gpu_and_sees_the_devices(bws, cuda_13):
    source = '#include <cstdlib>\n#include <fcntl.h>\nint main() { return open("/dev/ptmx", O_RDWR) < 0 || !getenv("CUDA_VISIBLE_DEVICES"); }'
    bws.write({"t.cu": source, "t.cc": "int main() {}"})
    bws.write(
        {
            "BUILD": RULES
            + 'cuda_test(name = "t", srcs = ["t.cu"])\ncc_test(name = "host", srcs = ["t.cc"])'
        }
    )
    bws.offer("none")
    kfd(bws, 110003)  # As is built into a laptop's CPU.
    bws.bzconf("--cuda-path", cuda_13)
    assert "//:t " not in bws.bazel("test", "//:all").stdout
    nvidia_smi(bws, "7.5")
    bws.env["CUDA_VISIBLE_DEVICES"] = "0"
    bws.bzconf()
    done = bws.bazel("test", "//:all")
    assert "2 tests pass" in done.stdout and "skips" not in done.stderr
