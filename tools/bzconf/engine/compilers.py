"""The compilers that the answers and the workspace allow, best first."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bzconf.answers.answers import Answer
from bzconf.base import system
from bzconf.base.errors import Change, Fix, Impossible
from bzconf.base.triple import Triple
from bzconf.engine.request import Rejection, Request, Trial
from bzconf.engine.selection import Choice, CompilerWishes, Selection
from bzconf.engine.workspace_answers import contradiction
from bzconf.environment import advice
from bzconf.toolchain import search
from bzconf.toolchain.compiler import FAMILIES, Compiler, Unusable

_VISUAL_STUDIO = 'Visual Studio or its Build Tools, with "Desktop development with C++"'
_CROSS_ON_LINUX = "configure on Linux: bzconf sets up cross builds nowhere else."


def rank(compilers: Iterable[Compiler], first_family: str | None = None) -> list[Compiler]:
    """PATH's default and its family first. Within a family: PATH's own, then the newest."""
    found = list(compilers)
    families = [first_family, *(compiler.family for compiler in found)]
    return sorted(
        found,
        key=lambda c: (families.index(c.family), not c.on_path, [-part for part in c.version]),
    )


def objection(compiler: Compiler, cpu_family: str, request: Request) -> str | None:
    """Why `compiler` cannot serve, as far as is known without a proof."""
    wanted_os = compiler.triple.os if compiler.registered else request.facts.machine.os
    if (compiler.triple.family, compiler.triple.os) != (cpu_family, wanted_os):
        return f"it builds for {compiler.triple}, not for {cpu_family} {wanted_os}"
    requirement = request.project.requirement(compiler.family)
    if not requirement.allows(compiler.version):
        asker = request.project.who_requires(compiler.family)
        return f"{asker} requires {compiler.family} {requirement}"
    return None


def installed(request: Request, family: str, folders: Sequence[Path] = ()) -> list[Compiler]:
    """This machine's compilers of a family that the project allows, whatever `--cc` says."""
    here = request.facts.machine.cpu.family
    ranked = rank(request.compilers.native(family, folders))
    return [compiler for compiler in ranked if not objection(compiler, here, request)]


def needs_of(choices: Iterable[Choice]) -> CompilerWishes:
    """What these choices ask together. Where they differ, the first counts."""
    merged = CompilerWishes()
    for needs in (choice.needs for choice in choices):
        merged = CompilerWishes(
            cpu_family=merged.cpu_family or needs.cpu_family,
            first_family=merged.first_family or needs.first_family,
            folders=merged.folders + needs.folders,
            newest={**needs.newest, **merged.newest},
        )
    return merged


def candidates(trial: Trial, needs: CompilerWishes) -> Iterator[Compiler]:
    """The compilers to try, best first. The others are not even run until the usual one fails."""
    usual = _usual(trial.request, needs)
    if usual:
        yield usual
    yield from (compiler for compiler in _ranked(trial, needs) if compiler != usual)


def _usual(request: Request, needs: CompilerWishes) -> Compiler | None:
    """PATH's default compiler, if that is sure to rank first."""
    stated, here = request.answers["cc"], request.facts.machine.cpu.family
    if request.registered or needs.first_family or "cc" in request.rc_answers:
        return None
    if (needs.cpu_family or here) != here or (stated.value and not _family_in(stated)):
        return None
    for compiler in rank(request.compilers.usual())[:1]:
        if _family_in(stated) in (None, compiler.family) and not objection(compiler, here, request):
            return compiler
    return None


def passed_over(selection: Selection, known: Sequence[Rejection]) -> Iterator[Rejection]:
    """The compilers that the search had no need to try. Only `explain` waits for these."""
    trial, needs = Trial(selection.request), needs_of(selection.choices.values())
    for found in selection.request.compilers.everything(needs.folders):
        if isinstance(found, Unusable):
            trial.reject("cc", found.path, f"it {found.reason}")
    ranked = _ranked(trial, needs)
    for compiler in ranked[ranked.index(selection.compiler) + 1 :]:
        trial.reject("cc", compiler, "it ranks lower")
    return (rejection for rejection in trial.rejections if rejection not in known)


def why_not_the_usual(trial: Trial, needs: CompilerWishes, chosen: Compiler) -> list[str]:
    """A warning, if the compiler that people would expect had to give way."""
    request = trial.request
    refused = [r for r in trial.rejections if r.option == "cc" and r.fix]
    if not refused:
        return []
    usual = _ranked(trial, needs)[0]
    if not request.answers.stated("cc") and not chosen.cross and not usual.registered:
        usual = next((c for c in rank(request.compilers.working()) if c.on_path), usual)
    lost = [rejection for rejection in refused if rejection.candidate == usual != chosen]
    return [f"using {chosen}, having {rejection}." for rejection in lost[:1]]


def _ranked(trial: Trial, needs: CompilerWishes) -> list[Compiler]:
    request = trial.request
    cpu_family = needs.cpu_family or request.facts.machine.cpu.family
    if request.registered and request.registered.triple.family == cpu_family:
        pool = [_registered(request, request.registered)]
    else:
        pool = [_retargeted(request, compiler, cpu_family) for compiler in _allowed(request, needs)]
    objections = {compiler: objection(compiler, cpu_family, request) for compiler in pool}
    for compiler, why in objections.items():
        if why and compiler.triple.family == cpu_family:
            trial.reject("cc", compiler, Impossible(why, "install another version."))
    usable = [compiler for compiler, why in objections.items() if not why]
    if not usable:
        raise _no_compiler(request, needs, objections)
    return sorted(usable, key=lambda compiler: bool(compiler.own_flags))


def _family_in(answer: Answer) -> str | None:
    word = str(answer.value or "").lower()
    return word if word in FAMILIES else None


def is_meant(request: Request, compiler: Compiler, answer: Answer) -> bool:
    """Whether `compiler` is what an answer for `cc` asks for."""
    if family := _family_in(answer):
        return compiler.family == family
    named = request.compilers.named(str(answer.value))
    same_file = os.path.realpath(named.path) == os.path.realpath(compiler.path)
    return isinstance(named, Compiler) and same_file


def _registered(request: Request, compiler: Compiler) -> Compiler:
    stated = request.answers["cc"]
    is_theirs = stated == request.rc_answers.get("cc")
    if (
        request.answers.asked_for("cc")
        and not is_theirs
        and not is_meant(request, compiler, stated)
    ):
        raise Impossible(
            f"{stated.value}{request.answers.source_note('cc')} would not be used: "
            f"Bazel resolves the workspace's own toolchain, which has {compiler}.",
            Fix(Change("cc", "auto"), ", or stop registering that toolchain."),
            option="cc",
        )
    return compiler


def _allowed(request: Request, needs: CompilerWishes) -> list[Compiler]:
    stated, theirs = request.answers["cc"], request.rc_answers.get("cc")
    if workspaces := _workspaces_own(request):
        pool = [workspaces]
    elif stated.value and not _family_in(stated):
        pool = [_usable(request, request.compilers.named(str(stated.value)), stated)]
    else:
        found = request.compilers.working(needs.folders)
        pool = rank(
            (c for c in found if _family_in(stated) in (None, c.family)), needs.first_family
        )
    if not theirs or theirs == stated:
        return pool
    agreed = [c for c in pool if all(is_meant(request, c, answer) for answer in (stated, theirs))]
    if not agreed:
        ours = f"the compiler {stated.value} (from {stated.source})"
        raise contradiction(ours, f"{theirs.value} (from {theirs.source})", "cc")
    return agreed


def _workspaces_own(request: Request) -> Compiler | None:
    """The compiler of the workspace's `CC`, which Bazel runs just as it is written."""
    name = request.given.value_of(request.given.variable("CC"))
    if not name:
        return None
    answer = request.rc_answers["cc"]
    path = name if os.path.isabs(name) else request.host.which(name)
    if not path or search.is_launcher(path):
        reason = "is a compiler cache, which Bazel's sandbox stops" if path else "is no program"
        fix = "name the compiler alone there, and use --disk-cache for caching."
        return _usable(request, Unusable(name, reason, fix), answer)
    if "++" in os.path.basename(path) or request.facts.bazel.major == 6:
        return _usable(request, request.compilers.at(path), answer)
    return _usable(request, request.compilers.named(path), answer)  # Bazel follows clang's link.


def _usable(request: Request, found: Compiler | Unusable, answer: Answer) -> Compiler:
    if isinstance(found, Unusable):
        is_theirs = answer == request.rc_answers.get("cc")
        note = f" (from {answer.source})" if is_theirs else request.answers.source_note("cc")
        cause = f"the compiler {answer.value}{note} {found.reason}."
        raise Impossible(cause, found.fix, option="cc")
    return found


def _retargeted(request: Request, compiler: Compiler, cpu_family: str) -> Compiler:
    """A clang as a cross compiler."""
    is_cross = cpu_family != request.facts.machine.cpu.family
    if is_cross and compiler.family == "clang" and compiler.triple.family != cpu_family:
        found = request.compilers.at(compiler.path, Triple.of(cpu_family))
        return found if isinstance(found, Compiler) else compiler
    return compiler


def _no_compiler(
    request: Request, needs: CompilerWishes, objections: dict[Compiler, str | None]
) -> Impossible:
    here, note = request.facts.machine.cpu.family, request.answers.source_note("cc")
    cpu_family, family = needs.cpu_family or here, _family_in(request.answers["cc"])
    near = sorted(objections, key=lambda compiler: compiler.triple.family != cpu_family)
    if cpu_family != here and not (near and near[0].triple.family == cpu_family):
        which = f"the compiler {request.answers.text('cc')}{note} is no" if note else "there is no"
        package = f"g++-{Triple.of(cpu_family).multiarch.replace('_', '-')}"
        fix = system.advice(
            f"install one, such as the package {package}.",
            macos=_CROSS_ON_LINUX,
            windows=_CROSS_ON_LINUX,
        )
        fix = advice.for_missing(request.host, fix, "cross compiler")
        return Impossible(f"{which} cross compiler for {cpu_family}.", fix, option="cc")
    if near:
        requirement = request.project.requirement(near[0].family)
        wanted = f"{near[0].family} {requirement}".strip()
        fix = Fix(f"install {wanted}, and name it", Change("cc"), ".")
        return Impossible(
            f"{near[0]}{note} cannot be used: {objections[near[0]]}.",
            advice.for_missing(request.host, fix, near[0].family, requirement),
            option="cc",
        )
    found = request.compilers.everything(needs.folders)
    broken = [item for item in found if isinstance(item, Unusable) and (family or "") in item.path]
    on_windows = {"gcc": "MinGW-w64", "clang": "LLVM"}.get(family or "", _VISUAL_STUDIO)
    wanted = system.advice(
        "clang" if family == "clang" else "g++",
        macos="gcc" if family == "gcc" else "Xcode's command line tools (xcode-select --install)",
        windows=on_windows,
    )
    install = Fix(f"install {wanted}, or give its path", Change("cc"), ".")
    fix, key = broken[0].fix if broken else install, family or "gcc"
    return Impossible(
        f"no working {family or 'C++ compiler'}{note} was found.",
        advice.for_missing(request.host, fix, key, request.project.requirement(key)),
        details=[f"{item.path} {item.reason}." for item in broken[:2]],
        option="cc",
    )
