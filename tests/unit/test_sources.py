"""Which files an sdist and a wheel publish, and under which version. git is real."""

import os
import shutil

import pytest

from bzconf.base.errors import BzconfError
from bzconf.shipping import pyproject
from bzconf.shipping.sources import Sources
from bzconf.shipping.tree import Tree
from installs import commit_all

pytestmark = pytest.mark.quick

PROJECT = '[project]\nname = "p"\nversion = "1"\n[tool.bzconf]\npackages = ["src/p"]\n'
DYNAMIC = PROJECT.replace('version = "1"', 'dynamic = ["version"]')
TRACKED = {".gitignore", "MODULE.bazel", "pyproject.toml", "src/p/__init__.py"}
GIT = ("git", "-c", "user.name=t", "-c", "user.email=t@t", "-c", "protocol.file.allow=always")


@pytest.fixture
def loose(ws, monkeypatch):
    monkeypatch.setenv("HOME", str(ws.home))
    ws.write({"pyproject.toml": PROJECT, "src/p/__init__.py": "", ".gitignore": ".env\n*.key\n"})
    return ws


@pytest.fixture
def clone(loose):
    commit_all(loose)
    return loose


def sources(ws):
    return Sources(pyproject.read(ws.root, ws.root), ws.root)


def sdist(ws):
    return {path.partition("/")[2] for path in sources(ws).sdist().items} - {"PKG-INFO"}


def wheel(ws):
    sources(ws).add_packages(tree := Tree())
    return {path: item.read() for path, item in tree}


def refusal(function, ws):
    with pytest.raises(BzconfError) as caught:
        function(ws)
    return caught.value.summary


def version(ws, local=""):
    return str(pyproject.read(ws.root, ws.root, local).metadata.version)


def unpack(ws):
    """Makes the workspace an unpacked sdist of itself."""
    tree, ws.root = sources(ws).sdist(), ws.home / "unpacked"
    ws.write({path.partition("/")[2]: item.read() for path, item in tree})


def add_private_files(ws):
    names = (".env", "user.bazelrc", "a.key", "src/p/.env", "src/p/b.key", "old/p-0.9.tar.gz")
    ws.write(dict.fromkeys([*names, "tree/.bzconf/answers.yaml", "venv/pyvenv.cfg"], "secret"))
    for nested in ("nested", "src/p/nested"):
        ws.write({f"{nested}/file": "secret"})
        ws.run("git", "init", nested)


def test_an_sdist_holds_what_git_tracks_and_names_what_it_leaves_out(loose):
    loose.write({"dist/kept.js": "", "größe\n.txt": "", "PKG-INFO": "Version: 0"})
    commit_all(loose)
    add_private_files(loose)
    (loose.root / "outside").symlink_to(loose.home)
    assert sdist(loose) == {*TRACKED, "dist/kept.js", "größe\n.txt"}
    tree = sources(loose).sdist()
    assert "leaves out old/p-0.9.tar.gz, outside, user.bazelrc." in tree.warnings[0]
    assert tree.items["p-1/PKG-INFO"].read().startswith(b"Metadata-Version: 2.2\n")


def test_outside_a_repository_what_looks_private_stays_behind(loose):
    add_private_files(loose)
    loose.write({".bazelrc": "", "src/.gitignore": "!open.key", "src/open.key": "", ".ssh/id": ""})
    assert sdist(loose) == {*TRACKED, ".bazelrc", "src/.gitignore", "src/open.key"}
    assert set(wheel(loose)) == {"p/__init__.py"}


def test_a_wheel_holds_new_files_and_no_ignored_ones(clone):
    add_private_files(clone)
    clone.write({"src/p/new.py": "", "src/p/__pycache__/new.pyc": ""})
    sources(clone).add_packages(tree := Tree())
    assert set(tree.items) == {"p/__init__.py", "p/new.py"}
    assert "leaves out src/p/.env, src/p/b.key, src/p/nested/file," in tree.warnings[0]


def test_include_adds_to_both_and_exclude_wins_in_the_sdist(loose):
    loose.write({"data/large": "", "src/p/.tracked": ""})
    loose.append("pyproject.toml", 'sdist = {include = ["*.key"], exclude = ["data/**", "no.*"]}')
    commit_all(loose)
    loose.write({"src/p/public.key": "", "no.key": "", ".bzconf/a.key": ""})
    assert sdist(loose) == {*TRACKED, "src/p/public.key", "src/p/.tracked"}
    expected = {"p/__init__.py", "p/public.key", "p/.tracked"}
    assert set(wheel(loose)) == expected
    unpack(loose)
    assert set(wheel(loose)) == expected


def test_an_ignored_package_is_taken_since_it_is_named(clone):
    clone.append(".gitignore", "/made\n")
    clone.write({"pyproject.toml": PROJECT.replace("src/p", "made/q")})
    clone.write({"made/q/a.py": "", "made/q/.env": ""})
    assert set(wheel(clone)) == {"q/a.py"}
    assert "would lack made/q," in refusal(sdist, clone)


@pytest.mark.parametrize("target", ["../../../home/secret", "../../.env"])
def test_a_link_publishes_no_private_file_unless_it_is_named(loose, target):
    loose.write({".env": "secret", loose.home / "secret": "secret"})
    (loose.root / "src/p/link").symlink_to(target)
    commit_all(loose)
    for function in (sdist, wheel):
        assert "the link src/p/link leads to" in refusal(function, loose)
    loose.append("pyproject.toml", 'sdist.include = ["src/p/link"]')
    assert wheel(loose)["p/link"] == b"secret"
    assert sources(loose).sdist().items["p-1/src/p/link"].read() == b"secret"


def test_a_link_to_a_tracked_folder_brings_only_what_is_not_ignored(loose):
    loose.write({"data/table": "rows", "data/.env": "secret"})
    (loose.root / "src/p/data").symlink_to("../../data")
    commit_all(loose)
    assert wheel(loose) == {"p/__init__.py": b"", "p/data/table": b"rows"}
    assert sources(loose).sdist().items["p-1/src/p/data"].link == "../../data"


def test_a_project_in_a_larger_repository_gets_the_licence_that_it_links_to(loose):
    loose.write({loose.folder / "COPYING": "free"})
    (loose.root / "COPYING").symlink_to("../COPYING")
    loose.run("git", "init", "..")
    loose.run("git", "add", "..")
    loose.write({"PKG-INFO": "", "src/p/.env": ""})  # A stray one makes no sdist of it.
    assert set(wheel(loose)) == {"p/__init__.py"}
    assert sources(loose).sdist().items["p-1/COPYING"].read() == b"free"


def test_a_submodule_is_taken_and_must_be_checked_out(clone):
    clone.run("git", "clone", ".", other := clone.home / "other")
    clone.run(*GIT, "submodule", "add", other, "sub")
    clone.write({"sub/untracked": ""})
    assert sdist(clone) == {*TRACKED, ".gitmodules", *(f"sub/{name}" for name in TRACKED)}
    clone.run("git", "submodule", "deinit", "--force", "sub")
    assert "the submodule sub is not checked out" in refusal(sdist, clone)
    clone.append("pyproject.toml", 'sdist.exclude = ["sub/**"]')
    assert sdist(clone) == {*TRACKED, ".gitmodules"}


def test_a_sparse_checkout_is_refused(loose):
    loose.write({"docs/a": ""})
    commit_all(loose)
    loose.run("git", "sparse-checkout", "set", "src")
    assert "sparse checkout lacks docs/a" in refusal(sdist, loose)


@pytest.mark.parametrize("function", [sdist, wheel])
@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("PATH", "/absent", "without git there is no telling"),
        ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1", "dubious ownership"),
    ],
)
def test_where_git_cannot_answer_nothing_is_published(
    clone, monkeypatch, function, name, value, words
):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv(name, value)
    assert words in refusal(function, clone)


def test_a_hook_of_another_repository_changes_nothing(clone, monkeypatch):
    clone.run("git", "init", clone.home)
    monkeypatch.setenv("GIT_DIR", str(clone.home / ".git"))
    assert sdist(clone) == TRACKED


def test_another_kind_of_repository_gets_no_sdist(loose):
    (loose.root / ".hg").mkdir()
    assert "another kind of repository" in refusal(sdist, loose)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ('sdist.exclude = ["MODULE.*"]', "would lack MODULE.bazel"),
        ('sdist.include = ["gen/**"]', "'gen/**' in `sdist.include` matches no file"),
        ('sdist.include = ["../x"]', "is no pattern"),
        ('sdist.includes = ["x"]', "did you mean"),
        ('sdist = ["x"]', "is no table"),
        ("abi3 = 3.10", "`abi3` is 3.1, which is no version of Python in quotes"),
        ("version = {git = true}", "has a `version`, and so has [project]"),
    ],
)
def test_a_bad_table_is_refused(clone, more, words):
    clone.append("pyproject.toml", more)
    with pytest.raises(BzconfError) as caught:
        sdist(clone)
    assert words in f"{caught.value.cause} {caught.value.fix}"


def test_a_repository_that_tracks_nothing_yet_gets_no_empty_sdist(loose):
    loose.run("git", "init")
    assert "would lack MODULE.bazel, pyproject.toml, src/p," in refusal(sdist, loose)


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ('module(version = "1.34.5.bcr.1")', "1.34.5.post1"),
        ('module(version = "2.0.0-rc1")', "2.0.0rc1"),
        ('module(version = "0.0.0-20220923-a547704")', "0.0.0+20220923.a547704"),
        ('V = "1.2"\nmodule(version = V)', "1.2"),
        ('A = 3\nV = "%d.%s" % (A, "4")\nmodule(version = V + ".{}".format(5))', "3.4.5"),
        ('P = ["1", "7"]\nmodule(version = ".".join(P))', "1.7"),
    ],
)
def test_the_modules_version_gets_pythons_form(loose, module, expected):
    loose.write({"pyproject.toml": DYNAMIC, "MODULE.bazel": module})
    assert version(loose) == expected


def test_a_version_that_cannot_be_worked_out_is_refused(loose):
    loose.write({"pyproject.toml": DYNAMIC, "MODULE.bazel": 'module(version = max("1", "2"))'})
    assert "MODULE.bazel:1: bzconf cannot work out the module's version" in refusal(version, loose)


def test_a_version_from_a_file_takes_a_local_version_and_must_be_in_the_sdist(clone):
    clone.write({"pyproject.toml": DYNAMIC + 'version.file = "VERSION"', "VERSION": "v1.5\r\n"})
    assert version(clone, "cu129") == "1.5+cu129"
    assert "cannot be a local version" in refusal(lambda ws: version(ws, "a b"), clone)
    assert "would lack VERSION" in refusal(sdist, clone)


def test_a_version_from_git_survives_in_an_sdist_that_lies_in_another_repository(loose):
    ws = loose
    ws.write({"pyproject.toml": DYNAMIC + "version.git = true"})
    assert "neither a clone nor an sdist" in refusal(version, ws)
    commit_all(ws)
    assert "no tag such as v1.0" in refusal(version, ws)
    ws.run("git", "tag", "v1.2.3")
    assert version(ws) == "1.2.3"
    ws.run(*GIT, "commit", "--allow-empty", "-m.")
    ws.run("git", "tag", "nightly")
    expected = "1.2.4.dev1+g" + ws.run("git", "rev-parse", "--short", "HEAD").stdout.strip()
    assert version(ws, "cu129") == f"{expected}.cu129"
    ws.append("src/p/__init__.py", "edited = True")
    shutil.copytree(ws.root / ".git", ws.home / ".git")
    unpack(ws)
    assert os.path.exists(ws.root / "PKG-INFO") and version(ws) == f"{expected}.dirty"
