"""Compilers as people really have them, through to a Bazel build."""

import pytest

from sampling import beyond_ci

WHO = {
    "BUILD": 'load("@rules_cc//cc:defs.bzl", "cc_binary")\n'
    'cc_binary(name = "who", srcs = ["who.cc", "plain.c"])\n',
    "plain.c": "#include <stddef.h>\nint class = 0;\n",
    "who.cc": "#include <cstdio>\n#include <string>\n#include <typeinfo>\n"
    "struct A { virtual ~A() {} virtual int f() { return 0; } };\n"
    "int main() { A* a = new A; std::puts(std::string(__VERSION__).c_str()); int r = a->f(); "
    "delete a; return r; }\n",
}


def version_built(ws, *flags):
    return ws.bazel("run", "//:who", *flags).stdout


@pytest.mark.parametrize("flavour", [beyond_ci("6"), "7"])
def test_a_compiler_replaced_behind_its_path_causes_a_rebuild(with_bazel, flavour):
    ws = with_bazel(flavour)
    ws.write(WHO)
    for compiler, version in (("gcc-11", "11."), ("clang-19", "Clang 19")):
        ws.bzconf("--no-cuda", "--cc", ws.script("site-cc", f'exec /usr/bin/{compiler} "$@"'))
        assert version in version_built(ws)


@pytest.mark.parametrize(("flavour", "compiler"), [("6", "clang-19"), ("7", "gcc-11")])
def test_a_path_with_spaces_and_accents_builds(with_bazel, flavour, compiler):
    ws = with_bazel(flavour)
    ws.write(WHO)
    path = ws.script(f"my tööls/{compiler}", f'exec /usr/bin/{compiler} "$@"')
    assert ws.plan("--no-cuda", "--cc", path)["cc"]["path"] == str(path)
    assert compiler[-2:] + "." in version_built(ws)


def test_a_ccache_symlink_a_cxx_driver_and_a_stray_clang_link_build(bws):
    bws.write(WHO)
    (bws.bin / "g++-11").symlink_to("/usr/bin/ccache")
    (bws.bin / "clang").symlink_to("/usr/bin/clang-19")
    bws.bzconf("--no-cuda", CC=str(bws.bin / "g++-11"))
    assert version_built(bws).startswith("11.")
    assert "Clang 19" in version_built(bws, "--config=clang")
    assert version_built(bws, "--config=clang", "--config=gcc").startswith("11.")


def test_condas_gcc_builds(bws, gcc_14):
    bws.write(WHO)
    bws.bzconf("--no-cuda", "--cc", gcc_14)
    assert version_built(bws).startswith("14.")


@pytest.mark.parametrize("cc", ["gcc", beyond_ci("clang-19")])
def test_the_last_sanitizer_wins(bws, cc):
    bws.write(WHO)
    bws.bzconf("--no-cuda", "--cc", cc)
    for configs, runtime in (
        (("asan", "tsan"), ["tsan"]),
        (("ubsan",), ["ubsan"]),
        (("asan", "nosan"), []),
    ):
        bws.bazel("build", "//:who", *(f"--config={name}" for name in configs))
        symbols = bws.run("nm", "bazel-bin/_objs/who/who.pic.o").stdout
        assert [name for name in ("asan", "tsan", "ubsan") if f"__{name}_" in symbols] == runtime


def test_a_linker_that_cannot_take_the_flags_is_passed_over(bws):
    bws.write(WHO)
    (bws.bin / "ld.lld").symlink_to("/usr/bin/ld.lld-19")
    assert bws.plan("--no-cuda", "--cc=gcc")["cc"]["linker"] == "lld"
    version_built(bws)
    assert "LLD" in bws.run("readelf", "-p", ".comment", "bazel-bin/who").stdout
    assert bws.plan("--copt=-flto")["cc"]["linker"] != "lld"  # It cannot read gcc's LTO objects.
    version_built(bws)
    for name in ("lld", "mold", "gold"):
        bws.script(f"ld.{name}", "exit 1")
    plan = bws.plan("--fresh", "--no-cuda", "--cc", bws.script("gcc", 'exec /usr/bin/gcc "$@"'))
    assert plan["cc"]["linker"] == "bfd"
    version_built(bws)


def test_an_include_path_outside_the_workspace_is_refused_as_bazel_would(bws):
    bws.write(WHO)
    assert "outside the workspace" in bws.bzconf("--no-cuda", "--copt=-I/opt/x", code=1).stderr
    bws.bzconf("--no-cuda")
    assert (
        "outside of the execution root"
        in bws.bazel("build", "//:who", "--copt=-I/opt/x", code=1).stderr
    )
