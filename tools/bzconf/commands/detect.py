"""All that is on this machine, as lines for a person and as a snapshot."""

from typing import Any

from bzconf import features
from bzconf.engine import records
from bzconf.engine.detector import Detector, Facts
from bzconf.engine.records import Row
from bzconf.machine import machine, snapshot
from bzconf.machine.cpu import settings_of
from bzconf.toolchain.compiler import Compiler, Unusable


class Detected:
    def __init__(self, detector: Detector, facts: Facts) -> None:
        self._host = detector.host
        self._facts = facts
        self._surveys = [
            features.language(n).survey(self._host, facts.machine) for n in detector.hardware
        ]
        folders = [folder for survey in self._surveys for folder in survey.compiler_folders]
        found = detector.compilers.everything(folders)
        self._compilers = [item for item in found if isinstance(item, Compiler)]
        self._unusable = [item for item in found if isinstance(item, Unusable)]
        self._unusable += [item for survey in self._surveys for item in survey.unusable]

    def lines(self) -> list[str]:
        here, bazel, (cpus, memory) = self._facts
        system = f"{here.os}, {cpus} CPUs" + (f", {memory / 1024:.1f} GB" if memory else "")
        extensions = " ".join(settings_of(here.cpu.usable)) or "no vector extensions"
        compilers = [f"{c}, for {c.triple.family}" if c.cross else str(c) for c in self._compilers]
        version = f"{bazel.installed or 'unknown version'} ({bazel.path})"
        return records.as_lines(
            [
                Row("System", [system]),
                Row("CPU", [f"{here.cpu.model} ({here.cpu.family}): {extensions}"]),
                Row("Compilers", compilers or ["none found"]),
                *(row for survey in self._surveys for row in survey.rows),
                Row("Bazel", [version if bazel.path else "not found"]),
                Row("Unusable", [f"{item.path} {item.reason}" for item in self._unusable]),
            ]
        )

    def to_json(self) -> dict[str, Any]:
        here, bazel, resources = self._facts
        data = snapshot.to_json(machine.with_libstdcxx(self._host, here))
        data["compilers"] = [
            {"path": c.path, "family": c.family, "version": str(c.version), "triple": str(c.triple)}
            for c in self._compilers
        ]
        for survey in self._surveys:
            data.update(survey.json)
        return data | {
            "unusable": [{"path": item.path, "reason": item.reason} for item in self._unusable],
            "bazel": {"path": bazel.path, "version": bazel.installed and str(bazel.installed)},
            "resources": resources._asdict(),
        }
