"""Asks a project's checks of the selection's compiler, with the flags in force."""

import itertools
import re
from collections.abc import Generator, Sequence

from bzconf.base.errors import Impossible
from bzconf.engine.selection import Selection
from bzconf.features.checks import together
from bzconf.features.checks.cases import Case, CheckResult, failed, program_of
from bzconf.toolchain import check_sources
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.program import Program, Verdict
from bzconf.workspace.project.model import Check

_WARNING_FLAG = re.compile(r"[-/](w|W(?![lap],).*|pedantic(-errors)?)")


# It yields each program that it needs, is sent the verdict, and returns the answer.
Asking = Generator[Program, Verdict, CheckResult]


def ask(selection: Selection, cases: Sequence[Case]) -> list[CheckResult]:
    """It goes in rounds, so that one Bazel build can prove a program of each check."""
    flags = _without_warnings(selection)
    known = together.settle(selection, cases, flags)
    asking = {n: _asking(selection, case, known.get(n)) for n, case in enumerate(cases)}
    results: dict[int, CheckResult] = {}
    verdicts: dict[int, Verdict] = {}
    while asking:
        programs = {}
        for number, one in list(asking.items()):
            try:
                programs[number] = one.send(verdicts[number]) if verdicts else next(one)
            except StopIteration as end:
                results[number] = end.value
                del asking[number]
        proved = selection.prove_all(list(programs.values()), flags) if programs else []
        verdicts = dict(zip(programs, proved, strict=True))
    return [results[number] for number in range(len(cases))]


def _without_warnings(selection: Selection) -> FlagsInForce:
    """A user's `-Werror` must not fail a check, nor their `-w` pass one."""
    flags = selection.flags
    given = flags.named(*map(selection.flag_name, ("copt", "cxxopt", "conlyopt")))
    dropped = [
        flag
        for before, flag in itertools.pairwise([None, *given])
        if flag and _WARNING_FLAG.fullmatch(flag.value)
        if not (before and before.value.startswith("-X"))
    ]
    return flags.without(dropped) if dropped else flags


def _strictly(selection: Selection, case: Case, text: str) -> Program:
    """The project's own code is no system header, and the linker must see all of it."""
    check, compiler, program = case.check, selection.compiler, program_of(selection, case, text)
    header = next(name for name in program.files if name.startswith("check.") and name[-1] == "h")
    at = program.copts.index(compiler.no_warnings)
    strict = check_sources.strict_flags(check, compiler)
    keeps_all = ("--linkopt=-Wl,--no-gc-sections",) if compiler.triple.os == "linux" else ()
    return program._replace(
        files={**program.files, header: text},
        copts=(*program.copts[:at], *strict, *program.copts[at + 1 :]),
        config=(*program.config, *keeps_all),
    )


def _asking(selection: Selection, case: Case, known: CheckResult | None) -> Asking:
    """`known` says whether it compiles and links, if a joint program has shown that."""
    check, result = case.check, known
    if check.flags and not (accepted := (yield from _asking_of_flags(selection, case))).passed:
        return accepted
    if not result:
        has_more = check_sources.start(check) or check.links
        result = (yield from _asking_of_text(selection, case)) if has_more else CheckResult(True)
    if not result.passed or not check.is_number:
        return result
    text = check_sources.start(check) + check_sources.number_ending(check)
    verdict = yield program_of(selection, case, text)._replace(link=False, asks_of_language=False)
    if (number := check_sources.number_in(verdict.output)) is None:
        raise Impossible(
            f"{selection.compiler} does not tell the number for {check.name}.",
            "choose another compiler with --cc.",
            details=[verdict.message],
        )
    return CheckResult(number)


def _asking_of_flags(selection: Selection, case: Case) -> Asking:
    """gcc judges each flag by those ahead of it, so `-Werror` comes first."""
    check, compiler = case.check, selection.compiler
    bare, flags = Check("", language=check.language), check_sources.compile_flags(check)

    def program(text: str, *copts: str) -> Program:
        return check_sources.program(bare, text, compiler)._replace(copts=copts, config=case.config)

    verdict = yield program("typedef int bzconf_flags;\n", compiler.warnings_as_errors, *flags)
    if not verdict.ok:
        return failed(verdict)
    if silencing := [flag for flag in flags if flag.startswith("-Wno-")]:
        # gcc names an unknown one of these only once it has something else to report.
        verdict = yield program("#error\n", *flags)
        for flag in silencing:
            if re.search(rf"option \W*{re.escape(flag)}[^\w-]", verdict.output):
                return CheckResult(False, f"the compiler does not know {flag}", "compile")
    return CheckResult(True)


def _asking_of_text(selection: Selection, case: Case) -> Asking:
    check, verdicts = case.check, []
    for ending in check_sources.endings(check):
        text = check_sources.start(check) + ending
        program = (_strictly if check.snippet else program_of)(selection, case, text)
        verdicts.append((yield program))
        if verdicts[-1].stage != "compile":
            break
    if verdicts[-1].ok:
        return CheckResult(True)
    if verdicts[-1].stage == "compile":
        return failed(verdicts[0])
    for library in check.libraries_if_needed:
        linkopts = (*program.linkopts, selection.compiler.library_flag(library))
        if (yield program._replace(linkopts=linkopts)).ok:
            return CheckResult(True, library=library)
    return failed(verdicts[-1])
