"""A machine that binaries must run on: this one, or one described by a file."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from bzconf.base.textfile import read_system_file
from bzconf.base.triple import Triple
from bzconf.base.version import Version
from bzconf.machine import cpu_detection
from bzconf.machine.cpu import Cpu
from bzconf.machine.host import Host


class Devices(Protocol):
    """One maker's GPUs. The feature that finds them keeps more in the same record."""

    @property
    def devices(self) -> Sequence[object]: ...

    @property
    def problem(self) -> str | None:
        """The driver's own words, if GPUs may have been missed."""


class Hardware(Protocol):
    """A feature's `hardware` module. It must import quickly, since every run asks it."""

    def detect(self, host: Host) -> Devices: ...

    def from_snapshot(self, data: Mapping[str, Any]) -> Devices: ...


class Machine(NamedTuple):
    """`glibcxx` and `cxxabi` are libstdc++'s newest symbol versions. None means unknown."""

    name: str
    os: str
    cpu: Cpu
    hardware: Mapping[str, Any] = {}  # Each feature's Devices, by the feature's name.
    glibc: Version | None = None
    glibcxx: Version | None = None
    cxxabi: Version | None = None

    @property
    def gpu_count(self) -> int:
        return sum(len(found.devices) for found in self.hardware.values())


def detect(host: Host, hardware: Mapping[str, Hardware]) -> Machine:
    devices = {name: module.detect(host) for name, module in hardware.items()}
    return Machine("this machine", host.os, cpu_detection.detect(host), devices, _glibc())


def with_libstdcxx(host: Host, machine: Machine) -> Machine:
    """Add the system libstdc++'s symbol versions, which only snapshots and audits need."""
    folders = (f"usr/lib/{Triple.of(machine.cpu.family).multiarch}", "usr/lib64", "usr/lib")
    found = [path for folder in folders for path in host.glob(f"{folder}/libstdc++.so.6")]
    return with_libstdcxx_at(found[0], machine) if found else machine


def with_libstdcxx_at(path: Path, machine: Machine) -> Machine:
    text = read_system_file(path)

    def newest(prefix: str) -> Version | None:
        numbers = re.findall(rf"\0{prefix}_(\d[\d.]*)(?=\0)", text)
        return max(filter(None, map(Version.find, numbers)), default=None)

    return machine._replace(glibcxx=newest("GLIBCXX"), cxxabi=newest("CXXABI"))


def _glibc() -> Version | None:
    try:
        return Version.find(os.confstr("CS_GNU_LIBC_VERSION") or "")
    except (AttributeError, ValueError, OSError):
        return None
