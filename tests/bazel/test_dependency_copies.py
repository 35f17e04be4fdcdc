"""Where a machine has several copies of a library, the one that was found is the one in use."""

import shutil

import pytest

import installs
from devenv import packages
from installs import programs

USES_BOTH = """#include <bar.h>
#include <foo.h>
static_assert(FOO_VERSION[0] == '2', "the older header");
int main() { return foo() != 2 || bar() != 10; }"""


@pytest.mark.parametrize("proof", ["direct", "bazel"])
def test_the_chosen_copy_wins_in_either_order_of_deps(bws, proof):
    old = installs.described(installs.described(bws.home / "a", "bar", 10), "foo", 1, "1.0")
    new = installs.described(bws.home / "b", "foo", 2, "2.0")
    installs.project(bws, ["bar:", "foo: '>=2'"])
    programs(bws, first=("foo bar", USES_BOTH), last=("bar foo", USES_BOTH))
    plan = bws.plan("--proof", proof, CMAKE_PREFIX_PATH=f"{old}:{new}")
    assert plan["dependencies"]["foo"]["version"] == "2.0"
    assert "2 tests pass" in bws.bazel("test", "//...").stdout
    bws.run("bazel-bin/last")


def test_the_copy_that_a_check_found_wins_too_with_either_compiler(bws):
    old = installs.described(installs.described(bws.home / "a", "bar", 10), "foo", 1, "1.0")
    new = installs.described(bws.home / "b", "foo", 2, "2.0")
    installs.project(bws, ["bar:"], offer="clang")
    bws.append("bzconf.yaml", "checks:\n  have_foo: {library: foo, header: foo.h}\n")
    programs(bws, last=("bar //third_party/bzconf/cc:have_foo", USES_BOTH))
    bws.bzconf("--cc=gcc", f"--with=bar={old}", f"--with=have_foo={new}")
    for config in ([], ["--config=clang"]):
        assert "1 test passes" in bws.bazel("test", *config, "//...").stdout


def test_two_releases_that_one_program_would_load_are_refused(ws):
    old = installs.described(ws.home / "a", "foo", 1, "1.0", soname="libfoo.so.1")
    installs.described(old, "bar", 10, needs=(old, "foo"))
    new = installs.described(ws.home / "b", "foo", 2, "2.0", soname="libfoo.so.2")
    installs.project(ws, ["bar:", "foo: '>=2'"])
    said = " ".join(ws.bzconf(CMAKE_PREFIX_PATH=f"{old}:{new}", code=1).stderr.split())
    assert f"would load {old}/lib/libfoo.so.1 beside {new}/lib/libfoo.so.2" in said
    assert "take foo and bar from one prefix" in said


WHERE_ZLIB_IS = """#include <dlfcn.h>
#include <zlib.h>
#include <cstdio>
int main() { Dl_info info; dladdr(zlibVersion(), &info); std::printf("%s", info.dli_fname); }"""


def test_an_unpacked_package_gives_its_own_library_or_is_refused(bws):
    tree = shutil.copytree(packages.unpacked_libraries(), bws.home / "tree", symlinks=True)
    installs.project(bws, ["zlib:"])
    programs(bws, main=("zlib", WHERE_ZLIB_IS))
    for prefix in (tree, tree / "usr"):
        bws.bzconf("--with", f"zlib={prefix}")
        bws.bazel("build", ":main")
        assert bws.run("bazel-bin/main").stdout.startswith(f"{tree}/lib/")

    # The development package alone has an archive, and a link that leads to the system's library.
    shutil.rmtree(tree / "lib")
    assert bws.plan()["locations"]["zlib"]["library"] == "libz.a"
    next(tree.glob("usr/lib/*/libz.a")).unlink()
    assert "would link the system's" in bws.bzconf(code=1).stderr


MAKER = """#include <mpi.h>
#include <cstdio>
int main() {
  char text[MPI_MAX_LIBRARY_VERSION_STRING]; int length;
  MPI_Get_library_version(text, &length);
  std::printf("%s %s", I_MPI_VERSION, text);
}"""


def test_intels_mpi_is_taken_when_its_wrapper_is_first_on_path(bws):
    intel = packages.intel_mpi()
    installs.project(bws, ["mpi:"])
    programs(bws, main=("mpi", MAKER))
    bws.bzconf(PATH=f"{intel}/bin:{bws.env['PATH']}", I_MPI_ROOT=str(intel))
    bws.bazel("build", ":main")
    assert bws.run("bazel-bin/main").stdout.startswith("2021.15.0 Intel(R) MPI Library 2021.15")


def test_a_wrapper_that_fails_is_not_passed_over_in_silence(ws):
    installs.project(ws, ["mpi:"])
    ws.script("mpicc", "echo 'error: no licence' >&2; exit 1")
    said = " ".join(ws.bzconf().stderr.split())
    assert "mpicc -show` fails: error: no licence" in said


def test_static_links_the_archive_and_what_it_needs(bws):
    prefix = bws.home / "prefix"
    for static, value in ((False, 100), (True, 1)):  # The shared copies give other answers.
        installs.library(prefix, "inner", value, static=static)
        for name in ("outer", "packaged"):
            installs.library(prefix, name, value, needs=(prefix, "inner"), static=static)
    installs.describe(prefix, "outer", more="Libs.private: -linner")
    installs.cmake_package(prefix, "packaged")  # Only its shared library tells what it needs.
    installs.described(prefix, "shared")
    names = ("outer", "packaged", "zlib")
    installs.project(bws, [f"{name}: {{static: true}}" for name in names])
    programs(
        bws,
        outer=("outer", "#include <outer.h>\nint main() { return outer() != 2; }"),
        packaged=("packaged", "#include <packaged.h>\nint main() { return packaged() != 2; }"),
        zlib=("zlib", "#include <zlib.h>\nint main() { return !zlibVersion(); }"),
    )
    bws.env["CMAKE_PREFIX_PATH"] = str(prefix)
    bws.bzconf()
    assert "3 tests pass" in bws.bazel("test", "//...").stdout
    loaded = bws.run("ldd", *(f"bazel-bin/{name}" for name in names)).stdout
    assert str(prefix) not in loaded and "libz" not in loaded

    installs.project(bws, ["shared: {static: true}", "openmp: {static: true}"])
    said = " ".join(bws.bzconf(code=1).stderr.split())
    assert "there is no libshared.a" in said and "comes with the compiler" in said


ASKS_HIP = """extern "C" int hipRuntimeGetVersion(int* version);
int main() { int version = 0; return hipRuntimeGetVersion(&version) || version / 10000000 != 6; }"""


def test_conda_forges_hip_runtime_runs_with_the_systems_gcc(bws):
    """It needs its environment's libstdc++, which is newer than the compiler's."""
    installs.project(bws, ["runtime: {library: amdhip64, symbol: hipRuntimeGetVersion}"])
    programs(bws, version=("runtime", ASKS_HIP))
    bws.bzconf("--cc=gcc", f"--with=runtime={packages.conda('rocm-6.3')}")
    assert "1 test passes" in bws.bazel("test", "//...").stdout
    bws.run("bazel-bin/version")
