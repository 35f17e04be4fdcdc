"""Which architectures to build for, with a given toolkit."""

from collections.abc import Iterable, Sequence

from bzconf.base.errors import Change, Fix, Impossible, Malformed
from bzconf.engine.request import Request
from bzconf.environment import advice
from bzconf.features.cuda import rules_cuda
from bzconf.features.cuda.arch import FAMILIES, ArchRequest, Archs, CudaArch, parse_archs
from bzconf.features.cuda.hardware import gpus_of, none_found
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.machine.machine import Machine

FROM_GPUS = " (from the GPUs found)"

_NEWEST_OF_12_9 = 121


def archs_for(toolkit: Toolkit, request: Request) -> Archs:
    """The code to build with `toolkit`. Raises if it, or the project, rules that out."""
    floor, rules = request.project.requirement("cuda-archs"), rules_cuda.find(request)
    allowed = [a for a in toolkit.archs if not a.suffix and floor.allows(divmod(a.number, 10))]
    allowed = [arch for arch in allowed if not rules or rules.knows(arch)]
    text = request.answers.text("cuda-archs")
    stated_note = request.answers.source_note("cuda-archs")
    source_note = stated_note or FROM_GPUS
    if text or any(gpus_of(machine).devices for machine in request.machines):
        asked = _parsed(text or "native", stated_note)
        archs = expand(asked, allowed, request.machines, f"CUDA {toolkit.version}")
    elif allowed:
        archs = Archs.of(allowed[:1], allowed[:1])
    else:
        archs = Archs.of(toolkit.archs[-1:], ())
    for arch in archs.every:
        if not floor.allows(divmod(arch.number, 10)):
            raise Impossible(
                f"{request.project.who_requires('cuda-archs')} requires compute capability "
                f"{floor}, not {arch.dotted}{source_note}.",
                Fix(f"give capabilities that are {floor}", Change("cuda-archs"), "."),
                option="cuda-archs",
            )
    try:
        check_supported(archs, toolkit.archs, f"CUDA {toolkit.version}", stated_note)
    except Impossible as refusal:
        if toolkit.archs[-1].number < archs.every[-1].number <= _NEWEST_OF_12_9:
            refusal.fix = advice.with_line(request.host, refusal.fix, "cuda", "12.9")
        raise
    _refuse_both_forms(archs, stated_note)
    for arch in archs.every:
        if rules and not rules.knows(arch):
            raise Impossible(
                f"{rules} rejects compute capability {arch.dotted}{source_note}.",
                "list the capabilities without it, or use a rules_cuda that has it.",
                option="cuda-archs",
            )
    return archs


def _refuse_both_forms(archs: Archs, stated_note: str) -> None:
    """A family's binary code has the very name of the plain one, so nvcc takes only one of them."""
    plain = [
        arch for arch in archs.sass if not arch.suffix and arch._replace(suffix="f") in archs.sass
    ]
    if plain:
        rest, name = Archs.of(set(archs.sass) - set(plain), archs.ptx), plain[0].dotted
        raise Impossible(
            f"one binary cannot have code for both {name} and {name}f{stated_note}.",
            Fix(
                f"keep {name}f, which runs on the same GPUs: ", Change("cuda-archs", str(rest)), "."
            ),
            option="cuda-archs",
        )


def _parsed(text: str, stated_note: str) -> ArchRequest:
    """Another tool's variable is first checked here. It is no fault unless CUDA is built."""
    try:
        return parse_archs(text)
    except Malformed as error:
        cause = f"{error.cause.rstrip('.')}{stated_note}."
        raise Impossible(cause, error.fix, option="cuda-archs") from None


def expand(
    asked: ArchRequest, known: list[CudaArch], machines: Sequence[Machine], title: str
) -> Archs:
    """Replace families and keywords with the architectures among `known` that they mean."""
    gpus = [gpu.arch for machine in machines for gpu in gpus_of(machine).devices]
    sass = [entry.arch for entry in asked.entries if entry.sass]
    ptx = [entry.arch for entry in asked.entries if entry.ptx]
    for stated in asked.words:
        word = stated.removesuffix("-real")
        if word == "native":
            members = [_nearest(gpu, known) for gpu in gpus]
        elif word in FAMILIES:
            members = [arch for arch in known if arch.number in FAMILIES[word]]
        else:
            members = [a for a in known if word == "all" or a.number % 10 == 0 or a == known[0]]
        if not members and word == "native":
            raise Impossible(
                f"`native` means the GPUs that are found, and {none_found(machines)}.",
                "name the capabilities, such as 8.6, or use a snapshot of a machine with them.",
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
        ptx += [max(members)] if word == stated else []
        ptx += [_nearest(gpu, known) for gpu in gpus if word == "native" and gpu not in known]
    return Archs.of(sass, ptx)


def _nearest(gpu: CudaArch, known: list[CudaArch]) -> CudaArch:
    """A GPU that is newer than the toolkit runs the PTX of the toolkit's nearest architecture."""
    return max((arch for arch in known if arch <= gpu), default=gpu)


def check_supported(
    archs: Archs, supported: Iterable[CudaArch], title: str, stated_note: str
) -> None:
    """`stated_note` says where `archs` were stated. It is empty for those of the GPUs found."""
    known = list(supported)
    if missing := [arch for arch in archs.every if arch not in known]:
        names = ", ".join(arch.dotted for arch in missing)
        rest = Archs.of(*([a for a in code if a in known] for code in (archs.sass, archs.ptx)))
        within = known and known[0] < missing[0] and missing[0].number <= known[-1].number
        way = [": ", Change("cuda-archs", str(rest))] if rest.every else list[str | Change]()
        fix = Fix(f"drop {names}", *way, ".")
        if not stated_note:
            fix = Fix(
                "use an older CUDA, or name the capabilities to build for",
                Change("cuda-archs"),
                ".",
            )
        raise Impossible(
            f"{title} cannot build for compute capability {names}{stated_note or FROM_GPUS}.",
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
