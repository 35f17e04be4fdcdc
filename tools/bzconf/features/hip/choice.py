"""HIP on with one install of ROCm, or off with one to offer as a config."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bzconf.answers import switches
from bzconf.answers.answers import Origin
from bzconf.answers.option import Value
from bzconf.answers.switches import Intent
from bzconf.base.errors import Impossible
from bzconf.dependencies.dependency import Dependency
from bzconf.engine.feature import Choice, Offer
from bzconf.engine.records import Config, Decision, Line, Row
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.hip import proof, ranking
from bzconf.features.hip.hardware import gpus_of
from bzconf.features.hip.ranking import Target
from bzconf.state.machine_package import MachinePackage
from bzconf.workspace import settings


@dataclass(frozen=True)
class HipChoice(Choice):
    intent: Intent
    enabled: bool = False
    targets: Sequence[Target] = ()  # To try. Once one is proved, it is the only one.
    # Why each install failed. The candidates share this, so that "off" can give the reason.
    refusals: list[Impossible] = field(default_factory=list)
    runtime: Dependency | None = None  # These two are set by a proof that passes.
    script: MachinePackage | None = None

    def fit(self, trial: Trial, selection: Selection) -> Choice:
        """Begin the proof now, on the guess that the toolchain will pass."""
        if self.targets and not selection.compiler.cross and (self.enabled or trial.wants_configs):
            trial.start(selection, [proof.program(selection, self.targets[0])])
        return self

    def prove(self, trial: Trial, selection: Selection) -> Choice:
        for target in self.targets if self.enabled or trial.wants_configs else ():
            try:
                proof.prove(trial, selection, target)
            except Impossible as refusal:
                if not selection.default:
                    self.refusals.append(refusal)
                    trial.reject("hip-path", f"{target.rocm} with {selection.compiler}", refusal)
                if self.enabled:
                    raise
                continue
            script = proof.package(target, selection.compiler)
            runtime = proof.runtime(selection, target.rocm)
            return replace(self, targets=[target], runtime=runtime, script=script)
        return replace(self, runtime=None, script=None)

    def offer(self) -> Offer:
        """A dependency such as rocBLAS is sought in ROCm too."""
        if not self.runtime:
            return Offer()
        root = self.runtime.location
        return Offer({}, () if root == "/usr" else (Path(root),), {"hip": self.runtime})

    def lines(self, selection: Selection) -> Iterator[Line]:
        if self.enabled:
            yield Line((settings.flag("_hip", True),), "Build HIP code.", "hip", proved=False)
        if self.script:
            rocm, archs = self.targets[0]
            reason = f"HIP sources are compiled by {rocm} for {', '.join(archs)}."
            yield Line(tuple(self.compiler_flags(selection)), reason, "hip-archs", proved=False)

    def compiler_flags(self, selection: Selection) -> Iterable[str]:
        if not self.targets:
            return ()
        script = self.script.label("scripts") if self.script else settings.NOT_FOUND
        runtime = self.runtime.label if self.runtime else settings.NOT_FOUND
        return settings.flag("_hip_script", script), settings.flag("_hip_runtime", runtime)

    def configs(self, selection: Selection) -> Iterator[Config]:
        if self.script:
            yield Config("hip", "hip", (settings.flag("_hip", True),), "Build HIP code.")
        yield Config("nohip", "hip", (settings.flag("_hip", False),), "No HIP.")

    def packages(self, selection: Selection) -> Iterator[MachinePackage]:
        other = selection.alternative.choices.values() if selection.alternative else ()
        for choice in (self, *(c for c in other if isinstance(c, HipChoice))):
            if choice.script and choice.runtime:
                yield from (choice.script, choice.runtime.package)

    def tool_paths(self, selection: Selection) -> Iterator[str]:
        for rocm, _ in self.targets:
            yield from (rocm.runtime, rocm.clang.path)

    def megabytes_per_job(self) -> int:
        return 2048 if self.enabled else 0

    def settings(self, selection: Selection) -> Iterable[str]:
        return ["hip"] if self.enabled else []

    def _why_off(self, selection: Selection) -> str:
        if self.refusals:
            return self.refusals[0].summary
        return f"HIP is off{selection.request.answers.source_note('hip')}"

    def left_out(self, selection: Selection) -> Mapping[str, str]:
        return {} if self.script else {"hip": self._why_off(selection)}

    def warnings(self, selection: Selection) -> Iterator[str]:
        request, answers = selection.request, selection.request.answers
        if self.intent == Intent.OFF:
            for name in switches.values_of(answers, "hip"):
                if answers[name].origin <= Origin.SAVED_PROFILE:
                    why = self._why_off(selection)
                    yield f"{name}{answers.source_note(name)} is not used: {why}."
            return
        if self.targets and (problem := gpus_of(request.facts.machine).problem):
            yield f"{problem}."
        if self.enabled:
            yield from ranking.warnings(self.targets[0], request)
        elif self.intent == Intent.AUTOMATIC:
            fix = f" Fix: {self.refusals[0].fix}" if self.refusals else ""
            yield f"there is an AMD GPU, but HIP is off: {self._why_off(selection)}{fix}"
        elif not self.script and answers.stated("hip-path"):
            yield f"--config=hip is left out: {self._why_off(selection)}"

    def decisions(self, selection: Selection) -> Iterator[Decision]:
        answers = selection.request.answers
        source = answers[switches.switched_on_by(answers, "hip") or "hip"].source
        remarks = []
        if not self.enabled and not answers.stated("hip"):
            remarks.append("no AMD GPU was found" if self.script else self._why_off(selection))
        yield Decision("hip", "on" if self.enabled else "off", source, tuple(remarks))
        for rocm, archs in self.targets if self.script else ():
            yield Decision("hip-path", f"{rocm}, with {rocm.clang}")
            yield Decision("hip-archs", ",".join(archs))

    def summary(self, selection: Selection) -> Iterator[Row]:
        if self.enabled:
            rocm, archs = self.targets[0]
            yield Row("HIP", [f"{str(rocm).removeprefix('HIP ')}, for {' '.join(archs)}"])
        elif "hip" in selection.configs:
            yield Row("HIP", ["off; --config=hip turns it on"])

    def to_json(self, selection: Selection) -> dict[str, Any]:
        if not self.enabled:
            return {"hip": None}
        rocm, archs = self.targets[0]
        return {"hip": {"path": rocm.root, "version": str(rocm.version), "archs": list(archs)}}

    def found(self, selection: Selection) -> Mapping[str, tuple[Value, str]]:
        values: dict[str, tuple[Value, str]] = {"hip": (self.enabled, "")}
        for rocm, archs in self.targets if self.enabled else ():
            values["hip-path"] = (rocm.root, f"HIP {rocm.version}")
            values["hip-archs"] = (",".join(archs), "")
        return values
