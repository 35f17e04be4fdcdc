"""A machine as the JSON of `bzconf detect`, and that or a CPU description read back."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bzconf.base.errors import Impossible, Malformed
from bzconf.base.textfile import MEGABYTE, read_text
from bzconf.base.triple import family_of
from bzconf.base.version import Version
from bzconf.machine import cpu_detection
from bzconf.machine.cpu import Cpu, settings_of
from bzconf.machine.machine import Hardware, Machine

FORMAT = 1
_LIBRARIES = ("glibc", "glibcxx", "cxxabi")
_REMAKE = "run `bzconf detect --json` on that machine, or copy its /proc/cpuinfo."


def to_json(machine: Machine) -> dict[str, Any]:
    versions = {name: getattr(machine, name) for name in _LIBRARIES}
    return {
        "version": FORMAT,
        "os": machine.os,
        "cpu": {
            "family": machine.cpu.family,
            "model": machine.cpu.model,
            "vendor": machine.cpu.vendor,
            "part": machine.cpu.part,
            "level": machine.cpu.level.name,
            "features": settings_of(machine.cpu.usable),
            "flags": sorted(machine.cpu.features),
        },
        "runtime": {name: version and str(version) for name, version in versions.items()},
    }


def read_machine(path: Path, hardware: Mapping[str, Hardware]) -> Machine:
    """Read a `--machine` file."""
    text = read_text(path, str(path), limit=8 * MEGABYTE)
    if text.lstrip().startswith(("{", "[")) or '"cpu":' in text:
        try:
            return _from_json(path.name, json.loads(text, parse_float=str), hardware)
        except json.JSONDecodeError as error:
            raise Malformed(f"{path}:{error.lineno}: broken JSON: {error.msg}.", _REMAKE) from None
        except KeyError as error:
            raise Malformed(f"{path} is not a snapshot: it has no {error}.", _REMAKE) from None
        except (TypeError, ValueError, AttributeError, RecursionError) as error:
            raise Malformed(f"{path} is not a snapshot: {error}.", _REMAKE) from None
    described = cpu_detection.parse(text)
    if not described:
        raise Malformed(
            f"{path} describes no x86-64, AArch64, POWER or 64-bit RISC-V CPU.", _REMAKE
        )
    system = "macos" if re.search(r"^[ \t]*(hw|machdep)\.", text, re.MULTILINE) else "linux"
    return Machine(path.name, system, described)


def _from_json(name: str, data: Any, hardware: Mapping[str, Hardware]) -> Machine:
    if int(float(data["version"])) > FORMAT:
        raise Impossible(
            f"{name} is a snapshot of format {data['version']}; this bzconf reads {FORMAT}.",
            "upgrade bzconf.",
        )
    flags = data["cpu"]["flags"]
    if not isinstance(flags, list):
        raise TypeError("cpu.flags is not a list")
    family = family_of(data["cpu"]["family"].strip())
    described = Cpu(
        family,
        str(data["cpu"].get("model", family)),
        frozenset(flag.strip().lower() for flag in flags),
        vendor=str(data["cpu"].get("vendor") or ""),
        part=str(data["cpu"].get("part") or ""),
    )
    devices = {feature: module.from_snapshot(data) for feature, module in hardware.items()}
    runtime = (Version.find(str((data.get("runtime") or {}).get(key) or "")) for key in _LIBRARIES)
    return Machine(name, data["os"].strip().lower(), described, devices, *runtime)
