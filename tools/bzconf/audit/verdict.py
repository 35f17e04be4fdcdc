"""Holds what a file needs against what a machine has."""

import fnmatch
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.audit import libraries, scan
from bzconf.audit.contents import Contents
from bzconf.audit.gpu_code import GpuCode, HipCode
from bzconf.audit.scan import Use
from bzconf.base.errors import Impossible
from bzconf.features.cuda.arch import Fit, driver_is_too_old, fit_of
from bzconf.features.cuda.hardware import gpus_of
from bzconf.features.hip import arch as hip_arch
from bzconf.features.hip import hardware as amd
from bzconf.libraries.linking import is_systems
from bzconf.machine.cpu import LEVEL_NAMES, X86_FEATURES
from bzconf.machine.machine import Machine, with_libstdcxx_at
from bzconf.toolchain import symbol_versions

# Linux does not list these in /proc/cpuinfo, even where the CPU has them.
_UNLISTED = (
    *(scan.UNKNOWN, "apx", "amx_complex", "amx_fp16", "avx_ne_convert", "avx_vnni_int16"),
    *("cmpccxadd", "rao_int"),
)


class Remark(NamedTuple):
    """`severity` is certain, guarded (it may run only after a check of the CPU) or note."""

    severity: str
    text: str
    functions: tuple[str, ...] = ()


class Judgement(NamedTuple):
    machine: str
    runs: bool
    remarks: list[Remark]


def judge(
    contents: Contents, machine: Machine, allow: Sequence[str], *, strict: bool, is_here: bool
) -> Judgement:
    if contents.families and (contents.families, "linux") != ({machine.cpu.family}, machine.os):
        built = " and ".join(sorted(contents.families))
        remarks = [
            Remark("certain", f"it is for {built} Linux, not {machine.cpu.family} {machine.os}")
        ]
    else:
        remarks = [*_instructions(contents, machine, allow), *_versions(contents, machine, is_here)]
        remarks += _missing_libraries(contents) if is_here else ()
        remarks += _run_paths(contents)
        for name, code in contents.gpu_code.items():
            remarks += _gpus(name or "it", code, machine)
        for name, bundles in contents.hip_code.items():
            remarks += _amd_gpus(name or "it", bundles, machine)
    fatal = ("certain", "guarded") if strict else ("certain",)
    return Judgement(machine.name, not any(r.severity in fatal for r in remarks), remarks)


def by_feature(uses: Iterable[Use]) -> dict[str, tuple[str, ...]]:
    """The functions that use each feature, which is named as compilers name it."""
    grouped: dict[str, dict[str, None]] = {}
    for use in uses:
        name = X86_FEATURES[use.feature].option if use.feature in X86_FEATURES else use.feature
        title = (use.readable or use.function) + (f" [{use.member}]" if use.member else "")
        grouped.setdefault(name, {})[title] = None
    return {name: tuple(grouped[name]) for name in sorted(grouped)}


def _instructions(contents: Contents, machine: Machine, allow: Sequence[str]) -> Iterator[Remark]:
    def allowed(use: Use) -> bool:
        names = (use.function, use.readable, use.readable.partition("(")[0])
        return any(
            name == p or fnmatch.fnmatchcase(name, p) for p in allow for name in names if name
        )

    cpu = machine.cpu
    is_x86 = cpu.family == "x86_64"
    has = cpu.usable | (cpu.features - X86_FEATURES.keys() if is_x86 else set())
    runnable = [level for level in contents.levels if contents.variants[level] <= has]
    if contents.level > 1 and not LEVEL_NAMES[f"x86-64-v{contents.level}"].features <= has:
        yield Remark("certain", f"it is marked as needing x86-64-v{contents.level}")
    for severity, uses in (("certain", contents.unguarded), ("guarded", contents.maybe_guarded)):
        reachable = (use for use in uses if not use.level or use.level in runnable)
        missing = (use for use in reachable if use.feature not in has and not allowed(use))
        for feature, functions in by_feature(missing).items():
            lack = "is not known to have" if feature in _UNLISTED else "lacks"
            yield Remark(severity, f"it uses {feature}, which the CPU {lack}", functions)
    if contents.variants:
        yield Remark(
            "note", f"of the dispatched levels, the CPU has {' '.join(runnable) or 'none'}"
        )
    if contents.families and not scan.can_scan(machine.cpu.family):
        yield Remark("note", f"instructions are not checked for {machine.cpu.family}")


def _missing_libraries(contents: Contents) -> Iterator[Remark]:
    for name in contents.missing_here:
        if contents.uses_other_wheels and not libraries.is_drivers(name):
            yield Remark("note", f"it expects {name} in another wheel")
        else:
            yield Remark("certain", f"it needs {name}, which the loader does not find")


def _run_paths(contents: Contents) -> Iterator[Remark]:
    if folders := contents.foreign_run_paths:
        more = f", as do {len(folders) - 1} more" if folders[1:] else ""
        yield Remark("note", f"the run path {folders[0]} leads into the build machine{more}")


def _versions(contents: Contents, machine: Machine, is_here: bool) -> Iterator[Remark]:
    libstdcxx = contents.loaded.get("libstdc++.so.6") if is_here else None
    if libstdcxx and not is_systems(os.path.dirname(libstdcxx)):
        machine = with_libstdcxx_at(Path(libstdcxx), machine)
    unknown = []
    for kind, title in symbol_versions.TITLES.items():
        needed, present = contents.versions.get(kind), getattr(machine, kind)
        if needed and not present:
            unknown.append(title)
        elif needed and needed > present:
            yield Remark("certain", f"it needs {title} {needed}, and the machine has {present}")
    if unknown:
        yield Remark("note", "library versions are not checked: the description does not have them")


def _gpus(name: str, code: GpuCode | None, machine: Machine) -> Iterator[Remark]:
    gpus = gpus_of(machine)
    if not gpus.devices:
        why = f" ({gpus.problem})" if gpus.problem else ""
        yield Remark("note", f"{name} has GPU code, and the machine has no GPU to run it{why}")
        return
    if not code:
        raise Impossible(
            "there is GPU code to check, but cuobjdump was not found.",
            "put a CUDA toolkit's bin folder on PATH, or set CUDA_HOME.",
        )
    driver, toolkit = gpus.cuda, code.toolkit
    if driver_is_too_old(toolkit, driver):
        yield Remark(
            "certain", f"{name} was built with CUDA {toolkit}, and the driver runs {driver} at most"
        )
        return
    for gpu in dict.fromkeys(gpus.devices):
        fit = fit_of(code.archs, toolkit, gpu.arch, driver)
        if fit == Fit.NO_CODE:
            yield Remark("certain", f"{name} has no code for {gpu}, only for {code.archs}")
        elif fit == Fit.PTX_TOO_NEW:
            text = f"{gpu} needs the PTX of CUDA {toolkit}, but the driver stops at {driver}"
            yield Remark("certain", text)
        elif fit == Fit.PTX:
            yield Remark("note", f"{gpu} gets PTX, which the driver compiles at each first start")


def _amd_gpus(name: str, code: HipCode, machine: Machine) -> Iterator[Remark]:
    """Many CPUs have a GPU built in, which nobody builds for, so code for one GPU is enough."""
    devices = list(dict.fromkeys(amd.gpus_of(machine).devices))
    without_code = [gpu for gpu in devices if not code.runs_on(gpu.arch)]
    if not devices:
        yield Remark("note", f"{name} has HIP code, and the machine has no AMD GPU to run it")
    elif without_code == devices and code.has_compressed:
        raise Impossible(
            f"{name} has compressed HIP code, so it is not known to run on {without_code[0]}.",
            "audit a build without --offload-compress, or name a --machine with no AMD GPU.",
        )
    else:
        archs = " ".join(hip_arch.in_order(code.archs))
        for gpu in without_code:
            severity = "certain" if without_code == devices else "guarded"
            yield Remark(severity, f"{name} has no code for {gpu}, only for {archs}")
