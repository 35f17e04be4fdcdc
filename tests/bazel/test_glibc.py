"""`--glibc`, judged by starting what Bazel built on the loader and libraries of glibc 2.28."""

import pytest

import installs
from machines import describe

PROGRAM = """#include <iostream>
#include <thread>
int main() { try { std::thread([] { std::cout << 1.5; }).join(); throw 2; } catch (int n) { std::cout << n; } }"""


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


def test_a_dependency_that_needs_a_newer_glibc_is_refused(plain, gcc_14):
    prefix = installs.described(plain.home / "prefix", "late")
    plain.write(
        {
            "late.c": "int dlclose(void*);\nint late(void) { return 1; }\nint other(void* p) { return dlclose(p); }"
        }
    )
    plain.run("gcc", "-shared", "-fPIC", "late.c", "-o", prefix / "lib/liblate.so")
    plain.append("bzconf.yaml", "dependencies: [late]")
    said = plain.bzconf("--glibc=2.28", "--cc", gcc_14, f"--with=late={prefix}", code=1).stderr
    assert "late" in said and "2.34" in said


def test_a_machine_with_an_older_glibc_is_met_if_it_can_be_and_else_warned_of(plain, gcc_14, conda):
    machine = describe(plain, "haswell", glibc="2.28")
    done = plain.bzconf("--machine", machine, "--cc=/usr/bin/gcc")
    assert "has glibc 2.28, older than" in done.stderr
    done = plain.bzconf("--unset=cc", **conda)
    assert "older than" not in done.stderr and str(gcc_14) in done.stdout
    assert "glibc     binaries start on 2.28 or later" in done.stdout
