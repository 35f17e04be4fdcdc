"""Every proof sees the flags that Bazel would: the project's, the user's and the exported ones."""

import pytest

from machines import describe


def said(done):
    return " ".join(done.stderr.split())


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({".bazelrc": "\nbuild --copt=-fbogus"}, "compile with --copt=-fbogus (from .bazelrc:2)"),
        ({".bazelrc": "build --linkopt -lnope"}, "link with --linkopt=-lnope (from .bazelrc:1)"),
        ({"../home/.bazelrc": "common --cxxopt=-fbogus"}, "home/.bazelrc:1)"),
        (
            {
                ".bazelrc": "import %workspace%/a.rc",
                "a.rc": "build --copt=-O1 --copt=-Dint=( --copt=-g",
            },
            "--copt=-Dint=( (from a.rc:1)",
        ),
        (
            {".bazelrc": "build:x --copt=-fbogus", "bzconf.yaml": "defaults: {configs: [x]}"},
            "--copt=-fbogus (from .bazelrc:1)",
        ),
        (
            {"bzconf.yaml": "options:\n  a: {default: yes, bazelrc: build --conlyopt=-fbogus}"},
            "--conlyopt=-fbogus (from the option a at bzconf.yaml:2)",
        ),
        (
            {"bzconf.yaml": "options: {a: {default: yes, bazelrc: build --host_copt=-fbogus}}"},
            "compile a tool with --host_copt=-fbogus",
        ),
        (
            {".bazelrc": "build --repo_env=BAZEL_LINKLIBS=-lm"},
            "BAZEL_LINKLIBS=-lm (from .bazelrc:1)",
        ),
        ({".bazelrc": "build --repo_env=AR=/nowhere/ar"}, "archive with --repo_env=AR=/nowhere/ar"),
        ({".bazelrc": "build --repo_env=CC=/nowhere/cc"}, "/nowhere/cc (from .bazelrc:1)"),
        ({".bazelrc": "build --copt=-I --copt=/nowhere"}, "-I /nowhere (from .bazelrc:1)"),
        ({".bazelrc": "build --copt=-I/usr/include-mine"}, "outside the workspace"),
        (
            {".bazelrc": "build --repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1"},
            "(from .bazelrc:1) turns Bazel's own C++ toolchain off",
        ),
        (
            {".bazelrc": "build --cxxopt=-std=c++14", "bzconf.yaml": "requires: {cxx: 17}"},
            "(from .bazelrc:1) gives C++14",
        ),
    ],
)
def test_a_flag_that_breaks_the_build_is_named_with_its_place(cpu_ws, files, words):
    cpu_ws.write(files)
    assert words in said(cpu_ws.bzconf("--cc=gcc-12", code=1))
    assert not (cpu_ws.root / ".bzconf/bazelrc").exists()


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--cxxopt=-fbogus", "compile with -fbogus (from --cxxopt)"),
        ("--linkopt=-lnope", "link with -lnope (from --linkopt)"),
        ("--copt=-I/usr/include-mine", "outside the workspace"),
        ("--linker=mold", "cannot link with mold (from --linker)"),
    ],
)
def test_a_users_flag_is_proved(cpu_ws, flag, words):
    cpu_ws.script("ld.mold", "exit 1")
    assert words in said(cpu_ws.bzconf("--cc=gcc-12", flag, code=1))


def test_an_exported_variable_is_proved_kept_and_watched(cpu_ws):
    refusal = said(cpu_ws.bzconf("--cc=gcc", code=1, BAZEL_CXXOPTS="-stdlib=libc++"))
    assert "(from the variable BAZEL_CXXOPTS)" in refusal
    assert cpu_ws.plan(BAZEL_CXXOPTS="-std=c++20")["cxx"] == "20"
    assert "--repo_env=BAZEL_CXXOPTS=-std=c++20" in cpu_ws.read(".bzconf/bazelrc")
    cpu_ws.bzconf("--check", BAZEL_CXXOPTS="-std=c++20")
    cpu_ws.bzconf("--check", code=3, BAZEL_CXXOPTS="-std=c++17")


def test_any_change_to_the_flags_is_stale(cpu_ws):
    cpu_ws.bzconf()
    for name in (".bazelrc", "../home/.bazelrc"):
        cpu_ws.append(name, "# Only a comment.\n")
        cpu_ws.bzconf("--check")
        cpu_ws.append(name, "build --copt=-O1\n")
        cpu_ws.bzconf("--check", code=3)
        cpu_ws.bzconf()


def test_clang_only_flags_pick_clang_and_leave_gcc_out(cpu_ws):
    cpu_ws.write({".bazelrc": "build --copt=-Wthread-safety\n"})
    plan = cpu_ws.plan()
    assert plan["cc"]["family"] == "clang" and "gcc" not in plan["configs"]
    assert "-Wthread-safety (from .bazelrc:2)" in " ".join(
        cpu_ws.bzconf("explain", "gcc").stdout.split()
    )


def test_a_config_that_clashes_with_the_projects_flags_is_left_out(cpu_ws):
    cpu_ws.write(
        {".bazelrc": "build --copt=-Werror --copt=-D_FORTIFY_SOURCE=2 --copt=-O1 --copt=-mavx\n"}
    )
    configs = cpu_ws.plan("--cc=gcc")["configs"]
    assert {"dbg", "avx2"} <= set(configs) and not {"opt", "baseline"} & set(configs)


@pytest.mark.parametrize(
    "line",
    ["build --repo_env=CC=clang-19", "common --action_env CC=clang-19", "build --config=clang"],
)
def test_the_projects_compiler_is_used_unless_another_is_stated(cpu_ws, line):
    cpu_ws.write({".bazelrc": f"{line}\n"})
    assert ".bazelrc:1" in said(cpu_ws.bzconf("--cc=gcc", code=1))
    assert "not gcc-11 (from CC)" in said(cpu_ws.bzconf(CC="gcc-11"))
    plan = cpu_ws.plan("--cc=clang")
    assert plan["cc"]["family"] == "clang" and "clang" in plan["settings"]
    assert plan["cc"]["version"].startswith("19.") or "clang-19" not in line


@pytest.mark.parametrize("command", ["build", "common"])
def test_the_projects_march_is_respected_unless_it_contradicts(cpu_ws, command):
    cpu_ws.write({".bazelrc": f"{command} --copt=-march=ivybridge\n"})
    refusal = said(cpu_ws.bzconf("--cpu=baseline", code=1))
    assert "-march=ivybridge (from .bazelrc:1) contradicts the CPU baseline" in refusal
    assert "core2 cannot run" in said(cpu_ws.bzconf("--machine", describe(cpu_ws, "core2"), code=1))
    cpu = cpu_ws.plan()["cpu"]
    assert (cpu["flags"], cpu["features"]) == (["-march=ivybridge"], ["sse4_2", "avx"])


def test_march_native_in_the_rc_file_contradicts_baseline(cpu_ws):
    cpu_ws.write({".bazelrc": "build --copt=-march=native\n"})
    assert "contradicts" in cpu_ws.bzconf("--cpu=baseline", code=1).stderr


def test_extensions_beyond_the_level_are_reported(cpu_ws):
    done = cpu_ws.bzconf("--cpu=baseline", "--copt=-mbmi2", "--copt=-msse4.1")
    assert "an x86_64 CPU that also has bmi2, sse3, sse4.1, ssse3" in " ".join(done.stdout.split())
    assert "+bmi2" in cpu_ws.plan()["cpu"]["llvm"]["features"]


def test_the_projects_standard_linker_mode_and_options_are_reported(cpu_ws):
    cpu_ws.write(
        {
            ".bazelrc": "build --cxxopt=-std=gnu++20 -c dbg --linkopt=-fuse-ld=bfd --//third_party/bzconf/flags:a\n",
            "bzconf.yaml": "requires: {cxx: 17}\noptions: {a: }",
        }
    )
    for stated in ("--linker=gold", "--no-a"):
        assert "contradicts" in cpu_ws.bzconf(stated, code=1).stderr
    plan = cpu_ws.plan()
    assert (plan["cxx"], plan["cc"]["linker"], plan["options"]) == ("20", "bfd", {"a": True})
    assert "debug" in plan["settings"]


def test_a_cxx_flag_given_to_c_matters_only_where_there_is_c(cpu_ws):
    cpu_ws.write({".bazelrc": "build --copt=-std=c++17\n"})
    assert "has no C file" in said(cpu_ws.bzconf("--cc=clang"))
    cpu_ws.write({"lib/a.c": ""})
    assert "cannot compile with --copt=-std=c++17" in said(
        cpu_ws.bzconf("--fresh", "--cc=clang", code=1)
    )


def test_a_flag_that_breaks_only_tests_gets_a_warning(cpu_ws):
    cpu_ws.write({".bazelrc": "test --linkopt=-lnope\n"})
    assert "`bazel test` will fail with --linkopt=-lnope" in said(cpu_ws.bzconf())


@pytest.mark.parametrize(
    "check", ["{library: gone, required: yes}", "{pkg-config: gone, required: yes}"]
)
def test_a_required_library_that_is_deleted_is_stale(cpu_ws, check):
    (folder := cpu_ws.home / "lib").mkdir()
    cpu_ws.run("gcc", "-shared", "-xc", "/dev/null", "-o", folder / "libgone.so")
    (cpu_ws.home / "gone.pc").write_text(
        f"Name: gone\nDescription: x\nVersion: 1\nLibs: -L{folder} -lgone\n"
    )
    cpu_ws.env["PKG_CONFIG_PATH"] = str(cpu_ws.home)
    cpu_ws.write({"bzconf.yaml": f"checks: {{it: {check}}}"})
    cpu_ws.bzconf("--cc=gcc", *([f"--linkopt=-L{folder}"] if "library" in check else []))
    cpu_ws.bzconf("--check")
    (folder / "libgone.so").unlink()
    assert "the required dependency it is missing" in cpu_ws.bzconf("--check", code=3).stderr


def test_without_bazel_what_only_bazel_can_judge_is_unproved(cpu_ws):
    cpu_ws.append("MODULE.bazel", 'register_toolchains("@llvm//:all")\n')
    done = cpu_ws.bzconf("--json")
    assert '"proof": "none"' in done.stdout and "register_toolchains at MODULE.bazel:5" in said(
        done
    )
    assert "needs Bazel" in cpu_ws.bzconf("--proof=bazel", code=1).stderr
    assert cpu_ws.plan("--proof=direct")["proof"] == "direct"


def test_a_plain_workspace_only_asks_bazel_its_version(cpu_ws):
    cpu_ws.script("bazel", f'echo "$@" >> {cpu_ws.folder}/calls; echo bazel 7.7.1')
    cpu_ws.write(
        {
            ".bazelrc": "build --cxxopt=-std=c++17 --copt=-Wall -c opt --keep_going\ntest --test_output=errors\n",
            "bzconf.yaml": "options: {a: {default: yes, bazelrc: build --define=a=b}}\nchecks: {b: {header: optional}}",
        }
    )
    assert cpu_ws.plan()["proof"] == "direct"
    assert (cpu_ws.folder / "calls").read_text() == "--version\n"


@pytest.mark.quick
def test_a_line_that_overrides_an_options_own_is_refused(ws):
    option = "options: {heap: {choices: [a, b], bazelrc: 'build --define=heap={value}'}}"
    ws.write({"bzconf.yaml": f"uses: []\n{option}", ".bazelrc": "build --define=heap=b\n"})
    said = " ".join(ws.bzconf("--offer=none", "--heap=a", code=1).stderr.split())
    assert ".bazelrc:1 sets --define=heap=b, which overrides --define=heap=a" in said
    ws.bzconf("--offer=none", "--heap=b")
