import pytest

from bzconf.base import process
from bzconf.features.cuda import hardware
from bzconf.machine.host import Host
from devenv.workspace import CHECKOUT
from machines import nvidia_smi, nvml

pytestmark = pytest.mark.quick


def detect(ws, **env):
    """With this machine's own driver, if it has one, out of sight."""
    return hardware.detect(Host({"PATH": str(ws.bin), **env}, root=ws.home))


def capabilities(found):
    return [gpu.arch.dotted for gpu in found.devices]


def test_nvml_is_asked_first(ws):
    nvidia_smi(ws, "5.0")
    found = detect(ws, LD_LIBRARY_PATH=nvml(ws.folder / "lib", 86, 120))
    assert capabilities(found) == ["8.6", "12.0"] and found.devices[0].name == "Card 86"
    assert (found.driver, found.cuda, found.problem) == ("570.86.10", (12, 8), None)


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        ("1", ["9.0"]),
        ("2, 0", ["7.5", "8.6"]),
        ("GPU-90", ["9.0"]),
        ("MIG-90cd", ["9.0"]),
        ("MIG-GPU-90ab/1/0", ["9.0"]),
        ("MIG-absent", []),
        ("", []),
        ("-1", []),
        ("0,7,1", ["8.6"]),
    ],
)
def test_cuda_visible_devices_selects_as_cuda_does(ws, visible, expected):
    library = nvml(ws.folder / "lib", 86, 90, 75)
    assert (
        capabilities(detect(ws, LD_LIBRARY_PATH=library, CUDA_VISIBLE_DEVICES=visible)) == expected
    )


def test_nvidia_smi_tells_which_gpu_a_mig_instance_is_on(ws):
    listing = "GPU 0: A (UUID: GPU-0a)\\nGPU 1: B (UUID: GPU-1b)\\n  MIG 1g.10gb Device 0: (UUID: MIG-c)\\n"
    table = "A, 8.6, 580.65, GPU-0a\\nB, 9.0, 580.65, GPU-1b\\n"
    ws.script(
        "nvidia-smi", f"if [ \"$1\" = -L ]; then printf '{listing}'; else printf '{table}'; fi"
    )
    assert capabilities(detect(ws, CUDA_VISIBLE_DEVICES="MIG-c")) == ["9.0"]


def test_an_index_among_gpus_that_differ_is_flagged_unless_the_order_is_known(ws):
    nvidia_smi(ws, "8.6", "9.0")
    assert "PCI" in detect(ws, CUDA_VISIBLE_DEVICES="0").problem
    assert detect(ws, CUDA_VISIBLE_DEVICES="0", CUDA_DEVICE_ORDER="PCI_BUS_ID").problem is None


def test_a_driver_error_is_given_in_the_drivers_words(ws):
    found = detect(ws, LD_LIBRARY_PATH=nvml(ws.folder / "lib", 86, status=18))
    assert not found.devices and "Driver/library version mismatch (test)" in found.problem
    found = detect(ws, LD_LIBRARY_PATH=nvml(ws.folder / "lib", 0, 80))
    assert capabilities(found) == ["8.0"] and "(test)" in found.problem


def test_a_driver_that_hangs_is_given_up(ws):
    assert "no answer" in detect(ws, LD_LIBRARY_PATH=nvml(ws.folder / "lib", 86, sleep=600)).problem


def test_wsl_keeps_its_driver_in_a_folder_of_its_own(ws):
    nvml(ws.home / "usr/lib/wsl/lib", 89)
    assert capabilities(detect(ws)) == ["8.9"]


def test_a_jetson_is_known_by_its_device_tree(ws):
    (ws.home / "proc/device-tree").mkdir(parents=True)
    (ws.home / "proc/device-tree/compatible").write_text("nvidia,p3701-0000\0nvidia,tegra234\0")
    ws.script("nvidia-smi", "echo 'Orin (nvgpu), [N/A], N/A'")
    assert capabilities(detect(ws)) == ["8.7"]


def test_nvidia_smi_is_asked_where_nvml_cannot_be_loaded(ws):
    (ws.folder / "libnvidia-ml.so.1").write_text("not a library")
    nvidia_smi(ws, "8.6", "9.0", driver="535.54.03", cuda="12.2")
    found = detect(ws, LD_LIBRARY_PATH=str(ws.folder))
    assert (capabilities(found), found.driver, found.cuda) == (["8.6", "9.0"], "535.54.03", (12, 2))


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (
            "echo 'Failed to initialize NVML: Driver/library version mismatch'; echo 'NVML library version: 53.5'",
            "version mismatch",
        ),
        (
            "echo 'Field \"compute_cap\" is not a valid field to query.'; exit 2",
            "not a valid field",
        ),
        ("echo 'Test GPU, [N/A], 550.54'", "[N/A]"),
        ("echo 8.6; exit 9", "8.6"),
        ("printf '\\377\\376 oops'", "oops"),
        ("while :; do echo noise noise noise noise; done", "no answer"),
    ],
)
def test_a_broken_nvidia_smi_never_becomes_an_architecture(ws, script, words):
    ws.script("nvidia-smi", script)
    found = detect(ws)
    assert not found.devices and words in found.problem


def test_no_driver_is_no_problem(ws):
    assert detect(ws) == ((), None, None, None)


H100 = CHECKOUT / "tests/data/h100"  # Recorded on a real one, as the driver gave it.


@pytest.mark.parametrize("visible", ["0", "GPU-eff3385d"])
@pytest.mark.parametrize("tool", ["nvidia-smi", "NVML"])
def test_what_a_real_h100_said_is_read_whole(ws, monkeypatch, tool, visible):
    if tool == "NVML":
        (ws.folder / "libnvidia-ml.so.1").touch()
        said = process.Completed(0, (H100 / "nvml.json").read_text(), "")
        monkeypatch.setattr(process, "run", lambda argv, env: said)
    else:
        ws.script(tool, f'/bin/cat "{H100}/nvidia-smi${{1:+-query}}.txt"')
    found = detect(ws, LD_LIBRARY_PATH=str(ws.folder), CUDA_VISIBLE_DEVICES=visible)
    assert list(map(str, found.devices)) == ["NVIDIA H100 80GB HBM3 (9.0)"]
    assert (found.driver, found.cuda, found.problem) == ("580.178.04", (13, 0), None)
