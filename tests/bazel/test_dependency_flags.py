"""What a library's description asks for reaches its users, under each config that is offered."""

import installs
from installs import DEPS, programs

# As Qt 5 has it.
NEEDS_PIC = """#if !defined(__PIC__) || defined(__PIE__)
#error "Compile your code with -fPIC (and not with -fPIE)."
#endif
"""
# As Abseil has it, and with it Protobuf.
PART_OF_THE_INTRINSICS = "#ifdef __BMI2__\n#include <bmi2intrin.h>\n#endif\n"
ONLY_IN_RELEASE = """add_library(Release::Release INTERFACE IMPORTED)
set_target_properties(Release::Release PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "{0}/include"
  INTERFACE_LINK_LIBRARIES "$<$<CONFIG:Release>:{0}/lib/librelease.so>")
"""
FOR_CXX = """INTERFACE_PRECOMPILE_HEADERS "<vector>"
  INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:-fno-rtti;-fno-exceptions;-DFOR_CXX>"
"""
IN_C = """#include <mixed.h>
#ifdef FOR_CXX
#error
#endif
int in_c(void) { return mixed(); }
"""
IN_CXX = """#if !FOR_CXX || defined(__GXX_RTTI) || defined(__EXCEPTIONS)
#error
#endif
extern "C" int in_c();
int main() { return in_c() != 1; }
"""


def calling(name, condition="true"):
    """The dependencies and the source of a program that calls the library."""
    body = f"int main() {{ return {name}() != 1; }}"
    return name, f'#include <{name}.h>\n#if !({condition})\n#error "{name}"\n#endif\n{body}'


def test_flags_of_every_form_build_and_run_by_default_and_optimised(bws):
    prefix = bws.home / "prefix"
    installs.described(prefix, "stated", cflags="-fPIC", header=NEEDS_PIC)
    installs.described(prefix, "unstated", header=NEEDS_PIC)
    installs.described(prefix, "forced", cflags="-include ${prefix}/include/cfg.h")
    installs.described(prefix, "undone", cflags="-D KEPT -U __linux -U __unix")
    installs.described(prefix, "hashing", header=PART_OF_THE_INTRINSICS)
    installs.library(prefix, "release")
    installs.cmake_package(installs.library(prefix, "mixed"), "mixed", properties=FOR_CXX)
    (prefix / "include/one").symlink_to("other")
    (prefix / "include/other").symlink_to("one")
    tool = bws.script(
        "my-pkg-config", 'case "$*" in *--cflags*) echo -DMINE;; esac; pkg-config "$@"'
    )
    bws.write(
        {
            prefix / "include/cfg.h": "#define CONFIGURED 7\n",
            prefix / "lib/cmake/Release/ReleaseConfig.cmake": ONLY_IN_RELEASE.format(prefix),
            "in_c.c": IN_C,
        }
    )
    names = ("stated", "unstated", "forced", "undone", "hashing", "release", "mixed")
    installs.project(bws, [f"{name}:" for name in names], offer="opt, avx2")
    programs(
        bws,
        stated=calling("stated", "MINE"),
        unstated=calling("unstated"),
        forced=calling("forced", "CONFIGURED == 7"),
        undone=calling("undone", "KEPT && !__linux && !__unix"),
        hashing=calling("hashing"),
        release=calling("release"),
        mixed=(":in_c", IN_CXX),
    )
    rule = f'cc_library(name = "in_c", srcs = ["in_c.c"], copts = ["-Werror"], deps = ["{DEPS}:mixed"])'
    bws.append("BUILD", rule)
    bws.bzconf("--cpu=baseline", CMAKE_PREFIX_PATH=str(prefix), PKG_CONFIG=str(tool))
    for config in ([], ["--config=opt", "--config=avx2"]):
        assert "7 tests pass" in bws.bazel("test", *config, "//...").stdout


def test_a_librarys_cpu_flags_are_held_to_the_builds_cpu(bws):
    prefix = installs.described(bws.home / "prefix", "bits", cflags="-mbmi2")
    bws.env["CMAKE_PREFIX_PATH"] = str(prefix)
    installs.project(bws, ["bits:"], offer="baseline")
    said = " ".join(bws.bzconf("--cpu=baseline", code=1).stderr.split())
    assert "gives its users -mbmi2" in said and "pass --cpu avx2" in said

    done = bws.bzconf("--cpu=avx2")
    assert "bits rules out the config baseline" in done.stderr
    source = "#include <immintrin.h>\nint main(int n, char**) { return _pdep_u32(n, 4) != 4; }"
    programs(bws, main=("bits", source))
    bws.bazel("build", ":main")
    bws.run("qemu-x86_64", "-cpu", "Haswell", "bazel-bin/main")
    assert bws.run("qemu-x86_64", "-cpu", "Nehalem", "bazel-bin/main", code=None).returncode
    assert bws.bazel("build", "--config=baseline", ":main", code=None).returncode


def test_a_config_under_which_a_header_fails_is_not_offered(bws):
    prefix = bws.home / "prefix"
    for name, macro in (("lax", "NDEBUG"), ("wide", "__AVX2__"), ("raw", "__SANITIZE_ADDRESS__")):
        installs.described(prefix, name, header=f"#ifdef {macro}\n#error unfit\n#endif\n")
    bws.env["CMAKE_PREFIX_PATH"] = str(prefix)
    installs.project(bws, ["lax:", "wide:", "raw:"], offer="opt, dbg, avx, avx2, asan, ubsan")
    assert sorted(bws.plan("--cpu=baseline")["configs"]) == ["avx", "dbg", "ubsan"]
    source = "#include <lax.h>\n#include <wide.h>\n#include <raw.h>\nint main() { return !lax(); }"
    programs(bws, main=("lax wide raw", source))
    bws.bazel("test", "--config=avx", "--config=ubsan", ":main")
    assert "#error unfit" in bws.bazel("build", "-c", "opt", ":main", code=1).stderr
    assert "the dependency lax does not compile" in " ".join(
        bws.bzconf("build", "--config=opt", ":main", code=None).stderr.split()
    )
    said = " ".join(bws.bzconf("--cpu=avx2", code=1).stderr.split())
    assert "pass --cpu baseline, for which it compiles" in said


def test_an_archive_that_an_extension_cannot_link_is_refused(bws):
    prefix = installs.described(bws.home / "prefix", "fixed", static=True)
    bws.write({"fixed.c": "int count = 1;\nint fixed(void) { return count; }\n"})
    bws.run("gcc", "-fno-pic", "-fPIE", "-c", "fixed.c", "-o", prefix / "a.o")
    bws.run("ar", "rcs", prefix / "lib/libfixed.a", prefix / "a.o")
    bws.env["CMAKE_PREFIX_PATH"] = str(prefix)
    installs.project(bws, ["fixed:"])
    programs(bws, main=calling("fixed"))
    rule = (
        f'cc_binary(name = "m.so", srcs = ["main.cc"], linkshared = True, deps = ["{DEPS}:fixed"])'
    )
    bws.append("BUILD", rule)
    bws.bzconf()
    bws.bazel("test", ":main")
    assert "-fPIC" in bws.bazel("build", ":m.so", code=1).stderr
    installs.project(bws, ["fixed:", "python:"])
    assert "-fPIC" in bws.bzconf(code=1).stderr
