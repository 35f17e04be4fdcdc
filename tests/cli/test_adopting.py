"""`init` in a workspace that has files already, and bzconf's versions."""

import os

import pexpect
import pytest

import bzconf
from devenv.workspace import BZCONF

pytestmark = pytest.mark.quick

HOOK_FILES = {"tools/bazel", "tools/bazel.bat", "tools/.gitattributes"}
RC = "third_party/bzconf/bazelrc"


@pytest.fixture
def plain(ws):
    ws.write({"main.cc": ""})
    ws.offer("none")
    return ws


def files(ws):
    found = {path for path in ws.root.rglob("*") if path.is_file()}
    return {str(path.relative_to(ws.root)): path.read_bytes() for path in found}


def test_a_dry_run_of_init_shows_all_that_it_writes(plain):
    before = files(plain)
    shown = plain.bzconf("init", "--uses=none", "--dry-run").stdout
    assert files(plain) == before
    plain.bzconf("init", "--uses=none")
    committed = {name for name in files(plain).keys() - before if not name.startswith(".bzconf/")}
    assert {"tools/bazel", "bzconf.yaml", ".bazelrc", RC} <= committed
    assert not [name for name in committed if name not in shown]
    assert os.access(plain.root / "tools/bazel", os.X_OK) and "uses: []" in plain.read(
        "bzconf.yaml"
    )


def test_init_in_an_adopted_workspace_adds_only_the_hook(plain):
    plain.bzconf("init", "--no-hook", "--uses=none")
    before = files(plain)
    plain.bzconf("init")
    changed = {name for name, content in files(plain).items() if before.get(name) != content}
    assert {name for name in changed if not name.startswith(".bzconf/")} == HOOK_FILES
    assert "write `uses: [cuda]`" in plain.bzconf("init", "--uses=cuda", code=2).stderr


def test_a_hook_of_the_projects_own_is_kept_and_the_line_to_add_is_printed(plain):
    plain.write({"tools/bazel": "#!/bin/sh\n"})
    said = " ".join(plain.bzconf("init", "--uses=none").stderr.split())
    assert "/bzconf-hook" in said and plain.read("tools/bazel") == "#!/bin/sh\n"


def test_a_project_for_a_newer_bzconf_says_to_upgrade_whatever_else_it_has(plain):
    plain.write({"bzconf.yaml": 'novelty: 1\nrequires: {unheard: 1, bzconf: ">=99"}\n'})
    for command in ([], ["generate"], ["init"], ["--cpu=avx"]):
        said = plain.bzconf(*command, code=1).stderr
        assert "requires bzconf >=99" in said and "upgrade bzconf" in said
    plain.write({"bzconf.yaml": f'requires: {{bzconf: ">={bzconf.__version__}"}}\n'})
    plain.bzconf("generate")


def test_a_package_is_never_downgraded_and_an_upgrade_says_what_it_rewrote(plain):
    plain.write({"bzconf.yaml": "uses: []\n"})
    plain.bzconf()
    text = plain.read(RC)
    plain.write({RC: text.replace(bzconf.__version__, "99.0.0")})
    before = files(plain)
    for command in ([], ["generate"], ["--fresh"]):
        assert "upgrade bzconf to 99.0.0" in plain.bzconf(*command, code=1).stderr
    assert all(files(plain)[name] == before[name] for name in before if "third_party" in name)
    for command in ([], ["generate"]):
        plain.write({RC: text.replace(bzconf.__version__, "0.3.9")})
        assert "rewrites the committed files" in " ".join(plain.bzconf(*command).stderr.split())
        assert plain.read(RC) == text


def test_a_changed_option_is_reported_as_a_change_to_the_rc_file(plain):
    plain.write({"bzconf.yaml": "uses: []\noptions: {fast: }\n"})
    plain.bzconf()
    assert "Wrote .bzconf/bazelrc, .bzconf/answers.yaml\n" in plain.bzconf("--fast").stdout


def test_git_takes_the_package_for_generated(plain):
    plain.bzconf("generate")
    plain.run("git", "init")
    said = plain.run("git", "check-attr", "linguist-generated", "third_party/bzconf/cc/BUILD")
    assert said.stdout.endswith(": set\n")


@pytest.mark.parametrize("attributes", [None, "*.png binary", "* text=auto\r\n"])
def test_a_checkout_with_windows_line_ends_keeps_its_hook_and_its_package(plain, attributes):
    plain.write({"tools/.gitattributes": attributes} if attributes else {})
    plain.bzconf("init", "--uses=none")
    plain.run("sh", "-c", "git init && git add --all && rm -r third_party tools/bazel *.yaml *.py")
    plain.run("git", "-c", "core.autocrlf=true", "checkout", ".")
    assert b"\r" in files(plain)[RC] and b"\r" not in files(plain)["tools/bazel"]
    assert b"\r" not in files(plain)["configure.py"]
    assert (attributes or "").strip() in plain.read("tools/.gitattributes")
    plain.bzconf("--check")


def test_on_a_terminal_init_asks_what_the_project_uses(plain):
    child = pexpect.spawn(BZCONF[0], [*BZCONF[1:], "init"], cwd=plain.root, env=plain.env)
    for reply in ("cudda", "dispatch"):
        child.expect("does the project use", timeout=120)
        child.sendline(reply)
    assert b"did you mean cuda" in child.before
    child.expect("Compiler", timeout=120)
    child.close()
    assert "uses: [dispatch]" in plain.read("bzconf.yaml")
