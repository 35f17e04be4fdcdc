"""The toolkits that the answers allow, best first, and how their code suits the GPUs."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from bzconf.base.errors import Impossible
from bzconf.engine.request import Request
from bzconf.engine.trial import Trial
from bzconf.features.cuda import architectures, compatibility, frameworks, rules_cuda, toolkits
from bzconf.features.cuda.arch import Archs
from bzconf.features.cuda.compatibility import Fit
from bzconf.features.cuda.hardware import gpus_of
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.toolchain.compiler import Unusable


class Target(NamedTuple):
    """A toolkit, and the code to build with it."""

    toolkit: Toolkit
    archs: Archs


def targets(trial: Trial) -> list[Target]:
    """Raises if there is none."""
    request, found, refusals = trial.request, [], []
    for toolkit in sorted(_toolkits(trial), key=lambda toolkit: toolkit.version, reverse=True):
        try:
            frameworks.check(toolkit, request)
            found.append(Target(toolkit, architectures.archs_for(toolkit, request)))
        except Impossible as refusal:
            refusals.append(refusal)
            trial.reject("cuda-path", toolkit, refusal)
    if not found:
        raise refusals[0]
    return sorted(found, key=lambda target: _demerits(target, request))


def _demerits(target: Target, request: Request) -> tuple[bool, ...]:
    """Code that the GPUs run comes first, then a toolkit that knows them, then conda's own."""
    gpus = [gpu for machine in request.machines for gpu in gpus_of(machine).devices]
    return (
        any(_faults(target, request)),
        any(gpu.arch not in target.toolkit.archs for gpu in gpus),
        not is_in_active_environment(target.toolkit, request),
    )


def is_in_active_environment(toolkit: Toolkit, request: Request) -> bool:
    return toolkit.root in map(os.path.realpath, request.host.conda_prefixes())


def _toolkits(trial: Trial) -> list[Toolkit]:
    request, answers = trial.request, trial.request.answers
    path, source_note = answers.text("cuda-path"), answers.source_note("cuda-path")
    rules = rules_cuda.find(request)
    if rules and rules.toolkit_path:  # It then ignores CUDA_PATH.
        path, source_note = rules.toolkit_path, f" (from {rules.place})"
    if path:
        stated = toolkits.at(request.host, path)
        if isinstance(stated, Unusable):
            cause = f"the CUDA toolkit {stated.path}{source_note} {stated.reason}."
            raise Impossible(cause, stated.fix, option="cuda-path")
        ours = answers.text("cuda-path")
        if answers.asked_for("cuda-path") and toolkits.at(request.host, ours) != stated:
            raise Impossible(
                f"{ours}{answers.source_note('cuda-path')} would not be used: "
                f"rules_cuda takes {path}{source_note}.",
                "remove that `toolkit_path`, or pass --cuda-path auto.",
                option="cuda-path",
            )
        return [stated]
    everything = toolkits.everything(request.host)
    broken = [item for item in everything if isinstance(item, Unusable)]
    for item in broken:
        trial.reject("cuda-path", item.path, f"it {item.reason}")
    if len(broken) == len(everything):
        raise Impossible(
            "no CUDA toolkit was found.",
            "install one, give its root with --cuda-path, or pass --no-cuda.",
            details=[f"{item.path} {item.reason}." for item in broken[:2]],
            option="cuda-path",
        )
    return [item for item in everything if isinstance(item, Toolkit)]


def _faults(target: Target, request: Request) -> Iterator[str]:
    """What will build, but not run."""
    version, archs = target.toolkit.version, target.archs
    for machine in request.machines:
        gpus = gpus_of(machine)
        driver = f"the driver of {machine.name} ({gpus.driver or 'unknown version'})"
        if gpus.devices and compatibility.driver_is_too_old(version, gpus.cuda):
            yield (
                f"{driver} runs CUDA {gpus.cuda} at most, too old for CUDA {version}: programs "
                "will build, but cannot use the GPU until it is updated."
            )
            continue
        for gpu in dict.fromkeys(gpus.devices):
            fit = compatibility.fit(archs, version, gpu.arch, gpus.cuda)
            if fit == Fit.NO_CODE:
                yield f"{gpu} cannot run code built for {archs}; add {gpu.arch.dotted} to use it."
            elif fit == Fit.PTX_TOO_NEW:
                yield (
                    f"{gpu} would need the PTX of CUDA {version}, and {driver} reads it only up "
                    f"to {gpus.cuda}; add {gpu.arch.dotted}, or update the driver."
                )


def warnings(target: Target, request: Request) -> Iterator[str]:
    yield from _faults(target, request)
    toolkit = target.toolkit
    for gpu in dict.fromkeys(g for machine in request.machines for g in gpus_of(machine).devices):
        is_newer = gpu.arch not in toolkit.archs and gpu.arch > toolkit.archs[0]
        if is_newer and target.archs.runs_on(gpu.arch):
            yield (
                f"{gpu} is newer than CUDA {toolkit.version}. It gets PTX, which the driver "
                "compiles when a program starts; a newer toolkit gives binary code."
            )
