"""AMD GPUs, as the `gfx` targets that ROCm builds for."""

import re
from pathlib import Path

from bzconf.base import process
from bzconf.base.textfile import read_system_file
from bzconf.machine.host import Host

_TOOLS = ("rocm_agent_enumerator", "amdgpu-arch", "rocminfo")


def root(host: Host) -> str | None:
    """The ROCm whose hipcc is on PATH."""
    hipcc = host.which("hipcc")
    return str(Path(hipcc).resolve().parent.parent) if hipcc else None


def targets(host: Host, rocm: str | None) -> tuple[list[str], str | None]:
    """The targets, from one of ROCm's tools or else from the kernel; and any tool's complaint."""
    folder = Path(rocm) if rocm else host.root / "opt/rocm"
    tools = [str(tool) for name in _TOOLS for tool in host.glob(f"bin/{name}", folder)]
    tools += filter(None, map(host.which, _TOOLS))
    found, problem = [], None
    if tools:
        result = process.run(tools[:1], env=host.env)
        found = re.findall(r"\bgfx[1-9][0-9a-f]{2,3}\b(?!-)", result.stdout) if result.ok else []
        problem = None if result.ok else f"{Path(tools[0]).name} says: {result.complaint}"
    for node in host.glob("sys/class/kfd/kfd/topology/nodes/*/properties") if not found else ():
        if version := re.search(r"gfx_target_version ([1-9]\d*)", read_system_file(node)):
            number = int(version[1])
            found.append(f"gfx{number // 10000}{number // 100 % 100:x}{number % 100:x}")
    return sorted(set(found), key=lambda name: (len(name), name)), problem
