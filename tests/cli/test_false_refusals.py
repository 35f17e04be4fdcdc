"""What works is accepted, and what does not gets the advice that helps."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import installs
from bzconf.base.render import render
from devenv import packages


@pytest.fixture
def plain(ws):
    ws.offer("none")
    ws.env["BZCONF_CC"] = "gcc"
    return ws


def refusal(ws, *arguments, code=1, **env):
    return " ".join(ws.bzconf(*arguments, code=code, **env).stderr.split())


def without(ws, *names):
    """Leave these programs off PATH."""
    for path in Path("/usr/bin").iterdir():
        if not any(name in path.name for name in names):
            (ws.bin / path.name).symlink_to(path)
    ws.env["PATH"] = str(ws.bin)


def test_a_missing_pkg_config_is_named_and_one_in_the_prefix_is_used(plain):
    without(plain, "pkg-config", "pkgconf", "cmake")
    installs.project(plain, ["zlib:"])
    assert "Fix: install pkg-config, by which zlib is found" in refusal(plain)
    installs.project(plain, ["format: {cmake: fmt}"])
    assert "Fix: install cmake, by which format is found" in refusal(plain)

    prefix = plain.home / "prefix"
    installs.described(prefix, "greet")
    (prefix / "bin").mkdir()
    (prefix / "bin/pkg-config").symlink_to("/usr/bin/pkg-config")
    installs.project(plain, ["greet:"])
    assert plain.plan(f"--with=greet={prefix}")["dependencies"]["greet"]["via"] == "pkg-config"


def test_pkg_config_may_have_arguments_or_be_a_wrapper_with_its_own_path(plain):
    installs.project(plain, ["zlib:"])
    assert plain.plan(PKG_CONFIG="pkg-config --static")["dependencies"]["zlib"]["found"]

    prefix = plain.home / "a sysroot"
    installs.described(prefix, "zlib", version="9.9.9")
    body = f'unset PKG_CONFIG_PATH\nPKG_CONFIG_LIBDIR="{prefix}/lib/pkgconfig" exec /usr/bin/pkg-config "$@"'
    for name, env in (("a b/mine", {"PKG_CONFIG": f"{plain.bin}/a b/mine"}), ("pkg-config", {})):
        plain.script(name, body)
        assert plain.plan("--fresh", **env)["dependencies"]["zlib"]["version"] == "9.9.9"
    installs.project(plain, ["expat: {pkg-config: expat}"])  # The wrapper hides the system's.
    assert "pkg-config has no expat.pc" in refusal(plain)


def test_an_unpacked_libjpeg_gets_its_own_header_for_this_cpu_family(bws):
    tree = bws.home / "tree"
    shutil.copytree(packages.unpacked_jpeg(), tree, symlinks=True)
    with (tree / "usr/include/x86_64-linux-gnu/jconfig.h").open("a") as header:
        header.write("#define FROM_THE_TREE 1\n")
    installs.project(bws, ["libjpeg:"])
    source = "#include <stdio.h>\n#include <jpeglib.h>\nint main() { return !FROM_THE_TREE; }"
    installs.programs(bws, uses=("libjpeg", source))
    bws.bzconf(f"--with=libjpeg={tree}")
    bws.bazel("test", "//:uses")


def test_a_header_with_no_extern_c_is_told_to_name_its_language(plain):
    prefix = plain.home / "prefix"
    installs.library(prefix, "greet")
    (prefix / "include/greet.h").write_text("int greet(void);\n")
    plain.env["CMAKE_PREFIX_PATH"] = str(prefix)
    installs.project(plain, ["greet: {header: greet.h, symbol: greet}"])
    assert "Fix: give greet `language: c`" in refusal(plain)
    installs.project(plain, ["greet: {header: greet.h, symbol: greet, language: c}"])
    plain.bzconf()


def test_a_distributions_warning_flags_build_cuda(plain, cuda_13):
    plain.write({"bzconf.yaml": "uses: [cuda]"})
    flags = ("-Werror=format-security", "-Wformat-nonliteral", "-Wp,-D_FORTIFY_SOURCE=2", "-O2")
    assert plain.plan("--cuda", "--cuda-path", cuda_13, *(f"--copt={f}" for f in flags))["cuda"]


def test_a_pair_that_can_include_the_intrinsics_is_preferred(ws, cuda_12_4):
    ws.offer("none")
    ws.write({"bzconf.yaml": "uses: [cuda]"})
    condas = cuda_12_4 / "bin/x86_64-conda-linux-gnu-gcc"
    ws.script("gcc", f'exec {condas} "$@"')
    (ws.bin / "cc").symlink_to("gcc")
    done = ws.bzconf("--cuda", "--cuda-path", cuda_12_4)
    assert "gcc 12.2" in done.stdout and "can include <immintrin.h>" in " ".join(
        done.stderr.split()
    )
    done = ws.bzconf("--cc", condas)
    assert "gcc 12.4" in done.stdout
    assert "warning: no CUDA source can include <immintrin.h>" in " ".join(done.stderr.split())


@pytest.mark.parametrize("asked", ["12.0 12.0f", "blackwell,12.0f"])
def test_the_plain_and_the_family_form_of_one_architecture_get_a_fix_that_works(
    plain, cuda_13, asked
):
    plain.write({"bzconf.yaml": "uses: [cuda]"})
    said = refusal(plain, "--cuda-path", cuda_13, "--cuda-archs", asked)
    assert "cannot have code for both 12.0 and 12.0f" in said
    if asked == "12.0 12.0f":
        fix = said.partition("pass --cuda-archs ")[2].partition(". ")[0]
        assert plain.plan("--cuda-path", cuda_13, "--cuda-archs", fix)["cuda"]["sass"] == ["120f"]


def test_rubin_is_a_family_that_an_older_toolkit_lacks(plain, cuda_13):
    said = refusal(plain, "--cuda-path", cuda_13, "--cuda-archs=rubin")
    assert "can build for no Rubin GPU" in said


@pytest.mark.parametrize("name", ["graniterapids", "sierraforest"])
def test_a_cpu_that_only_a_compiler_knows_is_what_that_compiler_says(ws, name):
    ws.offer("none")
    ws.write({"bzconf.yaml": "uses: []"})
    cpu = ws.plan("--cc=clang-19", "--cpu", name)["cpu"]
    assert cpu["flags"][0] == f"-march={name}"
    assert ("avx512" in cpu["features"], "avx2" in cpu["features"]) == (
        name == "graniterapids",
        True,
    )
    assert ws.plan("--cc=gcc-12")["cpu"]["features"] == cpu["features"]  # Feature by feature.
    assert "No compiler of this machine knows" in refusal(ws, "--cpu=quartzrapids", code=2)


def test_a_status_command_that_cannot_start_is_named(probe_ws):
    probe_ws.write({"status.sh": "", ".bazelrc": "build --workspace_status_command=tools/s.sh\n"})
    probe_ws.write({"tools/s.sh": "#!/bin/sh\n"})
    said = refusal(probe_ws, "--offer=none")
    assert "cannot run --workspace_status_command=tools/s.sh (from .bazelrc:1)" in said
    assert "chmod +x" in said and "sandbox" not in said


@pytest.mark.quick
def test_a_changed_check_is_reported_by_its_own_name(plain):
    plain.write({"bzconf.yaml": "uses: []\nchecks: {have_nullptr: {compiles: 'int x = ON;'}}"})
    plain.bzconf()
    plain.append(".bazelrc", "build --copt=-DON=1\n")
    assert "checks.have_nullptr from false to true" in refusal(plain, code=0)


def test_the_guard_works_with_busybox_alone(plain):
    plain.write({"bzconf.yaml": "uses: []\n"})
    plain.bzconf()
    tools = plain.home / "busybox"
    tools.mkdir()
    plain.run("busybox", "--install", "-s", tools)
    (guard,) = plain.root.glob(".bzconf/*/guard")

    def run(code):
        return plain.run(tools / "sh", guard.relative_to(plain.root), code=code, PATH=str(tools))

    run(0)
    record = guard.with_name("proved.json")
    record.rename(plain.home / "away")  # A second run has no need of Python.
    run(0)
    (plain.home / "away").rename(record)
    plain.write({"bzconf.yaml": "uses: [hip]\n"})
    assert "Fix: run bzconf" in run(1).stderr


@pytest.mark.parametrize("shell", [["sh"], ["bash", "--posix"], ["busybox", "sh"]], ids=" ".join)
def test_a_gpu_script_finds_its_tools_where_the_usual_folders_have_none(tmp_path, shell):
    text = render("features/hip/templates/compile.sh", clang="echo", flags=[], path="/absent")
    (tmp_path / "flags").write_text("-Wall\n--\n-std=c++20\n")
    argv = [*shell, "-c", text, "script", "gcc", tmp_path / "flags", "plain"]
    done = subprocess.run(argv, env={"PATH": os.environ["PATH"]}, capture_output=True, check=True)
    assert b"-std=c++20" in done.stdout
