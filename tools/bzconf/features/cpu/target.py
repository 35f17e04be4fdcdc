"""Which CPU to build for. Machines are judged by their features, never by their names."""

from collections.abc import Iterator
from typing import NamedTuple

from bzconf.base.errors import Impossible
from bzconf.base.triple import FAMILY_NAMES
from bzconf.engine.request import Request
from bzconf.features.cpu import names
from bzconf.machine.cpu import (
    ARM_FEATURES,
    LEVEL_NAMES,
    LEVELS,
    Level,
    level_of,
    option_names,
    usable_x86,
)
from bzconf.machine.machine import Machine

_ARM_KNOWN = {*ARM_FEATURES, "asimd", "asimdrdm", "dcpop"}


class CpuTarget(NamedTuple):
    """`kind` is level, native or named."""

    name: str
    family: str
    features: frozenset[str]
    kind: str = "level"
    extras: frozenset[str] = frozenset()  # The features that its name does not imply.

    @property
    def level(self) -> Level:
        return level_of(self.features)

    @property
    def needs(self) -> str:
        """What a CPU must have to run the binaries."""
        level = self.level
        if self.kind == "native":
            text = f"every feature of this {self.family} CPU, whose level is {level.name}"
        elif self.kind == "named":
            text = f"a {self.name} or a later CPU with all its features"
        elif level.name == "baseline":
            text = f"{'an' if self.extras else 'any'} {self.family} CPU"
        else:
            march = "" if level.name in ("avx", level.march) else f" ({level.march})"
            text = f"an x86-64 CPU with {level.name.upper().replace('X86-64-V2', 'SSE4.2')}{march}"
        return (
            f"{text} that also has {', '.join(option_names(self.extras))}" if self.extras else text
        )

    def with_features(self, features: frozenset[str]) -> "CpuTarget":
        """As it is once somebody's own flags have had their say."""
        known = self.features if self.kind != "level" else level_of(features).features
        return self._replace(
            features=features, extras=features - known - baseline(self.family).features
        )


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
    machines, word = request.machines, request.answers.text("cpu")
    _check_fleet(request)
    target = _meaning(word, machines, capped=not request.fleet)
    theirs = request.registered
    if theirs and theirs.cross and not request.fleet and word in ("", "baseline"):
        return baseline(theirs.triple.family)  # The workspace's own platform is of that family.
    for machine in request.fleet:
        if lack := lacks(machine, target):
            raise Impossible(
                f"{machine.name} cannot run code for {word}{request.answers.source_note('cpu')}: "
                f"{lack}.",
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
    family = names.lookup(word).family.name
    return CpuTarget(word, family, _relevant(family, names.features(word)), "named")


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
    return f"it lacks {listed(missing)}" if missing else None


def listed(features: frozenset[str]) -> str:
    options = option_names(features)
    return ", ".join(options[:8]) + (", ..." if len(options) > 8 else "")


def remarks(request: Request, target: CpuTarget) -> Iterator[str]:
    """What kept an automatic choice from being higher."""
    if request.answers.stated("cpu") or target.family != "x86_64" or target.level == LEVELS[-1]:
        return
    higher = level(LEVELS[LEVELS.index(target.level) + 1].name)
    holders = [(m, lack) for m in request.machines if (lack := lacks(m, higher))]
    for machine, lack in holders:
        yield f"{machine.name} holds the level below {higher.name}: {lack}"
    if not holders:
        yield "avx512 is not chosen unasked, since most other machines could not run it"
