"""This machine as a place where binaries run."""

import dataclasses
import os
import re

from bzconf.model.machine import Machine
from bzconf.model.version import Version
from bzconf.probe import cpu, gpus
from bzconf.probe.host import Host
from bzconf.textfile import read_system_file


def detect(host: Host) -> Machine:
    return Machine("this machine", host.os, cpu.detect(host), gpus.detect(host), _glibc())


def with_libstdcxx(host: Host, machine: Machine) -> Machine:
    """Add the system libstdc++'s symbol versions, which only snapshots and audits need."""
    family = machine.cpu.family.replace("ppc", "powerpc")
    folders = (f"usr/lib/{family}-linux-gnu", "usr/lib64", "usr/lib")
    found = [path for folder in folders for path in host.glob(f"{folder}/libstdc++.so.6")]
    text = read_system_file(found[0]) if found else ""

    def newest(prefix: str) -> Version | None:
        numbers = re.findall(rf"\0{prefix}_(\d[\d.]*)(?=\0)", text)
        return max(filter(None, map(Version.find, numbers)), default=None)

    return dataclasses.replace(machine, glibcxx=newest("GLIBCXX"), cxxabi=newest("CXXABI"))


def _glibc() -> Version | None:
    try:
        return Version.find(os.confstr("CS_GNU_LIBC_VERSION") or "")
    except (AttributeError, ValueError, OSError):
        return None
