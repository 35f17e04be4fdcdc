"""The CPU as a feature: the default's flags, and a config for each level."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from bzconf.answers.asker import Suggestion
from bzconf.answers.option import Option
from bzconf.base.errors import Impossible
from bzconf.engine.feature import Feature, Question
from bzconf.engine.records import Config, Contribution, Decision, Depth, Line, Row, each
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Choice, CompilerWishes, Selection
from bzconf.environment import advice
from bzconf.features.cpu import assertions, own_flags, spelling, tuning
from bzconf.features.cpu import target as targets
from bzconf.features.cpu.declaration import LEVEL_FLAG, TARGET_MARKER
from bzconf.features.cpu.own_flags import Effect, OwnFlag
from bzconf.features.cpu.spelling import CpuFlags
from bzconf.features.cpu.target import CpuTarget
from bzconf.machine import cpu_levels
from bzconf.machine.cpu import MACROS_OF_LEVELS, settings_for, settings_of, usable_x86
from bzconf.toolchain.program import Verdict
from bzconf.workspace import settings


@dataclass(frozen=True)
class CpuChoice(Choice):
    wanted: CpuTarget
    spelled: CpuFlags | None = None  # None until it has been fitted to a compiler.
    native: CpuFlags | None = None  # For the config.
    unassembled: frozenset[str] = frozenset()
    own_flags: tuple[OwnFlag, ...] = ()
    effect: Effect | None = None
    mistuned: str = ""  # Why `native` is tuned for another CPU than this machine's, if it is.

    @property
    def target(self) -> CpuTarget:
        """What the binaries really need."""
        if self.effect:
            return self.effect.target
        return self.spelled.target if self.spelled else self.wanted

    @property
    def flags(self) -> tuple[str, ...]:
        is_replaced = self.effect and self.effect.replaces
        return self.spelled.flags if self.spelled and not is_replaced else ()

    @property
    def needs(self) -> CompilerWishes:
        return CompilerWishes(cpu_family=self.wanted.family)

    def fit(self, selection: Selection) -> Choice:
        request, compiler = selection.request, selection.compiler
        others = selection.other_compilers[:1]
        without_ours = selection.having("cpu", CpuChoice(self.wanted) if self.spelled else self)
        offers_native = "native" in request.offer and not compiler.cross
        here = targets.native((request.facts.machine,)) if offers_native else None
        natives = [target for target in (self.wanted, here) if target and target.kind == "native"]
        features = frozenset[str]().union(*(target.features for target in natives))
        unassembled = assertions.beyond_assembler(without_ours, features)

        def spell(target: CpuTarget, tune: str | None) -> CpuFlags:
            if target.kind == "native" and unassembled:
                target = target._replace(features=usable_x86(target.features - unassembled))
            try:
                return spelling.spell(target, compiler, others, tune)
            except Impossible as refusal:
                refusal.fix = _or_fetched(selection, refusal.fix)
                raise

        tuned = tuning.Tuning()
        if self.wanted.kind == "native":
            tuned = tuning.choose(request.machines, compiler, others, is_local=not request.fleet)
            tuned = tuning.proved(without_ours, tuned)
        spelled, native = spell(self.wanted, tuned.name), None
        if self.wanted.kind == "native" and not request.fleet:
            native = spelled
        elif here:
            tuned_here = tuning.choose((request.facts.machine,), compiler, others, is_local=True)
            native = spell(spelling.known_to(here, others), tuned_here.name)
        fitted = CpuChoice(self.wanted, spelled, native, unassembled, mistuned=tuned.problem)
        with_ours = selection.having("cpu", fitted)
        effect = own_flags.effect(with_ours, without_ours, spelled.target)
        return replace(fitted, own_flags=tuple(own_flags.find(with_ours)), effect=effect)

    def contribute(self, selection: Selection) -> Contribution:
        target, compiler = self.target, selection.compiler
        is_left_to_compiler = not self.flags and not self.effect and not compiler.cl
        shadowed = {setting.name for setting in selection.request.project.settings}
        on = (target.family, *settings_of(target.features))
        theirs = [own.word for own in self.own_flags if self.effect]
        origin = (
            f"with {' '.join(dict.fromkeys(theirs))} among the flags in force" if theirs else ""
        )
        described = {
            "target": target.name,
            "family": target.family,
            "flags": [*self.flags, *theirs],
            "features": settings_of(target.features),
            "llvm": spelling.llvm(target, self.flags, compiler.triple.os),
        }
        return Contribution(
            lines=list(self._lines(selection)),
            configs=list(self._configs(selection)),
            assertions="" if is_left_to_compiler else assertions.of_target(target, compiler),
            follows=[r"--(c|cxx|conly)opt=(-m|[/-]arch:).*"],
            refusal=partial(self._refusal, selection),
            settings=[name for name in on if name not in shadowed],
            warnings=list(self._warnings(selection)),
            decisions=[self._decision(selection.request)],
            summary=[
                Row("CPU", [f"{target.name}: binaries need {target.needs}", origin, self._tuning])
            ],
            json={"cpu": described},
            found={"cpu": (target.name, "")},
        )

    def _refusal(self, selection: Selection, verdict: Verdict) -> Impossible:
        tool = "binutils" if "Assembler" in verdict.output else "compiler"
        note = selection.request.answers.source_note("cpu")
        return Impossible(
            f"{selection.compiler} cannot build for {self.target.name}{note}.",
            _or_fetched(selection, f"choose a lower --cpu, or a newer {tool}."),
            details=[verdict.message],
            option="cpu",
        )

    def _lines(self, selection: Selection) -> Iterator[Line]:
        target, local = self.target, (selection.tools or selection.toolchain).compiler
        on = [name for name in settings_of(target.features) if name != "neon"]
        flags = (*each("copt", self.flags), *(settings.flag(f"_{name}", True) for name in on))
        if (level := cpu_levels.name_of(target.family, target.features)) != "baseline":
            flags += (settings.flag(LEVEL_FLAG, level),)
        if flags:
            yield Line(flags, f"CPU {target.name}: binaries need {target.needs}.", "cpu")
        baseline = targets.baseline(selection.request.facts.machine.cpu.family)
        yield Line(
            (f"--copt={TARGET_MARKER}", *each("host_copt", spelling.spell(baseline, local).flags)),
            "The build's own tools get the baseline, and lack the mark that CPU settings need.",
            "cpu",
        )

    def _configs(self, selection: Selection) -> Iterator[Config]:
        if not self.spelled or not selection.request.offer:
            return
        spellings = self._config_spellings(selection, self.spelled)
        everything = [self.spelled, *spellings.values()]
        untouched = own_flags.features_named(list(self.own_flags))
        for name, spelled in spellings.items():
            target = spelled.target
            on = settings_of(target.features)
            switches = [settings.flag(f"_{s}", s in on) for s in settings_for(target.family)]
            level = cpu_levels.name_of(target.family, target.features)
            switches.append(settings.flag(LEVEL_FLAG, level))
            flags = (*each("copt", spelled.overriding(everything, untouched)), *switches)
            if self.effect and selection.request.rc.is_for_one_build:
                # The default's lines already have what this config and the flags after it give.
                kept = () if self.effect.replaces else flags[: -len(switches)]
                yield Config(name, "cpu", (*kept, "--logging=3"), "The flags in force decide.")
                continue
            needs = target.with_features(target.features | (untouched & self.target.features)).needs
            is_chosen = spelled.base or spelled.undo
            text = assertions.of_target(target, selection.compiler) if is_chosen else ""
            reason = f"Binaries need {needs}."
            yield Config(name, "cpu", flags, reason, Depth.COMPILE, text, MACROS_OF_LEVELS)

    def _config_spellings(self, selection: Selection, default: CpuFlags) -> dict[str, CpuFlags]:
        compiler, family = selection.compiler, self.wanted.family
        wanted = {"baseline": targets.baseline(family)}
        if family == "x86_64":
            wanted |= {name: targets.level(name) for name in ("avx", "avx2", "avx512")}
        others = selection.other_compilers[:1]
        found = {name: spelling.spell(t, compiler, others) for name, t in wanted.items()}
        if "avx" in found:
            if "avx" not in default.explicit:
                found["avx"] = spelling.without_explicit_avx(found["avx"])
            found["avx_win" if compiler.cl else "avx_linux"] = found["avx"]
        found |= {"native": self.native} if self.native else {}
        return {name: one for name, one in found.items() if name in selection.request.offer}

    @property
    def _left_out(self) -> str:
        return f"native leaves out {targets.listed(self.wanted.family, self.unassembled)}"

    @property
    def _tuning(self) -> str:
        """What `native` is tuned for, and why if that is another CPU."""
        if self.wanted.kind != "native" or not self.spelled or not self.flags:
            return ""
        if self.mistuned:
            return f"tuned for {self.spelled.tune or 'no CPU in particular'}: {self.mistuned}"
        return f"tuned for {self.spelled.tune}" if self.spelled.tune else ""

    def _warnings(self, selection: Selection) -> Iterator[str]:
        request, target = selection.request, self.target
        here, is_cross = request.facts.machine, selection.compiler.cross
        if self.wanted.kind == "native" and self.unassembled:
            yield f"{self._left_out}: the assembler is too old."
        if not request.fleet and not is_cross and (lack := targets.lacks(here, target)):
            yield f"binaries for {target.name} will not run on this machine: {lack}."

    def _decision(self, request: Request) -> Decision:
        remarks = [] if self.effect else list(targets.remarks(request, self.target))
        remarks += [f"it follows {own}" for own in self.own_flags if self.effect]
        if self.unassembled:
            remarks.append(f"{self._left_out} for the assembler")
        if self._tuning:
            remarks.append(f"it is {self._tuning}")
        source = "the flags in force" if self.effect and self.effect.replaces else ""
        return Decision("cpu", self.target.name, source, tuple(remarks))


def _or_fetched(selection: Selection, fix: str) -> str:
    """Adds the `environment` that has a newer compiler, where the system's own is in use."""
    host, compiler = selection.request.host, selection.compiler
    if compiler.cross or host.environment:
        return fix
    return advice.for_newer(host, fix, compiler.family, compiler.version)


def choices(trial: Trial) -> list[Choice]:
    return [CpuChoice(targets.choose(trial.request))]


def question(option: Option, request: Request, outlook: Selection | None) -> Question:
    """It suggests the levels that the machines can run, with the most portable first."""
    runnable = targets.runnable(request.machines)
    return Question([Suggestion(target.name, f"needs {target.needs}") for target in runnable])


FEATURE = Feature(choices, question=question)
