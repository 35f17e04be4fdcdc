"""bzconf on an AArch64 Python under qemu, with only the libraries that have wheels there."""

import json
import subprocess
from pathlib import Path

import pytest

from devenv import packages
from devenv.workspace import Workspace
from machines import cpuinfo, describe

SYSROOT = Path("/usr/aarch64-linux-gnu")
# On an Arm machine the kernel would start a proof. Here the compiler has qemu do that.
GCC = f"""
/usr/bin/aarch64-linux-gnu-gcc "$@" || exit
case "$*" in *"-o proof.exe"*)
  mv proof.exe proof.arm
  printf '#!/bin/sh\\nexec /usr/bin/qemu-aarch64 -L {SYSROOT} ./proof.arm\\n' > proof.exe
  chmod +x proof.exe
esac
"""


@pytest.fixture(scope="module")
def graviton(tmp_path_factory):
    """A workspace on a Graviton 3, and a function that runs bzconf there."""
    ws = Workspace(tmp_path_factory.mktemp("arm"))
    (ws.system / "proc").mkdir()
    (ws.system / "proc/cpuinfo").write_text(cpuinfo("graviton3"))
    (ws.system / "lib").symlink_to(SYSROOT / "lib")
    ws.script("gcc", GCC)
    ws.write({"bzconf.yaml": "uses: []\nchecks: {has_neon: {header: arm_neon.h}}\n"})
    ws.env["PATH"] = f"{ws.bin}:{SYSROOT}/bin:/usr/bin:/bin"
    ws.env["PYTHONPATH"] += f":{packages.requirements_for('aarch64-manylinux_2_28')}"
    python = packages.arm_python() / "bin/python3"

    def bzconf(*arguments, code=0):
        return ws.run(
            "qemu-aarch64", "-L", ws.system, python, "-m", "bzconf", *arguments, code=code
        )

    return ws, bzconf


def test_it_configures_natively_and_the_flags_give_what_it_reports(graviton):
    ws, bzconf = graviton
    plan = json.loads(bzconf("--cpu=native", "--offer=baseline", "--json").stdout)
    assert plan["cc"]["path"] == str(ws.bin / "gcc") and plan["checks"]["has_neon"]
    assert {"aarch64", "neon", "sve", "i8mm"} <= set(plan["settings"])
    assert plan["configs"] == ["baseline"] and "--platforms" not in ws.rc_text()
    ws.write({"a.c": "#include <arm_sve.h>\nint main(void) { return svcntb() < 16; }\n"})
    ws.run("gcc", *plan["cpu"]["flags"], "a.c", "-o", "a")
    ws.run("qemu-aarch64", "-L", SYSROOT, "a")
    found = bzconf("audit", "a", "--machine", describe(ws, "a72"), code=3).stdout
    assert "sve" in found


def test_an_audit_of_x86_code_says_what_it_lacks(graviton):
    _, bzconf = graviton
    said = bzconf("audit", "/usr/bin/true", code=1).stderr
    assert "reading x86_64 code needs iced-x86" in said and "pipx inject" in said


@pytest.mark.parametrize("python", ["3.10", packages.NEWEST_PYTHON])
@pytest.mark.parametrize("system", ["manylinux_2_28", "apple-darwin", "pc-windows-msvc"])
@pytest.mark.parametrize("family", ["x86_64", "aarch64"])
def test_wheels_alone_install_it(family, system, python):
    if (family, system, python) == ("aarch64", "pc-windows-msvc", "3.10"):
        python = "3.12"  # PyYAML has no wheel for an older one there.
    command = packages.uv_pip("compile", f"{family}-{system}", python)
    done = subprocess.run(
        [*command, packages.REQUIREMENTS], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert ("iced-x86==" in done.stdout) == (family == "x86_64")
    assert ("capstone==5" in done.stdout) == ((family, system) != ("aarch64", "pc-windows-msvc"))
