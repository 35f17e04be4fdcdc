"""A stand-in's host compiler and compiler flags, proved as bzconf's own are."""

import dataclasses
import os
from collections.abc import Sequence

from bzconf.answers import builtin
from bzconf.answers.sheet import Answer, Origin, Sheet
from bzconf.errors import Impossible
from bzconf.model.cpu import X86_FEATURES
from bzconf.model.tools import Compiler
from bzconf.model.version import Version
from bzconf.plan import cpu, cpu_flags
from bzconf.plan.records import BuildFlags, each
from bzconf.plan.request import Request
from bzconf.solve import search
from bzconf.upstream.script import Draft, option

HERMETIC_CLANG = 18  # The version that XLA's and JAX's scripts take rules_ml_toolchain's for.
CLANG_PATH = option(
    "clang-path",
    "string",
    "A local clang.",
    tidy=builtin.tidy_compiler,
    default_help="the hermetic one, where there is one",
)


def _as_our_request(draft: Draft, **answers: Answer) -> Request:
    """The same machine, asked in bzconf's own terms."""
    answers["cuda"] = Answer(False, Origin.FLAG, "")
    sheet = Sheet({option.name: option for option in builtin.OPTIONS}, answers)
    return Request(sheet, draft.request.facts)


def local(draft: Draft, name: str, family: str) -> Compiler:
    """The compiler that the option `name` states, or else the best of its family that works."""
    stated = draft.request.sheet[name]
    answer = stated if stated.value else Answer(family, Origin.DEFAULT, "")
    request = _as_our_request(draft, cc=answer, cpu=Answer("baseline", Origin.FLAG, ""))
    try:
        compiler = search.try_default(request, draft.prober, draft.prover).compiler
    except Impossible as refusal:
        raise Impossible(
            refusal.cause,
            f"give a working {family} with {draft.how(name)}.",
            details=refusal.details,
            option=name,
        ) from None
    if compiler.family != family:
        raise Impossible(
            f"{compiler}{draft.credit(name)} is not {family}.",
            f"correct {draft.how(name)}.",
            option=name,
        )
    # The projects' toolchains find the system headers from the compiler's real path.
    compiler = dataclasses.replace(compiler, path=os.path.realpath(compiler.path))
    draft.settle(name, compiler.path)
    return compiler


def prove_flags(draft: Draft, name: str, flags: Sequence[str], compiler: Compiler | None) -> None:
    """With no `compiler`, Bazel downloads a clang; then any compiler here may vouch for a flag."""
    facts = draft.request.facts
    native = [c for c in facts.compilers if c.cpu_family == facts.machine.cpu.family]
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
    for judge in judges:
        verdicts.append(draft.prover.variant(judge, BuildFlags(tuple(flags)), None, link=False))
        if verdicts[-1].ok:
            return
    culprit = next((flag for flag in flags if flag in verdicts[0].message), " ".join(flags))
    raise Impossible(
        f"{judges[0]} cannot compile with {culprit}{draft.credit(name)}.",
        f"correct {draft.how(name)}.",
        details=[verdicts[0].message],
        option=name,
    )


def add_cpu(draft: Draft, compiler: Compiler | None) -> None:
    """`--cpu`, which the originals do not have."""
    if not draft.text("cpu"):
        return
    target = cpu.choose(_as_our_request(draft, cpu=draft.request.sheet["cpu"]))
    if target.family != draft.machine.cpu.family:
        raise Impossible(
            f"--cpu {target.name} needs a cross build, which this project sets up in its own way.",
            "use the project's cross-compile configs.",
            option="cpu",
        )
    known = frozenset(feature.option for feature in X86_FEATURES.values())
    hermetic = Compiler(
        "", "clang", Version((HERMETIC_CLANG,)), target.family, known_features=known
    )
    flags = cpu_flags.spell(target, compiler or hermetic).flags
    prove_flags(draft, "cpu", flags, compiler)
    draft.add("cpu", f"Binaries need {target.needs}.", *each("copt", flags))
    if lack := cpu.lacks(draft.machine, target):
        draft.warnings.append(f"binaries for {target.name} will not run on this machine: {lack}.")
