"""Flags and toolchains that bzconf did not choose give a right build, or stop it."""

import re

import pytest

from devenv import projects
from libraries import RULES, USUAL, bazel_dep, depend_on, publish, write
from sampling import beyond_ci

BAZELS = pytest.mark.parametrize("flavour", ["7", beyond_ci("8")])
PROJECT = """uses: []
defaults: {offer: none}
options:
  fast: {default: true, bazelrc: build --copt=-DFAST_LINE}
checks:
  have_wide: {compiles: "int x = WIDE;"}
"""
FACTS = (
    "BZCONF_AVX2",
    "__AVX2__",
    "AVX2_SETTING",
    "BZCONF_FMA",
    "BZCONF_FAST",
    "FAST_LINE",
    "HAVE_WIDE",
    "__clang__",
)
FILES = {
    "bzconf.yaml": PROJECT,
    "BUILD": RULES
    + """cc_binary(name = "facts", srcs = ["facts.cc"], deps = ["//third_party/bzconf/cc:config_h"],
    local_defines = select({"//third_party/bzconf:avx2": ["AVX2_SETTING"], "//conditions:default": []}))
""",
    "facts.cc": '#include <stdio.h>\n#include "bzconf/config.h"\nint main() {\n'
    + "".join(f'#ifdef {name}\nputs("{name}");\n#endif\n' for name in FACTS)
    + "}\n",
}
AVX2 = {"BZCONF_AVX2", "__AVX2__", "AVX2_SETTING"}
FAST = {"BZCONF_FAST", "FAST_LINE"}
USUALLY = AVX2 | FAST | {"BZCONF_FMA"}
NOT_FAST = "--//third_party/bzconf/flags:fast=false"


def facts(ws, *arguments, startup=()):
    return set(ws.bazel(*startup, "run", "//:facts", *arguments).stdout.split())


def stop(ws, *arguments):
    return " ".join(ws.bare_bazel("build", "//:facts", *arguments, code=1).stderr.split())


def hooked(ws, *flags):
    ws.write(FILES)
    ws.use_bazelisk()
    ws.install_bzconf()
    ws.bzconf("init", "--cpu=avx2", *flags)
    return ws


@BAZELS
def test_through_the_hook_macros_settings_and_checks_follow_the_command_line(with_bazel, flavour):
    ws = hooked(with_bazel(flavour))
    ws.append(".bazelrc", "build:old --config=older\nbuild:older --copt=-march=x86-64\n")
    assert facts(ws) == USUALLY
    written = ws.rc_text()
    assert facts(ws, "--copt=-march=x86-64") == FAST
    assert facts(ws, "--config", "old", NOT_FAST, "--cxxopt", "-DWIDE=1") == {"HAVE_WIDE"}
    assert facts(ws, "--copt=-march=x86-64", "--config=avx2", "--copt=-mno-fma") == AVX2 | FAST
    ws.write({"ci.bazelrc": "build --repo_env=CC=clang-19 --copt=-march=x86-64\n"})
    assert facts(ws, startup=["--bazelrc=ci.bazelrc"]) == FAST | {"__clang__"}
    assert facts(ws) == USUALLY
    assert [x for x in written.splitlines() if x not in ws.rc_text() and "_proved" not in x] == []

    (ws.root / ".bzconf/config.log").unlink()
    ws.bazel("build", "//:facts", "--nobuild", "--copt=-g")
    (ws.root / ".bzconf/config.log").unlink()
    ws.bazel("build", "//:facts", "--nobuild", "--copt=-g")
    assert not (ws.root / ".bzconf/config.log").exists()  # It was proved once.


@BAZELS
def test_a_bare_bazel_stops_where_its_flags_contradict_a_macro(with_bazel, flavour):
    ws = with_bazel(flavour)
    ws.write(FILES)
    ws.bzconf("generate")
    assert "adds `bazelrc` lines, and bzconf has not run" in stop(ws)
    ws.bzconf("--cpu=avx2", "--offer=baseline", "--disk-cache", ws.home / "cache")
    assert facts(ws, "--config=baseline") == FAST
    assert "BzconfCheck" not in ws.bazel("aquery", "deps(//:facts)", "--config=baseline").stdout
    assert facts(ws, "--copt=-g") == USUALLY
    assert "cannot test BZCONF_AVX2. Fix: choose the CPU" in stop(ws, "--copt=-march=x86-64")
    assert "give the check have_wide another answer" in stop(ws, "--copt=-DWIDE=1")
    assert "fast is off in this build, and its `bazelrc` lines" in stop(ws, NOT_FAST)
    assert "Fix: pass --config=native" in stop(ws, "--copt=-march=native")
    assert "not the compiler that bzconf proved" in stop(ws, "--repo_env=CC=/usr/bin/gcc-11")
    assert set(ws.bzconf("run", "//:facts", NOT_FAST).stdout.split()) == USUALLY - FAST


@BAZELS
def test_native_code_never_reaches_another_cpu_through_a_cache(with_bazel, flavour):
    ws = hooked(with_bazel(flavour))
    flags = ("//:facts", "--copt=-march=native", f"--disk_cache={ws.home}/cache")

    def compile_line(*arguments):
        said = ws.bazel("aquery", "mnemonic(CppCompile, //:facts)", *arguments).stdout
        return re.findall(r"-DBZCONF_CPU_\w+", said)

    ws.bazel("build", *flags)
    assert len(compile_line(*flags[1:])) == 1 and not compile_line()
    ws.append(".bazelrc", "build:host --copt=-march=native\n")
    ws.bzconf()
    said = ws.bare_bazel("aquery", "mnemonic(CppCompile, //:facts)", "--config=host").stdout
    assert compile_line(*flags[1:])[0] in said
    refused = ws.bazel("build", "--config=host", "--remote_executor=grpc://localhost:1", code=125)
    assert "whichever remote worker" in " ".join(refused.stderr.split())


TOOL = """genrule(name = "made", outs = ["made.txt"], tools = [":tool"], cmd = "$(location :tool) > $@")
cc_binary(name = "tool", srcs = ["tool.cc"], deps = [
    "//third_party/bzconf/cc:config_h", "//third_party/bzconf/deps:zlib"])
"""


@pytest.mark.beyond_ci
def test_bazel_8_gives_tools_their_options_and_libraries_under_its_exclusion(with_bazel):
    ws = with_bazel("8")
    source = '#include <stdio.h>\n#include <zlib.h>\n#include "bzconf/config.h"\n'
    source += 'int main() { printf("%s %c", BZCONF_TAG, zlibVersion()[0]); }\n'
    project = "uses: []\noptions: {tag: {type: string}}\ndependencies: [zlib]"
    ws.write({"bzconf.yaml": project, "BUILD": RULES + TOOL, "tool.cc": source})
    ws.append(".bazelrc", "build --experimental_exclude_starlark_flags_from_exec_config\n")
    ws.bzconf("--tag=mine", "--offer=none")
    ws.bazel("build", "//:made")
    assert ws.read("bazel-bin/made.txt") == "mine 1"


def test_bazel_9_gives_tools_their_options_and_programs_under_its_exclusion(with_bazel):
    ws = with_bazel("9")
    build = """genrule(name = "inner", outs = ["inner.txt"], cmd = select({
        "//third_party/bzconf:fast": "echo fast > $@", "//conditions:default": "echo slow > $@"}))
genrule(name = "made", outs = ["made.txt"], tools = [":inner", "//third_party/bzconf/deps:echo"],
        cmd = "$(location //third_party/bzconf/deps:echo) $$(cat $(location :inner)) > $@")
"""
    project = "uses: []\noptions: {fast: {default: false}}\ndependencies: {echo: {program: echo}}"
    ws.write({"bzconf.yaml": project, "BUILD": build})
    ws.bzconf("--fast", "--offer=none")
    ws.bazel("build", "//:made", "--incompatible_exclude_starlark_flags_from_exec_config")
    assert ws.read("bazel-bin/made.txt") == "fast\n"


def module_with_toolchain(ws, compiler):
    """Its name says nothing of a toolchain."""
    module = f'module(name = "kit", version = "1.0")\n{USUAL}register_toolchains("//toolchain")\n'
    write(ws.home / "kit", projects.toolchain(compiler) | {"MODULE.bazel": module})
    (ws.home / "kit/toolchain/cc.sh").chmod(0o755)
    return ws.home / "kit"


def test_a_toolchain_that_another_module_registers_is_followed_or_stops_the_build(bws):
    bws.write(FILES)
    publish(bws, module_with_toolchain(bws, "/usr/lib/llvm-19/bin/clang"), "1.0")
    bws.bzconf("--cpu=avx2")
    bws.append("MODULE.bazel", bazel_dep("kit"))
    assert "not the compiler that bzconf proved. Fix: run bzconf" in stop(bws)
    assert bws.plan()["cc"]["family"] == "clang"
    assert facts(bws) == USUALLY | {"__clang__"}


def test_an_edited_toolchain_in_a_local_repository_is_noticed(bws):
    bws.write(FILES)
    kit = module_with_toolchain(bws, "/usr/bin/gcc")
    depend_on(bws, "kit")
    assert not bws.plan()["checks"]["have_wide"]
    build = kit / "toolchain/BUILD"
    build.write_text(build.read_text().replace("-DFROM_TOOLCHAIN", "-DWIDE=1"))
    assert "BUILD has changed since bzconf proved" in stop(bws)
    assert bws.plan()["checks"]["have_wide"]
    assert "HAVE_WIDE" in facts(bws)


STAMPED = 'genrule(name = "v", outs = ["v.txt"], stamp = 1, cmd = "grep WHO bazel-out/stable-status.txt > $@")'


@BAZELS
def test_the_guard_runs_beside_the_status_commands_of_the_project_and_the_user(with_bazel, flavour):
    ws = with_bazel(flavour)
    project = "uses: []\ndefaults: {offer: none, proof: direct}\n"
    ws.write({"bzconf.yaml": project, "BUILD": STAMPED, "who": "echo STABLE_WHO $1\n"})
    ws.append(".bazelrc", "build --workspace_status_command='sh who project'\n")
    ws.append(".bazelrc", "build:release --workspace_status_command='sh who release'\n")

    def who(*flags):
        ws.bazel("build", "//:v", *flags)
        ws.write({"bzconf.yaml": project + "options: {new: }\n"})
        assert "Fix: run bzconf" in ws.bazel("build", "//:v", *flags, code=1).stderr
        ws.write({"bzconf.yaml": project})
        return ws.read("bazel-bin/v.txt").split()[1]

    ws.bzconf()
    # The guard must not take these for Python's own modules.
    ws.write(
        {f"{name}.py": "open('ran', 'w')\n" for name in ("token", "json", "yaml", "sitecustomize")}
    )
    assert (who(), who("--config=release")) == ("project", "release")
    assert not (ws.root / "ran").exists()
    if flavour == "8":  # A new invocation policy restarts the server, which CI is spared.
        for path in ws.root.glob("*.py"):
            path.unlink()
        with (ws.home / ".bazelrc").open("a") as file:
            file.write("build --workspace_status_command='sh who user'\n")
        ws.bzconf()
        assert who() == "user"


@pytest.mark.parametrize(("compiler", "name"), [("clang-19", "apxf"), ("gcc", "movdiri")])
def test_an_extension_that_bzconf_does_not_know_is_among_what_binaries_need(ws, compiler, name):
    ws.write(
        {"bzconf.yaml": "uses: []", ".bazelrc": f"build --copt=-m{name} --copt=-mno-red-zone\n"}
    )
    said = " ".join(ws.bzconf("--offer=none", "--cpu=avx2", "--cc", compiler).stdout.split())
    assert f"that also has {name} with" in said
