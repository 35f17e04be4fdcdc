"""Asks a project's checks of the selection's compiler, with the flags in force."""

import itertools
import os
import re
from collections.abc import Generator, Sequence
from typing import NamedTuple

from bzconf.base.errors import Impossible
from bzconf.engine.selection import Selection
from bzconf.libraries.dependency import Dependency
from bzconf.toolchain import check_sources, standards
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.program import Program, Verdict
from bzconf.workspace.project import conditions
from bzconf.workspace.project.model import Check

SKIPPED = "skipped"  # The stage of a check that no config can bring into force.
_HEADERS_AT_ONCE = 12  # Few enough that a new check repeats little.
_WARNING_FLAG = re.compile(r"[-/](w|W(?![lap],).*|pedantic(-errors)?)")


class Case(NamedTuple):
    """A check, and the Bazel flags that follow those in force."""

    check: Check
    config: tuple[str, ...] = ()
    has_passed: bool = False  # On its own, with the default's compiler and flags.


class CheckResult(NamedTuple):
    """`value` says whether the check passed, or is the number that it measured.

    It is None where only the build can answer.
    """

    value: bool | int | None
    why_not: str = ""
    stage: str = ""  # Where it failed.
    library: str = ""  # The one of `library-if-needed` that it needs.

    @property
    def passed(self) -> bool:
        return self.value is not None and self.value is not False

    @property
    def spelled(self) -> str:
        """As the generated package takes it."""
        if self.library:
            return f"-l{self.library}"
        return "" if self.value is None else str(self.value).lower()


# It yields each program that it needs, is sent the verdict, and returns the answer.
Asking = Generator[Program, Verdict, CheckResult]


def ask(selection: Selection, cases: Sequence[Case]) -> list[CheckResult]:
    """It goes in rounds, so that one Bazel build can prove a program of each check."""
    flags = _without_warnings(selection.flags)
    known = _ask_together(selection, cases, flags)
    known |= _confirm_headers(selection, _in_newer_standard(selection, cases, flags), flags)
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


def libraries_for(selection: Selection, check: Check) -> list[Dependency]:
    """The libraries that a check's `when` needs, which it is compiled and linked with."""
    names = list(conditions.implied_by(check.when))
    provided = selection.provided.under_setting if names else {}
    return [provided[name] for name in names if name in provided]


def _without_warnings(flags: FlagsInForce) -> FlagsInForce:
    """A user's `-Werror` must not fail a check, nor their `-w` pass one."""
    given = flags.named("copt", "cxxopt", "conlyopt")
    dropped = [
        flag
        for before, flag in itertools.pairwise([None, *given])
        if flag and _WARNING_FLAG.fullmatch(flag.value)
        if not (before and before.value.startswith("-X"))
    ]
    return flags.without(dropped) if dropped else flags


def _program(selection: Selection, case: Case, text: str) -> Program:
    libraries = libraries_for(selection, case.check)
    folders = [folder for library in libraries for folder in library.include_dirs]
    program = check_sources.program(case.check, text, selection.compiler, folders)
    if program.link and not selection.compiler.cl:
        program = program._replace(linkopts=tuple(check_sources.link_flags(case.check)))
    for library in libraries:
        program = library.added_to(program)
    return program._replace(config=case.config)


def _strictly(selection: Selection, case: Case, text: str) -> Program:
    """The project's own code is no system header, and the linker must see all of it."""
    check, compiler, program = case.check, selection.compiler, _program(selection, case, text)
    header = next(name for name in program.files if name.startswith("check.") and name[-1] == "h")
    at = program.copts.index(compiler.no_warnings)
    strict = check_sources.strict_flags(check, compiler)
    keeps_all = ("--linkopt=-Wl,--no-gc-sections",) if compiler.triple.os == "linux" else ()
    return program._replace(
        files={**program.files, header: text},
        copts=(*program.copts[:at], *strict, *program.copts[at + 1 :]),
        config=(*program.config, *keeps_all),
    )


def _failed(verdict: Verdict) -> CheckResult:
    return CheckResult(False, f"it does not {verdict.action}: {verdict.message}", verdict.stage)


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
    verdict = yield _program(selection, case, text)._replace(link=False, asks_of_language=False)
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
        return _failed(verdict)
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
        program = (_strictly if check.snippet else _program)(selection, case, text)
        verdicts.append((yield program))
        if verdicts[-1].stage != "compile":
            break
    if verdicts[-1].ok:
        return CheckResult(True)
    if verdicts[-1].stage == "compile":
        return _failed(verdicts[0])
    for library in check.libraries_if_needed:
        linkopts = (*program.linkopts, selection.compiler.library_flag(library))
        if (yield program._replace(linkopts=linkopts)).ok:
            return CheckResult(True, library=library)
    return _failed(verdicts[-1])


def _ask_together(
    selection: Selection, cases: Sequence[Case], flags: FlagsInForce
) -> dict[int, CheckResult]:
    """Checks that start alike share one program, since their headers take most of the time.

    The checks that its errors name leave it, and the rest try again. An answer is taken only where
    it is beyond doubt. Every other check is left to a program of its own.
    """
    alike: dict[object, list[int]] = {}
    for number, (check, config, _) in enumerate(cases):
        is_plain = not (check.flags or check.snippet)
        if is_plain and check_sources.question(check):
            libraries = [library.label for library in libraries_for(selection, check)]
            start = (check_sources.start(check), check.headers, check.language, check.links)
            key = (*start, config, *libraries)
            alike.setdefault(key, []).append(number)
    known: dict[int, CheckResult] = {}
    groups = list(alike.values())
    while groups := [group for group in groups if len(group) > 1]:
        programs = [_joint_program(selection, [cases[n] for n in group]) for group in groups]
        for group, verdict in zip(groups, selection.prove_all(programs, flags), strict=True):
            blamed = [_blame(verdict, at, cases[n].check) for at, n in enumerate(group)]
            if verdict.ok:
                known |= dict.fromkeys(group, CheckResult(True))
            known |= {n: one for n, one in zip(group, blamed, strict=True) if one and one.why_not}
            rest = [n for n, one in zip(group, blamed, strict=True) if not one]
            group[:] = rest if any(blamed) else []
    return known


def _is_shared_header(selection: Selection, check: Check) -> bool:
    """A compiler's own headers are not, since those may differ in what must come ahead of them."""
    if not check.headers or check.flags or check.snippet or check.when:
        return False
    own = [one for one in selection.compiler.include_dirs if "lib" in one.split("/")]
    is_own = any(os.path.exists(f"{one}/{name}") for one in own for name in check.headers)
    return not (is_own or check_sources.question(check))


def _in_newer_standard(
    selection: Selection, cases: Sequence[Case], flags: FlagsInForce
) -> list[Case]:
    """Where Bazel may take either of two standards, each header is asked alone in only the older.

    Those that pass come back as cases for the newer, to be confirmed together.
    """
    result = list(cases)
    if not selection.request.provers.doubts_standard(selection.toolchain, flags):
        return result
    programs = {}
    for number, case in enumerate(cases):
        check = case.check
        if check.language == "c++" and not case.has_passed and _is_shared_header(selection, check):
            text = check_sources.start(check) + check_sources.endings(check)[0]
            programs[number] = _program(selection, case, text)._replace(asks_of_language=False)
    verdicts = selection.prove_all(list(programs.values()), flags) if programs else []
    newer = f"--cxxopt={standards.flag('17', selection.compiler)}"
    for number, verdict in zip(programs, verdicts, strict=True):
        if verdict.ok:
            result[number] = Case(cases[number].check, (*cases[number].config, newer), True)
    return result


def _confirm_headers(
    selection: Selection, cases: Sequence[Case], flags: FlagsInForce
) -> dict[int, CheckResult]:
    """Headers that have each compiled alone share a program under another config or compiler."""
    alike: dict[object, list[int]] = {}
    for number, (check, config, has_passed) in enumerate(cases):
        if has_passed and _is_shared_header(selection, check):
            alike.setdefault((check.defines, check.language, config), []).append(number)
    groups = [
        numbers[at : at + _HEADERS_AT_ONCE]
        for numbers in alike.values()
        for at in range(0, len(numbers), _HEADERS_AT_ONCE)
    ]
    programs = []
    for group in groups:
        text = "".join(check_sources.start(cases[number].check) for number in group)
        programs.append(_program(selection, cases[group[0]], text + check_sources.main(())))
    verdicts = selection.prove_all(programs, flags) if programs else []
    passed = [group for group, verdict in zip(groups, verdicts, strict=True) if verdict.ok]
    return {number: CheckResult(True) for group in passed for number in group}


def _joint_program(selection: Selection, cases: Sequence[Case]) -> Program:
    first, compiler = cases[0].check, selection.compiler
    text = check_sources.start(first)
    for at, (check, *_) in enumerate(cases):
        text += f'#line 1 "check-{at}"\n{check_sources.question(check, at)}'
    text += '#line 1 "main"\n' + check_sources.main(range(len(cases)) if first.links else ())
    program = _program(selection, cases[0], text)
    is_cxx = first.language == "c++"
    # Only the start of a compiler's output is kept, so more errors fit if each is one line.
    brief = {"gcc": "-fno-diagnostics-show-caret", "clang": "-fno-caret-diagnostics"}
    flags = () if compiler.cl else (brief[compiler.family],)
    asks = any(is_cxx and (check.type or check.value) for check, *_ in cases)
    return program._replace(
        copts=(*program.copts, *flags), asks_of_language=program.asks_of_language or asks
    )


def _blame(verdict: Verdict, at: int, check: Check) -> CheckResult | None:
    """None if the errors do not name the check. It has no reason if they leave a doubt."""
    name = re.escape(check.symbol or check.function or "\0")
    if verdict.stage == "link":
        found = re.search(
            rf"undefined (reference to|symbol:) \W?{name}(?![\w(])\W?", verdict.output
        )
        is_sure = not check.libraries_if_needed
    else:
        found = re.search(rf"(?m)(?<=\bcheck-{at}:)\d+:(\d+:)? error: .*", verdict.output)
        undeclared = rf"'{name}' (undeclared|was not declared)|undeclared identifier '{name}'"
        is_sure = bool(found and re.search(undeclared, found[0]))
    if not found:
        return None
    message = re.sub(r"^[\d:]+ ", "", found[0]).strip()
    return _failed(verdict._replace(message=message)) if is_sure else CheckResult(False)
