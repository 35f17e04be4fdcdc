"""Whether to build CUDA code, and the toolkits to try."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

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
from bzconf.features.cuda import hardware, libraries, ranking, toolkits
from bzconf.features.cuda.choice import CudaChoice
from bzconf.features.cuda.declaration import LIBRARIES
from bzconf.features.cuda.hardware import gpus_of
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.toolchain.compiler import Unusable


def _has_gpu(request: Request) -> bool:
    return any(gpus_of(machine).devices for machine in request.machines)


class CudaPlanner(Planner):
    def candidates(self, trial: Trial) -> Sequence[Choice]:
        request = trial.request
        intent = switches.intent(request.answers, "cuda", has_hardware=_has_gpu(request))
        if intent == Intent.OFF:
            return [CudaChoice(intent)]
        libraries.check_stated(request)
        try:
            if request.facts.machine.os != "linux":
                raise Impossible(
                    "bzconf builds CUDA code only on Linux.",
                    "pass --no-cuda, or configure on Linux.",
                    option="cuda",
                )
            targets = ranking.targets(trial)
        except Impossible as refusal:
            if intent == Intent.REQUIRED:
                raise
            return [CudaChoice(intent, refusals=[refusal])]
        if intent == Intent.OPTIONAL:
            return [CudaChoice(intent, targets=targets)]
        off = CudaChoice(intent)
        on = [
            CudaChoice(intent, True, [target], targets[index + 1 :], off.refusals)
            for index, target in enumerate(targets)
        ]
        return on if intent == Intent.REQUIRED else [*on, off]

    def asks(self, option: Option, request: Request, outlook: Selection | None) -> bool:
        found = [item for item in toolkits.everything(request.host) if isinstance(item, Toolkit)]
        if option.name == "cuda":
            return bool(found or _has_gpu(request) or request.answers.stated("cuda-path"))
        is_on = switches.intent(request.answers, "cuda") == Intent.REQUIRED
        if not ("cuda" in outlook.settings if outlook else is_on):
            return False
        if option.name == "cuda-compiler":
            return any(c.family == "clang" and not c.cross for c in request.compilers.working())
        return option.name != "cuda-path" or len(found) > 1

    def suggestions(self, option: Option, request: Request) -> Iterator[Suggestion]:
        if option.name != "cuda-path":
            return
        open_request = replace(request, answers=request.answers.without("cuda-path"))
        with contextlib.suppress(Impossible):
            for toolkit, _ in ranking.targets(Trial(open_request, wants_configs=False)):
                yield Suggestion(toolkit.root, f"CUDA {toolkit.version}")

    def survey(self, host: Host, machine: Machine) -> Survey:
        everything, gpus = toolkits.everything(host), gpus_of(machine)
        found = [item for item in everything if isinstance(item, Toolkit)]
        beside = {}
        for toolkit in (*found, None):
            for name in LIBRARIES:
                if library := next(libraries.search(host, name, toolkit), None):
                    beside[library.location] = (name, str(library.version))
        json = hardware.to_json(gpus) | {
            "toolkits": list(map(_toolkit_json, found)),
            "libraries": [{"name": n, "version": v, "path": p} for p, (n, v) in beside.items()],
        }
        spans = [f"{t}, for {t.archs[0].dotted} to {t.archs[-1].number / 10}" for t in found]
        devices = [f"{gpu.name}, compute capability {gpu.arch.dotted}" for gpu in gpus.devices]
        devices += [gpus.problem] if gpus.problem else []
        driver = f"{gpus.driver}" + (f", for CUDA up to {gpus.cuda}" if gpus.cuda else "")
        rows = [
            Row("CUDA", spans or ["no toolkit found"]),
            Row("Libraries", [f"{n} {version} ({path})" for path, (n, version) in beside.items()]),
            Row("GPUs", devices or ["none found"]),
            Row("Driver", [driver] if gpus.driver else []),
        ]
        broken = [item for item in everything if isinstance(item, Unusable)]
        return Survey(json, rows, broken, [Path(toolkit.nvcc).parent for toolkit in found])


def _toolkit_json(toolkit: Toolkit) -> dict[str, object]:
    return {
        "path": toolkit.root,
        "version": str(toolkit.version),
        "layout": toolkit.layout,
        "archs": [str(arch) for arch in toolkit.archs],
        "newest_gcc": toolkit.newest_gcc,
        "newest_clang": toolkit.newest_clang,
    }


PLANNER = CudaPlanner()
