"""Real installs, found by bzconf, and built and run by Bazel with no LD_LIBRARY_PATH."""

import shutil

import pytest

import installs
from devenv import packages
from devenv.workspace import CHECKOUT
from installs import DEPS, RULES, programs
from sampling import beyond_ci

SYSTEM = """
dependencies:
  zlib: {version: ">=1.2"}
  spdlog: {cmake: spdlog}
  openmp:
  mpi:
  blas:
  lapack:
  sorter: {program: sort, version: ">=8"}
  not-there: {required: false}
checks:
  have_omp: {flag: -fopenmp, header: omp.h, symbol: omp_get_num_threads}
  have_z: {library: z, flag: -Wthread-safety}
"""
# It has no header and calls no function, so nothing but the flag can make it parallel.
THREADS = """
int threads(void) {
  int count = 0;
#pragma omp parallel num_threads(3) reduction(+ : count)
  count += 1;
  return count;
}
"""
RANKS = """#include <mpi.h>
#include <cstdio>
int main() {
  int rank, size, sum; MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank); MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(&size, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (!rank) std::printf("%d %d", size, sum);
  return MPI_Finalize();
}"""
DGEMM = """#include <cblas.h>
int main() {
  double a[] = {1, 2, 3, 4}, c[4];
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
  return c[3] != 22;
}"""


def test_the_systems_libraries_build_and_run_with_gcc_and_clang(bws):
    bws.write({"bzconf.yaml": SYSTEM, "threads.c": THREADS})
    programs(
        bws,
        zlib=(
            "zlib //third_party/bzconf/cc:config_h",
            '#include <zlib.h>\n#include "bzconf/config.h"\n#ifdef HAVE_NOT_THERE\n#error\n#endif\n'
            "int main() { return !zlibVersion() + !HAVE_ZLIB; }",
        ),
        log=(
            "spdlog",
            '#include <spdlog/spdlog.h>\nint main() { return fmt::format("{}", 4) != "4"; }',
        ),
        omp=(":threads", 'extern "C" int threads();\nint main() { return threads() != 3; }'),
        omp_check=(
            "//third_party/bzconf/cc:have_omp",
            THREADS + "int main() { return threads() != 3; }",
        ),
        serial=("zlib", THREADS + "int main() { return threads() != 1; }"),
        dgemm=("blas lapack", DGEMM),
        absent=("not-there", "#error"),
        only_clang=(
            "//third_party/bzconf/cc:have_z",
            "#include <zlib.h>\nint main() { return !zlibVersion(); }",
        ),
    )
    bws.write({"ranks.cc": RANKS})
    bws.append(
        "BUILD",
        f"""cc_library(name = "threads", srcs = ["threads.c"], deps = ["{DEPS}:openmp"])
cc_binary(name = "ranks", srcs = ["ranks.cc"], deps = ["{DEPS}:mpi"])
genrule(name = "sorted", outs = ["sorted.txt"], tools = ["{DEPS}:sorter"],
        cmd = "printf 'b\\\\na\\\\n' | $(location {DEPS}:sorter) > $@")""",
    )
    plan = bws.plan("--no-cuda", "--cc=gcc", "--with", "mpi=/usr/bin/mpicc.openmpi")
    ways = {name: found["via"] for name, found in plan["dependencies"].items()}
    assert ways == {
        "zlib": "pkg-config",
        "spdlog": "cmake",
        "openmp": "compiler",
        "mpi": "mpicc",
        "blas": "pkg-config",
        "lapack": "pkg-config",
        "sorter": "program",
        "not-there": None,
    }
    links = [
        str(path.readlink()) for path in (bws.root / ".bzconf").rglob("*") if path.is_symlink()
    ]
    assert links and "/usr/include" not in links

    assert "6 tests pass and 2 were skipped" in bws.bazel("test", "//...").stdout
    assert bws.read("bazel-bin/sorted.txt") == "a\nb\n"
    bws.run("bazel-bin/dgemm")
    launch = (
        "mpirun.openmpi",
        "--allow-run-as-root",
        "--oversubscribe",
        "--mca",
        "btl",
        "self,vader",
    )
    assert bws.run(*launch, "--mca", "plm", "isolated", "-n", 2, "bazel-bin/ranks").stdout == "2 4"
    assert "needs the dependency not-there" in bws.bzconf("build", "//:absent", code=1).stderr
    assert (
        "3 tests pass"
        in bws.bazel("test", "--config=clang", ":omp", ":omp_check", ":only_clang").stdout
    )

    bws.write({"bzconf.yaml": "requires: {clang: 999}\ndependencies: [mpi, zlib]", "BUILD": RULES})
    bws.append("BUILD", f'cc_binary(name = "ranks", srcs = ["ranks.cc"], deps = ["{DEPS}:mpi"])')
    launcher = bws.plan("--with", "mpi=/usr/bin/mpicc.mpich")["locations"]["mpi"]["program"]
    bws.bazel("build", ":ranks")
    assert bws.run(launcher, "-n", 2, "bazel-bin/ranks").stdout == "2 4"


PRIVATE = """
requires: {clang: 999}
dependencies:
  plain: {header: plain.h, library: plain, version: ">=1.2"}
  described:
  packaged:
  told: {cflags-from: told-config --cflags, libs-from: told-config --libs}
  archive:
"""


@pytest.mark.parametrize(("flavour", "proof"), [("6", "auto"), beyond_ci("7", "bazel")])
def test_private_prefixes_with_spaces_work_and_an_upgrade_is_rebuilt(with_bazel, flavour, proof):
    ws = with_bazel(flavour)
    home, names = ws.home / "my lïbs, $x", ("plain", "described", "packaged", "told", "archive")
    ws.env["BZCONF_CUDA"] = "0"
    inner = installs.library(ws.home / "inner", "inner", 10)
    installs.library(home / "plain", "plain", needs=(inner, "inner"))
    (home / "plain/include/BUILD").write_text("this would end Bazel's glob")
    (home / "plain/include/loop").symlink_to(".")
    simple = ws.home / "my prefix"
    for name in names[1:]:
        installs.library(simple, name, static=name == "archive")
    installs.describe(simple, "described", cflags="-DWORD=7 -O3 -Werror -funsigned-char")
    installs.describe(simple, "archive")
    features = 'INTERFACE_COMPILE_FEATURES cxx_std_20 INTERFACE_COMPILE_DEFINITIONS "$<1:PACKED=2>"'
    installs.cmake_package(simple, "packaged", properties=features)
    ws.script(
        "told-config",
        f"case $1 in --cflags) echo -I{simple}/include;; --libs) echo -L{simple}/lib -ltold;; *) echo 4.5;; esac",
    )
    ws.write({"bzconf.yaml": PRIVATE})
    source = "".join(f"#include <{name}.h>\n" for name in names) + "#include <cstdio>\n"
    source += "static_assert(WORD + PACKED == 9 && char(-1) > 0 && __cplusplus > 201703L);\n"
    source += f'int main() {{ std::printf("%d", {"() + ".join(names)}()); return plain() == 12; }}'
    programs(ws, main=(" ".join(names), source))

    ws.env["CMAKE_PREFIX_PATH"] = str(simple)
    flags = ("--with", f"plain={home}/plain", "--proof", proof)
    plan = ws.plan(*flags, LD_LIBRARY_PATH=f"{inner}/lib")
    assert (plan["cxx"], plan["dependencies"]["told"]["version"]) == ("20", "4.5")
    ws.bazel("test", "//...")
    assert ws.run("bazel-bin/main").stdout == "15"

    # Neither upgrade changes a header, and Bazel by itself would not notice them.
    installs.library(simple, "archive", 5, static=True)
    ws.env["LD_LIBRARY_PATH"] = f"{inner}/lib"
    ws.bzconf("--check", code=3)
    assert ws.bzconf("run", ":main").stdout.endswith("19")
    ws.bzconf("test", ":main")
    installs.library(home / "plain", "plain", 2, needs=(inner, "inner"))
    ws.bzconf("test", ":main", code=3)
    shutil.rmtree(home)
    assert "plain is missing" in ws.bzconf("--check", code=3).stderr


EXTENSIONS = {
    "bzconf.yaml": "requires: {clang: 999}\ndependencies: [numpy, pybind11, nanobind, jax, openmp]",
    "total.cc": """#include <pybind11/pybind11.h>
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>
PYBIND11_MODULE(total, module) {
  if (_import_array() < 0) throw pybind11::error_already_set();
  module.def("size", [](pybind11::object a) { return PyArray_SIZE((PyArrayObject*)a.ptr()) * (_OPENMP > 0); });
}""",
    "tiny.cc": '#include <nanobind/nanobind.h>\nextern "C" int width();\n'
    'NB_MODULE(tiny, m) { m.def("width", &width); }',
    "width.c": "#ifdef __AVX2__\nint width(void) { return 256; }\n#else\nint width(void) { return 128; }\n#endif",
}
EXTENSION_TARGETS = f"""
load("//third_party/bzconf:defs.bzl", "cpu_dispatch_library")
python_extension(name = "total", srcs = ["total.cc"], deps = ["{DEPS}:" + d for d in ("numpy", "pybind11", "python", "openmp")])
cpu_dispatch_library(name = "width", srcs = ["width.c"], functions = ["width"], levels = ["avx2"])
python_extension(name = "tiny", srcs = ["tiny.cc"], deps = [":width", "{DEPS}:nanobind"])
"""


def test_python_imports_the_extensions_and_jax_runs_the_example(bws):
    environment = packages.python_with_jax()
    shutil.copytree(
        CHECKOUT / "examples/jax_op",
        bws.root,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("bazel-*", ".bzconf"),
    )
    bws.write(EXTENSIONS)
    bws.append("BUILD", EXTENSION_TARGETS)
    bws.bzconf("--no-cuda", "--cpu=baseline", VIRTUAL_ENV=str(environment))
    bws.bzconf("build", "//...")  # From a shell in which the environment is not active.

    python = environment / "bin/python"
    code = "import numpy, total; print(total.size(numpy.zeros((2, 3))))"
    assert bws.run(python, "-c", code, PYTHONPATH="bazel-bin").stdout == "6\n"
    for cpu, width in (("Nehalem", "128\n"), ("Haswell", "256\n")):
        command = ("qemu-x86_64", "-cpu", cpu, python, "-c", "import tiny; print(tiny.width())")
        assert bws.run(*command, PYTHONPATH="bazel-bin").stdout == width
    assert bws.run(python, "use.py", PYTHONPATH="bazel-bin").stdout == "[0. 3. 6. 9.]\n"
    assert "libpython" not in bws.run("readelf", "-d", "bazel-bin/total.so").stdout


def test_a_program_embeds_python_and_an_extension_says_what_it_lacks(bws):
    bws.write({"bzconf.yaml": "requires: {clang: 999}\ndependencies: {python: {embed: true}}"})
    source = '#include <Python.h>\nint main() { Py_Initialize(); return PyRun_SimpleString("import math"); }'
    programs(bws, main=("python", source))
    bws.bzconf("--no-cuda", "--python", "/usr/bin/python3")
    bws.bazel("test", ":main")
    bws.write(
        {
            "bzconf.yaml": "",
            "BUILD": 'load("//third_party/bzconf:defs.bzl", "python_extension")\npython_extension(name = "a")',
        }
    )
    bws.bzconf("generate")
    assert "add `python:` under `dependencies`" in bws.bazel("query", ":a", code=7).stderr
