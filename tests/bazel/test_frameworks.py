"""What Python's frameworks, and libraries of device code, need of the targets that use them."""

import installs
from devenv import packages
from gpus import cuda_code
from installs import DEPS

RULES = 'load("//third_party/bzconf:defs.bzl", "cuda_binary", "cuda_library", "python_extension")\n'

# A real PyTorch for ROCm is gigabytes. This has its layout, and a function in each HIP library.
TORCH = {
    "__init__.py": "import types\n__version__ = '2.6.0+rocm6.2'\n"
    "version = types.SimpleNamespace(cuda=None, hip='6.2')\n"
    "def compiled_with_cxx11_abi(): return True\n",
    "share/cmake/Torch/TorchConfig.cmake": "CXX_STANDARD 17",
    "include/torch/library.h": "#include <string>\n"
    "namespace c10 { struct Device { Device(std::string) {} bool is_cpu() { return true; } }; }\n",
}
OPERATION = """#include <Python.h>
#include <c10_hip.h>
#include <torch_hip.h>
#define JOIN(a, b) a##b
#define INIT(name) JOIN(PyInit_, name)
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "any"};
PyMODINIT_FUNC INIT(TORCH_EXTENSION_NAME)() {
  PyObject* made = PyModule_Create(&module);
  PyModule_AddIntConstant(made, "n", c10_hip() + torch_hip() + USE_ROCM + __HIP_PLATFORM_AMD__);
  return made;
}"""


def test_a_module_for_pytorch_with_rocm_gets_its_name_libraries_and_macros(bws):
    home = bws.home / "site/torch"
    bws.write({home / name: text for name, text in TORCH.items()})
    for name in ("torch", "torch_cpu", "c10", "torch_hip", "c10_hip"):
        installs.library(home, name, 10)
    # Like the real one, it loads only into Python, so no program may be made to need it.
    bws.write({"python.c": "int Py_IsInitialized(void);\nint f() { return Py_IsInitialized(); }"})
    bws.run("gcc", "-shared", "-fPIC", "python.c", "-o", home / "lib/libtorch_python.so")
    installs.project(bws, ["torch:"])
    rule = f'python_extension(name = "my_op", srcs = ["op.cc"], deps = ["{DEPS}:torch"])'
    bws.write({"op.cc": OPERATION, "BUILD": RULES + rule})
    bws.bzconf(PYTHONPATH=f"{bws.env['PYTHONPATH']}:{home.parent}")
    bws.bazel("build", ":my_op")
    code = "import my_op; print(my_op.n)"
    assert bws.run("python3", "-c", code, PYTHONPATH="bazel-bin").stdout == "22\n"


FOR_NVCC = (
    "COMMON_NVCC_FLAGS = [\n    '-D__CUDA_NO_HALF_OPERATORS__',\n    '--expt-relaxed-constexpr'\n]"
)


def test_pytorchs_nvcc_flags_reach_only_its_users_and_cpu_code_needs_no_cuda(bws, cuda_13):
    home = bws.home / "site/torch"
    bws.write({home / name: text for name, text in TORCH.items()})
    start = TORCH["__init__.py"].replace("cuda=None, hip='6.2'", "cuda='13.0'")
    bws.write({home / "__init__.py": start, home / "utils/cpp_extension.py": FOR_NVCC})
    for name in ("torch", "torch_cpu", "c10", "torch_python", "torch_cuda", "c10_cuda"):
        installs.library(home, name)
    installs.copy_case(bws, "users_of_pytorch")
    bws.env["PYTHONPATH"] += f":{home.parent}"
    bws.bzconf("--offer=none", "--cuda-path", cuda_13, "--linkopt=-Wl,--no-as-needed")
    bws.bazel("build", ":all")
    needed = bws.run("readelf", "-d", "bazel-bin/on_cpu.so").stdout
    assert "libtorch_cpu.so" in needed and "cuda" not in needed


def test_a_nanobind_module_leaves_a_free_threaded_python_without_its_lock(bws):
    python = packages.conda("python-free-threaded") / "bin/python"
    installs.project(bws, ["nanobind:"])
    rule = f'python_extension(name = "tiny", srcs = ["tiny.cc"], deps = ["{DEPS}:nanobind"])'
    source = '#include <nanobind/nanobind.h>\nNB_MODULE(tiny, m) { m.attr("n") = 3; }'
    bws.write({"tiny.cc": source, "BUILD": RULES + rule})
    bws.bzconf("--python", python)
    bws.bazel("build", ":tiny")
    code = "import sys, tiny; print(tiny.n, sys._is_gil_enabled())"
    assert bws.run(python, "-c", code, PYTHONPATH="bazel-bin").stdout == "3 False\n"


SHARED_MEMORY = {
    "include/shmem.h": "#include <cuda_runtime_api.h>\nint OnHost();\n"
    "#ifdef __CUDACC__\n__device__ int OnDevice();\n#endif\n",
    "include/forced.h": "struct Forced {};\n",  # nvcc must not read it twice.
    "shmem.cu": "__device__ int OnDevice() { return 1; }\nint OnHost() { return 5; }\n",
}
KERNEL = """#include <shmem.h>
__global__ void Kernel(int* out) { *out = OnDevice(); }
int main() { Forced forced; return OnHost() != 5; }"""
USERS_OF_DEVICE_CODE = f"""load("@rules_cc//cc:defs.bzl", "cc_binary")
cuda_binary(name = "main", srcs = ["main.cu"], deps = ["{DEPS}:shmem"])
cuda_library(name = "between", srcs = ["main.cu"], rdc = True, deps = ["{DEPS}:shmem"])
cc_binary(name = "plain", deps = [":between"])
"""


def test_a_dependencys_relocatable_device_code_reaches_the_device_link(bws, cuda_13):
    prefix = bws.home / "prefix"
    bws.write({prefix / name: text for name, text in SHARED_MEMORY.items()})
    (prefix / "lib").mkdir()
    flags = ("-lib", "-rdc=true", "-arch=sm_80", "-Xcompiler=-fPIC")
    bws.run(cuda_13 / "bin/nvcc", *flags, prefix / "shmem.cu", "-o", prefix / "lib/libshmem.a")
    installs.describe(prefix, "shmem", cflags="-include ${prefix}/include/forced.h")
    bws.write({"bzconf.yaml": "uses: [cuda]\ndependencies: {shmem: {when: cuda}}"})
    bws.write({"main.cu": KERNEL, "BUILD": RULES + USERS_OF_DEVICE_CODE})
    bws.bzconf(
        "--offer=none", "--cuda-path", cuda_13, "--cuda-archs=sm_80", f"--with=shmem={prefix}"
    )
    bws.bazel("build", ":main", ":plain")
    for program in ("bazel-bin/main", "bazel-bin/plain"):
        bws.run(program)
        assert cuda_code(bws, program)[0] == ["80"]
