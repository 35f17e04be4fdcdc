"""cpu_dispatch_library. The program in data/dispatch checks itself, and prints its variant."""

import json
import re
import shutil
import sys

import pytest

from devenv.projects import register
from devenv.workspace import CHECKOUT
from machines import describe
from sampling import beyond_ci

PROGRAMS = ("main_first", "kernel_first", "dynamic")
LOADS = """
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//third_party/bzconf:defs.bzl", "cpu_dispatch_library")
"""
STRAY = 'cc_binary(name = "stray", srcs = ["stray.c"], deps = [":main", ":kernel"])\n'
LTO = ("--config=opt", "--copt=-flto", "--linkopt=-flto")


def configured(ws, *flags):
    shutil.copytree(CHECKOUT / "tests/data/dispatch", ws.root, dirs_exist_ok=True)
    if not any("clang" in flag for flag in flags):
        ws.offer("opt", "dbg", "asan", "ubsan", "tsan")
    ws.bzconf("--no-cuda", *flags)
    return ws


def variant(ws, program, cpu=None, family="x86_64", **env):
    """The variant that ran, whose finaliser must be the only one that did."""
    root = ("-L", f"/usr/{family}-linux-gnu") if family != "x86_64" else ()
    qemu = (f"qemu-{family}", *root, "-cpu", cpu) if cpu else ()
    name, *rest = ws.run(*qemu, f"bazel-bin/{program}", **env).stdout.splitlines()
    assert rest == [f"finalised {name}"]
    return name


def audit(ws, path, machine, *flags, code=0):
    arguments = ("audit", path, "--json", "--machine", describe(ws, machine), *flags)
    return json.loads(ws.bzconf(*arguments, code=code).stdout)["files"][0]


@pytest.mark.parametrize("flavour", [beyond_ci("6"), "7"])
def test_one_binary_runs_the_best_variant_that_each_cpu_has(with_bazel, flavour):
    ws = configured(with_bazel(flavour), "--cpu=baseline")
    ws.bazel("build", "//:all")
    for program in PROGRAMS:
        for cpu, expected in {
            "Nehalem": "baseline",
            "Haswell": "avx2+aes",
            "Haswell,-aes": "avx2",
            "Haswell,-avx2": "avx",
            "Haswell,-bmi2": "avx",
            "Haswell,-xsave": "baseline",  # As under a system that does not save AVX's registers.
        }.items():
            assert variant(ws, program, cpu) == expected, (program, cpu)

    for cap, expected in {
        "baseline": "baseline",
        "x86_64_v2": "baseline",
        "AVX2": "avx2",
        "avx2+pclmul+aes": "avx2+aes",
        "avx512+aes": "avx2+aes",
        "sve": "avx2+aes",
        "": "avx2+aes",
        "avx3": "baseline",
        "avx2+": "baseline",
    }.items():
        assert variant(ws, "main_first", "Haswell", BZCONF_MAX_CPU=cap) == expected, cap
    assert "avx3 is not a CPU level" in ws.run("bazel-bin/dynamic", BZCONF_MAX_CPU="avx3").stderr

    script = (
        "import ctypes; variant = ctypes.CDLL('bazel-bin/extension.so').variant;"
        "variant.restype = ctypes.c_char_p; print(variant().decode(), flush=True)"
    )
    for cpu, expected in (("Nehalem", "baseline"), ("Haswell,-aes", "avx2")):
        said = ws.run("qemu-x86_64", "-cpu", cpu, sys.executable, "-S", "-c", script).stdout
        assert said == f"{expected}\nfinalised {expected}\n"


def test_audit_passes_the_variants_and_fails_a_stray_instruction(bws):
    ws = configured(bws, "--cpu=baseline")
    ws.write(
        {
            "stray.c": '__attribute__((used)) void stray(void) { __asm__("vpaddd %ymm0, %ymm0, %ymm0"); }',
            "wide.c": '#ifdef __AVX2__\n__attribute__((used)) void wide(void) { __asm__("vpaddd %zmm0, %zmm0, %zmm0"); }\n#endif\n'
            "int main(void) { return 0; }",
        }
    )
    ws.append(
        "BUILD",
        STRAY
        + 'cpu_dispatch_library(name = "lib", srcs = ["wide.c"], functions = ["main"], levels = ["avx2"])\n'
        'cc_binary(name = "wide", deps = [":lib"])\n',
    )
    ws.bazel("build", "//:all")
    ws.run("strip", "bazel-bin/main_first", "-o", "stripped")
    for path in ("stripped", "bazel-bin/extension.so", "bazel-bin/libkernel.lo"):
        found = audit(ws, path, "core2", "--strict")
        assert found["levels"] == ["avx", "avx2", "avx2+aes", "avx512"]
        assert not found["certain"] and not found["may_be_guarded"]
    said = ws.bzconf("audit", "stripped", "--machine", describe(ws, "ivybridge")).stdout
    assert "dispatches to: avx avx2 avx2+aes avx512\n" in said and "the CPU has avx\n" in said
    assert audit(ws, "bazel-bin/stray", "ivybridge", code=3)["certain"] == {"avx2": ["stray"]}

    # An instruction above its variant's level matters only where that variant is chosen.
    audit(ws, "bazel-bin/wide", "ivybridge", "--strict")
    assert list(audit(ws, "bazel-bin/wide", "haswell", code=3)["certain"]) == ["avx512f"]


@pytest.mark.parametrize(
    ("cc", "linker", "flags"),
    [
        beyond_ci("gcc", "bfd", LTO),
        ("clang-19", "lld", LTO),
        beyond_ci("gcc", "gold", ("--config=asan",)),
        beyond_ci("clang-19", "lld", ("--config=asan", "--copt=-fsanitize=undefined")),
        beyond_ci("clang-19", "lld", ("--config=tsan",)),
    ],
)
def test_each_way_of_building_keeps_the_variants_apart(bws, cc, linker, flags):
    ws = configured(bws, "--cpu=baseline", f"--cc={cc}", f"--linker={linker}")
    ws.bazel("build", "//:all", *flags)
    for program in PROGRAMS:
        if flags == LTO:
            assert variant(ws, program, "Nehalem") == "baseline"
            assert variant(ws, program, "Haswell") == "avx2+aes"
        else:  # The sanitizers reserve more memory than qemu can map.
            assert variant(ws, program, BZCONF_MAX_CPU="avx") == "avx"
            assert variant(ws, program, BZCONF_MAX_CPU="baseline") == "baseline"


@pytest.mark.parametrize("cc", ["gcc", beyond_ci("clang-19")])
def test_one_arm_binary_runs_the_best_variant_that_each_cpu_has(bws, cc):
    ws = configured(bws, "--cpu=aarch64", f"--cc={cc}")
    stray = '__attribute__((used)) void stray(void) { __asm__(".inst 0x04bf5029"); }'  # rdvl
    ws.write({"stray.c": stray})
    ws.append("BUILD", STRAY)
    ws.bazel("build", "//:all", "--config=opt", "--linkopt=-Wl,--undefined=stray")
    for program in PROGRAMS:
        for cpu, expected in {
            "cortex-a53": "baseline",
            "neoverse-n1": "dotprod",
            "a64fx": "sve",
            "max": "armv9-a",
            "max,sve=off": "dotprod",
        }.items():
            assert variant(ws, program, cpu, "aarch64") == expected, (program, cpu)
    assert variant(ws, "dynamic", "max", "aarch64", BZCONF_MAX_CPU="sve") == "sve"
    found = audit(ws, "bazel-bin/main_first", "a72", "--strict")
    assert found["levels"] == ["dotprod", "sve", "armv9-a"]
    assert audit(ws, "bazel-bin/stray", "a72", code=3)["certain"] == {"sve": ["stray"]}


def test_the_example_has_only_the_levels_above_the_builds_own(bws):
    bws.add_examples()
    bws.offer("baseline", "avx512")
    tool = (
        'genrule(name = "tool", outs = ["copy"], tools = [":dot"], cmd = "cp $(location :dot) $@")'
    )
    bws.append("examples/simd/BUILD", tool)
    program = "bazel-bin/examples/simd/dot"

    def says(*qemu):
        return bws.run(*qemu, program, BZCONF_MAX_CPU="baseline").stdout

    bws.bzconf("--no-cuda", "--cpu=avx2+aes")
    bws.bazel("build", "//examples/simd:dot", "//examples/simd:tool")
    assert says("qemu-x86_64", "-cpu", "Haswell") == "avx2 variant: dot product 338350\n"
    assert audit(bws, program, "haswell")["levels"] == ["avx512"]
    assert audit(bws, "bazel-bin/examples/simd/copy", "core2")["levels"] == ["avx2", "avx512"]
    bws.bazel("build", "//examples/simd:dot", "--config=baseline")
    assert audit(bws, program, "core2")["levels"] == ["avx2", "avx512"]

    bws.bzconf("--cpu=riscv64")
    bws.bazel("build", "//examples/simd:dot")
    assert says("qemu-riscv64", "-L", "/usr/riscv64-linux-gnu").startswith("baseline variant")


def test_it_works_with_a_registered_toolchain(bws):
    bws.add_examples()
    register(bws, "/usr/bin/clang-14")
    bws.bzconf("--no-cuda", "--cpu=baseline")
    bws.bazel("build", "//examples/simd:dot")
    for cpu, level in (("Nehalem", "baseline"), ("Haswell", "avx2")):
        said = bws.run("qemu-x86_64", "-cpu", cpu, "bazel-bin/examples/simd/dot").stdout
        assert said == f"{level} variant: dot product 338350\n"


def test_it_takes_the_attributes_of_cc_library_and_two_may_define_the_same_names(bws):
    source = """
#include "api/entry.h"
#include "hidden.h"
int helper(void) { return OFFSET + HIDDEN + PUBLIC; }
__attribute__((visibility(VISIBILITY))) int ENTRY(void) { return helper(); }
"""
    libraries = """
cc_library(name = "hidden", hdrs = ["inc/hidden.h"], includes = ["inc"])
[cpu_dispatch_library(
    name = name,
    srcs = select({"//conditions:default": ["entry.c"]}),
    hdrs = ["include/entry.h"],
    copts = select({"//conditions:default": ["-DENTRY=" + name, "-DOFFSET=%d" % len(name)]}),
    defines = ["PUBLIC=100"],
    functions = [name],
    implementation_deps = [":hidden"],
    include_prefix = "api",
    levels = ["avx2"],
    local_defines = ["VISIBILITY='\\"%s\\"'" % visibility],
    strip_include_prefix = "include",
    tags = ["manual"],
    testonly = True,
) for name, visibility in [("one", "default"), ("other", "hidden")]]
cc_binary(name = "main", srcs = ["main.c"], deps = [":one", ":other"], testonly = True)
cc_binary(name = "main.so", srcs = ["main.c"], deps = [":one", ":other"], testonly = True, linkshared = True)
"""
    bws.write(
        {
            "BUILD": LOADS + libraries,
            "entry.c": source,
            "include/entry.h": "int one(void), other(void);\n",
            "inc/hidden.h": "#define HIDDEN 10\n",
            "main.c": '#include "api/entry.h"\nint main(void) { return one() + other() - PUBLIC; }\n',
        }
    )
    bws.offer("none")
    bws.bzconf("--no-cuda", "--cpu=baseline", "--copt=-mneeded")
    bws.bazel("build", "//:all")
    for cpu in ("Nehalem", "Haswell"):
        bws.run("qemu-x86_64", "-cpu", cpu, "bazel-bin/main", code=113 + 115 - 100)
    exported = bws.run("nm", "-D", "--defined-only", "bazel-bin/main.so").stdout.split()
    assert "one" in exported and not [
        name for name in exported if "other" in name or "helper" in name
    ]


EVERY_KIND_OF_SOURCE = {
    "BUILD": LOADS
    + """
load(":folder.bzl", "folder")
folder(name = "tree.cc", file = "in_tree.cc", text = "int InTree() { return 1; }")
folder(name = "headers.h", file = "in_tree.h", text = "int InTree();")
genrule(name = "made", outs = ["made.cc", "made.txt"], cmd = "echo 'int Made() { return 2; }' | tee $(OUTS)")
filegroup(name = "listed", srcs = ["listed.c"])
SRCS = ["entry.cc", "a/same.cc", "b/same.cc", "code.S", "private.h", "built.o", "libarchive.a",
        "libshared.so.1", "libwhole.lo", ":listed", ":made", ":tree.cc"]
HDRS = ["entry.h", "included.cc", ":headers.h"]
cc_library(name = "usual", srcs = SRCS, hdrs = HDRS)
cpu_dispatch_library(name = "dispatched", srcs = SRCS, hdrs = HDRS, functions = ["entry"], levels = ["avx2"])
[cc_binary(name = "with_" + name, srcs = ["main.cc"], deps = [name]) for name in ["usual", "dispatched"]]
""",
    "folder.bzl": """
def _impl(ctx):
    out = ctx.actions.declare_directory(ctx.label.name)
    command = "echo '%s' > %s/%s" % (ctx.attr.text, out.path, ctx.attr.file)
    ctx.actions.run_shell(outputs = [out], command = command)
    return [DefaultInfo(files = depset([out]))]
folder = rule(_impl, attrs = {"file": attr.string(), "text": attr.string()})
""",
    "a/same.cc": "int A() { return 4; }",
    "b/same.cc": "int B() { return 8; }",
    "code.S": ".globl assembled\nassembled: mov $16, %eax\nret\n"
    '.section .note.GNU-stack, "", @progbits\n',
    "listed.c": "int listed(void) { return 32; }",
    "included.cc": "inline int Included() { return 64; }",
    "private.h": 'extern "C" int assembled(), listed(), built(), archive(), shared();\n'
    "int A(), B(), Made();",
    "entry.h": '#include "private.h"\n#include "headers.h/in_tree.h"\nextern "C" int entry();',
    "entry.cc": '#include "entry.h"\n#include "included.cc"\nint entry() {\n'
    "  return InTree() + Made() + A() + B() + assembled() + listed() + Included() + built();\n}",
    "main.cc": '#include <cstdio>\n#include "entry.h"\n'
    'int main() { std::printf("%d %d %d", entry(), archive(), shared()); }',
    "built.c": "int built(void) { return 128; }",
    "archive.c": "int archive(void) { return 5; }",
    "shared.c": "int shared(void) { return 6; }",
    "whole.c": '#include <stdio.h>\n__attribute__((constructor)) void f(void) { printf("whole "); }',
}


def test_srcs_and_hdrs_take_what_cc_library_takes_and_a_dwp_holds_the_variants(bws):
    bws.write(EVERY_KIND_OF_SOURCE | {"bzconf.yaml": "uses: [dispatch]"})
    bws.run("gcc", "-c", "-fPIC", "built.c", "archive.c", "whole.c")
    bws.run("ar", "rcs", "libarchive.a", "archive.o")
    bws.run("ar", "rcs", "libwhole.lo", "whole.o")
    bws.run("gcc", "-shared", "-fPIC", "shared.c", "-o", "libshared.so.1")
    bws.bzconf("--cpu=baseline", "--cc=gcc", "--linker=gold", "--offer=none")
    bws.bazel("build", ":with_usual", ":with_dispatched")
    for program in ("bazel-bin/with_usual", "bazel-bin/with_dispatched"):
        for cpu in ("Nehalem", "Haswell"):
            assert bws.run("qemu-x86_64", "-cpu", cpu, program).stdout == "whole 255 5 6"

    bws.add_examples("simd")
    split = ("--fission=yes", "--copt=-g", "--copt=-gdwarf-4", "--strip=never")
    bws.bazel("build", "//examples/simd:dot", "//examples/simd:dot.dwp", *split)

    def units(path):
        said = bws.run("readelf", "--debug-dump=info,no-follow-links", path).stdout
        return set(re.findall(r"DW_AT_GNU_dwo_id *: (\w+)", said))

    program = units("bazel-bin/examples/simd/dot")
    assert len(program) == 5  # main, the dispatcher and three variants.
    assert program <= units("bazel-bin/examples/simd/dot.dwp")


ONE = 'extern "C" int f() { return 1; }\n'
MISTAKES = {
    "level": (ONE, 'levels = ["avx3"]', '"avx3" is not a CPU level. Fix: use one of baseline,'),
    "extension": (ONE, 'levels = ["avx2+sve"]', '"sve" is not an extension of avx2. Fix: use'),
    "selected": (ONE, 'levels = select({"//conditions:default": []})', "not a plain list"),
    "none": (ONE, "functions = []", "has no `functions`. Fix: list"),
    "misspelt": (ONE, 'functions = ["g"]', "correct the name; the sources define f."),
    "mangled": ("int f() { return 1; }", "", 'do not define. Fix: declare it extern "C"'),
    "partly": (f"#ifndef __AVX2__\n{ONE}#endif\n", "", "do not define for avx2. Fix: define it"),
    "variable": ("int f = 1;", "", '"f", which is not a C function'),
    "clones": (
        f'__attribute__((target_clones("default", "avx512f"))) int g() {{ return 2; }}\n{ONE}',
        "",
        "is an indirect function",
    ),
    "registry": (
        f'{ONE}__attribute__((used, section("hooks"))) static int (*hook)() = f;',
        "",
        "lists code in the section hooks",
    ),
    "lto": (ONE, "", "was compiled for LTO"),
}


def test_each_mistake_fails_with_its_cause_and_fix(bws):
    for name, (source, change, _) in MISTAKES.items():
        usual = 'dict(name = "x", srcs = ["x.cc"], functions = ["f"], levels = ["avx2"])'
        call = f"load(':x.bzl', 'x')\nx({change})"
        macro = f"{LOADS}def x(**change):\n    cpu_dispatch_library(**({usual} | change))\n"
        bws.write({f"{name}/BUILD": call, f"{name}/x.bzl": macro, f"{name}/x.cc": source})
    bws.offer("none")
    bws.bzconf("--no-cuda", "--cpu=baseline")
    targets = [f"//{name}:x" for name in MISTAKES]
    said = bws.bazel("build", "-k", "--per_file_copt=lto/x.cc@-flto", *targets, code=1).stderr
    assert [name for name, (*_, words) in MISTAKES.items() if words not in said] == []
