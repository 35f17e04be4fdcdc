"""The installs of ROCm that the answers allow, best first, each with the architectures to build."""

from collections.abc import Iterator
from typing import NamedTuple

from bzconf.base.errors import Impossible
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine.request import Request
from bzconf.engine.trial import Trial
from bzconf.features.hip import arch, installs
from bzconf.features.hip.hardware import Gpu, gpus_of
from bzconf.features.hip.installs import Rocm
from bzconf.toolchain.compiler import Unusable

_WITH_NO_GPU = "gfx90a"


class Target(NamedTuple):
    rocm: Rocm
    archs: tuple[str, ...]


def gpus(request: Request) -> list[Gpu]:
    return list(dict.fromkeys(g for machine in request.machines for g in gpus_of(machine).devices))


def targets(trial: Trial) -> list[Target]:
    """Raises if there is none."""
    request, found, refusals = trial.request, [], []
    for rocm in sorted(_installs(trial), key=lambda rocm: rocm.version, reverse=True):
        try:
            found.append(Target(rocm, tuple(_archs(rocm, request))))
        except Impossible as refusal:
            refusals.append(refusal)
            trial.reject("hip-path", rocm, refusal)
    if not found:
        raise refusals[0]
    return sorted(found, key=lambda target: len(list(warnings(target, request))))


def _installs(trial: Trial) -> list[Rocm]:
    host, answers = trial.request.host, trial.request.answers
    if path := answers.text("hip-path"):
        stated = installs.at(host, path)
        if isinstance(stated, Unusable):
            cause = f"ROCm at {stated.path}{answers.source_note('hip-path')} {stated.reason}."
            raise Impossible(cause, stated.fix, option="hip-path")
        return [stated]
    everything = installs.everything(host)
    broken = [item for item in everything if isinstance(item, Unusable)]
    for item in broken:
        trial.reject("hip-path", item.path, f"it {item.reason}")
    if len(broken) == len(everything):
        raise Impossible(
            "no ROCm was found.",
            broken[0].fix
            if broken
            else "install it, give its root with --hip-path, or pass --no-hip.",
            details=[f"{item.path} {item.reason}." for item in broken[:2]],
            option="hip-path",
        )
    return [item for item in everything if isinstance(item, Rocm)]


def _archs(rocm: Rocm, request: Request) -> list[str]:
    requirement, answers = request.project.requirement("hip"), request.answers
    if not requirement.allows(rocm.version):
        raise Impossible(
            f"{PROJECT_FILE} requires HIP {requirement}, and {rocm} is not that.",
            f"install ROCm {requirement}, and pass its root as --hip-path.",
            option="hip-path",
        )
    present = [gpu.arch for gpu in gpus(request)]
    if answers.text("hip-archs"):
        asked = arch.parse(answers.text("hip-archs"))
        if "native" in asked and not present:
            raise Impossible(
                "`native` means the AMD GPUs that are found, and none was.",
                "name the architectures, such as gfx90a, or describe a machine with --machine.",
                option="hip-archs",
            )
        wanted = [one for word in asked for one in (present if word == "native" else [word])]
    else:  # The GPU that is built into a CPU must not rule out the card beside it.
        wanted = [name for name in present if name in rocm.archs] or present
        wanted = wanted or [_WITH_NO_GPU if _WITH_NO_GPU in rocm.archs else rocm.archs[-1]]
    for name in map(arch.processor, wanted):
        if name not in rocm.archs:
            part = (
                "device libraries lack" if name in rocm.compiler_archs else "compiler does not know"
            )
            note = answers.source_note("hip-archs") or " (from the GPUs found)"
            raise Impossible(
                f"{rocm} cannot build for {name}{note}: its {part} it.",
                "choose other architectures with --hip-archs, or install a newer ROCm.",
                details=[f"It supports {', '.join(rocm.archs)}."],
                option="hip-archs",
            )
    return arch.in_order(wanted)


def warnings(target: Target, request: Request) -> Iterator[str]:
    for gpu in gpus(request):
        if not any(arch.runs_on(name, gpu.arch) for name in target.archs):
            fix = (
                f"add {gpu.arch}" if gpu.arch in target.rocm.archs else "install a ROCm that has it"
            )
            yield f"{gpu} cannot run code built for {','.join(target.archs)}; {fix} to use it."
