"""Runs a project's checks with the selection's compiler, and the flags in force."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from bzconf.dependencies import from_flags, pkg_config, prefix, python
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.dependencies.resolve import Result, Wanted
from bzconf.dependencies.search import Found, Search
from bzconf.engine import searching
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.features.project import usage
from bzconf.toolchain.program import Program
from bzconf.workspace.project.model import Check

# These bring a library of the compiler's with them, so they go to the link and to dependents too.
_WITH_RUNTIME = re.compile(r"-f(openmp|openacc|gnu-tm|blocks|sanitize=).*|-pthread")


def run(selection: Selection, under_setting: Mapping[str, Dependency]) -> dict[str, Result]:
    """A check whose `when` is among `under_setting` is compiled and linked with that library."""
    checks, results, wanted = selection.request.project.checks, {}, {}
    for check in checks:
        if off := check.links and searching.turned_off(selection.request, check.name):
            results[check.name] = off
        else:
            wanted[check.name] = to_prove(selection, check, under_setting.get(check.when or ""))
    results |= searching.run(selection, wanted)
    return {check.name: results[check.name] for check in checks}


def to_prove(
    selection: Selection, check: Check, beside: Dependency | None, config: tuple[str, ...] = ()
) -> Wanted:
    """`config` are Bazel flags that follow those in force."""
    search = searching.search_for(selection, check.name if check.links else None)

    def proofs(found: Dependency) -> list[Program]:
        return [one._replace(config=config) for one in _proofs(check, search, beside, found)]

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
    check: Check, search: Search, beside: Dependency | None, found: Dependency
) -> Sequence[Program]:
    programs = usage.programs(check, found, search.compiler)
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
