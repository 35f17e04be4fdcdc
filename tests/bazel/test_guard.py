"""Bazel's bare binary never builds a configuration that no longer fits."""

import re
import shutil
from pathlib import Path

import pytest

import installs
from devenv.projects import PROBE, build_probe
from devenv.workspace import CHECKOUT
from sampling import beyond_ci
from team import Team, Version

RUN_BZCONF = re.compile(r"Fix: run bzconf")


def report(ws):
    return ws.bazel("run", "//:report").stdout


def stops(ws, *arguments):
    return RUN_BZCONF.search(ws.bazel(*(arguments or ("build", "//:report")), code=1).stderr)


@pytest.mark.parametrize("flavour", [beyond_ci("6"), "7"])
def test_each_change_in_a_projects_life_stops_the_build_until_bzconf_has_run(
    with_bazel, tmp_path, flavour
):
    ws = with_bazel(flavour)
    team = Team(ws, tmp_path, Version(), hook=False)
    assert report(ws) == "gcc 12, mman"  # With nothing required, a clone builds as it is.
    ws.bzconf()
    assert report(ws) == "gcc 12, mman"

    team.pull(Version(remark="Say what each step does."))
    assert report(ws) == "gcc 12, mman"

    team.pull(Version(logging=True, greet="required"))
    assert stops(ws, "test", "//...") and stops(ws, "cquery", "//:report")
    ws.bzconf()
    assert report(ws) == "gcc 12, logging, mman, greet 1/1"
    assert "FAILED" in ws.bazel("test", "//...", code=3).stdout

    team.pull(Version(mman=False, greet="optional"))
    said = ws.bazel("build", "//:report", code=1).stderr
    assert RUN_BZCONF.search(said) and "no such target" not in said
    ws.bzconf()
    assert report(ws) == "gcc 12, greet 1/1"

    team.install_library(0)
    assert "is gone since bzconf proved" in ws.bazel("build", "//:plain", code=1).stderr
    team.install_library(2)
    assert stops(ws)
    team.install_library(0)
    ws.bzconf()
    assert report(ws) == "gcc 12"
    team.install_library(2)
    assert (
        "greet.pc was not there when bzconf looked" in ws.bazel("run", "//:report", code=1).stderr
    )
    ws.bzconf()
    team.install_compiler("11")
    assert stops(ws) and stops(ws, "build", "//:plain")
    ws.bzconf()
    assert report(ws) == "gcc 11, greet 2/2"

    ws.write({"bzconf.yaml": Version(logging=True, mman=False, greet="optional").project_file()})
    assert stops(ws)
    team.git("checkout", "bzconf.yaml")
    assert report(ws) == "gcc 11, greet 2/2"


@pytest.mark.parametrize("flavour", [beyond_ci("6"), "7"])
def test_in_a_clone_what_needs_a_required_dependency_fails_and_the_rest_builds(
    with_bazel, tmp_path, flavour
):
    ws = with_bazel(flavour)
    Team(ws, tmp_path, Version(greet="required"), hook=False)
    said = ws.bazel("test", "//...", code=1).stderr
    assert "requires the dependency greet, and bzconf has not run" in said
    ws.bazel("build", "//:plain")
    ws.bazel("query", "//...")


@pytest.mark.parametrize("flavour", ["6", "7"])
def test_a_name_that_is_not_generated_yet_stops_at_a_file_that_says_to_run_bzconf(
    with_bazel, tmp_path, flavour
):
    ws = with_bazel(flavour)
    Team(ws, tmp_path, Version(), hook=False)
    ws.bzconf()
    ws.write(Version(greet="optional").files())
    package = "//third_party/bzconf"
    for label in ("//:report", f"{package}/deps:greet", f"{package}/flags:_check_have_greet"):
        said = ws.bazel("build", label, code=1).stderr
        missing = re.search(r"no such target '//third_party/bzconf.* defined by (\S+BUILD)", said)
        # From Bazel 7 on, the guard runs beside the analysis, and now and then it fails first.
        advice = Path(missing[1]).read_text() if missing else said
        assert "run bzconf" in advice
    ws.bzconf()
    assert report(ws) == "gcc 12, mman, greet 1/1"


REQUIRING = """uses: []
options: {sdk: {type: string, required: true}, fast: {default: true}}
checks: {have_stdio: {header: stdio.h, required: true}}
"""
READS = 'genrule(name = "{0}", outs = ["{0}.txt"], cmd = select({{"//third_party/bzconf:{0}": "touch $@"}}))\n'


@pytest.mark.parametrize("flavour", ["6", "7", "9"])
def test_a_select_on_what_is_unanswered_or_outdated_stops(with_bazel, flavour):
    ws = with_bazel(flavour)
    ws.offer("none")
    names = ("sdk", "fast", "have_stdio")
    ws.write({"bzconf.yaml": REQUIRING, "BUILD": "".join(map(READS.format, names))})
    ws.bzconf("generate")
    ws.bazel("build", "//:fast")
    assert stops(ws, "build", "//:sdk")
    assert "checked_srcs; or run bzconf" in ws.bazel("build", "//:have_stdio", code=1).stderr
    ws.bazel("build", "//:sdk", "--//third_party/bzconf/flags:sdk=x")
    ws.bzconf("--sdk=x")
    ws.bazel("build", "//:all")

    ws.write({"bzconf.yaml": REQUIRING.partition("checks")[0]})
    ws.bzconf("generate")
    assert stops(ws, "build", "//:fast")


def test_a_header_or_a_library_that_a_check_missed_stops_the_build_once_it_is_there(bws):
    prefix = bws.home / "a prefix"
    (prefix / "include").mkdir(parents=True)
    checks = "checks: {have_late_h: {header: late.h}, have_later: {library: later}}"
    bws.write({"bzconf.yaml": f"uses: []\n{checks}", "BUILD": ""})
    bws.append(".bazelrc", f"build '--action_env=CPATH={prefix}/include'\n")
    bws.append(".bazelrc", f"build '--repo_env=CPLUS_INCLUDE_PATH={prefix}/include'\n")
    bws.env["CMAKE_PREFIX_PATH"] = str(prefix)
    build = ("build", "//third_party/bzconf/cc:config_h")
    for name, check in (("late", "have_late_h"), ("later", "have_later")):
        assert not bws.plan("--offer=none")["checks"][check]
        bws.bazel(*build)
        installs.library(prefix, name)
        assert stops(bws, *build)
        assert bws.plan()["checks"][check]


def test_code_that_tests_an_unanswered_macro_does_not_compile(bws):
    target = (
        'cc_library(name = "{0}", srcs = ["{0}.cc"], deps = ["//third_party/bzconf/cc:config_h"])\n'
    )
    bws.write(
        {
            "bzconf.yaml": REQUIRING,
            "asks.cc": '#include "bzconf/config.h"\n#ifdef BZCONF_SDK\n#endif\n',
            "other.cc": '#include "bzconf/config.h"\nstatic_assert(BZCONF_FAST && HAVE_STDIO, "");\n',
            "BUILD": 'load("@rules_cc//cc:defs.bzl", "cc_library")\n'
            + "".join(map(target.format, ("asks", "other"))),
        }
    )
    bws.bzconf("generate")
    assert stops(bws, "build", "//:asks")
    bws.bazel("build", "//:other")


def test_a_checkout_of_an_older_bzconf_that_pulls_this_package_builds_once_it_has_run(bws):
    shutil.copytree(CHECKOUT / "tests/data/0.4/configured-by-0.3", bws.root, dirs_exist_ok=True)
    bws.write(PROBE)
    bws.bzconf("generate")
    assert bws.bazel("build", "//third_party/bzconf/cc:config_h", code=None).returncode
    bws.bzconf("--offer=none")
    assert build_probe(bws, "//third_party/bzconf/cc:config_h").major == "11"


@pytest.mark.parametrize("flavour", [beyond_ci("6"), "7"])
def test_a_compile_that_the_change_breaks_waits_for_a_slow_guard(with_bazel, tmp_path, flavour):
    ws = with_bazel(flavour)
    team = Team(ws, tmp_path, Version(greet="optional"), hook=False)
    ws.append("BUILD", 'cc_binary(name = "greets", srcs = ["greets.cc"], deps = [GREET])\n')
    ws.write({"BUILD": ws.read("BUILD").replace("GREET", '"//third_party/bzconf/deps:greet"')})
    ws.write({"greets.cc": "#include <greet.h>\nint main() { return greet(); }\n"})
    ws.bzconf()
    ws.bazel("build", "//:report", "//:greets")
    (guard,) = ws.root.glob(".bzconf/*/guard")
    guard.write_text("sleep 1\n" + guard.read_text())

    team.install_library(0)
    assert stops(ws, "build", "//:greets")
    team.install_library(1)
    ws.write(Version().files())  # HAVE_GREET is still defined, and the library is no longer a dep.
    assert stops(ws, "build", "//:report")
