"""Whether to build CUDA code, with which toolkit, and for which architectures."""

import enum
from collections.abc import Iterable, Iterator

from bzconf.answers.sheet import Origin, Sheet
from bzconf.errors import Impossible, Malformed
from bzconf.model.cuda_arch import FAMILIES, ArchRequest, Archs, CudaArch, parse_archs
from bzconf.model.tools import Toolkit
from bzconf.plan.request import Request
from bzconf.workspace import PROJECT_FILE

FROM_GPUS = " (from the GPUs found)"
VALUES = ("cuda-path", "cuda-archs", "cuda-compiler")


class Intent(enum.Enum):
    REQUIRED = enum.auto()  # Asked for: it works, or the run fails.
    AUTOMATIC = enum.auto()  # There is a GPU: on if it works.
    OPTIONAL = enum.auto()  # Off, but offered as a config if it works.
    OFF = enum.auto()


def switched_on_by(sheet: Sheet) -> str | None:
    """The `cuda-*` value that turns CUDA on, if one does."""
    name = min(VALUES, key=lambda name: sheet[name].origin)
    beats_off = sheet[name].origin < min(sheet["cuda"].origin, Origin.AMBIENT)
    return name if beats_off and sheet["cuda"].value is not True else None


def intent(sheet: Sheet, has_gpu: bool) -> Intent:
    cuda = sheet["cuda"]
    if cuda.value is True or switched_on_by(sheet):
        return Intent.REQUIRED
    if cuda.value is None:
        return Intent.AUTOMATIC if has_gpu else Intent.OPTIONAL
    for name in VALUES:
        if sheet[name].origin == cuda.origin == Origin.FLAG:
            raise Malformed(
                f"{sheet[name].source} contradicts {cuda.source}.", "drop one.", option=name
            )
    return Intent.OPTIONAL if cuda.origin == Origin.PROJECT else Intent.OFF


def unused(sheet: Sheet) -> Iterator[str]:
    """Warnings of stated values that lost to CUDA being off."""
    for name in (*VALUES, "cudnn-path", "nccl-path", "tensorrt-path"):
        if sheet[name].origin <= Origin.SAVED_PROFILE:
            yield f"{name}{sheet.credit(name)} is not used: CUDA is off{sheet.credit('cuda')}."


def rank(toolkits: Iterable[Toolkit], request: Request) -> list[Toolkit]:
    """Those that the drivers can run first, then those that know every GPU, then the newest."""
    return sorted(
        toolkits,
        key=lambda toolkit: (
            not any(_old_drivers(toolkit, request)),
            all(gpu.arch in toolkit.archs for gpu in request.gpus),
            toolkit.version,
        ),
        reverse=True,
    )


def archs_for(toolkit: Toolkit, request: Request) -> Archs:
    """The code to build with `toolkit`. Raises if it, or the project, rules that out."""
    requirement = request.project.requirement("cuda")
    if not requirement.allows(toolkit.version):
        raise Impossible(
            f"{PROJECT_FILE} requires CUDA {requirement}, and {toolkit} is not that.",
            f"install CUDA {requirement}, and pass its root as --cuda-path.",
            option="cuda-path",
        )
    floor = request.project.requirement("cuda-archs")
    allowed = [a for a in toolkit.archs if not a.suffix and floor.allows(divmod(a.number, 10))]
    text = request.sheet.text("cuda-archs")
    credit = request.sheet.credit("cuda-archs") or FROM_GPUS
    gpus = [gpu.arch for gpu in request.gpus]
    if text or gpus:
        archs = expand(parse_archs(text or "native"), allowed, gpus, f"CUDA {toolkit.version}")
    elif allowed:
        archs = Archs.of(allowed[:1], allowed[:1])
    else:
        archs = Archs.of(toolkit.archs[-1:], ())
    for arch in archs.every:
        if not floor.allows(divmod(arch.number, 10)):
            raise Impossible(
                f"{PROJECT_FILE} requires compute capability {floor}, not {arch.dotted}{credit}.",
                f"pass --cuda-archs with capabilities that are {floor}.",
                option="cuda-archs",
            )
    check_supported(archs, toolkit.archs, f"CUDA {toolkit.version}", credit)
    _check_builders(archs, request, credit)
    return archs


def _check_builders(archs: Archs, request: Request, credit: str) -> None:
    if request.rules_cuda and CudaArch(88) in archs.every:
        raise Impossible(
            f"rules_cuda rejects compute capability 8.8{credit}.",
            "list the capabilities without it; code for 8.6 runs on such a GPU.",
            option="cuda-archs",
        )


def expand(asked: ArchRequest, known: list[CudaArch], gpus: list[CudaArch], title: str) -> Archs:
    """Replace families and keywords with the architectures among `known` that they mean."""
    sass = [entry.arch for entry in asked.entries if entry.sass]
    ptx = [entry.arch for entry in asked.entries if entry.ptx]
    for word in asked.words:
        if word == "native":
            members = [_nearest(gpu, known) for gpu in gpus]
        elif word in FAMILIES:
            members = [arch for arch in known if arch.number in FAMILIES[word]]
        else:
            members = [a for a in known if word == "all" or a.number % 10 == 0 or a == known[0]]
        if not members and word == "native":
            raise Impossible(
                "`native` means the GPUs that are found, and there are none.",
                "name the capabilities, such as 8.6, or describe a machine with --machine.",
                option="cuda-archs",
            )
        if not members:
            raise Impossible(
                f"{title} can build for no {word.title()} GPU here.",
                "choose other architectures, or another version of CUDA.",
                details=[_span(known)],
                option="cuda-archs",
            )
        sass += members
        ptx.append(max(members))
        ptx += [_nearest(gpu, known) for gpu in gpus if word == "native" and gpu not in known]
    return Archs.of(sass, ptx)


def _nearest(gpu: CudaArch, known: list[CudaArch]) -> CudaArch:
    """A GPU that is newer than the toolkit runs the PTX of the toolkit's nearest architecture."""
    return max((arch for arch in known if arch <= gpu), default=gpu)


def check_supported(archs: Archs, supported: Iterable[CudaArch], title: str, credit: str) -> None:
    known = list(supported)
    if missing := [arch for arch in archs.every if arch not in known]:
        names = ", ".join(arch.dotted for arch in missing)
        rest = Archs.of(*([a for a in code if a in known] for code in (archs.sass, archs.ptx)))
        within = known and known[0] < missing[0] and missing[0].number <= known[-1].number
        fix = f"drop {names}" + (f" (--cuda-archs {rest})." if rest.every else ".")
        if credit == FROM_GPUS:
            fix = "use an older CUDA, or name the capabilities to build for with --cuda-archs."
        raise Impossible(
            f"{title} cannot build for compute capability {names}{credit}.",
            fix,
            details=[
                f"It supports {', '.join(a.dotted for a in known)}." if within else _span(known)
            ],
            option="cuda-archs",
        )


def _span(known: list[CudaArch]) -> str:
    plain = [arch.dotted for arch in known if not arch.suffix]
    return (
        f"It supports {plain[0]} to {plain[-1]}." if plain else "It supports none that is allowed."
    )


def _old_drivers(toolkit: Toolkit, request: Request) -> Iterator[str]:
    for machine in request.machines:
        gpus = machine.gpus
        if gpus.devices and gpus.cuda and gpus.cuda.major < toolkit.version.major:
            yield (
                f"the driver of {machine.name} ({gpus.driver or 'unknown version'}) runs CUDA "
                f"{gpus.cuda.major} at most, too old for CUDA {toolkit.version}: programs will "
                "build, but cannot use the GPU until it is updated."
            )


def warnings(toolkit: Toolkit, archs: Archs, request: Request) -> Iterator[str]:
    """What will build, but may not run as hoped."""
    yield from _old_drivers(toolkit, request)
    for gpu in dict.fromkeys(request.gpus):
        title = f"{gpu.name} ({gpu.arch.dotted})"
        if not archs.runs_on(gpu.arch):
            yield f"{title} cannot run code built for {archs}; add {gpu.arch.dotted} to use it."
        elif gpu.arch not in toolkit.archs and gpu.arch > toolkit.archs[0]:
            yield (
                f"{title} is newer than CUDA {toolkit.version}. It gets PTX, which the driver "
                "compiles when a program starts; a newer toolkit gives binary code."
            )
