"""A project brings its own bzconf. The index is a folder of wheels, and git is served on loopback."""

import functools
import http.server
import shutil
import subprocess
import sys
import threading

import pytest

import bzconf
from devenv import bare_machine, wheelhouse
from devenv.workspace import BZCONF, CHECKOUT, Workspace
from installs import commit_all

PIN = "third_party/bzconf-pin/pin.txt"
GIT = ("git", "-c", "user.name=Test", "-c", "user.email=test@localhost")
NEWER = "99.0.0"


def offline(ws, cache):
    bare_machine.with_wheels(ws)
    ws.env |= {"XDG_CACHE_HOME": str(cache), "BZCONF_CUDA": "0", "BZCONF_OFFER": "none"}
    ws.write({"bzconf.yaml": "uses: []\n", "main.cc": ""})
    return ws


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The URL of a repository of bzconf, whose version is newer than this one."""
    top = tmp_path_factory.mktemp("served")
    source = wheelhouse.copy_of_bzconf(top / "source")
    init = source / "tools/bzconf/__init__.py"
    init.write_text(init.read_text().replace(bzconf.__version__, NEWER))
    steps = "init -q", "add --all", "commit -qm One", "clone -q --bare . ../bzconf.git"
    for step in (*steps, "-C ../bzconf.git update-server-info"):
        subprocess.run([*GIT, *step.split()], cwd=source, check=True)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=top)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/bzconf.git", source
        server.shutdown()


@pytest.fixture(scope="module")
def pinned(tmp_path_factory, served):
    """A committed project, whose pin was made from a URL with a password."""
    folder = tmp_path_factory.mktemp("pinned")
    ws = offline(Workspace(folder), folder / "cache")
    assert "bzconf pin" not in ws.bzconf("init").stderr  # It has adopted bzconf before.
    commit_all(ws)
    ws.bzconf("pin", f"git+http://me:secret@{served[0]}")
    commit_all(ws)
    return ws


@pytest.fixture
def clone(ws, pinned):
    offline(ws, pinned.folder / "cache")
    shutil.rmtree(ws.root)
    subprocess.run(
        ["git", "clone", "-q", "-c", "core.autocrlf=true", pinned.root, ws.root], check=True
    )
    return ws


def test_a_pin_has_a_commit_and_a_hash_for_each_library_and_no_credential(pinned, served):
    commit = pinned.run("git", "-C", served[1], "rev-parse", "HEAD").stdout.strip()
    text = pinned.read(PIN)
    assert f"bzconf @ git+http://{served[0]}@{commit}\n" in text and "secret" not in text
    entries = [line for line in text.replace("\\\n", " ").splitlines() if "==" in line]
    assert {"click", "pyyaml", "py-rattler", "patchelf"} <= {e.partition("==")[0] for e in entries}
    assert all("--hash=sha256:" in entry for entry in entries)


def test_every_way_in_runs_the_pinned_bzconf_and_changes_no_committed_file(clone):
    for start in (["./configure.py"], [sys.executable, "configure.py"], BZCONF):
        assert clone.run(*start, "--version").stdout == f"bzconf {NEWER}\n"
    real = clone.script("real-bazel", 'echo "real $*"')
    done = clone.run("tools/bazel", "build", "a b", BAZEL_REAL=str(real))
    assert done.stdout == "real build a b\n" and "has configured" in done.stderr
    assert "Fetching" not in done.stderr and not clone.run("git", "status", "--short").stdout
    outside = clone.run("sh", "-c", "cd .. && workspace/configure.py generate --check")
    assert "up to date" in outside.stdout


def test_an_old_commit_runs_its_own_bzconf_and_keeps_an_answer_that_it_does_not_know(clone):
    clone.run("git", "checkout", "-q", "HEAD~")
    clone.write({".bzconf/answers.yaml": "version: 1\nanswers: {novelty: '3'}\n"})
    assert clone.bzconf("--version").stdout == f"bzconf {bzconf.__version__}\n"
    assert "kept for a later one" in clone.bzconf("--jobs=2").stderr
    assert "novelty: '3'" in clone.read(".bzconf/answers.yaml")
    clone.bzconf("--unset=novelty")
    assert "novelty" not in clone.read(".bzconf/answers.yaml")


@pytest.mark.parametrize("shell", ["busybox sh", "env BASH_COMPAT=3.2 bash --posix", "dash"])
def test_the_scripts_need_only_a_plain_shell(clone, shell):
    real = clone.script("real-bazel", 'echo "real $*"')
    for script in ("configure.py", "third_party/bzconf-pin/run"):
        assert NEWER in clone.run(*shell.split(), script, "--version").stdout
    done = clone.run(*shell.split(), "tools/bazel", "version", BAZEL_REAL=str(real))
    assert done.stdout == "real version\n"


def test_without_python_it_takes_that_of_uv_and_without_either_it_says_so(clone):
    (clone.bin / "python3").unlink()
    (clone.bin / "dirname").symlink_to(shutil.which("dirname"))
    managed = clone.home / "pythons/cpython-{}.{}.{}-linux-x86_64-gnu".format(*sys.version_info)
    (managed / "bin").mkdir(parents=True)
    (managed / "bin/python{}.{}".format(*sys.version_info)).symlink_to(sys.executable)
    clone.env |= {"PATH": str(clone.bin), "UV_PYTHON_INSTALL_DIR": str(managed.parent)}
    assert NEWER in clone.run("./configure.py", "--version", UV_PYTHON_DOWNLOADS="never").stdout
    (clone.bin / "uv").unlink()
    assert "install Python, or uv" in clone.run("./configure.py", code=1).stderr
    assert "needs Python 3.10" in clone.run("tools/bazel", "build", code=125).stderr


def test_install_fetches_the_pinned_patchelf(clone, pinned):
    assert "Fetching shipping" in clone.run("./configure.py", "install", code=2).stderr
    (folder,) = (path.parents[1] for path in pinned.folder.glob("cache/**/python/bzconf/pin"))
    code = f"""import sys; sys.path.insert(0, "{folder}")
from bzconf.pin import libraries; libraries.add_if_pinned("shipping")
from bzconf.shipping import prerequisites; print(prerequisites.patchelf())"""
    found = clone.run(sys.executable, "-I", "-S", "-c", code).stdout
    assert found.startswith(f"{pinned.folder}/cache/bzconf/python/")


def test_a_library_with_another_hash_is_refused_and_nothing_is_left(clone, tmp_path):
    clone.write({PIN: clone.read(PIN).replace("sha256:", "sha256:0000")})
    said = clone.run("./configure.py", code=1, XDG_CACHE_HOME=str(tmp_path)).stderr
    assert "HASHES" in said and "the fetch failed" in said
    assert not list((tmp_path / "bzconf/python").iterdir())


def test_a_source_that_cannot_be_pinned_changes_nothing(clone, served, tmp_path):
    for source, code, words in (
        ([], 1, "--vendor"),
        (["no such thing"], 2, "git+https://"),
        ([f"git+http://{served[0]}.gone"], 1, "cannot be taken from"),
        ([wheelhouse.copy_of_bzconf(tmp_path / "folder")], 2, "no commit and no hash"),
    ):
        assert words in clone.bzconf("pin", *source, code=code).stderr
    assert not clone.run("git", "status", "--short").stdout


def test_init_says_how_to_pin_and_keeps_a_configure_py_that_is_there(cpu_ws):
    cpu_ws.write({"configure.py": "theirs"})
    cpu_ws.offer("none")
    assert "bzconf pin git+URL" in cpu_ws.bzconf("init", "--uses=none").stderr
    assert cpu_ws.read("configure.py") == "theirs" and not (cpu_ws.root / PIN).exists()


@pytest.mark.beyond_ci
def test_init_pins_the_repository_that_bzconf_was_installed_from(ws, served, tmp_path):
    """git takes the name of a host that others could reach to the server on loopback."""
    offline(ws, tmp_path)
    (ws.root / "bzconf.yaml").unlink()
    ws.run("git", "config", "--global", f"url.http://{served[0]}.insteadOf", "https://git.test/b")
    install = ("install", "--no-deps", "--target", tmp_path / "site", "git+https://git.test/b")
    ws.run(sys.executable, "-m", "pip", *install)
    ws.run(sys.executable, "-m", "bzconf", "init", PYTHONPATH=str(tmp_path / "site"))
    assert "bzconf @ git+https://git.test/b@" in ws.read(PIN)
    assert NEWER in ws.bzconf("--version").stdout


def test_a_pin_of_0_5_still_starts_its_bzconf(ws, tmp_path):
    """The stored pin vendors a wheel that only answers with its arguments."""
    offline(ws, tmp_path)
    shutil.copytree(CHECKOUT / "tests/data/0.5/pinned", ws.root, dirs_exist_ok=True)
    assert ws.bzconf("build", "a b").stdout == "pinned: ['build', 'a b']\n"
