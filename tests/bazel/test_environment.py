"""A project brings its own compiler, CUDA and libraries. All of them are conda-forge's real ones."""

import re
import shutil
import sys
import zipfile

import pytest

from devenv import bare_machine, packages, wheelhouse
from devenv.bazel import bazel, usual_major
from devenv.workspace import Workspace
from installs import commit_all

CXX_OUTPUTS = ("greet", "greet_test", "plain_test")


@pytest.fixture
def user(tmp_path):
    """Makes a user, whose home has no bzconf. Each command of theirs sees no system compiler."""
    users = []

    def make(name, origin):
        ws = Workspace(tmp_path / name, bazel(usual_major()))
        users.append(ws)
        ws.use_bazelisk()
        bare_machine.with_downloads(ws)
        bare_machine.with_wheels(ws)
        ws.env |= {"USER": name, "PYTHONPATH": "", "PATH": f"{ws.env['PATH']}:/home/{name}/bin"}
        (ws.root / "MODULE.bazel").unlink()
        ws.run("git", "clone", "--quiet", origin.root, ".")
        return ws

    yield make
    for ws in users:
        ws.shut_down()


def bare(ws, *argv):
    return ws.run(*bare_machine.hiding(), *argv)


def processes(done):
    summary = re.search(r"INFO: \d+ process(?:es)?: (.*)\.", done.stderr)[1]
    return {kind: int(count) for count, kind in re.findall(r"(\d+) ([^,]+)", summary)}


def published(ws, files, tmp_path):
    bare_machine.with_downloads(ws)
    bare_machine.with_wheels(ws)
    ws.write({**files, ".gitignore": "/bazel-*\n"})
    ws.bzconf("init", "--offer=none")
    ws.bzconf("pin", "--vendor", wheelhouse.copy_of_bzconf(tmp_path / "source"))
    commit_all(ws)
    return ws


def newest_glibc(ws, name):
    versions = re.findall(r"\bGLIBC_2\.(\d+)", ws.run("objdump", "-T", f"bazel-bin/{name}").stdout)
    return max(map(int, versions))


@pytest.mark.parametrize("family", ["gcc", pytest.param("clang", marks=pytest.mark.beyond_ci)])
def test_two_users_of_bare_machines_share_every_action(ws, user, tmp_path, family):
    files = bare_machine.project() if family == "gcc" else bare_machine.clang_project()
    files["bzconf.yaml"] = files["bzconf.yaml"].replace(
        "baseline}", "baseline, cuda: true}" if family == "gcc" else "baseline}"
    )
    origin, cache = published(ws, files, tmp_path), f"--disk_cache={tmp_path}/shared"
    assert "://" not in origin.read("bzconf.lock")
    first, second = user("ada", origin), user("grace", origin)
    assert first.run(*bare_machine.hiding(), "gcc", "--version", code=None).returncode

    for one in (first, second):
        done = bare(one, "bazel", "test", "//...", cache)
        assert done.stdout.count("PASSED") == (3 if family == "gcc" else 2)
        assert not one.run("git", "status", "--short").stdout
    counts = processes(done)
    assert counts.pop("disk cache hit") >= 12 and counts.pop("internal")
    assert sum(counts.values()) == 1  # The guard's empty header, which is never cached.

    bare(second, "bazel", "clean")
    bare(second, "bazel", "build", *CXX_OUTPUTS)
    for name in CXX_OUTPUTS:
        ours, theirs = (one.root / "bazel-bin" / name for one in (first, second))
        assert ours.read_bytes() == theirs.read_bytes() and newest_glibc(first, name) <= 28
    first.append("bzconf.lock", "# As after a pull.\n")
    assert "bzconf.lock has changed" in first.bare_bazel("build", "//:greet", code=1).stderr
    version = "gcc 14" if family == "gcc" else "clang 19"
    assert bare(second, "bazel", "run", "//:greet").stdout == f"{version}, glibc 2.28\n"


@pytest.fixture
def locked(bws):
    bws.write(bare_machine.project())
    bws.offer("none")
    bare_machine.with_downloads(bws)
    return bws


def test_nothing_comes_from_the_system_and_cuda_is_fetched_only_where_it_is_on(ws, tmp_path):
    ws.write(bare_machine.project())
    ws.env |= {"XDG_CACHE_HOME": str(tmp_path), "CC": "clang-19", "CUDA_HOME": "/usr/local/cuda"}
    ws.env["PKG_CONFIG_PATH"] = "/usr/lib/x86_64-linux-gnu/pkgconfig"
    bare_machine.with_downloads(ws)
    ws.offer("none")
    checks = "checks: {have_expat_h: {header: expat.h}, have_resolv: {library: resolv}}\n"
    project = ws.read("bzconf.yaml") + checks
    ws.write({"bzconf.yaml": project})
    plan = ws.plan()
    assert plan["cc"]["version"].startswith("14.") and plan["environment"] == "locked"
    assert plan["checks"] == {"have_expat_h": False, "have_resolv": True}
    assert not list(tmp_path.glob("bzconf/environments/*/cuda"))
    assert "--environment system" in ws.bzconf("--cc=/usr/bin/gcc", code=1).stderr
    assert "has no linker gold" in ws.bzconf("--linker=gold", code=1).stderr

    # The system has the first by pkg-config, and the second by CMake too.
    ws.write({"bzconf.yaml": project.replace("[fmt]", "[fmt, expat, spdlog]")})
    said = ws.bzconf(code=1).stderr
    for name in ("expat", "spdlog"):
        assert f"add the package that has {name} to `packages`" in said
    assert ws.plan("--environment=system")["cc"]["version"].startswith("19.")


@pytest.mark.beyond_ci
def test_sanitizers_editors_and_a_bundle_work(locked, tmp_path):
    ws = locked
    ws.bzconf("--cuda-archs=8.0")
    for config in ("asan", "opt"):
        ws.bzconf("test", "//:greet_test", "//:plain_test", f"--config={config}")
    ws.bzconf("compile-commands")
    for source in ("words.cc", "plain.cc", "kernel.cu"):
        said = ws.run("clangd-19", f"--check={source}", "--check-lines=1").stderr
        assert "0 errors" in said
    said = ws.run("clangd-19", "--check=plain.cc", "--check-lines=1").stderr
    assert "-cxx-isystem" in said and "/usr/include/c++" not in said
    ws.bzconf("install", "--bundle", f"--prefix={tmp_path}/installed")
    hiding = bare_machine.hiding(ws.folder)
    assert ws.run(*hiding, tmp_path / "installed/bin/greet").stdout == "gcc 14, glibc 2.28\n"


@pytest.mark.beyond_ci
@pytest.mark.parametrize(("flavour", "cache"), [("6", "cache"), ("8", "my caché")])
def test_other_bazels_and_an_awkward_cache_folder_work(with_bazel, tmp_path, flavour, cache):
    ws = with_bazel(flavour)
    ws.write(bare_machine.project())
    ws.env["XDG_CACHE_HOME"] = str(tmp_path / cache)
    bare_machine.with_downloads(ws)
    ws.bzconf("--offer=none", "--cuda")
    assert ws.bazel("test", "//...").stdout.count("PASSED") == 3


@pytest.mark.beyond_ci
def test_conda_environments_at_two_paths_give_the_same_actions(locked, tmp_path):
    ws, keys = locked, []
    ws.write({"bzconf.yaml": "uses: [cuda]\ndependencies: [fmt]\n"})
    specs = ["gxx_linux-64=14", "sysroot_linux-64=2.28", "fmt", "cuda-nvcc-impl=12.9"]
    (tmp_path / ".pixi/envs").mkdir(parents=True)
    (tmp_path / ".pixi/envs/default").symlink_to(packages.conda("with-fmt-elsewhere", specs))
    for folder in (packages.conda("with-fmt", specs), tmp_path):
        ws.bzconf("--environment", folder, "--cuda-archs=8.0")
        done = ws.bazel("test", "//...", f"--disk_cache={tmp_path}/shared")
        ws.bazel("clean")
        keys.append(processes(done))
    assert keys[1]["disk cache hit"] >= 12 and keys[1].get("linux-sandbox") == 1


@pytest.mark.beyond_ci
def test_a_cuda_library_of_the_environment_is_found_and_a_missing_one_is_named(locked):
    ws = locked
    changes = {"fmt >=11": "fmt, libcurand-dev", "[fmt]": "[fmt, curand]"}
    ws.write(bare_machine.project("curand", changes))
    ws.write(
        {"random.cc": "#include <curand.h>\nint main() { int v; return curandGetVersion(&v); }"}
    )
    ws.append("BUILD", 'cc_test(name = "random", srcs = ["random.cc"], deps = [CURAND])')
    ws.write({"BUILD": ws.read("BUILD").replace("CURAND", '"//third_party/bzconf/deps:curand"')})
    ws.bzconf("--cuda-archs=8.0")
    ws.bazel("test", "//:random")
    assert "/bzconf/environments/" not in ws.bazel("aquery", "deps(//:random)").stdout
    ws.write({"bzconf.yaml": ws.read("bzconf.yaml").replace("curand]", "cublas]")})
    assert "add libcublas-dev to `packages`" in ws.bzconf(code=1).stderr


@pytest.mark.beyond_ci
def test_pip_builds_an_sdist_with_the_environments_bazel(ws, tmp_path):
    changes = {"fmt >=11": "fmt, bazel 7.7.1", '  cuda: "12.9"\n': ""}
    ws.write(bare_machine.project("bazel", changes))
    ws.write({"pyproject.toml": PYPROJECT})
    ws.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    bare_machine.with_downloads(ws)
    # There is no registry here, so that Bazel needs the same modules as the tests' own.
    shutil.copy(bazel(7).parents[1] / "offline.bazelrc", ws.home / ".bazelrc")
    ws.append(ws.home / ".bazelrc", "startup --max_idle_secs=20\n")
    ws.bzconf("generate")
    ws.run(sys.executable, "-m", "build", "--no-isolation", "--skip-dependency-check", "--sdist")
    wheel = ("wheel", "--no-build-isolation", "--no-deps", "--no-index", "dist/greet-1.tar.gz")
    bare(ws, sys.executable, "-m", "pip", *wheel)
    (built,) = ws.root.glob("greet-1-*.whl")
    zipfile.ZipFile(built).extractall(tmp_path / "site")
    (program := tmp_path / "site/greeting/greet").chmod(0o755)
    said = ws.run(*bare_machine.hiding(tmp_path / "cache"), program).stdout
    assert said == "gcc 14, glibc 2.28\n"


PYPROJECT = """[build-system]
requires = ["bzconf"]
build-backend = "bzconf.backend"
[project]
name = "greet"
version = "1"
[tool.bzconf]
targets = {greeting = ["//:greet"]}
"""
