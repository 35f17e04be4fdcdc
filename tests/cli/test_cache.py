"""An unchanged machine starts no compiler, and any change is noticed."""

import shutil

import pytest

from bzconf.commands import repeat
from bzconf.machine import cpu_detection as cpu
from devenv.workspace import CHECKOUT
from machines import cpuinfo, nvidia_smi, nvml


@pytest.fixture
def counted(cpu_ws):
    """A configured workspace whose compiler leaves a mark each time that it starts."""
    cpu_ws.script("cc", f'echo >> {cpu_ws.folder}/started; exec /usr/bin/gcc-12 "$@"')
    cpu_ws.write({"bzconf.yaml": "options: {a: {env: OLD_A}}\nchecks: {b: {header: absent.h}}"})
    cpu_ws.bzconf("--cpu=avx")
    (cpu_ws.folder / "started").unlink()
    return cpu_ws


def test_no_compiler_starts_while_nothing_has_changed(counted):
    for arguments in (
        ["--cpu=avx"],
        [],
        ["--check"],
        ["configure", "--json"],
        ["--help"],
        ["--a"],
        ["explain"],
    ):
        counted.bzconf(*arguments)
    assert not (counted.folder / "started").exists()


def test_a_repeat_imports_no_slow_library_and_says_the_same(counted):
    again = counted.bzconf("--json", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert "json" in imported
    assert not imported & {"click", "jinja2", "yaml", "logging", "subprocess"}
    (counted.root / ".bzconf/stamp").unlink()
    assert counted.bzconf("--json").stdout == again.stdout


CHANGES = {
    "compiler": lambda ws: ws.script("cc", 'exec /usr/bin/gcc-11 "$@"'),
    "path": lambda ws: ws.env.update(PATH="/usr/bin"),
    "variable": lambda ws: ws.env.update(BZCONF_JOBS="9"),
    "own-variable": lambda ws: ws.env.update(OLD_A="1"),
    "cc": lambda ws: ws.env.update(CC="clang-14"),
    "gpu": lambda ws: nvidia_smi(ws, "8.6"),
    "bazel": lambda ws: ws.write({".bazelversion": "7.7.1\n"}),
    "project-file": lambda ws: ws.write({"bzconf.yaml": ""}),
    "bazelrc": lambda ws: ws.write({".bazelrc": ""}),
    "answers": lambda ws: ws.write({".bzconf/answers.yaml": "version: 1"}),
    "package": lambda ws: (ws.root / "third_party/bzconf/defs.bzl").unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_makes_the_configuration_stale(counted, change):
    CHANGES[change](counted)
    counted.bzconf("--check", code=3)


def test_another_gpu_behind_the_same_driver_and_another_toolkit_are_noticed(ws, cuda_12_4, cuda_13):
    (link := ws.folder / "cuda").symlink_to(cuda_12_4)
    ws.env |= {"CUDA_HOME": str(link), "LD_LIBRARY_PATH": nvml(ws.folder / "lib", 80)}
    ws.offer("none")
    assert ws.plan()["cuda"]["sass"] == ["80"]
    nvml(ws.folder / "lib", 89)
    assert ws.plan()["cuda"]["sass"] == ["89"]
    link.unlink()
    link.symlink_to(cuda_13)
    assert ws.plan()["cuda"]["version"] == "13.0"


def test_another_cpu_is_noticed(counted, monkeypatch):
    assert repeat.recall(counted.root, [], counted.env)
    monkeypatch.setattr(cpu, "detect", lambda _: cpu.parse(cpuinfo("core2")))
    assert not repeat.recall(counted.root, [], counted.env)


def test_another_bzconf_trusts_no_cache(counted):
    copy = shutil.copytree(CHECKOUT / "tools/bzconf", counted.folder / "other/bzconf")
    (copy / "__init__.py").write_text('__version__ = "9.0"\n')
    counted.bzconf(PYTHONPATH=f"{copy.parent}:{counted.env['PYTHONPATH']}")
    assert (counted.folder / "started").exists()


def test_a_header_that_is_installed_later_is_found(cpu_ws):
    (include := cpu_ws.home / "include/sub").mkdir(parents=True)
    cpu_ws.script("cc", f'exec /usr/bin/gcc -isystem {include.parent} "$@"')
    cpu_ws.write({"bzconf.yaml": "checks: {b: {header: sub/late.h}}"})
    assert cpu_ws.plan()["checks"] == {"b": False}
    (include / "late.h").touch()
    assert cpu_ws.plan()["checks"] == {"b": True}
