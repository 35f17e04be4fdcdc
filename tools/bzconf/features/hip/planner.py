"""Whether to build HIP code, and the installs of ROCm to try."""

from collections.abc import Iterator, Sequence

from bzconf.answers import switches
from bzconf.answers.asker import Suggestion
from bzconf.answers.option import Option
from bzconf.answers.switches import Intent
from bzconf.base.errors import Impossible
from bzconf.engine.feature import Choice, Planner, Survey
from bzconf.engine.records import Row
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.hip import hardware, installs, ranking
from bzconf.features.hip.choice import HipChoice
from bzconf.features.hip.installs import Rocm
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.toolchain.compiler import Unusable


def _is_expected(request: Request) -> bool:
    """Many CPUs have an AMD GPU built in, so one of this machine's counts only beside ROCm."""
    return bool(ranking.gpus(request) and (request.fleet or installs.roots(request.host)))


class HipPlanner(Planner):
    def candidates(self, trial: Trial) -> Sequence[Choice]:
        request = trial.request
        intent = switches.intent(request.answers, "hip", has_hardware=_is_expected(request))
        if intent == Intent.OFF:
            return [HipChoice(intent)]
        try:
            if request.facts.machine.os != "linux":
                fix = "pass --no-hip, or configure on Linux."
                raise Impossible("bzconf builds HIP code only on Linux.", fix, option="hip")
            targets = ranking.targets(trial)
        except Impossible as refusal:
            if intent == Intent.REQUIRED:
                raise
            return [HipChoice(intent, refusals=[refusal])]
        if intent == Intent.OPTIONAL:
            return [HipChoice(intent, targets=targets)]
        off = HipChoice(intent)
        on = [HipChoice(intent, True, [target], off.refusals) for target in targets]
        return on if intent == Intent.REQUIRED else [*on, off]

    def asks(self, option: Option, request: Request, outlook: Selection | None) -> bool:
        if option.name == "hip":
            return bool(installs.roots(request.host) or request.answers.stated("hip-path"))
        is_on = switches.intent(request.answers, "hip") == Intent.REQUIRED
        if not (outlook.choices["hip"].settings(outlook) if outlook else is_on):
            return False
        return option.name != "hip-path" or len(installs.roots(request.host)) > 1

    def expects_answer(self, request: Request) -> bool:
        return _is_expected(request) or switches.intent(request.answers, "hip") == Intent.REQUIRED

    def suggestions(self, option: Option, request: Request) -> Iterator[Suggestion]:
        for rocm in installs.everything(request.host) if option.name == "hip-path" else ():
            if isinstance(rocm, Rocm):
                yield Suggestion(rocm.root, f"HIP {rocm.version}")

    def survey(self, host: Host, machine: Machine) -> Survey:
        everything, gpus = installs.everything(host), hardware.gpus_of(machine)
        found = [item for item in everything if isinstance(item, Rocm)]
        described = [
            {"path": r.root, "version": str(r.version), "clang": r.clang.path, "archs": r.archs}
            for r in found
        ]
        rows = [
            Row("ROCm", [f"{rocm}, for {rocm.archs[0]} to {rocm.archs[-1]}" for rocm in found]),
            Row("AMD GPUs", [*map(str, gpus.devices), *filter(None, [gpus.problem])]),
        ]
        broken = [item for item in everything if isinstance(item, Unusable)]
        return Survey(hardware.to_json(gpus) | {"rocm": described}, rows, broken)


PLANNER = HipPlanner()
