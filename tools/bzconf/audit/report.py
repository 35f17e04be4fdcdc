"""Audits files, and gives the result as text or JSON."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bzconf import features
from bzconf.audit import contents
from bzconf.audit.contents import Contents
from bzconf.audit.verdict import Judgement, Remark, by_feature, judge
from bzconf.features.hip import arch as hip_arch
from bzconf.machine import machine, snapshot
from bzconf.machine.host import Host

_SHOWN = 5


class Audit(NamedTuple):
    contents: Contents
    verdicts: list[Judgement]

    @property
    def runs(self) -> bool:
        return all(verdict.runs for verdict in self.verdicts)


def audit(
    files: Sequence[Path],
    described: Sequence[str],
    env: Mapping[str, str],
    allow: Sequence[str],
    *,
    strict: bool,
) -> list[Audit]:
    host, hardware = Host(env), features.hardware()
    machines = [snapshot.read_machine(Path(path), hardware) for path in described]
    machines = machines or [machine.with_libstdcxx(host, machine.detect(host, hardware))]
    found = [contents.read(path, host) for path in files]
    audits = []
    for one in found:
        verdicts = [judge(one, m, allow, strict=strict, is_here=not described) for m in machines]
        audits.append(Audit(one, verdicts))
    return audits


def text(audits: Sequence[Audit]) -> Iterator[str]:
    for found, verdicts in audits:
        yield f"{found.name} ({', '.join(sorted(found.families)) or 'no machine code'})"
        certain = by_feature(found.unguarded)
        guarded = (name for name in by_feature(found.maybe_guarded) if name not in certain)
        needs = {
            "uses": " ".join(certain),
            "uses, perhaps after checking the CPU": " ".join(guarded),
            "dispatches to": " ".join(found.levels),
            "needs": " ".join(f"{kind.upper()}_{v}" for kind, v in sorted(found.versions.items())),
            "libraries": " ".join(found.libraries),
            "run paths": " ".join(found.run_paths),
            "GPU code": " ".join(dict.fromkeys(str(c.archs) for c in found.gpu_code.values() if c)),
            "HIP code": " ".join(hip_archs(found)),
        }
        yield from (f"  {title}: {value}" for title, value in needs.items() if value)
        for verdict in verdicts:
            yield f"  {'runs' if verdict.runs else 'DOES NOT RUN'} on {verdict.machine}"
            for remark in verdict.remarks:
                yield from _remark(remark)


def _remark(remark: Remark) -> Iterator[str]:
    label = "may be guarded" if remark.severity == "guarded" else remark.severity
    count, shown = len(remark.functions), 1 if remark.severity == "guarded" else _SHOWN
    yield f"    {label}: {remark.text}" + (
        f", in {count} function{'s' * (count > 1)}" if count else ""
    )
    yield from (f"      {function[:200]}" for function in remark.functions[:shown])


def cuda_archs(found: Contents, kind: str) -> list[str]:
    archs = set()
    for code in filter(None, found.gpu_code.values()):
        archs.update(getattr(code.archs, kind))
    return [str(arch) for arch in sorted(archs)]


def hip_archs(found: Contents) -> list[str]:
    return hip_arch.in_order(arch for code in found.hip_code.values() for arch in code.archs)


def to_json(audits: Sequence[Audit]) -> dict[str, Any]:
    return {
        "runs": all(item.runs for item in audits),
        "files": [
            {
                "path": found.name,
                "families": sorted(found.families),
                "certain": by_feature(found.unguarded),
                "may_be_guarded": by_feature(found.maybe_guarded),
                "levels": found.levels,
                "needs": {kind: str(version) for kind, version in found.versions.items()},
                "libraries": found.libraries,
                "run_paths": found.run_paths,
                "sass": cuda_archs(found, "sass"),
                "ptx": cuda_archs(found, "ptx"),
                "hip": hip_archs(found),
                "machines": [
                    {"name": v.machine, "runs": v.runs, "remarks": [r._asdict() for r in v.remarks]}
                    for v in verdicts
                ],
            }
            for found, verdicts in audits
        ],
    }
