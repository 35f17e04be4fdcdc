"""A stand-in's host compiler and compiler flags, proved as bzconf's own are."""

import dataclasses
import os
from collections.abc import Sequence

from bzconf import features
from bzconf.answers.answers import Answer, Origin
from bzconf.answers.option import tidy_program
from bzconf.base.errors import Impossible
from bzconf.base.triple import Triple
from bzconf.base.version import Version
from bzconf.engine import search
from bzconf.engine.records import each
from bzconf.engine.request import Request
from bzconf.features.cpu import spelling
from bzconf.features.cpu import target as targets
from bzconf.machine.cpu import X86_FEATURES
from bzconf.toolchain import sources
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program
from bzconf.toolchain.toolchain import Toolchain
from bzconf.upstream.script import Draft, option

HERMETIC_CLANG = 18  # The version that XLA's and JAX's scripts take rules_ml_toolchain's for.
CLANG_PATH = option(
    "clang-path",
    "string",
    "A local clang.",
    tidy=tidy_program,
    default_help="the hermetic one, where there is one",
)


def _as_our_request(draft: Draft, name: str, answer: Answer) -> Request:
    """The same machine, asked in bzconf's own terms."""
    return dataclasses.replace(draft.plain, answers=draft.plain.answers.having(name, answer))


def local(draft: Draft, name: str, family: str) -> Compiler:
    """The compiler that the option `name` states, or else the best of its family that works."""
    stated = draft.request.answers[name]
    answer = stated if stated.value else Answer(family, Origin.DEFAULT, "")
    request = _as_our_request(draft, "cc", answer)
    try:
        compiler = search.try_default(
            request, features.load(request.project, ["compiler", "cpu"])
        ).compiler
    except Impossible as refusal:
        raise Impossible(
            refusal.cause,
            f"give a working {family} with {draft.how(name)}.",
            details=refusal.details,
            option=name,
        ) from None
    if compiler.family != family:
        raise Impossible(
            f"{compiler}{draft.source_note(name)} is not {family}.",
            f"correct {draft.how(name)}.",
            option=name,
        )
    # The projects' toolchains find the system headers from the compiler's real path.
    compiler = dataclasses.replace(compiler, path=os.path.realpath(compiler.path))
    draft.settle(name, compiler.path)
    return compiler


def prove_flags(draft: Draft, name: str, flags: Sequence[str], compiler: Compiler | None) -> None:
    """With no `compiler`, Bazel downloads a clang; then any compiler here may vouch for a flag."""
    native = [found for found in draft.plain.compilers.working() if not found.cross]
    judges = (
        [compiler]
        if compiler
        else sorted(native, key=lambda c: (c.family != "clang", [-n for n in c.version]))
    )
    if not compiler and not any(judge.family == "clang" for judge in judges):
        flags = [flag for flag in flags if flag.startswith("-m")]  # The kind that gcc shares.
    if not flags:
        return
    if not judges:
        draft.warnings.append(f"there is no compiler here to prove {' '.join(flags)}.")
        return
    verdicts = []
    program = Program(sources.quiet("main.cc", sources.CXX), tuple(flags), link=False)
    for judge in judges:
        verdicts.append(
            draft.plain.provers.prove(Toolchain(judge), draft.plain.given, (), [program])[0]
        )
        if verdicts[-1].ok:
            return
    culprit = next((flag for flag in flags if flag in verdicts[0].message), " ".join(flags))
    raise Impossible(
        f"{judges[0]} cannot compile with {culprit}{draft.source_note(name)}.",
        f"correct {draft.how(name)}.",
        details=[verdicts[0].message],
        option=name,
    )


def add_cpu(draft: Draft, compiler: Compiler | None) -> None:
    """`--cpu`, which the originals do not have."""
    if not draft.text("cpu"):
        return
    target = targets.choose(_as_our_request(draft, "cpu", draft.request.answers["cpu"]))
    if target.family != draft.machine.cpu.family:
        raise Impossible(
            f"--cpu {target.name} needs a cross build, which this project sets up in its own way.",
            "use the project's cross-compile configs.",
            option="cpu",
        )
    known = frozenset(feature.option for feature in X86_FEATURES.values())
    hermetic = Compiler(
        "", "clang", Version((HERMETIC_CLANG,)), Triple.of(target.family), known_features=known
    )
    flags = spelling.spell(target, compiler or hermetic).flags
    prove_flags(draft, "cpu", flags, compiler)
    draft.add("cpu", f"Binaries need {target.needs}.", *each("copt", flags))
    if lack := targets.lacks(draft.machine, target):
        draft.warnings.append(f"binaries for {target.name} will not run on this machine: {lack}.")
