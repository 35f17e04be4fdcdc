"""Saves compiles by asking several checks in one program."""

import os
import re
from collections.abc import Sequence

from bzconf.engine.selection import Selection
from bzconf.features.checks.cases import Case, CheckResult, failed, libraries_for, program_of
from bzconf.toolchain import check_sources, standards
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.program import Program, Verdict
from bzconf.workspace.project.model import Check

_HEADERS_AT_ONCE = 12  # Few enough that a new check repeats little.


def settle(
    selection: Selection, cases: Sequence[Case], flags: FlagsInForce
) -> dict[int, CheckResult]:
    """Whether a case compiles and links, by its position, for those that a shared program shows."""
    known = _ask_together(selection, cases, flags)
    return known | _confirm_headers(selection, _in_newer_standard(selection, cases, flags), flags)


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
    provers = selection.request.provers
    if not provers.doubts_standard(selection.toolchain, flags, for_tools=selection.is_of_tools):
        return result
    programs = {}
    for number, case in enumerate(cases):
        check = case.check
        if check.language == "c++" and not case.has_passed and _is_shared_header(selection, check):
            text = check_sources.start(check) + check_sources.endings(check)[0]
            programs[number] = program_of(selection, case, text)._replace(asks_of_language=False)
    verdicts = selection.prove_all(list(programs.values()), flags) if programs else []
    newer = f"--{selection.flag_name('cxxopt')}={standards.flag('17', selection.compiler)}"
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
        programs.append(program_of(selection, cases[group[0]], text + check_sources.main(())))
    verdicts = selection.prove_all(programs, flags) if programs else []
    passed = [group for group, verdict in zip(groups, verdicts, strict=True) if verdict.ok]
    return {number: CheckResult(True) for group in passed for number in group}


def _joint_program(selection: Selection, cases: Sequence[Case]) -> Program:
    first, compiler = cases[0].check, selection.compiler
    text = check_sources.start(first)
    for at, (check, *_) in enumerate(cases):
        text += f'#line 1 "check-{at}"\n{check_sources.question(check, at)}'
    text += '#line 1 "main"\n' + check_sources.main(range(len(cases)) if first.links else ())
    program = program_of(selection, cases[0], text)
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
    return failed(verdict._replace(message=message)) if is_sure else CheckResult(False)
