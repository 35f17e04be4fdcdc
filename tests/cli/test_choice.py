"""Choosing among compilers and toolkits, on a machine that has only what each test gives it."""

import pytest

from bzconf import features
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import Impossible
from bzconf.commands import stages
from bzconf.engine.detector import Detector
from bzconf.machine.host import Host
from bzconf.workspace.project import loader
from machines import cpuinfo, nvidia_smi


@pytest.fixture
def machine(ws):
    """Gives a function that plans for a machine with these programs and toolkits."""
    for tool in ("ar", "as", "ld", "ld.bfd", "sh"):
        (ws.bin / tool).symlink_to(f"/usr/bin/{tool}")
    (ws.home / "proc").mkdir()
    (ws.home / "opt").mkdir()

    def plan(programs=None, toolkits=(), cpu="haswell", **flags):
        (ws.home / "proc/cpuinfo").write_text(cpuinfo(cpu))
        for name, target in (programs or {}).items():
            (ws.bin / name).symlink_to(target)
        for toolkit in toolkits:
            (ws.home / f"opt/cuda-{toolkit.name}").symlink_to(toolkit)
        host = Host({"PATH": str(ws.bin)}, root=ws.home)
        inputs = Inputs(ws.root, host.env, {k.replace("_", "-"): str(v) for k, v in flags.items()})
        project = loader.load(ws.root, features.builtins())
        return stages.run(inputs, project, Detector(host, ws.root, features.hardware()), None).plan

    return plan


GCC = {"gcc": "/usr/bin/gcc-12"}


def test_an_older_gcc_is_used_for_the_only_toolkit_that_supports_the_gpu(
    ws, machine, gcc_14, cuda_12_4, cuda_13
):
    nvidia_smi(ws, "7.0")
    plan = machine({"gcc": gcc_14, "gcc-11": "/usr/bin/gcc-11"}, [cuda_12_4, cuda_13])
    assert plan.selection.compiler.version.major <= 13
    assert (plan.to_json()["cuda"]["version"], plan.to_json()["cuda"]["sass"]) == ("12.4", ["70"])
    assert "is too new for CUDA 12.4" in plan.warnings[0]
    remarks = {decision.name: " ".join(decision.remarks) for decision in plan.decisions}
    assert "CUDA 13.0 cannot build for compute capability 7.0" in remarks["cuda-path"]

    with pytest.raises(Impossible, match=r"too new for CUDA 12\.4") as refusal:
        machine(cc=gcc_14, cuda="yes")
    assert refusal.value.fix.startswith(f"pass --cc {plan.selection.compiler.path} ")


def test_cuda_13_refuses_volta_and_names_a_toolkit_that_has_it(machine, cuda_12_9, cuda_13):
    with pytest.raises(
        Impossible, match=r"CUDA 13\.0 cannot build for compute capability 7\.0"
    ) as refusal:
        machine(GCC, [cuda_12_9], cuda_path=cuda_13, cuda_archs="7.0")
    assert f"--cuda-path {cuda_12_9}" in refusal.value.fix
    assert refusal.value.details == ("It supports 7.5 to 12.1.",)


def test_a_toolkit_that_the_driver_can_run_is_preferred(ws, machine, cuda_12_9, cuda_13):
    nvidia_smi(ws, "8.6", driver="550.54", cuda="12.4")
    assert "too old for CUDA 13.0" in machine(GCC, [cuda_13]).warnings[0]
    plan = machine(toolkits=[cuda_12_9])
    assert plan.to_json()["cuda"]["version"] == "12.9" and not plan.warnings


def test_a_gpu_newer_than_the_toolkit_gets_ptx_and_a_warning(ws, machine, cuda_12_4):
    nvidia_smi(ws, "12.0", "8.6")
    plan = machine(GCC, [cuda_12_4])
    assert (plan.to_json()["cuda"]["sass"], plan.to_json()["cuda"]["ptx"]) == (["86", "90"], ["90"])
    assert "newer than CUDA 12.4" in plan.warnings[0]


def test_a_gpu_alone_warns_and_cuda_without_a_toolkit_is_refused(ws, machine):
    nvidia_smi(ws, "8.6")
    plan = machine(GCC)
    assert plan.to_json()["cuda"] is None and "no CUDA toolkit" in plan.warnings[0]
    with pytest.raises(Impossible, match="no CUDA toolkit"):
        machine(cuda="yes")


def test_a_toolkit_alone_is_offered_for_its_oldest_allowed_architecture(ws, machine, cuda_13):
    ws.write({"bzconf.yaml": "requires: {cuda-archs: '>=8.0'}"})
    plan = machine(GCC, [cuda_13])
    assert plan.to_json()["cuda"] is None and "cuda" in plan.configs
    assert str(plan.selection.choices["cuda"].outcome.targets[0].archs) == "8.0"
    assert "no clang" in plan.left_out["cuda_clang"] and "no clang" in plan.left_out["clang"]
    with pytest.raises(Impossible, match=r"requires compute capability >=8\.0, not 7\.5"):
        machine(cuda_archs="7.5")


def test_a_compiler_that_fails_its_proof_gives_way_unless_it_was_stated(ws, machine):
    ws.script(
        "gcc",
        'case "$*" in *-lm*) echo "ld: cannot find crt1.o" >&2; exit 1;; esac; exec /usr/bin/gcc-12 "$@"',
    )
    plan = machine({"gcc-11": "/usr/bin/gcc-11"})
    assert plan.selection.compiler.version.major == 11 and "cannot link" in plan.warnings[0]
    with pytest.raises(Impossible, match="cannot link") as refusal:
        machine(cc=ws.bin / "gcc")
    assert refusal.value.details == ("ld: cannot find crt1.o",)


def test_a_c_compiler_without_its_cxx_half_is_named_as_that(ws, machine):
    ws.script(
        "gcc",
        "echo \"gcc: fatal error: cannot execute 'cc1plus': execvp: No such file\" >&2; exit 1",
    )
    with pytest.raises(Impossible, match="no working") as refusal:
        machine()
    assert "compiles C but not C++" in refusal.value.details[0]


def test_requirements_and_flags_steer_the_choice(ws, machine):
    programs = {
        "gcc": "/usr/bin/gcc-11",
        "gcc-12": "/usr/bin/gcc-12",
        "clang-14": "/usr/bin/clang-14",
    }
    assert machine(programs).selection.compiler.version.major == 11
    assert machine(copt="-Wthread-safety").selection.compiler.family == "clang"
    ws.write({"bzconf.yaml": "requires: {gcc: '>=12', clang: '>=16'}"})
    plan = machine()
    assert plan.selection.compiler.version.major == 12 and "clang" in plan.left_out
    with pytest.raises(Impossible, match="requires clang >=16"):
        machine(cc="clang")
    ws.write({"bzconf.yaml": "requires: {cxx: 26}"})
    with pytest.raises(Impossible, match=r"cannot compile C\+\+26"):
        machine()


def test_auto_is_the_machines_level_up_to_avx2(machine):
    assert machine(GCC, cpu="skylake").to_json()["cpu"]["target"] == "avx2"
    assert machine(cpu="pentium").to_json()["cpu"]["features"] == ["sse4_2"]


def test_ptx_needs_a_driver_as_new_as_the_toolkit(ws, machine, cuda_12_4, cuda_12_9):
    nvidia_smi(ws, "9.0", driver="550.54", cuda="12.4")
    assert (
        "would need the PTX of CUDA 12.9" in machine(GCC, [cuda_12_9], cuda_archs="8.0").warnings[0]
    )
    plan = machine(toolkits=[cuda_12_4], cuda_archs="8.0")
    assert plan.to_json()["cuda"]["version"] == "12.4" and not plan.warnings


def test_desktop_code_does_not_run_on_a_jetson(ws, machine, cuda_13):
    nvidia_smi(ws, "8.7")
    assert (
        "cannot run code built for sm_80" in machine(GCC, [cuda_13], cuda_archs="sm_80").warnings[0]
    )


def test_the_drivers_words_are_given_where_gpus_are_missed(ws, machine, cuda_13):
    ws.script(
        "nvidia-smi", "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18"
    )
    with pytest.raises(Impossible, match="Driver/library version mismatch"):
        machine(GCC, [cuda_13], cuda_archs="native")
    remarks = {decision.name: " ".join(decision.remarks) for decision in machine().decisions}
    assert "version mismatch" in remarks["cuda"] and "version mismatch" in remarks["tests"]


def test_the_active_conda_environments_toolkit_is_preferred_or_its_loss_is_noted(
    ws, cuda_12_4, cuda_13
):
    ws.offer("none")
    ws.env |= {"CONDA_PREFIX": str(cuda_12_4), "CUDA_ROOT": str(cuda_13), "BZCONF_CC": "gcc-12"}
    assert ws.plan("--cuda-archs=8.0")["cuda"]["path"] == str(cuda_12_4)
    assert "not that of the active environment" in ws.bzconf("--cuda-archs=12.0").stderr


def test_nvcc_judges_its_host_compiler_whatever_its_header_seems_to_say(ws, cuda_13):
    root = ws.home / "cuda"
    ws.run("cp", "--archive", "--reflink=auto", cuda_13, root)
    header = root / "include/crt/host_config.h"
    text = header.read_text()
    header.unlink()
    header.write_text(
        f"#if defined(__HORIZON__)\n#if (__clang_major__ >= 9)\n#endif\n#endif\n{text}"
    )
    ws.write({"bzconf.yaml": "requires: {gcc: 999}"})
    assert ws.plan("--cc=clang-19", "--cuda-path", root)["cuda"]["compiler"] == "nvcc"
    assert ws.plan("detect", CUDA_HOME=str(root))["toolkits"][0]["newest_clang"] == 20


def test_a_clang_with_no_cxx_headers_is_told_what_it_lacks(ws, machine):
    ws.script("clang", 'exec /usr/bin/clang-19 -nostdinc++ "$@"')
    with pytest.raises(Impossible, match="no working clang") as refusal:
        machine(cc="clang")
    assert "libstdc++" in refusal.value.fix
