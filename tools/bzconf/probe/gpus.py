"""NVIDIA GPUs, through NVML, else `nvidia-smi`, else a Jetson's device tree."""

import json
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from bzconf import process
from bzconf.model.cuda_arch import CudaArch
from bzconf.model.machine import Gpu, Gpus
from bzconf.model.version import Version
from bzconf.probe.host import Host
from bzconf.textfile import read_system_file

_NVML = "libnvidia-ml.so.1"
_WSL = "usr/lib/wsl/lib"
_CAPABILITY = re.compile(r"[1-9][0-9]?\.[0-9]")
_TEGRA = {"210": "5.3", "186": "6.2", "194": "7.2", "234": "8.7", "264": "11.0"}
# For an nvidia-smi that does not say: the first driver branch of each major CUDA release.
_FIRST_DRIVER = ((580, 13), (525, 12), (450, 11))


class _Device(NamedTuple):
    capability: str  # Or the driver's words, where it has none to give.
    name: str | None = None
    uuid: str | None = None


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
    driver = next((c for row in rows for c in row if re.fullmatch(r"\d{3}(\.\d+)+", c)), None)
    stated = re.search(r"CUDA (?:UMD )?Version *: *([0-9.]+)", banner.stdout)
    cuda = Version.find(stated[1]) if stated else None
    if driver and not cuda:
        cuda = next((Version((n,)) for first, n in _FIRST_DRIVER if int(driver[:3]) >= first), None)
    return _Answer(devices, driver, cuda)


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
    if wanted is None or wanted == "all" or "MIG-" in wanted:
        return devices
    visible = []
    for entry in map(str.strip, wanted.split(",")):
        matches = [
            device
            for index, device in enumerate(devices)
            if entry == str(index)
            or (entry[:4] == "GPU-" and (device.uuid or "").startswith(entry))
        ]
        if len(matches) != 1:
            break
        visible += matches
    return visible


def _index_is_ambiguous(host: Host, devices: list[_Device], visible: list[Gpu]) -> bool:
    """By default CUDA numbers GPUs fastest first, an order that NVML cannot tell."""
    return (
        host.env.get("CUDA_VISIBLE_DEVICES", "")[:1].isdigit()
        and host.env.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID"
        and 0 < len({gpu.arch for gpu in visible}) < len({d.capability for d in devices})
    )
