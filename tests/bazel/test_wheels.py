"""The build backend, under real frontends, judged by importing what they installed."""

import os
import shutil
import sys
import sysconfig
import tarfile
import zipfile

import pytest

import installs
from devenv import packages, wheelhouse
from devenv.workspace import CHECKOUT
from installs import DEPS

PIP = (sys.executable, "-m", "pip")
PYTHON = "cp{0}{1}-cp{0}{1}".format(*sys.version_info)
SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)

PROJECT = {
    "pyproject.toml": """[build-system]
requires = ["bzconf"]
build-backend = "bzconf.backend"
[project]
name = "My.Op"
version = "1.0"
scripts = {myop = "myop:main"}
[tool.bzconf]
packages = ["src/myop"]
targets = {myop = ["//:_core"]}
""",
    "bzconf.yaml": "uses: []\ndefaults: {offer: [none]}\ndependencies: [python, outer]",
    "BUILD": 'load("//third_party/bzconf:defs.bzl", "python_extension")\n'
    f'python_extension(name = "_core", srcs = ["core.cc"], deps = ["{DEPS}:outer"])',
    "core.cc": """#include <Python.h>
#include <outer.h>
#include <iostream>
#include <sstream>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_core"};
PyMODINIT_FUNC PyInit__core() {
  std::ostringstream text;
  text << outer() * 0.5 << " " << OuterFile();
#ifdef __AVX2__
  text << " avx2";
#endif
#ifndef NDEBUG
  text << " debug";
#endif
  PyObject* made = PyModule_Create(&module);
  PyModule_AddStringConstant(made, "text", text.str().c_str());
  return made;
}""",
    "src/myop/__init__.py": "from . import _core\ndef main(): print(_core.text)\n",
    "src/myop/__pycache__/old.pyc": "",
}
SAID = "2.5 include0/outer.h\n"
HEADER = "inline const char* OuterFile() { return __FILE__; }\n"


@pytest.fixture(scope="session")
def offline(tmp_path_factory):
    """The flags with which a frontend finds this bzconf, and all that it needs."""
    own = wheelhouse.of_bzconf(tmp_path_factory.mktemp("wheelhouse"))
    return ("--no-index", f"--find-links={own}", f"--find-links={wheelhouse.of_requirements()}")


def add_outer(ws, prefix, cc="gcc"):
    installs.library(prefix, "inner", 1, cc=cc)
    installs.described(prefix, "outer", 4, header=HEADER, needs=(prefix, "inner"), cc=cc)
    ws.env["PKG_CONFIG_PATH"] = f"{prefix}/lib/pkgconfig"


@pytest.fixture
def project(bws):
    bws.write(PROJECT)
    add_outer(bws, bws.home / "private")
    return bws


def new_venv(ws, name, like=None):
    """It has the packages of the venv `like`, as hard links where they can be."""
    ws.run(sys.executable, "-m", "venv", "--without-pip", folder := ws.home / name)
    if like:
        is_near = like.stat().st_dev == folder.stat().st_dev
        ws.run("cp", "-al" if is_near else "-a", f"{like}/{SITE}/.", folder / SITE)
    return folder / "bin/python"


def pip_wheel(ws, *settings, **env):
    shutil.rmtree(ws.home / "dist", ignore_errors=True)
    arguments = ("wheel", "-v", "--no-build-isolation", "--no-deps", "-w", ws.home / "dist", ".")
    done = ws.run(*PIP, *arguments, *(f"-C{one}" for one in settings), **env)
    return next((ws.home / "dist").iterdir()), done.stdout + done.stderr


def checkout(ws):
    """All but the record of proofs."""
    passing = ("cache", "config.log", "lock", "shipment.bzl")
    paths = [path for path in ws.root.rglob("*") if path.is_file() and path.name not in passing]
    return {path: path.read_bytes() for path in paths}


def test_the_jax_example_computes_in_a_second_venv_once_all_else_is_gone(bws, offline):
    shutil.copytree(CHECKOUT / "examples/jax_op", bws.root, dirs_exist_ok=True)
    python = new_venv(bws, "second", packages.python_with_jax())
    # The first venv is pip's isolated one, which gets its own JAX and is removed after the build.
    done = bws.run(*PIP, "--python", python, "install", "-v", *offline, ".", PIP_NO_COMPILE="0")
    assert "It needs any x86_64 CPU" in done.stderr + done.stdout

    bws.bazel("clean")
    done = bws.run(python, "use.py", PYTHONPATH="", PYTHONPYCACHEPREFIX="")
    assert done.stdout == "[0. 3. 6. 9.]\n"


def test_for_glibc_2_28_the_wheel_is_manylinux_and_imports_on_nehalem(project, gcc_14):
    ws = project
    wheel, said = pip_wheel(ws, "glibc=2.28", f"cc={gcc_14}")
    assert wheel.name == f"my_op-1.0-{PYTHON}-manylinux_2_28_x86_64.whl"
    assert f"Copied {ws.home}/private/lib/libinner.so, whose licence applies." in said
    assert not (ws.root / "third_party").exists() and not (ws.root / ".bazelrc").exists()

    shutil.rmtree(ws.home / "private")
    scripts = sysconfig.get_path("scripts")
    repair = ("repair", "--plat=manylinux_2_28_x86_64", "-w", ws.home / "repaired", wheel)
    ws.run(sys.executable, "-m", "auditwheel", *repair, PATH=f"{scripts}:/usr/bin")
    ws.bzconf("audit", wheel)
    python = new_venv(ws, "venv")
    ws.run(*PIP, "--python", python, "install", "--no-index", wheel)
    emulated = ("qemu-x86_64", "-cpu", "Nehalem", python, python.with_name("myop"))
    assert ws.run(*emulated).stdout == SAID


def test_another_wheels_library_is_found_beside_the_wheel_in_any_venv(project):
    ws, wheels = project, []
    for name in ("one", "two"):  # Each build has an environment of its own, as under pip.
        site = ws.home / name
        add_outer(ws, site / "vendor")
        ws.write({site / "vendor-1.dist-info/METADATA": "Name: vendor\nVersion: 1\n"})
        ws.write(
            {
                site
                / "vendor-1.dist-info/RECORD": "vendor/lib/libouter.so,,\nvendor/lib/libinner.so,,\n"
            }
        )
        env = {"PYTHONPATH": f"{ws.env['PYTHONPATH']}:{site}", "SOURCE_DATE_EPOCH": "1700000000"}
        wheel, said = pip_wheel(ws, "cpu=avx2", **env)
        wheels.append(wheel.read_bytes())
    assert wheels[0] == wheels[1] and wheel.name == f"my_op-1.0-{PYTHON}-linux_x86_64.whl"
    assert "from vendor, which is not among the `dependencies`" in said
    with zipfile.ZipFile(wheel) as archive:
        assert [n for n in archive.namelist() if "dist-info" not in n] == [
            "myop/__init__.py",
            "myop/_core.so",
        ]
        assert os.fsencode(ws.folder) not in archive.read("myop/_core.so")
        archive.extractall(moved := site.rename(ws.home / "moved"))
    code = "import myop; myop.main()"
    done = ws.run(
        "qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", code, PYTHONPATH=str(moved)
    )
    assert done.stdout == SAID.replace("\n", " avx2\n")


def test_uv_installs_an_editable_wheel_that_follows_the_python_source(project, offline):
    project.bzconf("--cpu=avx2")  # The wheel neither takes this configuration nor changes it.
    before, python = checkout(project), new_venv(project, "venv")
    project.run(
        sys.executable,
        "-m",
        "uv",
        "pip",
        "install",
        "--python",
        python,
        *offline,
        "-e",
        ".",
        PYTHONPATH="",
    )
    assert checkout(project) == before
    project.append("src/myop/__init__.py", "print('edited')\n")
    assert project.run(python.with_name("myop")).stdout == "edited\n" + SAID


def test_build_makes_the_wheel_from_an_sdist_of_what_git_does_not_ignore(project):
    ws = project
    ws.write(
        {
            ".gitignore": "/secret\n",
            "secret": "",
            "MODULE.bazel": ws.read("MODULE.bazel").replace('"bzconf"', '"p", version = "2.1"', 1),
        }
    )
    ws.write(
        {
            "pyproject.toml": ws.read("pyproject.toml").replace(
                'version = "1.0"', 'dynamic = ["version"]'
            )
        }
    )
    (ws.root / "bazel-bin").symlink_to(ws.home)
    ws.run("git", "init")
    ws.run(
        sys.executable,
        "-m",
        "build",
        "--no-isolation",
        "--skip-dependency-check",
        TMPDIR=str(ws.system),
    )
    assert not os.listdir(ws.system)
    with tarfile.open(ws.root / "dist/my_op-2.1.tar.gz") as sdist:
        names = {member.name.partition("/")[2] for member in sdist if not member.isdir()}
    assert names == {*PROJECT, ".gitignore", "MODULE.bazel", "PKG-INFO"} - {
        "src/myop/__pycache__/old.pyc"
    }
    with zipfile.ZipFile(ws.root / f"dist/my_op-2.1-{PYTHON}-linux_x86_64.whl") as archive:
        archive.extractall(ws.home / "site")
    assert (
        ws.run(
            sys.executable, "-c", "import myop; myop.main()", PYTHONPATH=str(ws.home / "site")
        ).stdout
        == SAID
    )


def test_a_refusal_reaches_pips_user_as_its_cause_and_fix(project):
    shutil.rmtree(project.home / "private")
    done = project.run(*PIP, "wheel", "--no-build-isolation", "--no-deps", ".", code=1)
    assert "error: " in done.stderr and "outer" in done.stderr and "Fix: " in done.stderr
    assert "Traceback" not in done.stderr
