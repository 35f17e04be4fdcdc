"""`doctor` and `explain`."""

import pytest


@pytest.fixture
def configured(cpu_ws):
    cpu_ws.script("bazel", "echo 'bazel 7.7.1- (@non-git)'")
    cpu_ws.bzconf("--cpu=avx", "--jobs=3", CC="gcc-11")
    return cpu_ws


def add(ws, lines):
    ws.write({".bazelrc": ws.read(".bazelrc") + "import %workspace%/more.rc\n", "more.rc": lines})


def test_a_sound_workspace_has_no_findings(configured):
    add(
        configured,
        "build --copt=-O2 --jobs=3\nbuild:mine --config=avx2 --jobs=9\ncommon --jobs=1\n",
    )
    assert "No problems" in configured.bzconf("doctor").stdout


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("\nbuild --jobs 9", "more.rc:2 sets --jobs=9, which overrides --jobs=3"),
        ("test --config=ci", "--config=ci, which nothing defines"),
    ],
)
def test_the_projects_own_lines_are_checked_by_all_three_commands(configured, lines, words):
    add(configured, lines)
    assert words in configured.bzconf("doctor", code=3).stdout
    assert words in configured.bzconf("explain").stderr
    assert words in configured.bzconf(CC="gcc-11").stderr


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (
            "build:a --config=b\nbuild:b --copt=-march=haswell\nbuild --config=a",
            "-march=haswell (from more.rc:2)",
        ),
        (
            "build --enable_platform_specific_config\nbuild:linux --copt=-mavx2",
            "-mavx2 (from more.rc:2)",
        ),
        ("build --config=avx2", "--config=avx2 at more.rc:1"),
        ("build --config=ci", "more.rc:1 names --config=ci, which nothing defines"),
    ],
)
def test_a_line_that_contradicts_a_stated_value_fails_every_command(configured, lines, words):
    add(configured, lines)
    assert words in configured.bzconf("doctor", code=3).stdout
    assert words in configured.bzconf("--check", code=3, CC="gcc-11").stderr
    assert words in configured.bzconf(code=1, CC="gcc-11").stderr


def test_a_wrong_bazel_a_missing_import_and_staleness_are_found(configured):
    configured.write({".bazelversion": "# Pinned.\r\n8.1.0\r\n", "bzconf.yaml": "options: {a: }"})
    configured.write({".bazelrc": configured.read(".bazelrc") + "import gone.rc\n"})
    causes = configured.bzconf("doctor", "--json", code=3).stdout
    assert all(words in causes for words in ("asks for 8.1.0", "is stale", "imports gone.rc"))
    configured.write({"bzconf.yaml": "requires: {bazel: '>=8'}", ".bazelrc": ""})
    assert "requires Bazel >=8" in configured.bzconf("doctor", code=3).stdout


def test_explain_gives_the_source_what_was_passed_over_and_the_lines(configured):
    assert "from CC" in configured.bzconf("explain", "cc").stdout
    configured.write({"bzconf.yaml": "requires: {gcc: '<12'}"})
    configured.bzconf()
    cc = configured.plan("explain")["values"]["cc"]
    assert cc["source"] == "detection" and "--repo_env=CC=/usr/bin/gcc-11" in cc["lines"][0]
    assert any("requires gcc <12" in remark for remark in cc["remarks"])
    assert "--copt=-march=x86-64-v4" in configured.bzconf("explain", "avx512").stdout
    assert "did you mean cuda-archs?" in configured.bzconf("explain", "cuda_arch", code=2).stderr
