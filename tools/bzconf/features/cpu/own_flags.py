"""What a user's or a project's own CPU flags, such as `-march` and `-mavx`, make of a target."""

import re
from typing import NamedTuple

from bzconf.answers.answers import Answers
from bzconf.base.errors import Change, Fix, Impossible
from bzconf.engine.selection import Selection
from bzconf.features.cpu import target as targets
from bzconf.features.cpu.target import CpuTarget
from bzconf.machine import cpu_levels
from bzconf.machine.cpu import X86_FEATURES, level_of, macros_of, settings_of
from bzconf.toolchain import sources
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.program import Program
from bzconf.workspace.rc.effective import Flag

_WHOLE_CPU = ("-march=", "-mcpu=")
_OF_EVERY_X86_64 = {"mmx", "sse", "sse2", "fxsr", "sse4", "64"}
_NO_BEARING = ("-mllvm", "-mtune=", "-mcmodel=", "-mmacos", "-masm=")


class OwnFlag(NamedTuple):
    """`flag` is None for one that a registered toolchain passes."""

    word: str
    flag: Flag | None

    def __str__(self) -> str:
        return f"{self.word} (from {self.flag.line.place if self.flag else 'the toolchain'})"


class Effect(NamedTuple):
    """`replaces` is true if the flags name a whole CPU, so that bzconf writes none."""

    target: CpuTarget
    replaces: bool = False


def find(selection: Selection) -> list[OwnFlag]:
    compiler = selection.compiler
    found = [OwnFlag(word, None) for word in compiler.own_flags]
    for flag, word in selection.flags.passed_by("copt", "cxxopt"):
        if flag.line.is_given:
            found.append(OwnFlag(word, flag))
    bearing = [own for own in found if own.word.startswith("-m") and not _is_void(own, selection)]
    return [] if compiler.cl else [own for own in bearing if not own.word.startswith(_NO_BEARING)]


def _is_void(own: OwnFlag, selection: Selection) -> bool:
    """Whether it is a `-march` that one of bzconf's CPU configs replaces."""
    applied, request = selection.flags.applied, selection.request
    if not own.word.startswith(_WHOLE_CPU) or not own.flag or own.flag.name != "copt":
        return False
    ours = set(request.declarations["cpu"].configs) - set(request.rc.configs)
    return any(f.name == "config" and f.value in ours for f in applied[applied.index(own.flag) :])


def _unknown_extensions(flags: list[OwnFlag], selection: Selection) -> frozenset[str]:
    """The extensions that these flags turn on, which the compiler knows and bzconf does not."""
    known = {feature.option for feature in X86_FEATURES.values()} | _OF_EVERY_X86_64
    found: set[str] = set()
    for own in flags:
        if own.word.startswith("-mno-"):
            found.discard(own.word.removeprefix("-mno-"))
        elif (name := own.word.removeprefix("-m")) not in known and _is_extension(name, selection):
            found.add(name)
    return frozenset(found)


def _is_extension(name: str, selection: Selection) -> bool:
    """The compiler lists the extensions that it knows, and announces each with a macro."""
    if selection.compiler.triple.family != "x86_64" or not re.fullmatch(r"[\w.-]+", name):
        return False
    if name in selection.compiler.known_features:
        return True
    letters = re.sub("[^A-Z0-9]", "", name.upper())  # clang lists APX only by its parts.
    spellings = {letters, re.sub("[^A-Z0-9]", "_", name.upper()), f"{letters[:-1]}_{letters[-1:]}"}
    is_absent = " && ".join(f"!defined(__{spelling}__)" for spelling in sorted(spellings))
    program = Program(sources.quiet("main.cc", sources.refuse_if(is_absent, "no")), link=False)
    return selection.prove(program).ok


def features_named(flags: list[OwnFlag]) -> frozenset[str]:
    """The x86 features that have a flag of their own, and all that those turned on need."""
    words = {own.word for own in flags}
    named = {name for name, feature in X86_FEATURES.items() if f"-m{feature.option}" in words}
    turned_off = (n for n, feature in X86_FEATURES.items() if f"-mno-{feature.option}" in words)
    return cpu_levels.with_needs("x86_64", named).union(turned_off)


def effect(with_ours: Selection, without_ours: Selection, target: CpuTarget) -> Effect | None:
    """None if they change nothing. Raises if they contradict a stated CPU, or the fleet."""
    flags, answers = find(with_ours), with_ours.request.answers
    if not flags:
        return None
    whole_cpu = [own for own in flags if own.word.startswith(_WHOLE_CPU)]
    is_stated = answers.asked_for("cpu")
    if is_stated:  # A toolchain's own -march is only its default.
        whole_cpu = [own for own in whole_cpu if own.flag]
    ours_alone = with_ours.flags.without([own.flag for own in flags if own.flag])
    before = _measure(with_ours, ours_alone, target.family)
    theirs = without_ours if whole_cpu else with_ours
    after = _measure(theirs, theirs.flags, target.family)
    if before is None or after is None:  # The toolchain's proof will say what is wrong.
        return None
    unknown = _unknown_extensions(flags, with_ours)
    if before == after and (is_stated or not whole_cpu) and not unknown:
        return None
    features = after if whole_cpu else (target.features - (before - after)) | (after - before)
    features |= unknown
    culprit = whole_cpu[-1] if whole_cpu else _culprit(flags, before ^ after)
    changes_level = settings_of(features) != settings_of(target.features)
    may_change = not is_stated or with_ours.request.rc.is_for_one_build
    if not may_change and (whole_cpu or changes_level or before - after):
        raise _contradiction(answers, target.family, culprit, before, after)
    if whole_cpu or changes_level or before - after:
        name = culprit.word.partition("=")[2] or level_of(target.family, features).name
        target = CpuTarget(name, target.family, features)
    target = target.with_features(features)
    for machine in with_ours.request.fleet:
        if lack := targets.lacks(machine, target):
            cause = f"{machine.name} cannot run code built with {culprit}: {lack}."
            raise Impossible(cause, "remove that flag.")
    return Effect(target, bool(whole_cpu))


def _culprit(flags: list[OwnFlag], changed: frozenset[str]) -> OwnFlag:
    return next((own for own in reversed(flags) if features_named([own]) & changed), flags[-1])


def _contradiction(
    answers: Answers, family: str, culprit: OwnFlag, before: frozenset[str], after: frozenset[str]
) -> Impossible:
    change = f"on {targets.listed(family, after - before)}"
    if not after - before:
        change = f"off {targets.listed(family, before - after)}"
    return Impossible(
        f"{culprit} contradicts the CPU {answers.text('cpu')}{answers.source_note('cpu')}.",
        Fix(
            "remove that flag and choose the instruction sets",
            Change("cpu"),
            ", or ",
            Change("cpu", "auto"),
            ".",
        ),
        details=[f"It turns {change}."],
        option="cpu",
    )


def _measure(selection: Selection, flags: FlagsInForce, family: str) -> frozenset[str] | None:
    """The features that the compiler announces, which come back in an error's message."""
    pieces = "".join(
        f'#ifdef {macro}\n" {name}"\n#endif\n' for name, macro in macros_of(family).items()
    )
    # Under -march=native the answer is this CPU's, so the cache must tell CPUs apart.
    here = " ".join(sorted(selection.request.facts.machine.cpu.features))
    text = f'// {here}\nstatic_assert(false, "bzconf_features:"\n{pieces}" end");\n'
    program = Program(sources.quiet("main.cc", text), ("-std=c++14",), link=False)
    said = re.search(r"bzconf_features:([\w ]*) end", selection.prove(program, flags).output)
    return frozenset(said[1].split()) if said else None
