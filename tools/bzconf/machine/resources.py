"""The CPUs and memory that a build may use, within a container's limits."""

import math
import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bzconf.base.textfile import MEGABYTE, read_system_file
from bzconf.machine.host import Host


class Resources(NamedTuple):
    cpus: int
    memory_mb: int | None


def detect(host: Host) -> Resources:
    affinity = getattr(os, "sched_getaffinity", None)
    cpus = [len(affinity(0)) if affinity else os.cpu_count() or 1]
    memory = _installed_memory(host)
    for folder in _cgroup_folders(host):
        quota = _numbers(folder, "cpu.max") or _numbers(
            folder, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        )
        if len(quota) == 2:
            cpus.append(math.ceil(quota[0] / quota[1]))
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            memory += _numbers(folder, name)
    return Resources(min(cpus), min(memory) // MEGABYTE if memory else None)


def _installed_memory(host: Host) -> list[int]:
    if total := re.search(r"MemTotal:\s*(\d+) kB", read_system_file(host.root / "proc/meminfo")):
        return [int(total[1]) * 1024]
    if host.os == "macos":
        return [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    return []


def _cgroup_folders(host: Host) -> list[Path]:
    """This process's groups and their parents, since a pod's limit may be set on any of them."""
    folders = []
    for line in read_system_file(host.root / "proc/self/cgroup").splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        path = PurePosixPath(group.lstrip("/"))
        mounts = {controllers, *controllers.split(",")}  # The only mount of cgroup v2 is "".
        if mounts & {"", "cpu", "memory"}:
            base = host.root / "sys/fs/cgroup"
            folders += [base / mount / part for mount in mounts for part in (path, *path.parents)]
    return folders


def _numbers(folder: Path, *names: str) -> list[int]:
    """The numbers in these files, or nothing if one says "no limit" (`max` or -1)."""
    words = [word for name in names for word in read_system_file(folder / name).split()]
    return [int(word) for word in words] if all(w.isdigit() and int(w) for w in words) else []
