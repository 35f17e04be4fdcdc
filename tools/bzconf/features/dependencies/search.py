"""Finds and proves the project's dependencies."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from bzconf.answers.answers import Origin
from bzconf.answers.option import FALLBACK
from bzconf.base.errors import Malformed
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine import library_wishes
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.features.dependencies import configs, language
from bzconf.features.dependencies.proofs import NeedProofs
from bzconf.libraries import (
    by_name,
    from_flags,
    joint,
    known,
    linking,
    pkg_config,
    prefix,
    programs,
    python,
    together,
)
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.resolve import Inquiry, Prove, Result, resolve
from bzconf.libraries.search import Finder, Found, Search
from bzconf.toolchain.program import Program
from bzconf.workspace.project import conditions
from bzconf.workspace.project.model import RUNTIME_FLAG, Check, Need


def run(selection: Selection, earlier: Mapping[str, Result]) -> dict[str, Result]:
    """What is in `earlier` is tried first, so that both compilers get the same install."""
    prove, needs = selection.prove_all, selection.request.project.needs
    # What the default compiler has proved one by one is likely to pass as a whole.
    prove_each = partial(joint.prove, prove) if selection.default else prove
    results, proofs = _settled(selection), dict[str, NeedProofs]()
    while pending := [need for need in needs if need.name not in results]:
        awaited = {need.setting for need in pending}  # One comes after the library of its `when`.
        free = [need for need in pending if awaited.isdisjoint(conditions.implied_by(need.when))]
        ready = _proofs(selection, free, results)
        for name, result in resolve(_wanted(ready, earlier), prove_each).items():
            results[name] = _with_remarks(ready[name], result)
        proofs |= ready
    if not selection.default:
        results = _without_clashes(prove, proofs, results)
    return {need.name: _or_fallback(selection.request, need, results[need.name]) for need in needs}


def of_the_compiler(selection: Selection, earlier: Mapping[str, Result]) -> dict[str, Result]:
    """`earlier`, with what came with its compiler, such as OpenMP, sought for this one."""
    request, results = selection.request, dict(earlier)
    found = {name: result.dependency for name, result in earlier.items() if result.dependency}
    own = [n for n in request.project.needs if n.name in found and found[n.name].via == "compiler"]
    again = resolve(_wanted(_proofs(selection, own, earlier), {}), selection.prove_all)
    return results | {need.name: _or_fallback(request, need, again[need.name]) for need in own}


def under_configs(selection: Selection, results: Mapping[str, Result]) -> dict[str, Result]:
    """`results`, each with the configs under which it fails."""
    settled, needs = _settled(selection), selection.request.project.needs
    sought = [need for need in needs if need.name not in settled and not need.program]
    proofs = _proofs(selection, [n for n in sought if n.setting in selection.settings], results)
    return {**results, **configs.prove(selection, proofs, {name: results[name] for name in proofs})}


def _settled(selection: Selection) -> dict[str, Result]:
    """Those that are turned off, and those that a GPU's toolkit has brought."""
    request, results, offered = selection.request, {}, selection.provided.libraries
    for need in request.project.needs:
        if off := library_wishes.turned_off(request, need.name):
            results[need.name] = off
        elif need.known_as in offered and need.static:
            reason = "NVIDIA's libraries are linked as shared libraries"
            results[need.name] = Result(misses=(reason,), fix="remove `static: true`")
        elif need.known_as in offered:
            results[need.name] = offered[need.known_as or ""]
    return results


def _proofs(
    selection: Selection, needs: Sequence[Need], results: Mapping[str, Result]
) -> dict[str, NeedProofs]:
    project, proofs = selection.request.project, {}
    beside = dict(selection.before("dependencies").provided.under_setting)
    for need in project.needs:
        if need.name in results and not need.program and (found := results[need.name].dependency):
            beside[need.setting] = found
    for need in needs:
        search = replace(library_wishes.search_for(selection, need.name), static=need.static)
        module = project.owner(need.setting)
        if module and (need.program or need.cflags_from or need.libs_from):
            search = replace(search, workspace=module.folder)  # Its own scripts are there.
        under = next(filter(None, map(beside.get, conditions.implied_by(need.when))), None)
        proofs[need.name] = NeedProofs(need, search, selection, selection.prove_all, under)
    return proofs


def _or_fallback(request: Request, need: Need, result: Result) -> Result:
    """A dependency that the machine lacks, or that was not sought, is left to the build."""
    stated = library_wishes.wish(request, need.name)
    if stated.value == FALLBACK and not need.fallback:
        raise Malformed(
            f"{need.name} has no fallback to take (from {stated.source}).",
            f"pass --unset {need.name}."
            if stated.origin == Origin.SAVED
            else f"give it a `fallback` in {PROJECT_FILE}, or use the machine's.",
        )
    may_fall_back = stated.value in (None, True, FALLBACK)  # Not off, and no prefix.
    return result._replace(
        left_to_build=bool(need.fallback and may_fall_back and not result.dependency)
    )


def _without_clashes(
    prove: Prove, proofs: Mapping[str, NeedProofs], results: dict[str, Result]
) -> dict[str, Result]:
    """Each library's own files are pinned where another's prefix would hide them.

    Of two libraries that cannot share a program, one is given up: the optional one, if possible.
    """
    members = []
    for name, one in proofs.items():
        result = results[name]
        if result.dependency and not one.need.program:
            proof = partial(_program, one, result.proof)
            members.append(
                together.ProvedLibrary(name, one.search, result.dependency, proof, result.passed)
            )
    pinned, clashes = together.settle(members, prove)
    if not clashes:
        return results | {
            name: results[name]._replace(dependency=one) for name, one in pinned.items()
        }
    name, others, reason = clashes[0]
    described = ", ".join(str(results[other].dependency) for other in others[:3])
    miss = f"{results[name].dependency} clashes with the copy that comes with {described}: {reason}"
    fix = f"take {name} and {others[0]} from one prefix, with --with NAME=PREFIX"
    is_optional = not any(proofs[other].need.required for other in others)
    losers = others if proofs[name].need.required and is_optional else (name,)
    lost = Result(misses=(miss,), broken=(miss,), fix=fix)
    return _without_clashes(prove, proofs, results | dict.fromkeys(losers, lost))


def _wanted(proofs: Mapping[str, NeedProofs], earlier: Mapping[str, Result]) -> dict[str, Inquiry]:
    wanted = {}
    for name, one in proofs.items():
        finders = _finders(one.need)
        if name in earlier and (before := earlier[name].dependency):
            finders.insert(0, partial(_again, found=before))
        wanted[name] = Inquiry(one.search, finders, one.of_candidate, one.need.version, one.mends)
    return wanted


def _again(search: Search, found: Dependency) -> Iterator[Dependency]:
    yield from_flags.for_compiler(search, found)


def _with_remarks(proofs: NeedProofs, result: Result) -> Result:
    """The result with a warning about its headers, or with a fix for a broken install."""
    if result.dependency:
        name, likely = proofs.need.name, proofs.likely(result.dependency)
        if likely and not likely.names:
            doubt = f"no header of {name} was tried, since none is named like it"
            return result._replace(doubt=doubt)
        if likely and result.given_up:
            doubt = f"a header of {name} does not compile: {result.given_up.message.rstrip('.')}"
            return result._replace(doubt=doubt)
        return result
    if not result.refused or not result.verdict or result.fix or proofs.selection.default:
        return result
    fix, likely = configs.lower_cpu(proofs, result), proofs.likely(result.refused)
    if not fix and result.verdict.stage == "link" and _links_as_c(proofs, result.refused):
        fix = (
            f'give {proofs.need.name} `language: c` in {PROJECT_FILE}: its header has no extern "C"'
        )
    if not fix and likely and likely.names and result.verdict.stage == "compile":
        fix = (
            f"repair that install; or, if {likely.names[0]} is not the header to try, "
            f"give {proofs.need.name} a `header` in {PROJECT_FILE}"
        )
    return result._replace(fix=fix)


def _links_as_c(proofs: NeedProofs, found: Dependency) -> bool:
    usage = proofs.need.usage
    if usage.language == "c" or not usage.symbol:
        return False
    in_c = proofs._replace(need=proofs.need._replace(usage=usage._replace(language="c")))
    return proofs.prove(in_c.programs(found)[:1])[0].ok


def _program(proofs: NeedProofs, number: int, found: Dependency) -> Program:
    config = language.config_for(found, proofs.selection)
    program = proofs.programs(found)[number]
    return program._replace(config=() if isinstance(config, NotFound) else config)


def _finders(need: Need) -> list[Finder]:
    wanted = need.usage
    if need.program:
        return [partial(programs.find_program, name=need.program)]
    if need.check_name:
        return [partial(_find_all_parts, usage=wanted)]
    if need.embed:
        return [partial(python.find_python, embed=True)]
    if need.known_as in known.KNOWN:
        return [known.KNOWN[need.known_as].finder]
    if need.known_as:
        return [partial(by_name.find, name=need.own_name, headers=wanted.headers)]
    finders: list[Finder] = []
    if wanted.package:
        finders.append(partial(pkg_config.find, package=wanted.package))
    if need.cmake:
        finders.append(
            partial(
                by_name.in_cmake, name=need.cmake, targets=need.targets, components=need.components
            )
        )
    if need.cflags_from or need.libs_from:
        finders.append(
            partial(
                programs.find_by_tool,
                name=need.own_name,
                cflags=need.cflags_from,
                libs=need.libs_from,
            )
        )
    if wanted.libraries:
        finders.append(
            lambda search: prefix.find(search, need.own_name, wanted.headers, wanted.libraries)
        )
    return finders


def _find_all_parts(search: Search, usage: Check) -> Found:
    """Under `checks`, a package, libraries and a runtime's flag are all needed together."""
    runtime = [flag for flag in usage.flags if RUNTIME_FLAG.fullmatch(flag)]
    found: Found = iter([Dependency(usage.name, via="compiler")])
    if usage.package:
        found = pkg_config.find(search, usage.package, _of_chosen_python(search, usage.package))
    elif usage.libraries:
        found = prefix.find(search, usage.name, usage.headers, usage.libraries)
    more = [*map(search.compiler.library_flag, usage.libraries if usage.package else ()), *runtime]
    for one in found:
        if isinstance(one, NotFound):
            yield one
        else:
            whole = one._replace(copts=(*one.copts, *runtime), linkopts=(*one.linkopts, *more))
            yield from_flags.with_digest(search.host, whole)


def _of_chosen_python(search: Search, package: str) -> list[str]:
    """pkg-config itself knows only the system's Python."""
    if not re.match(r"python-?3", package) or search.prefix or search.compiler.cross:
        return []
    said = python.ask(search.host, search.python)
    return [] if isinstance(said, NotFound) else list(filter(None, [said["pkg_config_dir"]]))


def awaited_paths(selection: Selection, results: Mapping[str, Result]) -> Iterator[str]:
    """Some of the paths may exist already."""
    request = selection.request
    for need in request.project.needs:
        is_sought = not need.program and not library_wishes.turned_off(request, need.name)
        is_in_force = need.when in (None, *selection.settings)
        if is_sought and is_in_force and not results[need.name].dependency:
            yield from _awaited_for(selection, need)


def _awaited_for(selection: Selection, need: Need) -> Iterator[str]:
    search, usage = library_wishes.search_for(selection, need.name), need.usage
    prefixes, plain_name = search.prefixes(), need.own_name if need.known_as else ""
    if package := (usage.package or plain_name).partition(" ")[0]:
        places = pkg_config.where(search, package)
        if isinstance(places, pkg_config.Places):
            yield from (f"{folder}/{package}.pc" for folder in (*places.chosen, *places.system))
    if library := next(iter(usage.libraries), plain_name):
        folders = [str(folder) for prefix in prefixes for folder in search.library_dirs(prefix)]
        for folder in (*folders, *linking.usual_folders(search)):
            yield from (
                f"{folder}/lib{library}{ending}" for ending in (".so", ".a", ".dylib", ".tbd")
            )
    folders = [str(folder) for prefix in prefixes for folder in search.include_dirs(prefix)]
    for folder in (*folders, *search.compiler.include_dirs):
        yield from (os.path.join(folder, header) for header in usage.headers[:1])
