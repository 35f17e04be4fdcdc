"""Finds and proves the project's dependencies."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial

from bzconf.answers.answers import Origin
from bzconf.base.errors import Impossible, Malformed, Missing
from bzconf.dependencies import cmake, headers, known, pkg_config, prefix, programs, python
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.dependencies.from_flags import ABI_MACRO
from bzconf.dependencies.resolve import Result, Wanted, first_candidates
from bzconf.dependencies.search import Finder, Search
from bzconf.engine import searching
from bzconf.engine.selection import Selection
from bzconf.features.project import language, usage
from bzconf.toolchain.program import Program
from bzconf.toolchain.sources import refuse_if
from bzconf.workspace.project.model import PYTHON_PACKAGES, Need

# These are C interfaces, and their proofs are our own, so no C++ standard changes the verdict.
_IN_ANY_STANDARD = ("openmp", "mpi", "blas", "lapack", "python")


def run(selection: Selection, earlier: Mapping[str, Result]) -> dict[str, Result]:
    """What is in `earlier` is tried first, so that both compilers get the same install."""
    results, wanted = _sorted_out(selection, earlier)
    results |= searching.run(selection, wanted)
    return {need.name: results[need.name] for need in selection.request.project.needs}


def of_the_compiler(selection: Selection, earlier: Mapping[str, Result]) -> dict[str, Result]:
    """`earlier`, with what came with its compiler, such as OpenMP, sought for this one."""
    _, wanted = _sorted_out(selection, earlier)
    own = [name for name in wanted if (d := earlier[name].dependency) and d.via == "compiler"]
    return {**earlier, **searching.run(selection, {name: wanted[name] for name in own})}


def foreseen(selection: Selection) -> dict[str, Result]:
    """What `run` gives if every proof passes."""
    results, wanted = _sorted_out(selection, {})
    return results | first_candidates(wanted)


def _sorted_out(
    selection: Selection, earlier: Mapping[str, Result]
) -> tuple[dict[str, Result], dict[str, Wanted]]:
    """Those that are settled, and those that are to be sought."""
    request, results, wanted = selection.request, {}, {}
    offered = selection.provided.libraries
    for need in request.project.needs:
        if off := searching.turned_off(request, need.name):
            results[need.name] = off
        elif need.known_as in offered:
            results[need.name] = offered[need.known_as or ""]
        else:
            search, finders = searching.search_for(selection, need.name), _finders(need)
            if need.name in earlier and (before := earlier[need.name].dependency):
                finders.insert(0, partial(lambda _, found: iter([found]), found=before))
            proofs = partial(_proofs, need, search, selection)
            wanted[need.name] = Wanted(search, finders, proofs, need.version)
    return results, wanted


def _finders(need: Need) -> list[Finder]:
    wanted = need.usage
    if need.program:
        return [partial(programs.find_program, name=need.program)]
    if need.embed:
        return [partial(python.find_python, embed=True)]
    if need.known_as in known.KNOWN:
        return [known.KNOWN[need.known_as].finder]
    finders: list[Finder] = []
    if package := wanted.package or (need.known_as and need.name):
        finders.append(partial(pkg_config.find, package=package))
    if package := need.cmake or (need.known_as and need.name):
        finders.append(
            partial(cmake.find, name=package, targets=need.targets, components=need.components)
        )
    if need.cflags_from or need.libs_from:
        finders.append(
            partial(
                programs.find_by_tool, name=need.name, cflags=need.cflags_from, libs=need.libs_from
            )
        )
    if wanted.libraries or (need.known_as and wanted.headers):
        finders.append(
            lambda search: prefix.find(search, need.name, wanted.headers, wanted.libraries)
        )
    return finders


def _proofs(
    need: Need, search: Search, selection: Selection, found: Dependency
) -> Sequence[Program] | NotFound:
    if need.program:
        return []
    config = language.config_for(found, selection)
    if isinstance(config, NotFound):
        return config
    check, text = need.usage._replace(links=True), ""
    if need.known_as in known.KNOWN:
        text = known.EMBEDDED_PYTHON if need.embed else known.KNOWN[need.known_as].source
    elif not check.headers and not check.symbol:
        check = check._replace(headers=_likely_headers(need, search, found))
    links = not text or "main()" in text  # The rest take Python's symbols from the interpreter.
    if found.cxx11_abi and check.language == "c++":
        is_other = f"!defined(__GLIBCXX__) || {ABI_MACRO} != {found.cxx11_abi}"
        message = f"it needs libstdc++ with {ABI_MACRO}={found.cxx11_abi}"
        text += "#include <cstddef>\n" + refuse_if(is_other, message)
    if any(flag.startswith("-m") for flag in found.copts) and check.language == "c++":
        text += selection.assertions
    proofs = usage.programs(check._replace(snippet=text or None), found, search.compiler)
    if need.known_as in _IN_ANY_STANDARD and not check.headers:
        proofs = (program._replace(asks_of_language=False) for program in proofs)
    return [program._replace(config=config, link=links, runs=links) for program in proofs]


def _likely_headers(need: Need, search: Search, found: Dependency) -> tuple[str, ...]:
    """The header that is named like the package, if there is one. An old one may need stdio.h."""
    stem = re.sub(r"^lib|[-.\d]+$", "", found.title)
    for name in dict.fromkeys([found.title, stem, need.name]):
        for header in (f"{name}.h", f"{name}/{name}.h", f"{name}.hpp", f"{name}/{name}.hpp"):
            if headers.locate(search, found.include_dirs, header):
                return ("stdio.h", header)
    return ()


def refuse_missing(
    selection: Selection, results: Mapping[str, Result], on: Collection[str]
) -> None:
    """Raises if a required one is missing, naming them all. `on` are the settings that match."""
    request, missing = selection.request, []
    for need in request.project.needs:
        stated = searching.wish(request, need.name)
        if need.when and need.when not in on:
            continue
        if need.required and stated.value is False:
            is_saved = stated.origin == Origin.SAVED
            raise Malformed(
                f"the project requires {need.name}, which is turned off (from {stated.source}).",
                f"pass --unset {need.name}." if is_saved else "leave it on.",
            )
        if (need.required or stated.value) and not results[need.name].dependency:
            missing.append(need)
    if not missing:
        return
    names = ", ".join(need.name for need in missing)
    details = [
        f"{need.name}: {miss.rstrip('.')}."
        for need in missing
        for miss in results[need.name].misses
    ]
    fixes = dict.fromkeys(_fix(selection, need, results[need.name]) for need in missing)
    # Another compiler may do better only with something that is there and failed its proof.
    is_absent = any(not results[need.name].verdict for need in missing)
    of_python = all(need.known_as in ("python", *PYTHON_PACKAGES) for need in missing)
    raise (Missing if is_absent else Impossible)(
        f"the required {'dependencies' if missing[1:] else 'dependency'} {names} "
        f"{'are' if missing[1:] else 'is'} missing, or cannot be used.",
        "; ".join(fixes) + ".",
        details=details,
        option="python" if of_python else None,
    )


def _fix(selection: Selection, need: Need, result: Result) -> str:
    stated, name = searching.wish(selection.request, need.name), need.name
    if isinstance(stated.value, str):
        return f"correct the prefix of {name} (from {stated.source}), or pass --with {name}=auto"
    advice = need.help.rstrip(".") or result.fix
    if not advice and need.known_as in known.KNOWN:
        advice = known.KNOWN[need.known_as].fix
    if not advice:
        what = f"{name} {need.version}".strip() + ("" if need.program else " with its headers")
        advice = f"install {what}, or pass --with {name}=PREFIX"
    return advice if need.required else f"{advice}, or pass --without {name}"
