"""All that a file needs of a machine, whichever machine that is."""

import os
import re
import struct
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from elftools.common.exceptions import ELFError

from bzconf.audit import gpu_code, libraries, members, scan
from bzconf.audit.elf import Elf
from bzconf.audit.gpu_code import GpuCode, HipCode
from bzconf.audit.members import NoCode, Unit, Unreadable
from bzconf.audit.scan import Use
from bzconf.base import process
from bzconf.base.errors import Malformed
from bzconf.base.version import Version
from bzconf.machine.host import Host
from bzconf.toolchain import symbol_versions

# What readers raise on offsets and sizes that lead nowhere.
_DAMAGE = (
    *(ELFError, zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError),
    *(
        ValueError,
        LookupError,
        ArithmeticError,
        MemoryError,
        AssertionError,
        AttributeError,
        TypeError,
    ),
)
# A wheel may hold one library for each CPU level, and choose among them in Python.
_NAMED_FOR_A_CPU = re.compile(r"avx|sse\d|fma|haswell|skylake|x86[_-]64[_-]v\d|sve", re.IGNORECASE)


class _BadFile(Malformed):
    brief = True


@dataclass
class Contents:
    name: str
    families: set[str] = field(default_factory=set)
    unguarded: list[Use] = field(default_factory=list)
    maybe_guarded: list[Use] = field(default_factory=list)
    level: int = 0
    variants: dict[str, frozenset[str]] = field(default_factory=dict)  # What each level needs.
    versions: dict[str, Version] = field(default_factory=dict)
    gpu_code: dict[str, GpuCode | None] = field(default_factory=dict)  # None: no cuobjdump.
    hip_code: dict[str, HipCode] = field(default_factory=dict)
    libraries: list[str] = field(default_factory=list)  # Those that it names itself.
    run_paths: list[str] = field(default_factory=list)
    # Where this machine's loader finds each library, direct or not. None: nowhere.
    loaded: dict[str, str | None] = field(default_factory=dict)
    wheel_members: set[str] = field(default_factory=set)  # The names of its ELF files.
    uses_other_wheels: bool = False  # A run path of this wheel leads to a folder that it lacks.

    @property
    def missing_here(self) -> list[str]:
        absent = (name for name, file in self.loaded.items() if not file)
        return [name for name in absent if name not in self.wheel_members]

    @property
    def foreign_run_paths(self) -> list[str]:
        return list(filter(libraries.leads_into_build_machine, self.run_paths))

    @property
    def levels(self) -> list[str]:
        """Those of cpu_dispatch_library's variants, with the least demanding first."""
        return sorted(self.variants, key=lambda level: (len(self.variants[level]), level))


def read(path: Path, host: Host, *, with_gpu_code: bool = True) -> Contents:
    contents = Contents(str(path))
    try:
        for unit in members.units(path):
            _add(contents, unit, host, with_gpu_code)
    except NoCode as error:
        raise _BadFile(f"{path} is {error}.", "audit the linked program or library.") from None
    except Unreadable as error:
        raise _BadFile(f"{path} is {error}.", "give a whole Linux binary.") from None
    except OSError as error:
        raise _BadFile(
            f"cannot read {path}: {error.strerror or error}.", "check the path."
        ) from None
    except _DAMAGE:
        raise _BadFile(f"{path} is truncated or damaged.", "build or fetch it again.") from None
    for uses in (contents.unguarded, contents.maybe_guarded):
        uses[:] = _demangled(uses, host)
    return contents


def _add(contents: Contents, unit: Unit, host: Host, with_gpu_code: bool) -> None:
    uses: list[Use] = []
    checks_cpu, has_gpu_code = bool(_NAMED_FOR_A_CPU.search(os.path.basename(unit.name))), False
    for name, stream in unit.members:
        elf = Elf(stream)
        if elf.family in ("cuda", "amdgpu"):  # Not for the CPU.
            continue
        if lack := elf.lack_of_code:
            if unit.name:  # A wheel may carry debug files beside its libraries.
                continue
            raise NoCode(f"an archive whose member {name} is {lack}" if name else lack)
        contents.families.add(elf.family)
        contents.level = max(contents.level, elf.level_needed())
        contents.variants |= elf.variant_levels()
        has_gpu_code |= any(map(elf.section, gpu_code.SECTIONS))
        if bundles := elf.section(gpu_code.HIP_SECTION):
            so_far = contents.hip_code.get(unit.name, HipCode())
            contents.hip_code[unit.name] = so_far.with_section(bundles.data())
        _add_libraries(contents, elf, unit, host)
        if scan.can_scan(elf.family):
            found = scan.scan(elf, ":".join(filter(None, (unit.name, name))))
            uses += found.uses
            checks_cpu |= found.asks_cpu
    for use in uses:
        certain = not use.doubtful and (not checks_cpu or (use.always and not unit.name))
        (contents.unguarded if certain else contents.maybe_guarded).append(use)
    if has_gpu_code and with_gpu_code:
        tool = gpu_code.find_cuobjdump(host)
        contents.gpu_code[unit.name] = gpu_code.read(tool, unit.path) if tool else None


def _add_libraries(contents: Contents, elf: Elf, unit: Unit, host: Host) -> None:
    needed, run_paths = list(elf.shared.needed), list(elf.shared.run_path)
    contents.libraries = list(dict.fromkeys([*contents.libraries, *needed]))
    contents.run_paths = list(dict.fromkeys([*contents.run_paths, *run_paths]))
    if needed and not elf.shared.has_auditor:
        contents.loaded |= libraries.loaded_here(unit.path, host)
    below_origin = [e.partition("/")[2] for e in run_paths if libraries.is_relative(e)]
    if unit.name:
        folder, name = os.path.split(unit.name)
        contents.wheel_members.add(name)
        tops = {os.path.normpath(os.path.join(folder, e)).split("/")[0] for e in below_origin}
        contents.uses_other_wheels |= bool(tops - unit.top_folders)
    # A libstdc++ that is found relative to the file travels with it.
    has_own = any((unit.path.parent / e / "libstdc++.so.6").exists() for e in below_origin)
    for kind, version in symbol_versions.newest(elf.shared).items():
        if kind == "glibc" or not has_own:
            contents.versions[kind] = max(version, contents.versions.get(kind, version))


def _demangled(uses: list[Use], host: Host) -> list[Use]:
    names = sorted({use.function for use in uses if use.function.startswith("_Z")})
    tool = host.which("c++filt") or host.which("llvm-cxxfilt")
    readable: dict[str, str] = {}
    for start in range(0, len(names) if tool else 0, 200):
        batch = names[start : start + 200]
        lines = process.run([tool or "", *batch]).stdout.splitlines()
        readable |= dict(zip(batch, lines, strict=True)) if len(lines) == len(batch) else {}
    return [use._replace(readable=readable.get(use.function, "")) for use in uses]
