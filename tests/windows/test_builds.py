"""What Bazel makes of a workspace that was configured on Windows.

No current Bazel for Windows can be had here. So Bazel for Linux analyses the workspace for a
Windows platform, and Wine runs each command that it forms.
"""

import json
import re

import pytest

from devenv.bazel import VERSIONS, usual_major
from devenv.windows.prefix import MINGW
from devenv.windows.workspace import WindowsWorkspace

PROJECT = {
    "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
platform(name = "windows", constraint_values = ["@platforms//os:windows", "@platforms//cpu:x86_64"])
cc_library(
    name = "part",
    srcs = ["part.c"],
    linkstatic = True,
    defines = select({"//third_party/bzconf:avx": ["SELECTED=1"], "//conditions:default": ["SELECTED=0"]}),
)
cc_binary(name = "main", srcs = ["main.cc"], deps = [":part"])
""",
    "part.c": "int part(void) { return 40; }\n",
    "main.cc": """#include <stdio.h>
extern "C" int part();
#if SELECTED
typedef float Eight __attribute__((vector_size(32)));
int sum(float x) { Eight v = {x, 1}; return __builtin_ia32_movmskps256(-v - 1) == 255 ? 2 : 0; }
#else
int sum(float) { return 2; }
#endif
#ifndef __AVX__
#define __AVX__ 0
#endif
#ifndef __AVX2__
#define __AVX2__ 0
#endif
int main() {
  int* number = new int(part() + sum(1));
  printf("%d selected=%d avx=%d avx2=%d", *number, SELECTED, __AVX__, __AVX2__);
}
""",
}


def configured(with_bazel, flavour, *arguments):
    win = WindowsWorkspace(with_bazel(flavour))
    version = VERSIONS[usual_major() if flavour == "7" else int(flavour)]
    win.linux.write({**PROJECT, ".bazelversion": version})
    win.bzconf(*arguments)
    return win


def build_and_run(win, *flags):
    """The output of //:main, built by the commands of Bazel's action graph."""
    ws = win.linux
    query = 'mnemonic("CppCompile|CppArchive|CppLink", deps(//:main))'
    options = ["--platforms=//:windows", "--output=jsonproto", "--include_param_files", *flags]
    options += ["--features=-compiler_param_file", "--features=-archive_param_file"]
    actions = json.loads(ws.bazel("aquery", query, *options).stdout)["actions"]
    for action in sorted(
        actions, key=lambda a: (a["mnemonic"] != "CppCompile", "main.exe" in str(a))
    ):
        words = [word for word in action["arguments"] if not word.startswith("@")]
        # To Bazel for Linux, C:/... is a path below the toolchain's package.
        words[0] = words[0][words[0].index("C:") :]
        words = [re.sub(r"bazel-out/[^/]*/bin/(_objs/\w+/)?", "", word) for word in words]
        env = {pair["key"]: pair["value"] for pair in action["environmentVariables"]}
        env.pop("PWD", None)  # Only Bazel for Linux sets it.
        win.run(*words, WINEPATH=env.pop("PATH"), **env)
    return win.run("main.exe").stdout


@pytest.mark.parametrize("flavour", ["7"])
def test_avx_win_is_compiled_by_clang_cl_and_the_program_runs(with_bazel, flavour):
    win = configured(
        with_bazel, flavour, "--cc=clang-cl", "--cpu=avx2", "--offer=avx_win,baseline", "--copt=/WX"
    )
    assert build_and_run(win, "--config=avx_win") == "42 selected=1 avx=1 avx2=0"
    assert build_and_run(win, "--config=baseline") == "42 selected=0 avx=0 avx2=0"


@pytest.mark.parametrize("flavour", ["6"])
def test_mingw_builds_a_program_that_starts_without_it_on_path(with_bazel, flavour):
    win = configured(with_bazel, flavour, "--cc", MINGW, "--cpu=avx")
    assert build_and_run(win) == "42 selected=1 avx=1 avx2=0"
