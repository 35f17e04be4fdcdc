"""Runs a project's checks with the selection's compiler, and the flags in force."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from bzconf.base.errors import Impossible
from bzconf.dependencies import from_flags, pkg_config, prefix, python
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.dependencies.resolve import Result, Wanted
from bzconf.dependencies.search import Found, Search
from bzconf.engine import searching
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.features.project import check_sources, clashes, usage
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program
from bzconf.workspace.project.model import Check

# These bring a library of the compiler's with them, so they go to the link and to dependents too.
_WITH_RUNTIME = re.compile(r"-f(openmp|openacc|gnu-tm|blocks|sanitize=).*|-pthread")


class Question(NamedTuple):
    check: Check
    beside: Dependency | None  # The library that its `when` names.
    config: tuple[str, ...] = ()  # Bazel flags that follow those in force.


def run(
    selection: Selection, under_setting: Mapping[str, Dependency], settled: Mapping[str, Result]
) -> dict[str, Result]:
    """A check whose `when` is among `under_setting` is compiled and linked with that library."""
    checks, results, questions = selection.request.project.checks, dict(settled), []
    for check in checks:
        if off := check.links and searching.turned_off(selection.request, check.name):
            results[check.name] = off
        elif check.name not in settled:
            questions.append(Question(check, under_setting.get(check.when or "")))
    for question, result in zip(questions, ask(selection, questions), strict=True):
        results[question.check.name] = result
    return {check.name: results[check.name] for check in checks}


def ask(selection: Selection, questions: Sequence[Question]) -> list[Result]:
    wanted = {str(n): _to_prove(selection, question) for n, question in enumerate(questions)}
    results = list(searching.run(selection, wanted).values())
    sizes = {}
    for number, (question, result) in enumerate(zip(questions, results, strict=True)):
        if question.check.sizeof and result.dependency:
            sizes[number] = _size_program(selection, question, result.dependency)
    verdicts = selection.prove_all(list(sizes.values())) if sizes else []
    for number, verdict in zip(sizes, verdicts, strict=True):
        if (size := check_sources.size_in(verdict.output)) is None:
            raise Impossible(
                f"{selection.compiler} does not tell the size for {questions[number].check.name}.",
                "choose another compiler with --cc.",
                details=[verdict.message],
            )
        results[number] = results[number]._replace(size=size)
    return results


def parties(
    selection: Selection, under_setting: Mapping[str, Dependency]
) -> dict[str, clashes.Party]:
    """The checks that name a library."""
    found = {}
    for check in selection.request.project.checks:
        if check.package or check.libraries:
            search = searching.search_for(selection, check.name)
            program = partial(_program, check, search.compiler, under_setting.get(check.when or ""))
            found[check.name] = clashes.Party(search, program, check.required)
    return found


def _program(
    check: Check, compiler: Compiler, beside: Dependency | None, number: int, found: Dependency
) -> Program:
    return _proofs(check, compiler, beside, found)[number]


def answer(result: Result) -> bool | int | None:
    """Whether the check passed, or the size that it measured. None is for the build to answer."""
    if result.left_to_build:
        return None
    return bool(result.dependency) if result.size is None else result.size


def spelled(result: Result) -> str:
    """The answer as the generated package takes it."""
    return "" if result.left_to_build else str(answer(result)).lower()


def _size_program(selection: Selection, question: Question, found: Dependency) -> Program:
    snippet = check_sources.size_source(question.check)
    check = question.check._replace(headers=(), symbol=None, sizeof=None, snippet=snippet)
    (program,) = _proofs(check, selection.compiler, question.beside, found)
    return program._replace(link=False, config=question.config, asks_of_language=False)


def _to_prove(selection: Selection, question: Question) -> Wanted:
    check, beside, config = question
    search = searching.search_for(selection, check.name if check.links else None)

    def proofs(found: Dependency) -> list[Program]:
        programs = _proofs(check, search.compiler, beside, found)
        return [program._replace(config=config) for program in programs]

    return Wanted(search, [partial(_find, check=check)], proofs)


def _find(search: Search, check: Check) -> Found:
    runtime = [flag for flag in check.flags if _WITH_RUNTIME.fullmatch(flag)]
    found: Found = iter([Dependency(check.name)])
    if check.package:
        found = pkg_config.find(search, check.package, _of_chosen_python(search, check.package))
    elif check.libraries:
        found = prefix.find(search, check.name, check.headers, check.libraries)
    more = map(search.compiler.library_flag, check.libraries if check.package else ())
    linkopts = (*more, *runtime)
    for item in found:
        if isinstance(item, Dependency):
            copts = (*item.copts, *runtime)
            yield from_flags.with_digest(
                search.host, item._replace(copts=copts, linkopts=(*item.linkopts, *linkopts))
            )
        else:
            yield item


def _of_chosen_python(search: Search, package: str) -> list[str]:
    """pkg-config itself knows only the system's Python."""
    if not re.match(r"python-?3", package) or search.prefix or search.compiler.cross:
        return []
    said = python.ask(search.host, search.python)
    return [] if isinstance(said, NotFound) else list(filter(None, [said["pkg_config_dir"]]))


def _proofs(
    check: Check, compiler: Compiler, beside: Dependency | None, found: Dependency
) -> Sequence[Program]:
    programs = usage.programs(check, found, compiler)
    if not beside:
        return list(programs)
    return [beside.added_to(program._replace(runs=False)) for program in programs]


def is_required(check: Check, request: Request, on: Collection[str]) -> bool:
    """`on` are the settings that match."""
    is_wanted = check.required or (check.links and searching.wish(request, check.name).value)
    return bool(is_wanted and (not check.when or check.when in on))


def why(result: Result) -> str:
    """In the compiler's words, if it came to that."""
    return result.verdict.message if result.verdict else "; ".join(result.misses)
