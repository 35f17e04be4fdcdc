"""The build backend, under real frontends, judged by importing what they installed."""

import os
import re
import shutil
import sys
import sysconfig
import tarfile
import zipfile

import pytest

import installs
from devenv import packages, wheelhouse
from devenv.workspace import CHECKOUT
from gpus import cuda_code

PIP = (sys.executable, "-m", "pip")
PYTHON = "cp{0}{1}-cp{0}{1}".format(*sys.version_info)
SITE = "lib/python{}.{}/site-packages".format(*sys.version_info)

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
    installs.copy_case(bws, "extension_with_private_library")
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
    required = '[project]\ndependencies = ["vendor"]'
    ws.write({"pyproject.toml": ws.read("pyproject.toml").replace("[project]", required)})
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
        wheel, _ = pip_wheel(ws, "cpu=avx2", **env)
        wheels.append(wheel.read_bytes())
    assert wheels[0] == wheels[1] and wheel.name == f"my_op-1.0-{PYTHON}-linux_x86_64.whl"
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


def test_an_editable_install_follows_the_source_and_reruns_only_what_changed(project, offline):
    ws = project
    ws.bzconf("--cpu=avx2")  # The wheel neither takes this configuration nor changes it.
    before, python = checkout(ws), new_venv(ws, "venv")
    install = (sys.executable, "-m", "uv", "pip", "install", "-v", "--python", python, *offline)
    ws.run(*install, "-e", ".", PYTHONPATH="")
    assert checkout(ws) == before
    assert not (ws.home / "venv" / SITE / "my_op.libs").exists()
    ws.append("src/myop/__init__.py", "print('edited')\n")
    assert ws.run(python.with_name("myop")).stdout == "edited\n" + SAID

    ws.write({"half.cc": "double Half() { return 1.5; }"})
    said = ws.run(*install, "--reinstall", "-e", ".", PYTHONPATH="").stderr
    assert re.search(r"INFO: \d+ processes: \d+ internal, 2 [\w-]+\.", said)  # A compile, a link.
    assert ws.run(python.with_name("myop")).stdout == "edited\n" + SAID.replace("2.5", "7.5")


@pytest.mark.beyond_ci
def test_the_pytorch_example_is_an_abi3_manylinux_wheel_with_its_kernel(bws, offline, gcc_14):
    ws, offline = bws, (*offline, f"--find-links={wheelhouse.of_torch()}")
    shutil.copytree(CHECKOUT / "examples/torch_op", ws.root, dirs_exist_ok=True)
    installs.commit_all(ws)
    ws.run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "--skip-dependency-check")
    ws.env |= {"PYTHONPATH": "", "TORCH_CUDA_ARCH_LIST": "8.0 9.0+PTX"}
    settings = ("-Cglibc=2.28", f"-Ccc={gcc_14}")
    sdist = "dist/torch_op-1.0.tar.gz"
    said = ws.run(*PIP, "wheel", "-v", "--no-deps", *offline, *settings, sdist).stderr
    assert re.search(r"CUDA +13.0\s+\(\S+/site-packages/nvidia/cu13\)", said)

    python = new_venv(ws, "second")
    wheel = "torch_op-1.0-cp310-abi3-manylinux_2_28_x86_64.whl"
    ws.run(*PIP, "--python", python, "install", "--no-compile", *offline, wheel)
    assert ws.run(python, "use.py").stdout == "[0.0, 3.0, 6.0, 9.0]\nCUDA kernel: True\n"
    assert cuda_code(ws, ws.home / "second" / SITE / "torch_op/_core.so") == [["80", "90"], ["90"]]


def test_build_makes_the_wheel_from_an_sdist_of_what_git_tracks(project):
    ws = project
    dynamic = ws.read("pyproject.toml").replace('version = "1.0"', 'dynamic = ["version"]')
    ws.write({".gitignore": ".env\n", "pyproject.toml": dynamic + "version = {git = true}\n"})
    installs.commit_all(ws)
    ws.run("git", "tag", "v2.1")
    tracked = set(ws.run("git", "ls-files").stdout.split())
    ws.write({"src/myop/.env": "", "user.bazelrc": ""})
    (ws.root / "bazel-bin").symlink_to(ws.home)
    arguments = ("--no-isolation", "--skip-dependency-check")
    ws.run(sys.executable, "-m", "build", *arguments, TMPDIR=str(ws.system))
    assert not os.listdir(ws.system)
    with tarfile.open(ws.root / "dist/my_op-2.1.tar.gz") as sdist:
        names = {member.name.partition("/")[2] for member in sdist if not member.isdir()}
    assert names == {*tracked, "PKG-INFO"}
    with zipfile.ZipFile(ws.root / f"dist/my_op-2.1-{PYTHON}-linux_x86_64.whl") as archive:
        archive.extractall(site := ws.home / "site")
    code = "import myop; myop.main()"
    assert ws.run(sys.executable, "-c", code, PYTHONPATH=str(site)).stdout == SAID


def test_a_kernel_that_only_registers_itself_is_in_an_abi3_wheel(bws, cuda_13):
    ws = bws
    installs.copy_case(ws, "self_registering_kernel")
    ws.write({".gitignore": "*.bin\nsecret.txt", "data/named.bin": "", "data/secret.txt": ""})
    installs.commit_all(ws)
    env = {"CUDA_HOME": str(cuda_13), "TORCH_CUDA_ARCH_LIST": "8.0;9.0+PTX"}
    said = ws.run(*PIP, "wheel", "--no-build-isolation", ".", code=1, **env).stderr
    assert "//:data would put data/secret.txt into the wheel" in said
    (ws.root / "data/secret.txt").unlink()
    wheel, _ = pip_wheel(ws, "local-version=cu130", **env)
    assert wheel.name == "registry-1.2+cu130-cp310-abi3-linux_x86_64.whl"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := ws.home / "site")
    assert sorted(os.listdir(site / "data/data")) == ["named.bin", "table.txt"]
    assert cuda_code(ws, site / "registry.so") == [["80", "90"], ["90"]]
    code = "import registry; print(registry.total, hex(registry.limited_api))"
    assert ws.run(sys.executable, "-c", code, PYTHONPATH=str(site)).stdout == "21 0x30a0000\n"


def test_a_refusal_reaches_pips_user_as_its_cause_and_fix(project):
    shutil.rmtree(project.home / "private")
    done = project.run(*PIP, "wheel", "--no-build-isolation", "--no-deps", ".", code=1)
    assert "error: " in done.stderr and "outer" in done.stderr and "Fix: " in done.stderr
    assert "Traceback" not in done.stderr
