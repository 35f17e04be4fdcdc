"""Flags that were asked for reach the build, and the tools that were proved are those that run."""

import re

import pytest

from devenv import packages
from devenv.projects import PROBE, build_probe
from machines import describe
from sampling import beyond_ci

OPTIONAL = "#include <optional>\nstd::optional<int> value;\n"
CC_RULES = 'load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")\n'


@pytest.mark.parametrize("flavour", ["6", "7"])
def test_a_check_gets_the_answer_that_the_build_gets(with_bazel, flavour):
    ws = with_bazel(flavour)
    ws.write({"a.cc": OPTIONAL, "BUILD": CC_RULES + 'cc_library(name = "a", srcs = ["a.cc"])'})
    ws.write({"bzconf.yaml": f"checks: {{it: {{compiles: {OPTIONAL!r}}}}}".replace("'", '"')})
    ws.offer("none")
    answers = []
    for flags in ([], ["--cxxopt=-std=c++17"]):
        answers.append(ws.plan("--no-cuda", *flags)["checks"]["it"])
        assert answers[-1] == (ws.bazel("build", "//:a", code=None).returncode == 0)
    assert answers[1]


def test_a_flag_that_bazel_rejects_is_refused_and_its_answer_is_kept(probe_ws):
    ws = probe_ws
    for line in ("build --copts=-O2", "test --test_outputs=all", "build:x --jobs=many"):
        ws.write({"bzconf.yaml": f"options:\n  a: {{default: yes, bazelrc: '{line}'}}"})
        refusal = ws.bzconf(code=1).stderr
        assert f"Bazel rejects {line.split()[1]} (from the option a at bzconf.yaml:2)" in refusal
    ws.write({"bzconf.yaml": "", ".bazelrc": "\nbuild --//:absent=1\n"})
    assert "(from .bazelrc:2)" in ws.bzconf(code=1).stderr
    ws.write({".bazelrc": "build --show_progress_rate_limit=5\n"})
    ws.bzconf()
    assert "--nobuild" in ws.read(".bzconf/config.log")
    ws.bzconf("--copt=-DX")
    assert "--nobuild" not in ws.read(".bzconf/config.log")


def test_the_linker_and_the_archiver_need_no_path_at_build_time(probe_ws):
    ws, folder = probe_ws, probe_ws.home / "tools"
    folder.mkdir()
    (folder / "ld.lld").symlink_to("/usr/bin/ld.lld-19")
    assert ws.plan("--cc=gcc", PATH=f"{ws.env['PATH']}:{folder}")["cc"]["linker"] == "lld"
    for name in ("as", "ar"):
        ws.script(name, "exit 1")
    assert build_probe(ws)
    assert "LLD" in ws.run("readelf", "-p", ".comment", "bazel-bin/probe").stdout


def test_the_linker_is_one_that_links_every_offered_config(probe_ws):
    ws = probe_ws
    ws.write({"bzconf.yaml": "uses: []", ".bazelrc": "build --fission=dbg\n"})
    assert ws.plan("--cc=gcc", "--offer=none")["cc"]["linker"] == "bfd"
    plan = ws.plan("--offer=dbg")
    assert (plan["cc"]["linker"], plan["configs"]) == ("gold", ["dbg"])
    assert "passed over bfd: it cannot link --config=dbg" in ws.bzconf("explain", "linker").stdout
    assert build_probe(ws, "--config=dbg")
    assert ".gdb_index" in ws.run("readelf", "-S", "bazel-bin/probe").stdout
    assert ws.plan("--linker=bfd")["configs"] == []


def test_a_machine_with_no_ar_is_refused(cpu_ws):
    cpu_ws.script("gcc", 'exec /usr/bin/gcc "$@"')
    for tool in ("as", "ld", "ld.bfd"):
        (cpu_ws.bin / tool).symlink_to(f"/usr/bin/{tool}")
    refusal = cpu_ws.bzconf("--cc", cpu_ws.bin / "gcc", code=1, PATH=str(cpu_ws.bin)).stderr
    assert "cannot archive" in refusal and "install binutils" in refusal


def test_an_old_assembler_refuses_a_stated_cpu_and_trims_native(probe_ws):
    ws = probe_ws
    (ws.bin / "as").symlink_to(next(packages.conda("binutils-2.34").glob("bin/*-as")))
    refusal = ws.bzconf("--cc=gcc", "--cpu=alderlake", code=1).stderr
    assert (
        "cannot build for alderlake" in refusal and "vpdpbusd" in refusal and "binutils" in refusal
    )
    assert "write `environment: {gcc: 14}`" in refusal
    machine = describe(ws, "haswell")
    machine.write_text(machine.read_text().replace("avx2", "avx2 avx_vnni"))
    assert (
        "native leaves out avxvnni"
        in ws.bzconf("--cc=gcc", "--cpu=native", "--machine", machine).stderr
    )
    dot = "int dot(unsigned char* a, signed char* b) { int s = 0; for (int i = 0; i < 256; ++i) s += a[i] * b[i]; return s; }"
    ws.write({"part.c": dot})
    ws.bazel("build", "//:part", "--copt=-O3")


def test_a_gcc_with_a_newer_libstdcxx_and_no_run_path_gives_programs_that_start(probe_ws, gcc_14):
    ws = probe_ws
    specs = ws.home / "specs"  # As conda has them, but with no run path.
    conda = next(gcc_14.parents[1].glob("lib/gcc/*/*/specs")).read_text()
    specs.write_text(re.sub(r"%{!static:-rpath [^}]*}", "", conda))
    gcc = ws.script("module/gcc", f'exec {gcc_14} -B{specs.parent}/ "$@"')
    ws.run(gcc, "probe.cc", "part.c", "-lstdc++", "-o", ws.home / "bare")
    assert "GLIBCXX_3.4.32" in ws.run(ws.home / "bare", code=1).stderr
    ws.bzconf("--cc", gcc, "--disk-cache", ws.home / "cache")
    assert build_probe(ws).major == "14"


def test_the_linker_that_bazel_puts_ahead_of_a_compilers_own_is_the_one_judged(probe_ws, gcc_14):
    ws = probe_ws
    ws.offer("none")
    # With no gold, Bazel adds -B/usr/bin, whose ld.bfd may not do for this compiler's sysroot.
    no_gold = f'case "$*" in *=gold*|*=lld*) exit 1;; esac; exec {gcc_14} "$@"'
    ws.bzconf("--cc", ws.script("own/gcc", no_gold))
    assert build_probe(ws).major == "14"

    ws.reset()
    ws.write(PROBE)
    ws.offer("none")
    for name in ("ld", "ld.bfd"):
        ws.script(name, "echo 'error: this is the linker on PATH' >&2; exit 1")
    gcc = ws.script("other/gcc", no_gold)
    assert "the linker on PATH" in ws.bzconf("--no-cuda", "--cc", gcc, code=1).stderr
    assert (
        "the linker on PATH" in ws.bazel("build", ":probe", f"--repo_env=CC={gcc}", code=1).stderr
    )


def test_a_script_that_calls_ccache_is_judged_in_the_sandbox(probe_ws):
    ws = probe_ws
    ws.offer("none")
    # Its cache is a file, so ccache fails whether or not the kernel gives Bazel a sandbox.
    (ws.home / "cache").touch()
    wrapper = ws.script(
        "site-cc",
        f'case $(pwd -P) in */execroot/*) export CCACHE_DIR={ws.home}/cache;; esac\nexec ccache /usr/bin/gcc "$@"',
    )
    ours = ws.bzconf("--cc", wrapper, code=1)
    bazels = ws.bazel("build", "//:probe", f"--repo_env=CC={wrapper}", code=1)
    assert "ccache: error" in ours.stderr and "ccache: error" in bazels.stderr

    ws.write({".bazelrc": "build --action_env=CCACHE_DISABLE=1 --host_action_env=CCACHE_DISABLE=1"})
    assert "Proof     built by Bazel" in ws.bzconf("--cc", wrapper).stdout
    assert build_probe(ws).family == "gcc"


def test_a_wrapper_gets_the_variable_that_the_rc_file_passes(probe_ws):
    ws = probe_ws
    ws.write({".bazelrc": "build --action_env=REAL_CC=/usr/bin/gcc-11\n"})
    ws.bzconf("--cc", ws.script("site-cc", 'exec "${REAL_CC:?}" "$@"'))
    assert build_probe(ws).major == "11"


@pytest.mark.parametrize("exported", [True, False])
def test_the_users_bazel_linkopts_are_kept(probe_ws, exported):
    ws, flag = probe_ws, "-Wl,--defsym=kept=0"
    ws.write({".bazelrc": "" if exported else f"common --repo_env=BAZEL_LINKOPTS={flag}\n"})
    ws.bzconf("--cc=gcc", **({"BAZEL_LINKOPTS": flag} if exported else {}))
    for configs in ([], ["--config=clang"]):
        ws.bazel("build", "//:probe", *configs)
        assert " kept\n" in ws.run("nm", "bazel-bin/probe").stdout


def test_a_cpu_config_builds_what_the_same_cpu_flag_does(probe_ws):
    ws = probe_ws
    ws.write(
        {
            "wide.c": "#include <immintrin.h>\n__m512i twice(__m512i x) { return _mm512_add_epi8(x, x); }\n"
        }
    )
    ws.append("BUILD", 'cc_library(name = "wide", srcs = ["wide.c"], copts = ["-march=x86-64-v4"])')
    ws.bzconf("--cpu=native", "--copt=-maes")
    for level, features in (("baseline", set()), ("avx", {"sse4_2", "avx"})):
        assert build_probe(ws, "//:wide", f"--config={level}").features == {"aes", *features}
    assert "aes" in build_probe(ws, "//:wide", "--config=avx2").features


@pytest.mark.parametrize("cc", ["gcc", beyond_ci("clang-19")])
def test_a_sanitizer_fails_the_test_with_files_lines_and_whole_stacks(bws, cc):
    bws.write(
        {
            "bug.cc": "int* volatile freed;\nvolatile int big = 2147483647;\n"
            "__attribute__((noinline)) int inner() { return big + 1 + *freed; }\n"
            "__attribute__((noinline)) int outer() { return inner(); }\n"
            "int main() { freed = new int; delete freed; outer(); }\n",
            "BUILD": CC_RULES + 'cc_test(name = "bug", srcs = ["bug.cc"], size = "small")',
        }
    )
    bws.bzconf("--no-cuda", "--cc", cc)
    for config, words in (("asan", "heap-use-after-free"), ("ubsan", "signed integer overflow")):
        said = bws.bazel(
            "test", "//:bug", f"--config={config}", "--test_output=errors", code=3
        ).stdout
        assert words in said and all(f"bug.cc:{line}" in said for line in (3, 4, 5)), said


def test_a_build_remembers_what_steered_a_search_and_names_a_failed_check(bws):
    (bws.home / "mine.pc").write_text("Name: mine\nDescription: x\nVersion: 1\nLibs: -lz\n")
    bws.write({**PROBE, "bzconf.yaml": "checks: {have_mine: {pkg-config: mine}}"})
    bws.append("BUILD", 'cc_library(name = "user", deps = ["//third_party/bzconf/cc:have_mine"])')
    bws.bzconf("--no-cuda", PKG_CONFIG_PATH=str(bws.home))
    bws.bzconf("build", "//:user")
    assert "checks.have_mine from true to false" in " ".join(bws.bzconf().stderr.split())
    said = bws.bzconf("build", "//:user", code=1).stderr
    assert "the library have_mine" in said and "bzconf explain have_mine" in said


def test_a_library_that_only_one_compiler_finds_is_there_under_its_config(bws):
    bws.write({**PROBE, "bzconf.yaml": "checks: {it: {library: z, flag: -Wthread-safety}}"})
    bws.append("BUILD", 'cc_library(name = "user", deps = ["//third_party/bzconf/cc:it"])')
    bws.bzconf("--no-cuda", "--cc=gcc")
    bws.bazel("build", "//:user", "--config=clang")
    bws.bazel("build", "//:user", "--config=clang", "--config=gcc", code=1)


@pytest.mark.parametrize(
    "line",
    [
        "startup --bogus",
        "build --spawn_strategy=bogus",
        "build --workspace_status_command=/nope",
        "build --strategy=CppCompile=bogus",
        "build --disk_cache=/bin/sh/cache",
    ],
)
def test_a_flag_that_stops_every_action_is_refused(probe_ws, line):
    probe_ws.offer("none")
    probe_ws.write({".bazelrc": line + "\n"})
    refusal = " ".join(probe_ws.bzconf("--cc=gcc", code=1).stderr.split())
    assert f"{line.split()[1]} (from .bazelrc:1)" in refusal
    assert not build_probe(probe_ws)
