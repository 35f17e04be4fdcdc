"""A library and its consumer never get each other's answers, and nothing unanswered counts as no."""

import pytest

from libraries import RULES, bazel_dep, depend_on, library
from sampling import beyond_ci

BAZELS = pytest.mark.parametrize("flavour", ["7", beyond_ci("8")])
CONFIG = '"//third_party/bzconf/cc:config_h"'
PUBLIC = 'visibility = ["//visibility:public"]'
SIZED = {
    "BUILD": RULES
    + f'cc_library(name = "lib", srcs = ["lib.cc"], hdrs = ["lib.h"], deps = [{CONFIG}], {PUBLIC})',
    "lib.h": """#include "bzconf/config.h"
struct Box { char tag;
#ifdef BZCONF_WIDE
  char more[SIZE];
#endif
};
int size_in_library();
""",
    "lib.cc": '#include "lib.h"\nint size_in_library() { return sizeof(Box); }\n',
}
USER = {
    "BUILD": RULES
    + f'cc_binary(name = "ours_first", srcs = ["main.cc"], deps = [{CONFIG}, "@lib"])\n'
    + f'cc_binary(name = "theirs_first", srcs = ["main.cc"], deps = ["@lib", {CONFIG}])\n',
    "main.cc": """#include <stdio.h>
#include "bzconf/config.h"
#include "lib.h"
int main() { printf("%d %d %s", (int)sizeof(Box), size_in_library(), BZCONF_TAG); }
""",
}
SAME_PATH = "header: {path: bzconf/config.h}\n"
TAG = "uses: []\noptions:\n  tag: {type: string, default: ours}\n"


@BAZELS
def test_two_headers_of_one_path_each_reach_their_own_code_or_stop(with_bazel, flavour):
    ws = with_bazel(flavour)
    project = SAME_PATH + "options: {wide: {default: true}}\nchecks: {size: {sizeof: long}}"
    library(ws, "lib", project, files=SIZED)
    depend_on(ws, "lib")
    ws.write(USER | {"bzconf.yaml": TAG})
    ws.offer("none")
    for command in (["generate"], []):  # Without bzconf, and with it.
        ws.bzconf(*command)
        ws.bazel("build", "//:all", "--copt=-Wall", "--copt=-Wpedantic", "--copt=-Werror")
        for name in ("ours_first", "theirs_first"):
            assert ws.run(f"bazel-bin/{name}").stdout == "9 9 ours"

    for ours, macro in (
        ("  wide: {default: false}", "BZCONF_WIDE"),
        ("checks: {size: {sizeof: int}}", "SIZE"),
    ):
        ws.write({"bzconf.yaml": TAG + ours})
        ws.bzconf()
        said = ws.bazel("build", "//:ours_first", code=1).stderr
        assert (
            f"Two projects give {macro} different values. Fix: give one of them a `header`" in said
        )


def test_init_names_the_header_for_the_module_unless_the_sources_have_the_usual_one(bws):
    bws.write({"MODULE.bazel": 'module(name = "my-lib")\n', "a.cc": ""})
    bws.bzconf("init", "--offer=none")
    assert "header: {path: my_lib/config.h, prefix: MY_LIB_}" in bws.read("bzconf.yaml")
    (bws.root / "bzconf.yaml").unlink()
    bws.write({"a.cc": '#include "bzconf/config.h"\n'})
    bws.bzconf("init")
    assert "\nheader:" not in bws.read("bzconf.yaml")


def picks(*settings):
    """A genrule for each setting, whose output says which branch was taken."""
    return "".join(
        f'genrule(name = "{name}", outs = ["{name}.txt"], cmd = select({{'
        f'"//third_party/bzconf:{name}": "echo yes > $@", "//conditions:default": "echo no > $@"}}))\n'
        for name in settings
    )


def picked(ws, label, *flags):
    said = ws.bazel("build", label, *flags).stderr
    return ws.read(next(word for word in said.split() if word.endswith(".txt"))).strip()


UNDER_CHECKS = """options:
  extra: {default: false}
  mapped: {default: true, when: have_mman}
checks:
  have_mman: {header: sys/mman.h}
  have_extra: {header: stdio.h, when: extra}
"""


@BAZELS
def test_a_select_on_what_only_the_build_can_answer_stops(with_bazel, flavour):
    ws = with_bazel(flavour)
    build = picks("have_mman", "mapped", "have_extra", "gcc", "clang")
    build += RULES + f'cc_library(name = "asks", srcs = ["asks.cc"], deps = [{CONFIG}])'
    asks = '#include "lib/config.h"\n#ifdef LIB_MAPPED\n#endif\n'
    library(ws, "lib", UNDER_CHECKS, files={"BUILD": build, "asks.cc": asks})
    depend_on(ws, "lib")
    for name in ("have_mman", "mapped", "asks"):
        said = ws.bazel("build", f"@lib//:{name}", code=1).stderr
        assert "check have_mman of the module lib, which only the build can answer" in said
        assert "list lib under `modules`" in said
    assert picked(ws, "@lib//:have_extra") == "no"  # Its option is off, so that is known.
    assert (picked(ws, "@lib//:gcc"), picked(ws, "@lib//:clang")) == ("yes", "no")

    ws.write({"bzconf.yaml": "uses: []\nmodules: [lib]"})
    ws.bzconf("--offer=none")
    assert picked(ws, "@lib//:mapped") == "yes"


OPTIONAL = """options: {zip: {default: false}}
dependencies: {nowhere: {required: false}, zlib: {when: zip}}
"""
NEEDING = RULES + 'load("//third_party/bzconf:defs.bzl", "cuda_library")\n'
NEEDING += f'cuda_library(name = "kernel", srcs = ["kernel.cu"], {PUBLIC})\n'
for _name in ("nowhere", "zlib"):
    NEEDING += (
        f'cc_library(name = "{_name}", deps = ["//third_party/bzconf/deps:{_name}"], {PUBLIC})\n'
    )
FAILING = 'load("@rules_cc//cc:defs.bzl", "cc_test")\n'
FAILING += 'cc_test(name = "fails", srcs = ["fails.cc"], deps = ["@lib//:{}"])\n'


@BAZELS
def test_a_test_is_skipped_only_for_what_was_sought_or_turned_off(with_bazel, flavour):
    ws = with_bazel(flavour)
    library(ws, "lib", OPTIONAL, uses="cuda", files={"BUILD": NEEDING, "kernel.cu": ""})
    depend_on(ws, "lib")
    ws.offer("none")

    def outcome(name):
        ws.write({"BUILD": FAILING.format(name), "fails.cc": "int main() { return 1; }\n"})
        done = ws.bazel("test", "//...", code=None)
        return "skipped" if "SKIPPED" in done.stdout else done.stderr

    for name in ("nowhere", "kernel"):
        assert "nobody has looked for that on this machine. Fix: list lib" in outcome(name)
    assert outcome("zlib") == "skipped"

    ws.write({"bzconf.yaml": "uses: []\nmodules: [lib]"})
    ws.bzconf()
    assert outcome("nowhere") == "skipped" and "Fix: add cuda to `uses`" in outcome("kernel")
    ws.write({"bzconf.yaml": "uses: [cuda]\nmodules: [lib]"})
    ws.bzconf()
    assert outcome("kernel") == "skipped"


@pytest.mark.parametrize("name", ["platforms", "rules_cc"])
@pytest.mark.quick
def test_a_dev_dependency_that_the_package_loads_is_refused(ws, name):
    lines = [
        bazel_dep(one, more=", dev_dependency = True" * (one == name))
        for one in ("platforms", "rules_cc")
    ]
    ws.write({"MODULE.bazel": 'module(name = "lib")\n' + "".join(lines)})
    for command in (["generate"], ["--offer=none"]):
        said = " ".join(ws.bzconf(*command, code=1).stderr.split())
        assert f"{name} is a dev_dependency" in said and "remove `dev_dependency = True`" in said
