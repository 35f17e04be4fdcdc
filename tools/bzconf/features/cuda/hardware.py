"""NVIDIA GPUs, through NVML, else `nvidia-smi`, else a Jetson's device tree."""

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bzconf.base import process
from bzconf.base.textfile import read_system_file
from bzconf.base.version import Version
from bzconf.features.cuda.arch import CudaArch
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine

_NVML = "libnvidia-ml.so.1"
_WSL = "usr/lib/wsl/lib"
_CAPABILITY = re.compile(r"[1-9][0-9]?\.[0-9]")
_TEGRA = {"210": "5.3", "186": "6.2", "194": "7.2", "234": "8.7", "264": "11.0"}
# For an nvidia-smi that does not say: the first driver branch of each major CUDA release.
_FIRST_DRIVER = ((580, 13), (525, 12), (450, 11))


class Gpu(NamedTuple):
    name: str
    arch: CudaArch

    def __str__(self) -> str:
        return f"{self.name} ({self.arch.dotted})"


class Gpus(NamedTuple):
    """The visible GPUs. `cuda` is the newest CUDA that the driver runs; `problem` is a warning."""

    devices: tuple[Gpu, ...] = ()
    driver: str | None = None
    cuda: Version | None = None
    problem: str | None = None


def gpus_of(machine: Machine) -> Gpus:
    found: Gpus = machine.hardware.get("cuda", Gpus())
    return found


def none_found(machines: Sequence[Machine]) -> str:
    """Says that there is no GPU, with the driver's own words if it had any."""
    problems = "; ".join(filter(None, (gpus_of(machine).problem for machine in machines)))
    return f"no GPU was found ({problems.rstrip('.')})" if problems else "no GPU was found"


def to_json(gpus: Gpus) -> dict[str, Any]:
    cuda = gpus.cuda and str(gpus.cuda)
    return {
        "gpus": [{"name": gpu.name, "capability": gpu.arch.dotted} for gpu in gpus.devices],
        "driver": {"version": gpus.driver, "cuda": cuda, "problem": gpus.problem},
    }


def from_snapshot(data: Mapping[str, Any]) -> Gpus:
    devices = []
    for gpu in data["gpus"]:
        if not (arch := CudaArch.parse(str(gpu["capability"]).strip())):
            raise ValueError(f"{gpu['capability']!r} is not a compute capability")
        devices.append(Gpu(str(gpu.get("name") or "NVIDIA GPU"), arch))
    driver = data.get("driver") or {}
    version, cuda, problem = (str(driver.get(key) or "") for key in ("version", "cuda", "problem"))
    return Gpus(tuple(devices), version or None, Version.find(cuda), problem or None)


class _Device(NamedTuple):
    capability: str  # Or the driver's words, where it has none to give.
    name: str | None = None
    uuid: str | None = None
    instances: Sequence[str] = ()  # The names of its MIG instances.


class _Answer(NamedTuple):
    devices: list[_Device]
    driver: str | None = None
    cuda: Version | None = None
    error: str | None = None


def detect(host: Host) -> Gpus:
    answer = _from_nvml(host) or _from_nvidia_smi(host) or _Answer([])
    if not any(_CAPABILITY.fullmatch(device.capability) for device in answer.devices):
        answer = _from_device_tree(host) or answer
    problems = [answer.error] if answer.error else []
    gpus = []
    for device in _visible(answer.devices, host.env.get("CUDA_VISIBLE_DEVICES")):
        name = device.name or "NVIDIA GPU"
        if _CAPABILITY.fullmatch(device.capability) and (arch := CudaArch.parse(device.capability)):
            gpus.append(Gpu(name, arch))
        else:
            problems.append(f"{name} gives no compute capability: {device.capability}")
    if _index_is_ambiguous(host, answer.devices, gpus):
        problems.append(
            "CUDA_VISIBLE_DEVICES was read in PCI order, which CUDA uses only under "
            "CUDA_DEVICE_ORDER=PCI_BUS_ID"
        )
    return Gpus(tuple(gpus), answer.driver, answer.cuda, "; ".join(problems) or None)


def _from_nvml(host: Host) -> _Answer | None:
    folders = [*host.folders("LD_LIBRARY_PATH"), host.root / _WSL]
    installed = (
        any(os.path.exists(folder / _NVML) for folder in folders)
        or _NVML in read_system_file(host.root / "etc/ld.so.cache")
        or host.os == "windows"
    )
    if not installed:
        return None
    script = str(Path(__file__).with_name("nvml.py"))
    env = {**host.env, "LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))}
    result = process.run([sys.executable, "-I", script, *sys.path], env=env)
    if result.code is None:
        return _Answer([], error=f"NVML gave no answer in {process.PROBE_SECONDS} seconds")
    said = json.loads(result.stdout.splitlines()[-1]) if result.ok else None
    if said is None:
        return None
    if "error" in said:
        return _Answer([], error=f"NVML says: {said['error']}")
    cuda = Version((said["cuda"] // 1000, said["cuda"] % 1000 // 10)) if said["cuda"] else None
    return _Answer([_Device(**device) for device in said["devices"]], said["driver"], cuda)


def _from_nvidia_smi(host: Host) -> _Answer | None:
    tool = host.which("nvidia-smi") or next(map(str, host.glob(f"{_WSL}/nvidia-smi")), None)
    if not tool:
        return None
    query = [tool, "--query-gpu=name,compute_cap,driver_version,uuid", "--format=csv,noheader"]
    table, banner = process.parallel(lambda argv: process.run(argv, env=host.env), [query, [tool]])
    rows = [[cell.strip() for cell in line.split(",")] for line in table.stdout.splitlines()]
    devices = [device for row in rows if (device := _device(row))]
    if not table.ok or not devices:
        silent = table.ok and not (table.stdout + table.stderr).strip()
        return _Answer([], error=None if silent else f"nvidia-smi says: {table.complaint}")
    if "MIG-" in host.env.get("CUDA_VISIBLE_DEVICES", ""):
        devices = _with_instances(devices, process.run([tool, "-L"], env=host.env).stdout)
    driver = next((c for row in rows for c in row if re.fullmatch(r"\d{3}(\.\d+)+", c)), None)
    stated = re.search(r"CUDA (?:UMD )?Version *: *([0-9.]+)", banner.stdout)
    cuda = Version.find(stated[1]) if stated else None
    if driver and not cuda:
        cuda = next((Version((n,)) for first, n in _FIRST_DRIVER if int(driver[:3]) >= first), None)
    return _Answer(devices, driver, cuda)


def _with_instances(devices: list[_Device], listing: str) -> list[_Device]:
    """`nvidia-smi -L` lists each GPU's MIG instances below it."""
    parts = [re.findall(r"UUID: ([^)]+)", part) for part in re.split(r"(?m)^(?=GPU )", listing)]
    instances = {names[0]: names[1:] for names in parts if names}
    return [device._replace(instances=instances.get(device.uuid or "", ())) for device in devices]


def _device(row: list[str]) -> _Device | None:
    """Cells are told by their form, since a name may hold a comma and any cell may be `[N/A]`."""
    capability = next((cell for cell in row if _CAPABILITY.fullmatch(cell)), None)
    capability = capability or next((cell for cell in row if re.fullmatch(r"\[.*\]", cell)), None)
    if not capability:
        return None
    uuid = next((cell for cell in row if cell.startswith("GPU-")), None)
    return _Device(capability, row[0] if row[0] != capability else None, uuid)


def _from_device_tree(host: Host) -> _Answer | None:
    chips = re.findall(
        r"nvidia,tegra(\d+)", read_system_file(host.root / "proc/device-tree/compatible")
    )
    known = [_Device(_TEGRA[chip], f"Jetson (Tegra {chip})") for chip in chips if chip in _TEGRA]
    return _Answer(known[:1]) if known else None


def _visible(devices: list[_Device], wanted: str | None) -> list[_Device]:
    """Apply CUDA_VISIBLE_DEVICES, which ends at its first entry that names no device."""
    if wanted is None or wanted == "all":
        return devices
    visible = []
    for entry in map(str.strip, wanted.split(",")):
        matches = [d for index, d in enumerate(devices) if entry == str(index) or _names(entry, d)]
        if len(matches) != 1:
            break
        visible += matches
    return visible


def _names(entry: str, device: _Device) -> bool:
    """Whether `entry` starts the name of the GPU or of one of its MIG instances."""
    if entry.startswith("MIG-GPU-"):  # The older form: MIG-GPU-uuid/1/0.
        entry = entry.removeprefix("MIG-").partition("/")[0]
    names = [device.uuid or "", *device.instances]
    return entry.startswith(("GPU-", "MIG-")) and any(name.startswith(entry) for name in names)


def _index_is_ambiguous(host: Host, devices: list[_Device], visible: list[Gpu]) -> bool:
    """By default CUDA numbers GPUs fastest first, an order that NVML cannot tell."""
    return (
        host.env.get("CUDA_VISIBLE_DEVICES", "")[:1].isdigit()
        and host.env.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID"
        and 0 < len({gpu.arch for gpu in visible}) < len({d.capability for d in devices})
    )
