"""`bzconf import`, on two small libraries that the real CMake and Autoconf configure."""

import re
import shutil
from pathlib import Path

import pytest
import yaml

from bzconf import features
from bzconf.importer import project_text
from bzconf.importer.c_text import Pruner
from bzconf.workspace.project import loader

IMPORTABLE = Path(__file__).parents[1] / "importable"
OWN = "# Mine.\r\nuses: []\r\noptions: {with_log: {default: false}}\r\nchecks:  # These too.\r\n    mine: {header: cstdio}"


def frozen(build_text):
    return set(re.findall(r'"(\w+)".*# frozen', build_text))


def test_cmakes_tests_become_checks_and_the_rest_is_frozen_and_named(ws):
    shutil.copytree(IMPORTABLE / "by_cmake", ws.root / "vendor/small lib")
    ws.write({"bzconf.yaml": OWN})
    done = ws.bzconf("import", "vendor/small lib/config.h.cmake")
    said = " ".join(done.stderr.split())
    assert said.startswith("This runs upstream's code")
    assert 'out = "vendor/small lib/config.h"' in done.stdout
    assert frozen(done.stdout) == {"PROJECT_VERSION", "CAN_RUN", "HAVE_REVOKE"}
    assert "gives upstream's answer: HAVE_REVOKE" in said and "PROJECT_VERSION, VERSION" in said
    assert "Not as in upstream's header on this machine: WITH_LOG " in said
    assert not (ws.root / "vendor/small lib/litter.txt").exists()

    text = (ws.root / "bzconf.yaml").read_bytes()
    head, _, tail = OWN.encode().rpartition(b"\n")
    assert text.startswith(head) and text.endswith(tail) and b"\n" not in text.replace(b"\r\n", b"")
    again = ws.bzconf("import", "vendor/small lib/config.h.cmake")
    assert (again.stdout, (ws.root / "bzconf.yaml").read_bytes()) == (done.stdout, text)

    ws.offer("none")
    names = ("have_cpuid_h", "have_both", "have_builtin_assume", "have_windows_h", "sizeof_wide")
    for flag, wanted in (
        ("--cc=clang-19", [True, True, True, False, 16]),
        ("--cpu=aarch64", [False, False, False, False, 16]),
    ):
        checks = ws.plan("--fresh", flag)["checks"]
        assert checks["mine"] and [checks[name] for name in names] == wanted


def test_autoconfs_stock_tests_and_a_projects_own_become_checks(ws):
    shutil.copytree(IMPORTABLE / "by_autoconf", ws.root, dirs_exist_ok=True)
    ws.run("autoheader")
    done = ws.bzconf("import", "config.h.in")
    assert "Not as in upstream's" not in done.stderr
    assert {"PAGES", "_GNU_SOURCE"} <= frozen(done.stdout)  # Each follows a test, and is not of it.
    assert not any(name.startswith(("HAVE_", "SIZEOF_", "WORDS_")) for name in frozen(done.stdout))
    assert not (ws.root / "configure").exists()
    checks = ws.plan("--cpu=aarch64", "--offer=none")["checks"]
    assert checks["sizeof_void_p"] == 8
    assert all(checks[f"have_{n}"] for n in ("pipe2", "decl_o_tmpfile", "struct_stat_st_mtim"))
    assert not any(checks[f"have_{n}"] for n in ("cpuid_h", "pause", "decl_o_no_such"))


@pytest.mark.parametrize(
    ("files", "template", "code", "words"),
    [
        ({"CMakeLists.txt": "project(a NONE)\nmessage(FATAL_ERROR moon)"}, "a.h.in", 1, "moon"),
        ({"CMakeLists.txt": "project(a NONE)"}, "a.h.in", 1, "did not fill a.h.in"),
        ({"configure": "echo no moon >&2; exit 1"}, "a.h.in", 1, "no moon"),
        ({}, "a.h.in", 2, "put upstream's whole source"),
        ({}, "absent.h.in", 2, "cannot read"),
        ({"a.h": ""}, "a.h", 2, "name the template"),
        ({"b.h.in": "#mesondefine A"}, "b.h.in", 2, "is Meson's"),
    ],
)
def test_a_fault_is_told_in_the_tools_words_and_nothing_is_written(
    ws, files, template, code, words
):
    ws.write({"a.h.in": "@A@\n", **files})
    before = sorted(ws.root.rglob("*"))
    done = ws.bzconf("import", template, code=code)
    assert words in " ".join(done.stderr.split()) and not done.stdout
    assert sorted(ws.root.rglob("*")) == before


def test_a_missing_cmake_is_named(ws):
    shutil.copytree(IMPORTABLE / "by_cmake", ws.root, dirs_exist_ok=True)
    said = ws.bzconf("import", "config.h.cmake", code=1, PATH=str(ws.bin)).stderr
    assert "cmake: No such file" in said and not (ws.root / "bzconf.yaml").exists()


CODE = '  #if 1\nchar* s = "é: # \\n";\n#endif\n'
ADDED = {
    "a": {"compiles": CODE, "language": "c", "defines": ["A=1, 2"]},
    "b": {"sizeof": "char[2]", "language": "c", "when": ["!a", {"any": ["linux", "a"]}]},
    "c": {"when": "!b"},
    "sizeof_void_p": {"sizeof": "void *", "language": "c"},
    "have_sys_a_h": {"header": ["sys/a.h"], "language": "c"},
}


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "# Only a comment",
            "{}",
            "---\nuses: []\n---\n",
            "  uses: []\n  checks:",
            "checks: {}",
        ),
        '{"uses": [], "checks": {"own": {"header": "a.h"}}}',
        "checks:\n  own:\n    compiles: |\n      int x;\nuses: []",
        "check_defaults: {defines: [B], header: b.h, required: true, language: c}\n",
    ],
)
@pytest.mark.quick
def test_checks_are_added_to_a_file_of_any_layout_and_mean_the_same(ws, text):
    def checks_of(content):
        project = loader.load(ws.root, features.builtins(), {"bzconf.yaml": content.encode()})
        return {check.name: check for check in project.checks}

    new = project_text.with_checks(text, ADDED)
    assert checks_of(new) == checks_of(text) | checks_of(yaml.safe_dump({"checks": ADDED}))
    kept = iter(new)
    assert all(sign in kept for sign in text)


@pytest.mark.quick
def test_a_tests_source_loses_only_what_upstreams_own_macros_settle(tmp_path):
    (tmp_path / "own.h").write_text("#define FROM_OWN 1\nint own; /* gone */\n")
    source = """#include "own.h"
#ifdef OTHER_TEST
int other;
#elif defined(__sun) && FROM_OWN
int sun;
#elif THIS_TEST || defined __linux__
#  if HAVE_POLL_H
#include <poll.h>
#  endif
#else
int never;
#endif
"""
    pruner = Pruner(["OTHER_TEST"], {"THIS_TEST": "1"}, {"HAVE_POLL_H": "poll.h"}, [tmp_path])
    assert pruner.pruned(source).splitlines() == [
        *("#define FROM_OWN 1", "int own;", "#if defined(__sun) && FROM_OWN", "int sun;", "#else"),
        *("#if __has_include(<poll.h>)", "#include <poll.h>", "#  endif", "#endif"),
    ]
