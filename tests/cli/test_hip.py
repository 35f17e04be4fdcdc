"""Finding AMD GPUs and ROCm, and refusing what it cannot build."""

import json
import shutil
from pathlib import Path

import pytest

from bzconf.features.hip import arch, hardware, installs
from bzconf.machine.host import Host
from gpus import kfd


@pytest.fixture
def hip_ws(cpu_ws):
    """With Debian's ROCm on PATH."""
    (cpu_ws.bin / "hipcc").symlink_to("/usr/bin/hipcc")
    cpu_ws.offer("none")
    cpu_ws.env["BZCONF_CC"] = "gcc"
    return cpu_ws


def test_the_gpus_that_are_found_turn_hip_on_here_and_in_a_snapshot(hip_ws):
    kfd(hip_ws, 100300, 90010, 110003)
    done = hip_ws.bzconf("--json")
    assert json.loads(done.stdout)["hip"]["archs"] == ["gfx90a", "gfx1030"]
    assert "(gfx1103) cannot run code built for" in done.stderr
    assert "(gfx1103) cannot run" in hip_ws.bzconf("doctor", code=None).stderr
    assert "gfx90a,gfx1030" in hip_ws.bzconf("explain", "hip-archs").stdout

    snapshot = hip_ws.plan("detect", ROCR_VISIBLE_DEVICES="2,1", HIP_VISIBLE_DEVICES="1")
    assert [gpu["arch"] for gpu in snapshot["amd_gpus"]] == ["gfx90a"]
    assert snapshot["rocm"][0]["path"] == "/usr" and "gfx1100" not in snapshot["rocm"][0]["archs"]
    hip_ws.write({"node.json": json.dumps(snapshot)})
    shutil.rmtree(hip_ws.system / "sys")
    hip_ws.bzconf("--check", code=3)
    assert hip_ws.plan("--machine", "node.json")["hip"]["archs"] == ["gfx90a"]


@pytest.mark.parametrize(
    ("variables", "archs"),
    [
        ({}, ["gfx1031", "gfx90a"]),
        ({"HSA_OVERRIDE_GFX_VERSION": "10.3.0"}, ["gfx1030", "gfx1030"]),
        ({"HSA_OVERRIDE_GFX_VERSION_1": "10.3.0"}, ["gfx1030", "gfx90a"]),
        (
            {"HSA_OVERRIDE_GFX_VERSION": "10.3.0", "HSA_OVERRIDE_GFX_VERSION_2": "9.0.10"},
            ["gfx1030", "gfx90a"],
        ),
        ({"CUDA_VISIBLE_DEVICES": "1"}, ["gfx90a"]),
        ({"CUDA_VISIBLE_DEVICES": "1", "HIP_VISIBLE_DEVICES": "0"}, ["gfx1031"]),
        ({"CUDA_VISIBLE_DEVICES": "0", "ROCR_VISIBLE_DEVICES": "1"}, ["gfx90a"]),
    ],
)
def test_the_gpus_are_those_that_hips_runtime_would_see(ws, variables, archs):
    kfd(ws, 100301, 90010)
    found = hardware.detect(Host(variables, root=ws.system))
    assert ([gpu.arch for gpu in found.devices], found.problem) == (archs, None)


def test_pytorchs_variable_turns_hip_on_and_loses_to_an_answer(hip_ws):
    hip_ws.env["PYTORCH_ROCM_ARCH"] = "gfx908;gfx1030"
    assert hip_ws.plan()["hip"]["archs"] == ["gfx908", "gfx1030"]
    assert hip_ws.plan("--no-hip")["hip"] is None


def test_an_overridden_gpu_is_built_for_as_what_it_claims_to_be(hip_ws):
    kfd(hip_ws, 100301)
    hip_ws.offer("none")
    assert hip_ws.plan(HSA_OVERRIDE_GFX_VERSION_1="10.3.0")["hip"]["archs"] == ["gfx1030"]
    said = hip_ws.bzconf("--hip-archs=gfx1031", HSA_OVERRIDE_GFX_VERSION="10.3.0").stderr
    assert "a gfx1031 under HSA_OVERRIDE_GFX_VERSION (gfx1030) cannot run" in " ".join(said.split())
    assert "write it like 10.3.0" in hip_ws.bzconf(HSA_OVERRIDE_GFX_VERSION="gfx1030").stderr


@pytest.mark.parametrize(
    ("built", "runs", "does_not_run"),
    [
        ("gfx9-generic", "gfx900 gfx906 gfx90c", "gfx908 gfx90a gfx942"),
        ("gfx9-4-generic:xnack-", "gfx942 gfx950", "gfx90a"),
        ("gfx11-generic", "gfx1100 gfx1154", "gfx1170 gfx1200"),
        ("gfx11-7-generic", "gfx1170 gfx1172", "gfx1100"),
        ("gfx12-generic", "gfx1200 gfx1201", "gfx1250"),
        ("gfx12-5-generic", "gfx1250 gfx1251", "gfx1200"),
        ("gfx13-generic", "gfx1310", "gfx1250"),
        ("amdgcnspirv", "gfx90a gfx1201", ""),
    ],
)
def test_portable_code_runs_on_its_whole_family(built, runs, does_not_run):
    assert arch.parse(built.upper()) == [built]
    gpus = f"{runs} {does_not_run}".split()
    assert [gpu for gpu in gpus if arch.runs_on(built, gpu)] == runs.split()


def test_installs_that_stand_side_by_side_are_listed(cpu_ws, rocm_6):
    top = cpu_ws.system / "opt/rocm"
    for name in ("core-7.9", "core-7.10"):
        shutil.copytree(rocm_6, top / name, symlinks=True)
    (top / "core-7").symlink_to("core-7.10")
    found = installs.everything(Host(cpu_ws.env | {"PATH": str(cpu_ws.bin)}, root=cpu_ws.system))
    assert sorted(rocm.root for rocm in found) == [f"{top}/core-7.10", f"{top}/core-7.9"]


@pytest.mark.parametrize(
    ("archs", "fix"),
    [
        ("amdgcnspirv", "has AMD's own llvm-spirv"),
        ("amdgcnspirv,gfx90a", "name amdgcnspirv alone"),
        ("gfx13-generic", "its compiler does not know it"),
    ],
)
def test_what_rocm_6_lacks_is_named(hip_ws, rocm_6, archs, fix):
    said = hip_ws.bzconf("--hip-path", rocm_6, "--hip-archs", archs, "--offer=none", code=1).stderr
    assert fix in " ".join(said.split())


def test_a_gpu_that_is_built_into_the_cpu_costs_no_warning_without_rocm(cpu_ws):
    kfd(cpu_ws, 110003)
    cpu_ws.offer("none")
    assert "warning" not in cpu_ws.bzconf().stderr
    assert "no ROCm was found" in cpu_ws.bzconf("--hip", code=1).stderr
    (cpu_ws.bin / "hipcc").symlink_to("/usr/bin/hipcc")
    assert "there is an AMD GPU, but HIP is off" in cpu_ws.bzconf().stderr


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (["--hip-archs=gfx1100"], 1, "its device libraries lack it"),
        (["--hip-archs=gfx90a,gfx942"], 1, "its compiler does not know it"),
        (["--hip-archs=gfx1030:xnack+"], 1, "only the features that it has"),
        (["--hip-archs=amdgcnspirv"], 1, "its compiler does not know it"),
        (["--hip-archs=native"], 1, "none was"),
        (["--hip-archs=sm_80"], 2, "write it like gfx90a"),
        (["--hip-archs=gfx90a", "--no-hip"], 2, "contradicts"),
        (["--hip-path=/usr/share"], 1, "has no include/hip"),
        (["--hip", "--copt=-fconcepts-diagnostics-depth=2"], 1, "HIP code with --copt=-fconcepts"),
        (["--hip", "--cpu=aarch64"], 1, "only for the CPU family"),
    ],
)
def test_what_cannot_be_built_is_refused_with_its_cause(hip_ws, flags, code, cause):
    assert cause in hip_ws.bzconf(*flags, code=code).stderr


@pytest.mark.parametrize(
    ("variable", "clang", "bitcode"),
    [("ROCM_PATH", "llvm/bin/clang", "amdgcn"), ("CONDA_PREFIX", "bin/clang", "lib/amdgcn")],
)
def test_amds_and_condas_layouts_are_found_and_proved(cpu_ws, variable, clang, bitcode):
    root, system = cpu_ws.home / "my rocm", Path("/usr/lib/x86_64-linux-gnu")
    parts = {
        clang: "/usr/bin/clang-15",
        bitcode: system / "amdgcn",
        "lib/libamdhip64.so": system / "libamdhip64.so",
    }
    shutil.copytree("/usr/include/hip", root / "include/hip")
    for name, target in parts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    cpu_ws.offer("none")
    assert cpu_ws.plan("--hip", **{variable: str(root)})["hip"]["path"] == str(root)


def test_a_projects_own_option_may_be_named_hip(hip_ws):
    hip_ws.append("bzconf.yaml", "options: {hip: {}}")
    plan = hip_ws.plan("--hip")
    assert plan["options"]["hip"] and plan["hip"] is None
