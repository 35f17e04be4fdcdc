"""The toolkits that the answers allow, best first, and how their code suits the GPUs."""

from collections.abc import Iterator

from bzconf.base.errors import Change, Fix, Impossible
from bzconf.engine.request import Request, Trial
from bzconf.environment import advice
from bzconf.gpu import in_environment
from bzconf.gpu.language import Device, Language, Target, Toolkit
from bzconf.toolchain.compiler import Unusable


def targets(language: Language, trial: Trial) -> list[Target]:
    """Raises if there is none."""
    request, found, refusals = trial.request, [], []
    if request.facts.machine.os != "linux":
        raise Impossible(
            f"bzconf builds {language.title} code only on Linux.",
            Fix(Change(language.name, False), ", or configure on Linux."),
            option=language.name,
        )
    for toolkit in sorted(_toolkits(language, trial), key=lambda one: one.version, reverse=True):
        try:
            _check_version(language, toolkit, request)
            found.append(language.target(toolkit, request))
        except Impossible as refusal:
            refusals.append(refusal)
            trial.reject(f"{language.name}-path", toolkit, refusal)
    if not found:
        raise refusals[0]
    return sorted(found, key=lambda target: _demerits(language, target, request))


def _toolkits(language: Language, trial: Trial) -> list[Toolkit]:
    host, option = trial.request.host, f"{language.name}-path"
    path, source_note = language.stated_path(trial.request)
    if host.environment and not path:
        path = in_environment.toolkit_path(language, trial.request, host.environment)
    if path:
        stated = language.toolkit_at(host, path)
        if isinstance(stated, Unusable):
            cause = f"the {language.toolkit_title} {stated.path}{source_note} {stated.reason}."
            raise Impossible(cause, stated.fix, option=option)
        return [stated]
    everything = language.toolkits(host)
    broken = [item for item in everything if isinstance(item, Unusable)]
    for item in broken:
        trial.reject(option, item.path, f"it {item.reason}")
    if len(broken) == len(everything):
        fix = Fix(
            "install one, give its root", Change(option), ", or ", Change(language.name, False), "."
        )
        requirement = trial.request.project.requirement(language.name)
        fix = Fix(f"{broken[0].fix} Or ", fix) if broken else fix
        raise Impossible(
            f"no {language.toolkit_title} was found.",
            advice.for_missing(host, fix, language.name, requirement),
            details=[f"{item.path} {item.reason}." for item in broken[:2]],
            option=option,
        )
    return [item for item in everything if not isinstance(item, Unusable)]


def _check_version(language: Language, toolkit: Toolkit, request: Request) -> None:
    requirement = request.project.requirement(language.name)
    if not requirement.allows(toolkit.version):
        fix = Fix(
            f"install {language.title} {requirement}, and give its root",
            Change(f"{language.name}-path"),
            ".",
        )
        raise Impossible(
            f"{request.project.who_requires(language.name)} requires {language.title} "
            f"{requirement}, and {toolkit} is not that.",
            advice.for_missing(request.host, fix, language.name, requirement),
            option=f"{language.name}-path",
        )


def _devices(target: Target, request: Request) -> list[Device]:
    return list(dict.fromkeys(gpu for one in request.machines for gpu in target.devices(one)))


def _demerits(language: Language, target: Target, request: Request) -> tuple[int, ...]:
    """A sort key: code that the GPUs can run comes first, then a toolkit that knows them."""
    return (
        any(faults(language, target, request)),
        sum(not device.is_known for device in _devices(target, request)),
        not target.is_preferred(request),
    )


def faults(language: Language, target: Target, request: Request) -> Iterator[str]:
    """The reasons why the code would build, but not run on the GPUs."""
    for machine in request.machines:
        yield from target.driver_faults(machine)
    for device in _devices(target, request):
        if not device.has_code:
            fix = f"add {device.arch}"
            if not device.is_known:
                fix = f"install a {language.toolkit_title} that has it"
            yield f"{device.title} cannot run code built for {target.archs_text}; {fix} to use it."
