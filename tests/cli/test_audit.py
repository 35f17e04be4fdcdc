import json
import random
import signal
import zipfile

import pytest

import installs
from devenv import packages
from gpus import kfd
from machines import describe

KERNEL = """
#include <immintrin.h>
__attribute__((target("avx2"), noinline)) int wide(int n) {
  return _mm256_extract_epi32(_mm256_mullo_epi32(_mm256_set1_epi32(n), _mm256_set1_epi32(n + 1)), 5);
}
"""
SOURCES = {
    "kernel.c": KERNEL,
    "always.c": "int wide(int);\nint main(int n, char** v) { return wide(n); }",
    "checked.c": 'int wide(int);\nint main(int n, char** v) { return __builtin_cpu_supports("avx2") ? wide(n) : 0; }',
}


@pytest.fixture
def built(ws):
    ws.write(SOURCES)
    ws.run("gcc", "-O2", "-fPIC", "-c", *SOURCES)
    ws.run("gcc", "always.o", "kernel.o", "-o", "always")
    return ws


def audit(ws, *arguments, machine="ivybridge", code=0):
    path = describe(ws, machine) if isinstance(machine, str) else machine
    return ws.bzconf("audit", *arguments, "--machine", path, code=code).stdout


@pytest.mark.parametrize(
    "make",
    [
        "gcc always.o kernel.o -o x",
        "gcc -static always.o kernel.o -o x",
        "gcc -shared kernel.o -o x",
        "cp kernel.o x",
        "ar rc x always.o kernel.o",
    ],
)
def test_unguarded_code_is_certain_and_its_function_is_named(built, make):
    built.run(*make.split())
    assert "certain: it uses avx2, which the CPU lacks, in 1 function\n      wide" in audit(
        built, "x", code=3
    )
    audit(built, "x", machine="haswell")
    audit(built, "x", "--allow=wi*")


def test_a_stripped_binary_is_still_read(built):
    built.run("strip", "always")
    assert "      0x" in audit(built, "always", code=3)


def test_code_behind_a_check_of_the_cpu_is_reported_apart(built):
    built.run("gcc", "checked.o", "kernel.o", "-o", "x")
    assert "may be guarded: it uses avx2" in audit(built, "x")
    audit(built, "x", "--strict", code=3)


APX = {
    "many_registers": "long f(long* a) { long x[24], s = 0; for (int i = 0; i < 24; i++) x[i] = ((volatile long*)a)[i]; "
    "for (int i = 0; i < 24; i++) s = s * x[23 - i] + x[i]; return s; }",
    "three_operands": "long f(long* a) { return (a[0] << a[1]) ^ (a[0] - a[1]); }",
}


@pytest.mark.parametrize("kind", APX)
def test_a_program_that_dies_on_an_apx_instruction_fails_the_audit(ws, kind):
    main = "long f(long*);\nint main(void) { long a[24] = {0}; return f(a); }"
    ws.write({"f.c": APX[kind], "main.c": main})
    ws.run("clang-19", "-O2", "-mapxf", "-c", "f.c")
    ws.run("gcc", "main.c", "f.o", "-o", "x")
    ws.run("qemu-x86_64", "-cpu", "Haswell", "x", code=-signal.SIGILL)
    said = audit(ws, "x", machine="haswell", code=3)
    assert (
        "certain: it uses apx, which the CPU is not known to have, in 1 function\n      f" in said
    )
    audit(ws, "x", "--allow=f", machine="haswell")


@pytest.mark.parametrize(
    ("compiler", "body", "certain"),
    [
        ("gcc", "jz 1f; ret; 1: .byte 0x0f, 0x04; ret", ["unknown instructions"]),
        ("gcc", "jmp *%rdi; ret; .byte 0xd5, 0x18, 0x89, 0xf8; ret", ["apx"]),
        ("gcc", "vpaddd %ymm0, %ymm0, %ymm0; ret; .byte 0xd5, 0x06, 0x07", ["avx2"]),
        ("gcc", "jmp 1f; .byte 0x06, 0x07; 1: ret", []),
        ("gcc", "movdiri %eax, (%rdi); ret", ["movdiri"]),
        (
            "aarch64-linux-gnu-gcc",
            "cbz x0, 1f; ret; 1: .inst 0xdac02000; ret",
            ["unknown instructions"],
        ),
        ("aarch64-linux-gnu-gcc", "ldr w0, 1f; ret; 1: .word 0xdac02000", []),
        ("aarch64-linux-gnu-gcc", ".inst 0x19010440, 0xd503477f; ret", ["mops", "sme"]),
    ],
)
def test_bytes_that_a_path_leads_to_are_instructions_and_others_are_data(
    ws, compiler, body, certain
):
    ws.write({"f.s": f".text\n.type f, %function\nf: {body}\n.size f, . - f\n"})
    ws.run(compiler, "-c", "f.s")
    machine = "ivybridge" if compiler == "gcc" else "n1"
    report = json.loads(audit(ws, "f.o", "--json", machine=machine, code=3 if certain else 0))
    assert list(report["files"][0]["certain"]) == certain


def test_the_systems_libc_and_a_numpy_wheel_run_on_old_cpus(ws):
    for path in ("/lib/x86_64-linux-gnu/libc.so.6", packages.numpy_wheel()):
        (found,) = json.loads(audit(ws, path, "--json", machine="pentium"))["files"]
        assert "avx2" in found["may_be_guarded"] and "avx" not in " ".join(found["certain"])


def test_a_wheels_members_are_named_and_a_pure_one_runs(built):
    with zipfile.ZipFile(built.root / "a.whl", "w") as wheel:
        wheel.writestr("a-1.dist-info/WHEEL", "")
    audit(built, "a.whl")
    with zipfile.ZipFile(built.root / "a.whl", "a") as wheel:
        wheel.write(built.root / "always", "a/_core.so")
    assert "wide [a/_core.so]" in audit(built, "a.whl", code=3)


def test_library_versions_and_the_loaders_level_are_held_against_the_machine(ws):
    ws.write({"a.cc": '#include <filesystem>\nint main() { return std::filesystem::exists("a"); }'})
    ws.run("g++", "-std=c++17", "a.cc", "-Wl,-z,x86-64-v2")
    said = audit(ws, "a.out", machine=describe(ws, "core2", glibc="2.17", glibcxx="3.4.19"), code=3)
    assert all(words in said for words in ("needs glibc 2.34", "GLIBCXX 3.4.26", "x86-64-v2"))
    ws.bzconf("audit", "a.out")


def test_aarch64_code_is_read_and_is_not_for_x86(ws):
    ws.write(
        {
            "a.c": "void add(float* restrict a, float* restrict b, int n) { while (n--) a[n] += b[n]; }"
        }
    )
    ws.run("aarch64-linux-gnu-gcc", "-O3", "-march=armv8.2-a+sve", "-shared", "a.c")
    audit(ws, "a.out", machine="v1")
    assert "uses sve" in audit(ws, "a.out", machine="a72", code=3)
    assert "it is for aarch64" in audit(ws, "a.out", code=3)


def test_the_instructions_of_each_arm_level_are_told_apart(ws):
    instructions = {
        "asimdhp": "fadd h0, h1, h2",
        "fcma": "fcadd v0.4s, v1.4s, v2.4s, 90",
        "frint": "frint32z s0, s1",
        "ilrcpc": "ldapur x0, [x1, 8]",
        "jscvt": "fjcvtzs w0, d1",
        "lrcpc": "ldapr x0, [x1]",
        "sve": "sqadd z0.s, z1.s, z2.s",
        "sve2": "smlalb z0.s, z1.h, z2.h",
    }
    functions = (f'void {n}(void) {{ __asm__("{text}"); }}\n' for n, text in instructions.items())
    ws.write({"a.c": "".join(functions)})
    ws.run("aarch64-linux-gnu-gcc", "-march=armv9-a", "-c", "a.c")
    (found,) = json.loads(audit(ws, "a.o", "--json", machine="graviton4"))["files"]
    assert found["certain"] == {name: [name] for name in instructions}
    assert "uses sve2" in audit(ws, "a.o", machine="graviton3", code=3)


@pytest.mark.parametrize(
    ("gpu", "driver", "code", "words"),
    [
        ("8.9", "12.0", 0, "runs"),
        ("12.0", "12.9", 0, "gets PTX"),
        ("12.0", "12.8", 3, "needs the PTX of CUDA 12.9"),
        ("8.6", "11.8", 3, "driver runs 11.8"),
        ("7.5", "13.0", 3, "no code for"),
    ],
)
def test_gpu_code_is_held_against_the_gpus_and_the_driver(ws, cuda_12_9, gpu, driver, code, words):
    ws.env["CUDA_HOME"] = str(packages.conda("cuobjdump"))
    ws.write({"k.cu": "__global__ void k() {}"})
    ws.run(cuda_12_9 / "bin/nvcc", "-c", "k.cu", "-arch=sm_86")
    assert words in audit(
        ws, "k.o", machine=describe(ws, "haswell", [gpu], driver_cuda=driver), code=code
    )


def test_a_truncated_damaged_or_foreign_file_gets_one_line(built):
    built.run("ar", "rc", "lib.a", "kernel.o")
    binary, archive = ((built.root / name).read_bytes() for name in ("always", "lib.a"))
    for content in (
        b"",
        b"MZ\x90",
        b"PK\x03\x04junk",
        b"#!/bin/sh",
        binary[:30],
        binary[:9000],
        binary[:-9],
        archive[:-99],
    ):
        built.write({"bad": content})
        assert len(built.bzconf("audit", "bad", code=2).stderr.splitlines()) == 1
    dice = random.Random(1)
    for _ in range(10):
        damaged = bytearray(binary)
        for position in dice.choices(
            [*range(16, 64), *range(len(binary) - 2000, len(binary))], k=8
        ):
            damaged[position] = dice.randrange(256)
        built.write({"bad": bytes(damaged)})
        assert built.bzconf("audit", "bad", code=None).returncode in (0, 2, 3)


def test_a_file_with_no_code_to_judge_and_a_pipe_are_refused(ws):
    ws.write({"a.c": "int twice(int x) { return 2 * x; }\nint main(void) { return twice(0); }\n"})
    ws.run("gcc", "-flto", "-c", "a.c", "-o", "gcc.o")
    ws.run("clang-19", "-flto", "-c", "a.c", "-o", "clang.o")
    ws.run("ar", "rc", "lto.a", "gcc.o")
    ws.run("gcc", "-g", "a.c", "-o", "a")
    ws.run("objcopy", "--only-keep-debug", "a", "a.debug")
    for name in ("gcc.o", "clang.o", "lto.a", "a.debug"):
        assert "holds no machine code" in ws.bzconf("audit", name, code=2).stderr
    ws.run("gcc", "-flto", "-ffat-lto-objects", "-c", "a.c", "-o", "fat.o")
    ws.bzconf("audit", "fat.o")
    ws.run("mkfifo", "pipe")
    assert "a pipe" in ws.bzconf("audit", "pipe", code=2).stderr
    assert "a pipe" in ws.bzconf("audit", "a", "--machine=pipe", code=2).stderr


def test_hip_code_is_held_against_each_amd_gpu(ws):
    kernel = "#include <hip/hip_runtime.h>\n__global__ void NAME(int* out) { *out = 1; }\n"
    ws.write({f"{name}.hip": kernel.replace("NAME", name) for name in "ab"})
    for name, arch in (("a", "gfx90a:xnack+"), ("b", "gfx1030")):
        ws.run("hipcc", f"--offload-arch={arch}", "-fPIC", "-c", f"{name}.hip", HIP_PLATFORM="amd")
    ws.run("gcc", "-shared", "a.o", "b.o", "-o", "x.so")
    ws.run("ar", "rc", "x.a", "a.o", "b.o")
    for file in ("x.so", "x.a"):
        assert ws.plan("audit", file)["files"][0]["hip"] == ["gfx90a:xnack+", "gfx1030"]
    assert "no AMD GPU to run it" in ws.bzconf("audit", "x.so").stdout
    kfd(ws, 110000)
    assert (
        "certain: it has no code for AMD GPU (gfx1100)" in ws.bzconf("audit", "x.so", code=3).stdout
    )
    kfd(ws, 110000, 90010)
    ws.write({"node.json": json.dumps(ws.plan("detect"))})
    audit(ws, "x.so", machine=ws.root / "node.json")
    audit(ws, "x.so", "--strict", machine=ws.root / "node.json", code=3)


def test_compressed_hip_code_gets_no_verdict(ws):
    ws.write({"host.o": "host", "gpu.o": "device" * 100})
    targets = "-targets=host-x86_64-unknown-linux-gnu-,hipv4-amdgcn-amd-amdhsa--gfx90a"
    files = ("-input=host.o", "-input=gpu.o", "-output=bundle")
    ws.run("clang-offload-bundler-19", "-type=bc", "-compress", targets, *files)
    ws.run("objcopy", "--add-section=.hip_fatbin=bundle", "/bin/true", "x")
    kfd(ws, 110000)
    assert "compressed HIP code" in ws.bzconf("audit", "x", code=1).stderr


@pytest.fixture
def with_library(ws):
    """`app` needs libouter.so, which needs libinner.so. Both are in a private prefix."""
    prefix = ws.home / "a prefix"
    installs.library(prefix, "inner")
    installs.library(prefix, "outer", needs=(prefix, "inner"))
    ws.write({"main.c": "int outer(void);\nint main() { return outer() != 2; }"})
    run_path = f"-Wl,--disable-new-dtags,-rpath,{prefix}/lib"
    ws.run("gcc", "main.c", f"-L{prefix}/lib", "-louter", run_path, "-o", "app")
    return prefix / "lib"


def test_libraries_and_a_run_path_into_the_build_machine_are_listed(ws, with_library):
    said = ws.bzconf("audit", "app").stdout
    assert "libraries: libouter.so libc.so.6\n" in said and "runs on this machine" in said
    assert f"note: the run path {with_library} leads into the build machine" in said
    (file,) = ws.plan("audit", "app")["files"]
    assert (file["libraries"][0], file["run_paths"]) == ("libouter.so", [str(with_library)])


@pytest.mark.parametrize("name", ["libouter.so", "libinner.so"])
def test_a_library_that_was_moved_away_is_missing_on_this_machine_alone(ws, with_library, name):
    (with_library / name).rename(ws.bin / name)
    ws.run("./app", code=127)
    assert (
        f"it needs {name}, which the loader does not find"
        in ws.bzconf("audit", "app", code=3).stdout
    )
    audit(ws, "app")
    ws.bzconf("audit", "app", LD_LIBRARY_PATH=str(ws.bin))


@pytest.mark.parametrize(
    ("run_path", "members", "code", "words"),
    [
        ("$ORIGIN/../p.libs", ["libouter.so"], 0, "runs on"),
        ("$ORIGIN/../other/lib", [], 0, "it expects libouter.so in another wheel"),
        ("$ORIGIN", [], 3, "it needs libouter.so"),
    ],
)
def test_a_wheels_library_is_in_it_or_in_another_wheel(ws, run_path, members, code, words):
    folder = installs.library(ws.home, "outer") / "lib"
    ws.write({"m.c": "int outer(void);\nint f() { return outer(); }"})
    ws.run(
        "gcc", "-shared", "m.c", f"-L{folder}", "-louter", f"-Wl,-rpath,{run_path}", "-o", "m.so"
    )
    with zipfile.ZipFile(ws.root / "p.whl", "w") as wheel:
        wheel.writestr("p-1.dist-info/WHEEL", "")
        wheel.write(ws.root / "m.so", "p/m.so")
        for name in members:
            wheel.write(folder / name, f"p.libs/{name}")
    assert words in ws.bzconf("audit", "p.whl", code=code).stdout
