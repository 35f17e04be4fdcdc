"""Which CPU to build for. Machines are judged by their features, never by their names."""

from collections.abc import Iterator
from typing import NamedTuple

from bzconf.base.errors import Change, Fix, Impossible
from bzconf.engine.request import Request
from bzconf.features.cpu import names
from bzconf.machine import cpu_levels
from bzconf.machine.cpu import (
    ARM_FEATURES,
    ARM_LEVELS,
    LEVEL_NAMES,
    RISCV_FEATURES,
    RV64GC,
    SETTINGS,
    Level,
    level_of,
    levels_of,
    option_names,
    settings_of,
    usable_x86,
)
from bzconf.machine.machine import Machine

_KNOWN = {"aarch64": {*ARM_FEATURES, *ARM_LEVELS[-1].features}, "riscv64": set(RISCV_FEATURES)}
EVERY_MAC = frozenset({"asimddp", "asimdhp"})  # Those of the M1's features that have a setting.


class CpuTarget(NamedTuple):
    """`kind` is level, native or named."""

    name: str
    family: str
    features: frozenset[str]
    kind: str = "level"
    extras: frozenset[str] = frozenset()  # The features that its level or CPU does not imply.
    required: frozenset[str] = frozenset()  # Those that were asked for, and may not be left out.
    floor: str = ""  # The oldest CPU, where the compiler's flags ask for more than the level does.
    known_by: frozenset[str] = frozenset()  # The compilers that know a name which bzconf does not.

    @property
    def level(self) -> Level:
        return level_of(self.family, self.features)

    @property
    def model(self) -> str:
        """Its name without the extensions."""
        return self.name.partition("+")[0]

    @property
    def needs(self) -> str:
        """What a CPU must have to run the binaries."""
        level = self.level
        if self.kind == "native":
            text = f"every feature of this {self.family} CPU, whose level is {level.name}"
        elif self.kind == "named":
            text = f"a {self.model} or a later CPU with all its features"
        elif self.floor:
            text = self.floor
        elif level.name == "baseline":
            article = "a" if self.family == "riscv64" else "an"
            text = f"{article if self.extras else 'any'} {self.family} CPU"
        elif self.family == "aarch64":
            text = f"an {level.name} CPU"
        else:
            march = "" if level.name in ("avx", level.march) else f" ({level.march})"
            text = f"an x86-64 CPU with {level.name.upper().replace('X86-64-V2', 'SSE4.2')}{march}"
        extras = ", ".join(option_names(self.family, self.extras))
        return f"{text} that also has {extras}" if extras else text

    def with_features(self, features: frozenset[str]) -> "CpuTarget":
        """This target with other features, which come from extensions or from the user's flags."""
        known = self.features - self.extras
        if self.kind == "level":
            known = level_of(self.family, features).features
        return self._replace(
            features=features, extras=features - known - baseline(self.family).features
        )


def baseline(family: str) -> CpuTarget:
    floor = {"aarch64": {"asimd"}, "ppc64le": {"power8"}}.get(family, set())
    return CpuTarget("baseline", family, frozenset(floor))


def level(name: str) -> CpuTarget:
    return CpuTarget(name, "x86_64", LEVEL_NAMES[name].features)


def of_features(family: str, features: frozenset[str]) -> CpuTarget:
    """The level and the extensions that add up to these features."""
    lowest = baseline(family)._replace(name=cpu_levels.name_of(family, features))
    return lowest.with_features(lowest.features | features)


def native(machines: tuple[Machine, ...]) -> CpuTarget:
    family = machines[0].cpu.family
    common = frozenset.intersection(*(machine.cpu.usable for machine in machines))
    return CpuTarget("native", family, _relevant(family, common), "native")


def runnable(machines: tuple[Machine, ...]) -> list[CpuTarget]:
    """Each level that all of the machines have, and then `native`."""
    common = native(machines)
    found = [baseline(common.family)]
    for higher in levels_of(common.family)[1:]:
        if higher.features <= common.features:
            found.append(of_features(common.family, higher.features))
    return [*found, common]


def choose(request: Request) -> CpuTarget:
    word = request.answers.text("cpu")
    _check_fleet(request)
    target = _stated(request, word) if word else _automatic(request)
    for machine in request.fleet:
        if lack := lacks(machine, target):
            raise Impossible(
                f"{machine.name} cannot run code for {word}{request.answers.source_note('cpu')}: "
                f"{lack}.",
                Fix(Change("cpu", "auto"), f", which gives {_automatic(request).name}."),
                option="cpu",
            )
    return target


def _family(request: Request) -> str:
    """The family to build for, where `--cpu` names none."""
    theirs = request.registered
    if theirs and theirs.cross and not request.fleet:
        return theirs.triple.family  # The workspace's own platform is of that family.
    return request.machines[0].cpu.family


def _automatic(request: Request) -> CpuTarget:
    common, family = native(request.machines), _family(request)
    if family == common.family == "x86_64":
        is_capped = not request.fleet and common.level.name == "avx512"
        return level("avx2" if is_capped else common.level.name)
    if not request.fleet:
        return baseline(family)
    further = (SETTINGS[name] for name in settings_of(common.features))
    return of_features(family, common.level.features.union(*further))


def _stated(request: Request, word: str) -> CpuTarget:
    if word == "native":
        return native(request.machines)
    first, *extensions = word.split("+")
    family = names.family_named(first) or _family(request)
    target = baseline(family)._replace(name=word)
    if names.lookup(first):
        target = CpuTarget(word, family, _relevant(family, names.features(first)), "named")
    elif names.is_unlisted(first):
        target = _from_compilers(request, word, family)
    required = cpu_levels.levels(family).get(first, frozenset())
    names.check_extensions([family], extensions)
    for extension in extensions:
        required |= cpu_levels.extensions(family)[extension]
    return target.with_features(target.features | required)._replace(required=required)


def _from_compilers(request: Request, word: str, family: str) -> CpuTarget:
    """A CPU that is newer than bzconf's list is what the installed compilers say it is."""
    name, known = word.partition("+")[0], {}
    for compiler in request.compilers.working():
        is_fit = compiler.triple.family == family and not compiler.cl
        if is_fit and (found := names.as_compiler_knows(name, compiler, request.host)) is not None:
            known[compiler.path] = _relevant(family, found)
    if not known:
        error = names.unknown(word)
        error.details, error.option = ("No compiler of this machine knows that name.",), "cpu"
        raise error
    features = frozenset[str]().union(*known.values())
    return CpuTarget(word, family, features, "named", known_by=frozenset(known))


def _relevant(family: str, features: frozenset[str]) -> frozenset[str]:
    """The features that have a bearing on the compiler's flags."""
    if family == "x86_64":
        return usable_x86(features)
    known = _KNOWN.get(family, set())
    kept = {name for name in features if name in known or name.startswith("power")}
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
        if machine.cpu.family == "riscv64" and (missing := RV64GC - machine.cpu.features):
            raise Impossible(
                f"{machine.name} lacks {listed('riscv64', missing)}, so it is below RV64GC, "
                "which Linux's compilers and libraries take for granted.",
                "leave that machine out.",
                option="machine",
            )


def lacks(machine: Machine, target: CpuTarget) -> str | None:
    """Why `machine` cannot run code for `target`, if it cannot."""
    if machine.cpu.family != target.family:
        return f"it is {machine.cpu.family}, not {target.family}"
    missing = target.features - machine.cpu.usable - baseline(target.family).features
    if machine.os == "macos":  # macOS 11 does not report them.
        missing -= EVERY_MAC
    return f"it lacks {listed(target.family, missing)}" if missing else None


def listed(family: str, features: frozenset[str]) -> str:
    options = option_names(family, features)
    return ", ".join(options[:8]) + (", ..." if len(options) > 8 else "")


def remarks(request: Request, target: CpuTarget) -> Iterator[str]:
    """What kept an automatic choice from being higher."""
    if request.answers.stated("cpu") or target.family != request.machines[0].cpu.family:
        return
    if target.family in ("aarch64", "riscv64") and not request.fleet:
        yield f"on {target.family}, only --cpu or --machine raises the level above the baseline"
        return
    levels = levels_of(target.family)
    for higher in levels[levels.index(target.level) + 1 :][:1]:
        wanted = of_features(target.family, higher.features)
        holders = [(m, lack) for m in request.machines if (lack := lacks(m, wanted))]
        for machine, lack in holders:
            yield f"{machine.name} holds the level below {higher.name}: {lack}"
        if not holders and target.family == "x86_64":
            yield "avx512 is not chosen unasked, since most other machines could not run it"
