"""AMD GPUs, from the kernel's KFD topology, which needs no part of ROCm."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bzconf.base.textfile import read_system_file
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine

_NODES = "sys/class/kfd/kfd/topology/nodes"
_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


class Gpu(NamedTuple):
    name: str
    arch: str

    def __str__(self) -> str:
        return f"{self.name} ({self.arch})"


class Gpus(NamedTuple):
    """The visible GPUs. `problem` is a warning."""

    devices: tuple[Gpu, ...] = ()
    problem: str | None = None


def gpus_of(machine: Machine) -> Gpus:
    found: Gpus = machine.hardware.get("hip", Gpus())
    return found


def to_json(gpus: Gpus) -> dict[str, Any]:
    return {"amd_gpus": [gpu._asdict() for gpu in gpus.devices]}


def from_snapshot(data: Mapping[str, Any]) -> Gpus:
    """A snapshot from before HIP has no such key."""
    devices = []
    for gpu in data.get("amd_gpus") or ():
        arch = str(gpu["arch"]).strip().lower().partition(":")[0]
        if not re.fullmatch("gfx[0-9a-f]{3,4}", arch):
            raise ValueError(f"{gpu['arch']!r} is not an AMD GPU architecture")
        devices.append(Gpu(str(gpu.get("name") or "AMD GPU"), arch))
    return Gpus(tuple(devices))


def detect(host: Host) -> Gpus:
    """A container lists the host's every node, but can read only those that it was given."""
    devices, problem = [], None
    nodes = host.glob(f"{_NODES}/*/properties")
    for path in sorted(nodes, key=lambda path: (len(path.parent.name), path)):
        said = {k: int(v) for k, v in re.findall(r"(?m)^(\w+) (\d+)$", read_system_file(path))}
        if version := said.get("gfx_target_version"):
            card = f"sys/class/drm/renderD{said.get('drm_render_minor')}/device/product_name"
            name = read_system_file(host.root / card).strip() or "AMD GPU"
            gpu = Gpu(name, _arch(version // 10000, version // 100 % 100, version % 100))
            try:
                gpu = _overridden(gpu, path.parent.name, host.env)
            except ValueError as error:
                problem = str(error)
            devices.append((f"GPU-{said.get('unique_id', 0):016x}", gpu))
        elif said.get("simd_count"):
            problem = "the kernel is too old to name an AMD GPU's architecture; pass --hip-archs"
    # HIP's list counts the devices that ROCR's leaves. HIP takes CUDA's list if it has none.
    env = host.env
    devices = _visible(devices, env.get("ROCR_VISIBLE_DEVICES"))
    devices = _visible(devices, env.get("HIP_VISIBLE_DEVICES", env.get("CUDA_VISIBLE_DEVICES")))
    door = host.root / "dev/kfd"
    if devices and os.path.exists(door) and not os.access(door, os.R_OK | os.W_OK):
        problem = (
            "you may not open /dev/kfd, so no program can use the AMD GPU; join the group render"
        )
    return Gpus(tuple(gpu for _, gpu in devices), problem)


def _arch(major: int, minor: int, stepping: int) -> str:
    return f"gfx{major}{minor:x}{stepping:x}"


def _overridden(gpu: Gpu, node: str, env: Mapping[str, str]) -> Gpu:
    """The GPU as ROCm's runtime sees it, which then loads code for that architecture alone."""
    variable = f"{_OVERRIDE}_{node}" if f"{_OVERRIDE}_{node}" in env else _OVERRIDE
    if variable not in env:
        return gpu
    numbers = re.fullmatch(r"\s*([0-9]{1,2})\.([0-9]{1,2})\.([0-9]{1,2})", env[variable])
    if not numbers:
        raise ValueError(
            f"{variable}={env[variable][:40]!r} keeps ROCm's runtime from starting; "
            "write it like 10.3.0, or unset it"
        )
    arch = _arch(*map(int, numbers.groups()))
    return gpu if arch == gpu.arch else Gpu(f"{gpu.name}, a {gpu.arch} under {variable}", arch)


def _visible(devices: Sequence[tuple[str, Gpu]], wanted: str | None) -> list[tuple[str, Gpu]]:
    """The list ends at its first entry that names no device."""
    if wanted is None:
        return list(devices)
    visible = []
    for entry in map(str.strip, wanted.split(",")):
        matches = [d for index, d in enumerate(devices) if entry in (str(index), d[0])]
        if not matches:
            break
        visible.append(matches[0])
    return visible
