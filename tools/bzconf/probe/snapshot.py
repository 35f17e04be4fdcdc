"""The JSON of `bzconf detect`, and reading it or a CPU description back as a Machine."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bzconf.errors import Impossible, Malformed
from bzconf.model.cpu import Cpu, family_of, settings_of
from bzconf.model.cuda_arch import CudaArch
from bzconf.model.machine import Gpu, Gpus, Machine
from bzconf.model.tools import Facts, Library
from bzconf.model.version import Version
from bzconf.probe import cpu
from bzconf.textfile import MEGABYTE, read_text

FORMAT = 1
_REMAKE = "run `bzconf detect --json` on that machine, or copy its /proc/cpuinfo."


def to_json(facts: Facts, libraries: Iterable[Library]) -> dict[str, Any]:
    def text(value: object) -> str | None:
        return None if value is None else str(value)

    machine, gpus = facts.machine, facts.machine.gpus
    return {
        "version": FORMAT,
        "os": machine.os,
        "cpu": {
            "family": machine.cpu.family,
            "model": machine.cpu.model,
            "level": machine.cpu.level.name,
            "features": settings_of(machine.cpu.usable),
            "flags": sorted(machine.cpu.features),
        },
        "gpus": [{"name": gpu.name, "capability": gpu.arch.dotted} for gpu in gpus.devices],
        "driver": {"version": gpus.driver, "cuda": text(gpus.cuda), "problem": gpus.problem},
        "runtime": {name: text(getattr(machine, name)) for name in ("glibc", "glibcxx", "cxxabi")},
        "compilers": [
            {"path": c.path, "family": c.family, "version": str(c.version), "triple": c.triple}
            for c in facts.compilers
        ],
        "toolkits": [
            {
                "path": toolkit.root,
                "version": str(toolkit.version),
                "layout": toolkit.layout,
                "archs": [str(arch) for arch in toolkit.archs],
                "newest_gcc": toolkit.newest_gcc,
                "newest_clang": toolkit.newest_clang,
            }
            for toolkit in facts.toolkits
        ],
        "libraries": [
            {"name": library.name, "version": str(library.version), "path": library.shared}
            for library in libraries
        ],
        "unusable": [
            {"path": item.path, "reason": item.reason}
            for item in (*facts.broken_compilers, *facts.broken_toolkits)
        ],
        "bazel": {"path": facts.bazel.path, "version": text(facts.bazel.installed)},
        "resources": facts.resources._asdict(),
    }


def read_machine(path: Path) -> Machine:
    """Read a `--machine` file."""
    text = read_text(path, str(path), limit=8 * MEGABYTE)
    if text.lstrip().startswith(("{", "[")) or '"cpu":' in text:
        try:
            return _from_json(path.name, json.loads(text, parse_float=str))
        except json.JSONDecodeError as error:
            raise Malformed(f"{path}:{error.lineno}: broken JSON: {error.msg}.", _REMAKE) from None
        except KeyError as error:
            raise Malformed(f"{path} is not a snapshot: it has no {error}.", _REMAKE) from None
        except (TypeError, ValueError, AttributeError, RecursionError) as error:
            raise Malformed(f"{path} is not a snapshot: {error}.", _REMAKE) from None
    described = cpu.parse(text)
    if not described:
        raise Malformed(f"{path} describes no x86-64, AArch64 or POWER CPU.", _REMAKE)
    system = "macos" if re.search(r"^\s*(hw|machdep)\.", text, re.MULTILINE) else "linux"
    return Machine(path.name, system, described, Gpus())


def _from_json(name: str, data: Any) -> Machine:
    def version(section: str, key: str) -> Version | None:
        return Version.find(str((data.get(section) or {}).get(key) or ""))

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
        family, str(data["cpu"].get("model", family)), frozenset(f.strip().lower() for f in flags)
    )
    devices = []
    for gpu in data["gpus"]:
        if not (arch := CudaArch.parse(str(gpu["capability"]).strip())):
            raise ValueError(f"{gpu['capability']!r} is not a compute capability")
        devices.append(Gpu(str(gpu.get("name") or "NVIDIA GPU"), arch))
    driver = (data.get("driver") or {}).get("version")
    gpus = Gpus(tuple(devices), driver and str(driver), version("driver", "cuda"))
    runtime = (version("runtime", key) for key in ("glibc", "glibcxx", "cxxabi"))
    return Machine(name, data["os"].strip().lower(), described, gpus, *runtime)
