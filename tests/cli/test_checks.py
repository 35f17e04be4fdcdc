"""What bzconf answers to a check, and what it makes of a `when`."""

import pytest

from check_cases import ANSWERS, AWKWARD_FLAGS, PROJECT
from sampling import beyond_ci


@pytest.mark.parametrize(
    ("cc", "flags"),
    [("gcc", AWKWARD_FLAGS), beyond_ci("gcc", ""), ("clang-19", ""), beyond_ci("clang-14", "")],
    ids=["gcc-awkward", "gcc", "clang-19", "clang-14"],
)
def test_each_check_has_its_true_answer(ws, cc, flags):
    own = "  cxx_flag: {flag: -Wmissing-prototypes}\n"
    checks = PROJECT.replace("{", "{\n" + own.rstrip() + ",", 1)
    ws.write({"bzconf.yaml": "uses: []\n" + checks, ".bazelrc": flags})
    found = ws.plan("--cc", cc, "--offer=none")["checks"]
    assert repr(found) == repr({"cxx_flag": cc != "gcc"} | ANSWERS)


SHORT = """uses: []
check-defaults: {language: c, defines: [_GNU_SOURCE]}
have:
  headers: [sys/mman.h, <no/such.h>]
  functions: pipe2, nope
  types: [off64_t, long long]
  members: [struct stat.st_mtim]
  sizes: [long, void *]
checks:
  plain: {type: off64_t, defines: []}
  cxx: {compiles: "class A {};", language: c++}
"""


@pytest.mark.quick
def test_the_short_lists_are_named_as_autoconf_names_them_and_take_the_defaults(ws):
    ws.write({"bzconf.yaml": SHORT})
    assert ws.plan("--offer=none")["checks"] == {
        **dict.fromkeys(("have_sys_mman_h", "have_pipe2", "have_off64_t", "have_long_long"), True),
        **dict.fromkeys(("have_no_such_h", "have_nope", "plain"), False),
        "have_struct_stat_st_mtim": True,
        "sizeof_long": 8,
        "sizeof_void_p": 8,
        "cxx": True,
    }


CONDITIONS = """uses: []
options:
  store: {choices: [ram, disk]}
  fallback: {default: true, when: "!have_stdio", bazelrc: build --copt=-mno-such-flag}
  cached:
    when: [store != ram, {any: [gcc, clang]}]
checks:
  have_stdio: {header: stdio.h}
  only_windows:
    header: stdio.h
    when: !linux
dependencies:
  nowhere: {required: false}
  zlib: {when: not have_nowhere}
"""


def test_options_checks_and_dependencies_follow_not_all_and_any(ws):
    ws.write({"bzconf.yaml": CONDITIONS})
    ws.offer("none")
    plan = ws.plan()
    assert plan["dependencies"]["zlib"]["found"] and not plan["options"]["fallback"]
    assert all(name.isidentifier() for name in plan["settings"])
    said = " ".join(ws.bzconf("explain", "only_windows").stdout.split())
    assert "it is skipped: it needs `not linux`, which does not hold" in said
    refusal = " ".join(ws.bzconf("--cached", code=1).stderr.split())
    assert "needs `not store_ram and (gcc or clang)`, which does not hold" in refusal
    assert ws.plan("--cached", "--store=disk")["options"]["cached"]
