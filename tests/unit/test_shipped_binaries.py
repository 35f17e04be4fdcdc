"""What shipping makes of binaries. gcc builds them here, in Bazel's place; all else is real."""

import os
import platform
import shutil
import sys

import pytest

from bzconf.base import elf
from bzconf.base.errors import BzconfError
from bzconf.shipping import (
    archives,
    cmake_package,
    finishing,
    limited_api,
    prerequisites,
    pyproject,
    relocation,
    wheel_file,
)
from bzconf.shipping.package import Package
from bzconf.shipping.targets import Build, Configured
from bzconf.shipping.tree import Tree
from bzconf.shipping.wheel_libraries import WheelLibraries

pytestmark = pytest.mark.quick

PLAN = {
    "cc": {"path": "gcc", "family": "gcc"},
    "cpu": {"family": platform.machine()},
    "glibc": None,
}
BUNDLE = "lib/app.libs"


def build_of(ws):
    (exec_root := ws.folder / "output/execroot/main").mkdir(parents=True, exist_ok=True)
    return Build(Configured(ws.root, "bazel", PLAN), {}, str(exec_root), [], [], "strip")


def gcc(ws, output, source, *flags, needs=None):
    """A shared library if its name says so. `needs` is another, which it finds by a run path."""
    ws.write({"source.c": source})
    (output := ws.root / output).parent.mkdir(parents=True, exist_ok=True)
    flags += ("-shared", "-fPIC", f"-Wl,-soname,{output.name}") if ".so" in output.name else ()
    flags += (needs, f"-Wl,-rpath,{needs.parent}") if needs else ()
    ws.run("gcc", "source.c", "-o", output, *flags)
    return output


def finished(ws, path, source, policy):
    """Gives the folder that has the relocated files."""
    (staging := ws.folder / "staging").mkdir(exist_ok=True)
    (tree := Tree()).add_file(path, "//:app", str(source))
    finishing.finish(tree, build_of(ws), staging, ws.env, policy, audit=False)
    return staging


def bundle(ws, source):
    return finished(ws, "bin/app", source, lambda: relocation.for_prefix(BUNDLE))


def project(ws, dependencies=(), packages=("p",), name="p"):
    head = f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {list(dependencies)}\n'
    ws.write({"pyproject.toml": f"{head}[tool.bzconf]\npackages = {list(packages)}"})
    ws.write({"p/__init__.py": ""})
    return pyproject.read(ws.root, ws.root)


def wheel(ws, source, *dependencies, editable=False):
    staging = ws.folder / "staging"
    libraries = WheelLibraries(project(ws, dependencies), PLAN, staging, editable=editable)
    return finished(ws, "p/core.so", source, libraries.policy)


def refusal(function, *arguments):
    with pytest.raises(BzconfError) as caught:
        function(*arguments)
    return caught.value.summary


def test_a_symbol_that_is_the_tail_of_the_old_run_path_keeps_its_name(ws):
    solver = gcc(ws, ws.home / "resolve/libsolver.so", "int solve() { return 7; }")
    app = gcc(ws, "app", "int solve(); int main() { return solve(); }", needs=solver)
    staging = bundle(ws, app)
    shutil.rmtree(solver.parent)
    ws.run(staging / "bin/app", code=7)
    assert os.fsencode(ws.home) not in (staging / "bin/app").read_bytes()


def test_a_patchelf_with_that_fault_is_refused(ws, monkeypatch):
    monkeypatch.setenv("PATH", str(ws.script("patchelf", "echo patchelf 0.17.2").parent))
    monkeypatch.setattr("importlib.metadata.files", lambda _: [])
    assert "is patchelf 0.17.2" in refusal(prerequisites.patchelf.__wrapped__)


def test_a_bundle_gets_a_librarys_build_for_every_cpu_and_all_that_this_needs(ws):
    inner = gcc(ws, ws.home / "lib/libinner.so", "int inner() { return 1; }")
    general = gcc(
        ws, inner.with_name("libv.so"), "int inner(); int v() { return inner(); }", needs=inner
    )
    gcc(ws, ws.home / "lib/glibc-hwcaps/x86-64-v2/libv.so", "int v() { return 2; }")
    app = gcc(ws, "app", "int v(); int main() { return v(); }", needs=general)
    ws.run(app, code=2)
    ws.run(bundle(ws, app) / "bin/app", code=1)
    general.unlink()
    assert "would crash on an older CPU" in refusal(bundle, ws, app)


OPENER = """#include <dlfcn.h>
int cudnn() {
  void* part = dlopen("libcudnn_ops.so.9", RTLD_NOW);
  return part ? ((int (*)())dlsym(part, "ops"))() : 0;
}"""


@pytest.mark.parametrize("kind", ["bundle", "wheel"])
def test_what_cudnn_opens_by_name_travels_with_it(ws, kind):
    zlib = gcc(ws, ws.home / "lib/libother.so.1", "int other() { return 5; }")
    part = "int other(); int ops() { return other(); }"
    gcc(ws, zlib.with_name("libcudnn_ops.so.9"), part, needs=zlib)
    gcc(ws, zlib.with_name("libcudnn_ops.so.8"), "")
    cudnn = gcc(ws, zlib.with_name("libcudnn.so.9"), OPENER, "-Wl,-rpath,$ORIGIN")
    source = "int cudnn(); int main() { return cudnn(); }"
    if kind == "bundle":
        staging = bundle(ws, gcc(ws, "app", source, needs=cudnn))
        command = [staging / "bin/app"]
    else:
        staging = wheel(ws, gcc(ws, "core.so", source, needs=cudnn))
        command = [
            sys.executable,
            "-c",
            f"import ctypes; exit(ctypes.CDLL('{staging}/p/core.so').main())",
        ]
    shutil.rmtree(cudnn.parent)
    ws.run(*command, code=5)
    assert not list(staging.rglob("*.so.8"))


def test_open_mpi_is_not_copied_away_from_its_plugins(ws):
    mpi = gcc(ws, ws.home / "lib/libopen-pal.so.40", "int opal() { return 0; }")
    app = gcc(ws, "app", "int opal(); int main() { return opal(); }", needs=mpi)
    assert "Open MPI opens its plugins" in refusal(bundle, ws, app)


def test_an_executable_stack_is_refused_wherever_python_would_load_it(ws):
    asks = gcc(ws, ws.home / "libasks.so", "int asks() { return 0; }", "-Wl,-z,execstack")
    core = gcc(ws, "core.so", "int asks(); int f() { return asks(); }", needs=asks)
    assert f"(from {asks}) asks for an executable stack" in refusal(wheel, ws, core)
    core = gcc(ws, "core.so", "", "-Wl,-z,execstack")
    assert "p/core.so (from //:app) asks for" in refusal(wheel, ws, core)


@pytest.mark.parametrize("flag", ["-fno-pic", "-fPIE"])
def test_an_archive_that_fits_no_shared_library_is_refused(ws, flag):
    def check(flag):
        gcc(ws, "a.o", "int n; int missing(); int f() { return n + missing(); }", "-c", flag)
        ws.run("ar", "rc", "liba.a", "a.o")
        archives.refuse_unless_pic([str(ws.root / "liba.a")], "//:a", build_of(ws))

    check("-fPIC")
    assert "//:a has code that is not position-independent" in refusal(check, flag)


@pytest.fixture
def cublas(ws, monkeypatch):
    """Gives an extension that is linked against a toolkit's library, and installs older wheels."""
    toolkit = gcc(ws, ws.home / "cuda/libcublas.so.12", "void older() {} void newer() {}")
    monkeypatch.syspath_prepend(site := ws.home / "site")

    def install(name, version, requires=""):
        info = site / f"{name.replace('-', '_')}-{version}.dist-info"
        ws.write({info / "METADATA": f"Name: {name}\nVersion: {version}\n{requires}"})
        if not requires:
            gcc(ws, site / "nvidia/cublas/lib/libcublas.so.12", "void older() {}")
            ws.write({info / "RECORD": "nvidia/cublas/lib/libcublas.so.12,,\n"})

    def extension(function, installed=True, library=toolkit):
        if installed:
            install("nvidia-cublas-cu12", "12.4")
            install("framework", "2", "Requires-Dist: nvidia-cublas-cu12; extra == 'gpu'")
        return gcc(ws, "core.so", f"void {function}(); void f() {{ {function}(); }}", needs=library)

    return extension


@pytest.mark.parametrize("dependency", ["nvidia-cublas-cu12==12.4", "framework[gpu]"])
def test_a_required_wheel_stands_for_the_toolkits_library_if_it_has_each_symbol(
    ws, cublas, dependency
):
    staging = wheel(ws, cublas("older"), dependency)
    assert elf.read(str(staging / "p/core.so")).run_path == ("$ORIGIN/../nvidia/cublas/lib",)
    assert not (staging / "p.libs").exists()
    said = refusal(wheel, ws, cublas("newer"), dependency)
    assert "from nvidia-cublas-cu12 12.4, which lacks newer" in said


def test_a_wheel_that_users_would_not_get_is_never_relied_on(ws, cublas):
    assert len(os.listdir(wheel(ws, cublas("older"), "framework") / "p.libs")) == 1
    core = cublas("older", library=ws.home / "site/nvidia/cublas/lib/libcublas.so.12")
    assert "which pip would not install with it" in refusal(wheel, ws, core, "framework")
    assert "users would get nvidia-cublas-cu12<12.2" in refusal(
        wheel, ws, core, "nvidia-cublas-cu12<12.2"
    )


@pytest.mark.parametrize("dependency", ["nvidia-cublas-cu12", "cuda-toolkit[cublas]"])
def test_a_library_that_a_dependency_brings_is_not_copied_as_well(ws, cublas, dependency):
    said = refusal(wheel, ws, cublas("older", installed=False), dependency)
    assert "which is not installed where it is built" in said


def test_an_editable_wheel_copies_no_outside_library(ws, cublas):
    staging = wheel(ws, cublas("newer", installed=False), editable=True)
    assert elf.read(str(staging / "p/core.so")).run_path == (str(ws.home / "cuda"),)
    assert os.listdir(staging) == ["p"]


@pytest.mark.parametrize(
    ("symbol", "words"),
    [("PyType_GetName", "is in it from 3.11 on"), ("_PyObject_GetDictPtr", "is not in it")],
)
def test_an_abi3_wheel_is_held_to_the_stable_abi_of_its_oldest_python(ws, symbol, words):
    def check(symbol):
        core = gcc(ws, "core.so", f"void {symbol}(); void PyInit_core() {{ {symbol}(); }}")
        (tree := Tree()).add_file("core.so", "//:core", str(core))
        limited_api.check(tree, 10)

    check("PyModule_AddObjectRef")
    assert f"{symbol} {words}" in refusal(check, symbol)


def test_editable_installs_share_a_namespace_with_each_other_and_with_other_wheels(ws):
    site = ws.home / "site"
    ws.write({site / "space/plain.py": "", site / "space/deep/plain.py": ""})
    for name in ("one", "two"):
        ws.write({f"{name}/space/{name}/__init__.py": "", f"{name}/space/deep/{name}.py": ""})
        wheel_file.add_import_hook(tree := Tree(), project(ws, (), [f"{name}/space"], name))
        ws.write({site / path: item.read() for path, item in tree})
        ws.write({site / f"space/{name}/built.py": ""})
    ws.write({ws.home / "later/space/later.py": ""})
    code = f"""import site, sys; site.addsitedir({str(site)!r})
import space.plain, space.one.built, space.two.built, space.deep.plain, space.deep.one, space.deep.two
sys.path.append({str(ws.home / "later")!r}); import space.later
print(space.one.__file__)"""
    assert ws.run(sys.executable, "-c", code).stdout == f"{ws.root}/one/space/one/__init__.py\n"


@pytest.mark.parametrize(
    ("wanted", "pointer_size", "found"),
    [
        ("1.2", 8, True),
        ("1.5", 8, False),
        ("0.9", 8, False),
        ("1.0...1.3", 8, False),
        ("1.0...<1.4.2", 8, False),
        ("1.0...1.4.2", 8, True),
        ("0.9...<3", 8, True),
        ("1.4.2 EXACT", 8, True),
        ("1.2", 4, False),
        ("", 4, False),
    ],
)
def test_cmake_takes_a_package_only_of_the_wanted_version_and_pointer_size(
    ws, wanted, pointer_size, found
):
    package = Package("lib", "a", "1.4.2-rc1", cmake_name="a", cmake_target="a::a", file="liba.a")
    ws.write(cmake_package.files([package], "x86_64"))
    ws.write({"lib/cmake/a/aConfig.cmake": ""})  # A script may define no target.
    script = (
        f"set(CMAKE_SIZEOF_VOID_P {pointer_size})\nfind_package(a {wanted} QUIET PATHS {ws.root})"
    )
    ws.write({"find.cmake": script + "\nmessage(${a_FOUND})"})
    assert ws.run("cmake", "-P", "find.cmake").stderr == f"{int(found)}\n"
