"""Checks, templates and picked sources, for a consumer without bzconf and for one with it."""

import shutil

import pytest

from check_cases import ANSWERS, AWKWARD_FLAGS, PROJECT
from libraries import RULES, depend_on, library, macros
from sampling import beyond_ci

LISTED = "uses: []\nmodules: [lib]\ndefaults: {offer: none}\n"
SPELLED = {True: "1", -1: "(-1)", -(2**63): "(-9223372036854775807-1)", 2**64 - 1: f"{2**64 - 1}U"}
DEFS = RULES + 'load("//third_party/bzconf:defs.bzl", "checked_srcs", "configure_file")\n'


def test_the_build_gives_the_true_answers_with_only_the_toolchain_on_its_path(bws):
    library(bws, "lib", PROJECT)
    depend_on(bws, "lib")
    (tools := bws.home / "tools").mkdir()
    for name in ("ar", "as", "gcc", "ld", "ld.gold"):
        (tools / name).symlink_to(shutil.which(name))
    bws.append(".bazelrc", AWKWARD_FLAGS)
    wanted = {
        f"LIB_{name.upper()}": SPELLED.get(answer, str(answer))
        for name, answer in ANSWERS.items()
        if answer is not False
    }
    assert macros(bws, "@lib", f"--action_env=PATH={tools}") == wanted
    bws.write({"bzconf.yaml": LISTED})
    bws.bzconf("--cpu=baseline")
    assert macros(bws, "@lib") == wanted


def test_headers_that_only_one_standard_takes_are_answered_as_bazel_compiles_them(bws):
    texts = {"any": "int any();", "old": "void f() throw(int);", "new": "template <auto> int g();"}
    (folder := bws.home / "include").mkdir()
    for name, text in texts.items():
        (folder / f"{name}.h").write_text(text)
    compiler = bws.script("gcc", f'exec /usr/bin/gcc -isystem {folder} "$@"')
    checks = "".join(f"  has_{name}: {{header: {name}.h}}\n" for name in texts)
    rules = "".join(f'cc_library(name = "{name}", srcs = ["{name}.cc"])\n' for name in texts)
    bws.write({"bzconf.yaml": f"uses: []\nchecks:\n{checks}", "BUILD": RULES + rules})
    bws.write({f"{name}.cc": f"#include <{name}.h>\n" for name in texts})
    answers = bws.plan("--offer=none", f"--cc={compiler}")["checks"]
    builds = {f"has_{n}": not bws.bazel("build", f"//:{n}", code=None).returncode for n in texts}
    assert answers == builds and list(builds.values()).count(False) == 1


PORT = """options:
  tag: {type: string, default: 'a"b'}
  fast: {default: false}
  slow: {default: true, when: [linux, "!fast"]}
have: {headers: [sys/epoll.h, sys/event.h], sizes: [long, nope_t]}
checks:
  zlib: {function: zlibVersion, library-if-needed: [z], macro: UPSTREAMS_Zlib}
  use_poll: {header: poll.h, when: ["!have_sys_event_h", {any: [linux, freebsd]}]}
"""
FILES = {
    "BUILD": DEFS
    + r"""
configure_file(
    name = "cmake", template = "src/a.h.cmake", out = "src/a.h", undefined = ["GONE"],
    values = {
        "AWKWARD": "é & \\\\1 @TAG@ ${TAG} $(false) `false` '%s",
        "SYSTEM": select({"//third_party/bzconf:linux": "linux", "//conditions:default": "other"}),
    },
    checked_values = {"have_sys_event_h": {"WAY": "kqueue"}, "use_poll": {"WAY": "poll"}},
)
configure_file(name = "autoconf", template = "b.h.in", out = "b.h", values = select({
    "//third_party/bzconf:slow": {"SPEED": "1"}, "//third_party/bzconf:linux": {"SPEED": "2"}}))
configure_file(name = "meson", template = "c.h.meson", out = "c.h")
configure_file(name = "lacking", template = "d.h.in", out = "d.h")
checked_srcs(name = "backend", srcs = {
    "have_sys_epoll_h": ["src/epoll.c"], "!have_sys_epoll_h": ["src/other.c"],
    "have_sys_event_h": ["src/other.c", "src/other.S"],
})
checked_srcs(name = "nothing", srcs = {"fast": ["src/other.c"]})
cc_binary(
    name = "main", srcs = ["main.c", "src/near.h", "far.h", ":backend", ":nothing"],
    copts = ["-Wall", "-Wpedantic", "-Werror"], deps = [":cmake", ":autoconf", ":meson"],
)
""",
    "src/a.h.cmake": """#cmakedefine HAVE_SYS_EPOLL_H 1\r
#cmakedefine01 LIB_HAVE_SYS_EVENT_H\r
#cmakedefine GONE\r
#cmakedefine UPSTREAMS_Zlib\r
#undef STAYS\r
#define TEXT "@AWKWARD@ ${SYSTEM} @WAY@ @@"\r
""",
    "b.h.in": "#undef SIZEOF_LONG\n#undef SIZEOF_NOPE_T\n# undef FAST\n#undef SPEED\n#undef TAG",
    "c.h.meson": "#mesondefine USE_POLL\n#mesondefine HAVE_SYS_EVENT_H\n",
    "d.h.in": "/* first */\n#cmakedefine HAVE_SYS_EPOLL_H\n#cmakedefine HAVE_MOON\n@STAR@\n",
    "src/epoll.c": '#include "near.h" /* a\n comment */\n#include "../far.h"\n'
    "int backend(void) { return NEAR + FAR + __LINE__; }",
    "src/near.h": "#define NEAR 100\n",
    "far.h": "#define FAR 20\n",
    "src/other.c": "#error It is not picked.\n",
    "src/other.S": "no such instruction\n",
    "main.c": r"""#include <stdio.h>
#include <a.h>
#include "b.h"
#include "c.h"
#if !HAVE_SYS_EPOLL_H || LIB_HAVE_SYS_EVENT_H || !USE_POLL || SIZEOF_NOPE_T != 0
#error
#endif
#if defined GONE || defined FAST || defined HAVE_SYS_EVENT_H || !defined UPSTREAMS_Zlib
#error
#endif
const char* zlibVersion(void);
int backend(void);
int main(void) {
  printf("%s|%d %d %s %d %c", TEXT, SIZEOF_LONG, SPEED, TAG, backend(), *zlibVersion());
}
""",
}
SAID = "é & \\1 @TAG@ ${TAG} $(false) `false` '%s linux poll @@|8 1 a\"b 124 1"


@pytest.mark.parametrize("flavour", ["7", beyond_ci("6"), beyond_ci("8")])
def test_templates_and_picked_sources_are_the_same_with_bzconf_and_without(with_bazel, flavour):
    ws = with_bazel(flavour)
    library(ws, "lib", PORT, files=FILES)
    depend_on(ws, "lib")
    for name in ("python", "python3"):
        ws.script(name, "exit 127")
    assert ws.bazel("run", "@lib//:main").stdout == SAID
    said = ws.bazel("build", "@lib//:lacking", code=1).stderr
    assert "d.h.in:3: nothing accounts for HAVE_MOON" in said
    assert "d.h.in:4: nothing accounts for STAR" in said and "`undefined`" in said

    ws.write({"bzconf.yaml": LISTED})
    ws.bzconf()
    assert ws.bazel("run", "@lib//:main").stdout == SAID
    assert "BzconfPick" not in ws.bazel("aquery", "@lib//:backend").stdout


@pytest.mark.beyond_ci
def test_a_project_without_checks_is_told_how_to_get_the_rules(bws):
    build = DEFS + 'configure_file(name = "a", template = "a.in", out = "a.h", values = {"A": 2})'
    bws.write({"BUILD": build, "a.in": "@A@\n", "bzconf.yaml": "uses: []\n"})
    bws.bzconf("generate")
    assert "Fix: add a check, or `checks: {}`" in bws.bazel("build", "//:a", code=1).stderr
    bws.append("bzconf.yaml", 'checks: {}\nheader: {prefix: ""}\noptions: {on: {default: true}}\n')
    bws.bzconf("generate")
    bws.bazel("build", "//:a")
    assert (bws.read("bazel-bin/a.h"), macros(bws, "")) == ("2\n", {"ON": "1"})


FOR_TOOLS = {
    "bzconf.yaml": """uses: []
checks:
  have_avx2_code: {compiles: "#ifndef __AVX2__\\n#error\\n#endif"}
  have_fast_fma: {symbol: FP_FAST_FMA, header: math.h}
  have_wide: {compiles: "int x = WIDE;"}
  is_optimised: {compiles: "#ifndef __OPTIMIZE__\\n#error\\n#endif"}
  have_sys_io_h: {header: sys/io.h}
  least_char: {value: CHAR_MIN, header: limits.h}
""",
    "BUILD": RULES
    + """cc_binary(name = "tell", srcs = ["tell.cc"], deps = ["//third_party/bzconf/cc:config_h"],
    local_defines = select({"//third_party/bzconf:have_sys_io_h": ["IO"], "//conditions:default": []}))
genrule(name = "told", outs = ["told.txt"], tools = [":tell"], cmd = "$(location :tell) > $@")
""",
    "tell.cc": '#include <stdio.h>\n#include "bzconf/config.h"\nint main() {\n'
    + "".join(
        f'#ifdef {macro}\nprintf("{word} ");\n#endif\n'
        for word, macro in {
            "avx2": "HAVE_AVX2_CODE",
            "fma": "HAVE_FAST_FMA",
            "wide": "HAVE_WIDE",
            "optimised": "IS_OPTIMISED",
            "io": "IO",
        }.items()
    )
    + 'printf("%d", LEAST_CHAR); }\n',
}
AS_AARCH64 = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")


@pytest.mark.parametrize(
    ("flags", "line", "runner", "of_target"),
    [
        (["--cpu=aarch64"], "", AS_AARCH64, "fma 0"),
        (["--cpu=avx2"], "", ("qemu-x86_64", "-cpu", "Haswell"), "avx2 fma io -128"),
        beyond_ci(["--cpu=baseline"], "", (), "io -128"),
        beyond_ci(["--cpu=baseline"], "build --copt=-DWIDE=1", (), "wide io -128"),
        beyond_ci(["--cpu=aarch64", "--proof=bazel"], "", AS_AARCH64, "fma 0"),
    ],
)
def test_a_tool_of_the_build_gets_the_answers_for_its_own_compiler_and_flags(
    bws, flags, line, runner, of_target
):
    bws.write(FOR_TOOLS)
    bws.append(".bazelrc", f"{line}\n")
    bws.bzconf("--offer=none", *flags)
    bws.bazel("build", "//:tell", "//:told")
    assert bws.run(*runner, bws.root / "bazel-bin/tell").stdout == of_target
    assert bws.read("bazel-bin/told.txt") == "optimised io -128"
    assert "for the build's own tools" in bws.bzconf("explain", "is_optimised").stdout


def test_a_tool_gets_the_answer_that_a_header_gives_to_optimised_code(bws):
    bws.write(
        {"bzconf.yaml": "uses: []\nchecks: {level: {value: __USE_FORTIFY_LEVEL, header: stdio.h}}"}
    )
    bws.bzconf("--offer=opt", "--cpu=baseline")
    assert "it is 1 with gcc for the build's own tools" in bws.bzconf("explain", "level").stdout


@pytest.mark.beyond_ci
def test_another_system_and_another_byte_order_are_seen(bws):
    build = """platform(name = "bsd", constraint_values = ["@platforms//os:freebsd", "@platforms//cpu:s390x"])
[genrule(name = name, outs = [name + ".txt"], cmd = select({
    "//third_party/bzconf:" + name: "echo yes > $@", "//conditions:default": "echo no > $@",
})) for name in ["freebsd", "big_endian", "linux"]]
"""
    bws.write({"bzconf.yaml": "uses: []\nchecks: {is_big: {when: big_endian}}", "BUILD": build})
    bws.bzconf("generate")
    bws.bazel("build", "//:all", "--platforms=//:bsd")
    said = [bws.read(f"bazel-bin/{name}.txt") for name in ("freebsd", "big_endian", "linux")]
    assert said == ["yes\n", "yes\n", "no\n"]

    flags = ("--repo_env=CC=clang-19", "--copt=--target=powerpc64-linux-gnu")
    assert macros(bws, "", *flags)["IS_BIG"] == "1"
