"""Which CPU to build for. Machines are judged by their features, never by their names."""

from collections.abc import Iterator
from typing import NamedTuple

from bzconf.errors import Impossible, Malformed
from bzconf.model import cpu_names
from bzconf.model.cpu import (
    ARM_FEATURES,
    FAMILY_NAMES,
    LEVEL_NAMES,
    LEVELS,
    X86_FEATURES,
    Level,
    level_of,
    usable_x86,
)
from bzconf.model.machine import Machine
from bzconf.plan.request import Request

_ARM_KNOWN = {*ARM_FEATURES, "asimd", "asimdrdm", "dcpop"}


class CpuTarget(NamedTuple):
    """`kind` is level, native or named."""

    name: str
    family: str
    features: frozenset[str]
    kind: str = "level"

    @property
    def level(self) -> Level:
        return level_of(self.features)

    @property
    def needs(self) -> str:
        """What a CPU must have to run the binaries."""
        if self.kind == "native":
            return f"every feature of this {self.family} CPU, whose level is {self.level.name}"
        if self.kind == "named":
            return f"a {self.name} or a later CPU with all its features"
        if self.level.name == "baseline":
            return f"any {self.family} CPU"
        extra = "" if self.level.name in ("avx", self.level.march) else f" ({self.level.march})"
        return f"an x86-64 CPU with {self.level.name.upper().replace('X86-64-V2', 'SSE4.2')}{extra}"


def baseline(family: str) -> CpuTarget:
    floor = {"aarch64": {"asimd"}, "ppc64le": {"power8"}}.get(family, set())
    return CpuTarget("baseline", family, frozenset(floor))


def level(name: str) -> CpuTarget:
    return CpuTarget(name, "x86_64", LEVEL_NAMES[name].features)


def native(machines: tuple[Machine, ...]) -> CpuTarget:
    family = machines[0].cpu.family
    common = frozenset.intersection(*(machine.cpu.usable for machine in machines))
    return CpuTarget("native", family, _relevant(family, common), "native")


def choose(request: Request) -> CpuTarget:
    machines, word = request.machines, request.sheet.text("cpu")
    _check_fleet(request)
    target = _meaning(word, machines, capped=not request.fleet)
    for machine in request.fleet:
        if lack := lacks(machine, target):
            raise Impossible(
                f"{machine.name} cannot run code for {word}{request.sheet.credit('cpu')}: {lack}.",
                f"pass --cpu auto, which gives {_meaning('', machines, capped=False).name}.",
                option="cpu",
            )
    return target


def _meaning(word: str, machines: tuple[Machine, ...], *, capped: bool) -> CpuTarget:
    common = native(machines)
    if word == "native":
        return common
    if word == "baseline" or (not word and common.family != "x86_64"):
        return baseline(common.family)
    if not word:
        return level("avx2" if capped and common.level.name == "avx512" else common.level.name)
    if word in FAMILY_NAMES:
        return baseline(word)._replace(name=word)
    if word in LEVEL_NAMES:
        return level(word)
    family = cpu_names.lookup(word).family.name
    return CpuTarget(word, family, _relevant(family, cpu_names.features(word)), "named")


def _relevant(family: str, features: frozenset[str]) -> frozenset[str]:
    """The features that have a bearing on the compiler's flags."""
    if family == "x86_64":
        return usable_x86(features)
    kept = {name for name in features if name in _ARM_KNOWN or name.startswith("power")}
    return frozenset(kept) | baseline(family).features


def _check_fleet(request: Request) -> None:
    here = request.facts.machine
    for machine in request.fleet:
        first = request.fleet[0]
        if machine.cpu.family != first.cpu.family:
            raise Impossible(
                f"no binary runs on both {first.name} ({first.cpu.family}) and "
                f"{machine.name} ({machine.cpu.family}).",
                "configure once for each CPU family, as with a profile for each.",
                option="machine",
            )
    for machine in request.fleet:
        if machine.os != here.os:
            raise Impossible(
                f"{machine.name} runs {machine.os}, and bzconf builds only for {here.os} here.",
                f"configure and build on {machine.os}.",
                option="machine",
            )


def lacks(machine: Machine, target: CpuTarget) -> str | None:
    """Why `machine` cannot run code for `target`, if it cannot."""
    if machine.cpu.family != target.family:
        return f"it is {machine.cpu.family}, not {target.family}"
    missing = target.features - machine.cpu.usable - baseline(target.family).features
    names = [X86_FEATURES[n].option if n in X86_FEATURES else n for n in sorted(missing)]
    return f"it lacks {', '.join(names[:8])}{', ...' * (len(names) > 8)}" if names else None


def remarks(request: Request, target: CpuTarget) -> Iterator[str]:
    """What kept an automatic choice from being higher."""
    if request.sheet.stated("cpu") or target.family != "x86_64" or target.level == LEVELS[-1]:
        return
    higher = level(LEVELS[LEVELS.index(target.level) + 1].name)
    holders = [(m, lack) for m in request.machines if (lack := lacks(m, higher))]
    for machine, lack in holders:
        yield f"{machine.name} holds the level below {higher.name}: {lack}"
    if not holders:
        yield "avx512 is not chosen unasked, since most other machines could not run it"


def check_copts(request: Request) -> None:
    """Refuse the flags that pass a proof, but that would go wrong in Bazel."""
    credit = request.sheet.credit("copt")
    for flag in request.sheet.words("copt"):
        if flag in ("-march=native", "-mcpu=native", "-mtune=native"):
            raise Impossible(
                f"{flag}{credit} hides the CPU from select() and from Bazel's caches.",
                "pass --cpu native, which names each feature.",
                option="copt",
            )
        if flag.startswith("@"):
            raise Malformed(
                f"{flag}{credit} names a file that Bazel would not track.",
                "pass each flag with a --copt of its own.",
                option="copt",
            )
