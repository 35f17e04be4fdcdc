"""`--glibc`, judged by starting what Bazel built on the loader and libraries of glibc 2.28."""

import filecmp
import re
import shutil

import pytest

import installs
import libraries
from machines import describe
from sampling import beyond_ci

PROGRAM = """#include <iostream>
#include <thread>
int main() { try { std::thread([] { std::cout << 1.5; }).join(); throw 2; } catch (int n) { std::cout << n; } }"""
MODERN = """#include <filesystem>
extern "C" int modern() { return 6 + std::filesystem::exists("/"); }"""


@pytest.fixture
def plain(ws):
    ws.write({"bzconf.yaml": "uses: []\ndefaults: {offer: [none], cpu: baseline}\n"})
    return ws


@pytest.fixture
def conda(gcc_14):
    return {"CONDA_PREFIX": str(gcc_14.parents[1]), "BZCONF_CC": "gcc"}


@pytest.mark.parametrize("proof", ["direct", "bazel"])
def test_an_installed_compiler_that_meets_it_is_taken_and_its_programs_start(
    bws, gcc_14, conda, proof
):
    bws.write({"bzconf.yaml": "uses: []\ndefaults: {offer: [none]}\ninstall: {bin: //:app}"})
    bws.write(
        {"app.cc": PROGRAM, "BUILD": installs.RULES + 'cc_binary(name = "app", srcs = ["app.cc"])'}
    )
    bws.env |= conda | ({"BZCONF_CC": str(gcc_14)} if proof == "bazel" else {})
    plan = bws.plan("--glibc=manylinux_2_28", f"--proof={proof}")
    assert plan["cc"]["path"] == str(gcc_14)
    assert plan["glibc"] == {"glibc": "2.28", "glibcxx": "3.4.24", "cxxabi": "1.3.11"}
    if proof == "direct":
        bws.bzconf("install", "--bundle", "--prefix", bws.home / "prefix")
        old = gcc_14.parents[1] / "x86_64-conda-linux-gnu/sysroot/lib64"
        loader = (old / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", old)
        assert bws.run(*loader, bws.home / "prefix/bin/app").stdout == "1.52"


def test_with_no_such_compiler_it_gives_the_command_that_gets_one(plain):
    said = plain.bzconf("--glibc=2.31", "--cc=/usr/bin/gcc", code=1).stderr
    assert "cannot build for glibc 2.31 (from --glibc): its programs need glibc 2.3" in said
    assert "-c conda-forge gxx_linux-64=14 sysroot_linux-64=2.28" in said


def test_a_compiler_whose_glibc_is_one_release_newer_is_refused(plain):
    """Debian 12 has 2.36, which added arc4random. Everyday C++ needs only 2.35."""
    said = plain.bzconf("--glibc=2.35", "--cc=/usr/bin/gcc", code=1).stderr
    assert "its own glibc is newer" in said


def late_library(ws, gcc_14):
    """It links with an old glibc, but loads a library of another prefix that needs 2.34."""
    inner, prefix = ws.home / "inner", installs.described(ws.home / "prefix", "late")
    ws.write({inner / "a.c": "int dlclose(void*);\nint other(void* p) { return dlclose(p); }"})
    ws.run("gcc", "-shared", "-fPIC", inner / "a.c", "-o", inner / "libinner.so")
    ws.write({prefix / "late.c": "int late(void) { return 1; }"})
    needs = ("-Wl,--no-as-needed", f"-L{inner}", "-linner", f"-Wl,-rpath,{inner}")
    ws.run(gcc_14, "-shared", "-fPIC", prefix / "late.c", *needs, "-o", prefix / "lib/liblate.so")
    ws.env["CMAKE_PREFIX_PATH"] = str(prefix)
    ws.write({".bazelrc": "build --linkopt=-Wl,--allow-shlib-undefined\n"})
    return f"{inner}/libinner.so needs glibc 2.34"


@pytest.mark.parametrize(
    "asking",
    ["dependencies: [late]", "checks: {have_late: {header: late.h, library: late, symbol: late}}"],
)
def test_a_library_that_needs_a_newer_glibc_is_refused(plain, gcc_14, asking):
    fault = late_library(plain, gcc_14)
    plain.append("bzconf.yaml", asking)
    said = plain.bzconf("--glibc=2.28", "--cc", gcc_14, code=1).stderr
    assert f"late would not load on glibc 2.28 (from --glibc): {fault}" in said


@pytest.mark.parametrize("flavour", ["7", beyond_ci("8")])
def test_so_is_a_library_of_a_module(with_bazel, gcc_14, flavour):
    ws = with_bazel(flavour)
    fault = late_library(ws, gcc_14)
    libraries.library(ws, "lower", "dependencies: [late]\n")
    libraries.depend_on(ws, "lower")
    ws.write({"bzconf.yaml": "uses: []\ndefaults: {offer: [none]}\nmodules: [lower]\n"})
    said = ws.bzconf("--glibc=2.28", "--cc", gcc_14, code=1).stderr
    assert "lower.late would not load" in said and fault in said


@pytest.mark.parametrize("flavour", ["7", beyond_ci("8")])
def test_a_libstdcxx_that_a_dependency_brings_is_named_and_starts_on_the_old_system(
    with_bazel, gcc_14, flavour
):
    ws = with_bazel(flavour)
    prefix = installs.described(ws.home / "prefix", "modern")
    own = prefix / "lib" / (gcc_14.parents[1] / "lib/libstdc++.so.6").resolve().name
    shutil.copy(gcc_14.parents[1] / "lib/libstdc++.so.6", own)
    shutil.copy(gcc_14.parents[1] / "lib/libgcc_s.so.1", prefix / "lib")
    (prefix / "lib/libstdc++.so.6").symlink_to(own.name)
    ws.write({prefix / "a.cc": MODERN})
    shared = ("-shared", "-fPIC", "-lstdc++", "-Wl,-rpath,$ORIGIN")
    ws.run(gcc_14, prefix / "a.cc", *shared, "-o", prefix / "lib/libmodern.so")
    installs.project(ws, ["modern:"])
    installs.programs(ws, app=("modern", "#include <modern.h>\nint main() { return modern(); }"))
    said = ws.bzconf("--glibc=2.28", "--cc", gcc_14, f"--with=modern={prefix}").stdout
    assert "is linked statically" not in said
    ws.bazel("build", "//:app")
    old = gcc_14.parents[1] / "x86_64-conda-linux-gnu/sysroot/lib64"
    loader = (old / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", old)
    ws.run(*loader, "bazel-bin/app", code=7)
    loaded = re.search(
        r"libstdc\+\+.so.6 => (\S+)", ws.run(*loader, "--list", "bazel-bin/app").stdout
    )
    named = re.search(
        r"what uses modern loads (\S+), which must go with it", " ".join(said.split())
    )
    assert filecmp.cmp(ws.root / loaded[1], named[1], shallow=False)


def test_a_machine_with_an_older_glibc_is_met_or_the_run_stops(plain, gcc_14, conda):
    machine = describe(plain, "haswell", glibc="2.28")
    said = plain.bzconf("--machine", machine, "--cc=/usr/bin/gcc", code=1).stderr
    assert "cannot build for glibc 2.28" in said and "pass --glibc 2.36" in said
    done = plain.bzconf("--machine", machine, "--cc=/usr/bin/gcc", "--glibc=2.36")
    assert "has glibc 2.28, older than" in done.stderr
    done = plain.bzconf("--unset=cc", "--unset=glibc", **conda)
    assert "older than" not in done.stderr and str(gcc_14) in done.stdout
    assert "glibc     binaries start on 2.28 or later" in done.stdout
