"""Audits the binaries of a tree, and says what they need of a machine."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bzconf.audit import contents, libraries, report
from bzconf.audit.contents import Contents
from bzconf.base.errors import Impossible, Malformed
from bzconf.base.version import Version
from bzconf.features.cuda.arch import CudaArch
from bzconf.machine import cpu, cpu_levels
from bzconf.machine.host import Host
from bzconf.shipping.tree import Tree
from bzconf.toolchain import symbol_versions


class SystemNeeds(NamedTuple):
    family: str
    cpu: str  # A level, as `--cpu` takes it.
    versions: Mapping[str, Version]
    sass: list[str]
    ptx: list[str]
    hip: list[str]

    def __str__(self) -> str:
        parts = [f"an {self.family} CPU with {self.cpu}"]
        if self.cpu == "baseline":
            parts = [f"any {self.family} CPU"]
        for kind, title in (("glibc", "glibc"), ("glibcxx", "GLIBCXX")):
            parts += [f"{title} {self.versions[kind]}"] if kind in self.versions else []
        newer = [f"{_dotted(arch)} or later" for arch in self.ptx[:1]]
        archs = [*(_dotted(arch) for arch in self.sass if arch not in self.ptx[:1]), *newer]
        gpus = [f"an NVIDIA GPU ({', '.join(archs)})"] if archs else []
        gpus += [f"an AMD GPU ({', '.join(self.hip)})"] if self.hip else []
        return f"It needs {', '.join(parts)}, and {' or '.join(gpus) or 'no GPU'}."

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict()
        versions = fields.pop("versions")
        return fields | {kind: str(version) for kind, version in versions.items()}


def _dotted(arch: str) -> str:
    parsed = CudaArch.parse(arch)
    return parsed.dotted if parsed else arch


def of(tree: Tree, staging: Path, plan: Mapping[str, Any], host: Host) -> SystemNeeds | None:
    """`staging` has the binaries. Raises if one would not start, or breaks `--glibc`."""
    audited = dict(_audited(tree, staging, host))
    if not audited:
        return None
    for path, found in audited.items():
        _check_libraries(tree, path, found)
        _check_versions(tree, path, found, plan["glibc"])

    whole = Contents("")
    for path, found in audited.items():
        whole.versions |= {k: max(v, whole.versions.get(k, v)) for k, v in found.versions.items()}
        whole.gpu_code |= {path + name: code for name, code in found.gpu_code.items()}
        whole.hip_code |= {path + name: code for name, code in found.hip_code.items()}
    sass, ptx = report.cuda_archs(whole, "sass"), report.cuda_archs(whole, "ptx")
    if None in whole.gpu_code.values() and plan.get("cuda"):  # There is no cuobjdump to ask.
        sass, ptx = plan["cuda"]["sass"], plan["cuda"]["ptx"]
    level = _level(list(audited.values()), plan["cpu"])
    return SystemNeeds(
        plan["cpu"]["family"], level, whole.versions, sass, ptx, report.hip_archs(whole)
    )


def _audited(tree: Tree, staging: Path, host: Host) -> Iterator[tuple[str, Contents]]:
    for path, item in tree:
        if item.source != str(staging / path):
            continue
        try:
            # A library such as cuBLAS has code for every GPU, which says nothing of its user.
            yield path, contents.read(staging / path, host, with_gpu_code=not item.is_bundled)
        except Malformed as error:
            tree.warnings.append(f"not audited: {error.cause.replace(f'{staging}/', '')}")


def _check_libraries(tree: Tree, path: str, found: Contents) -> None:
    for name in found.missing_here:
        if not libraries.is_drivers(name):
            raise Impossible(
                f"{path} would not find {name} once it is installed.",
                "make that library a dependency of its target.",
            )
    if found.foreign_run_paths:
        tree.warnings.append(
            f"{path} loads libraries from {', '.join(found.foreign_run_paths)}, "
            "which another machine may lack."
        )


def _check_versions(
    tree: Tree, path: str, found: Contents, limits: Mapping[str, Any] | None
) -> None:
    if not limits:
        return
    if too_new := symbol_versions.beyond(found.versions, symbol_versions.parsed(limits)):
        raise Impossible(
            f"{path} (from {tree.items[path].origin}) needs {too_new}, "
            f"so it would not start on a system with glibc {limits['glibc']}.",
            "build it with a compiler whose own glibc is that old, or raise --glibc.",
        )


def _level(audited: list[Contents], built_for: Mapping[str, Any]) -> str:
    """The lowest level that has every instruction which runs without a check of the CPU."""
    family = built_for["family"]
    # The compiler uses its level's instructions anywhere, also in a file that can ask the CPU.
    allowed = cpu_levels.parse(family, built_for["target"])
    features = set()
    for found in audited:
        features |= {use.feature for use in found.unguarded if not use.level}
        guarded = {use.feature for use in found.maybe_guarded if not use.level}
        features |= guarded if allowed is None else guarded & allowed
    levels = cpu.levels_of(family)
    in_levels = features & levels[-1].features
    lowest = next(level for level in levels if in_levels <= level.features)
    # The audit knows instructions, such as APX, for which `--cpu` has no name.
    name = cpu_levels.name_of(family, lowest.features | features)
    unnamed = features - (cpu_levels.parse(family, name) or features)
    return "+".join([name, *sorted(unnamed)])
