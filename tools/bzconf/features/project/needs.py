"""Finds and proves the project's dependencies."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial

from bzconf.base.paths import PROJECT_FILE
from bzconf.dependencies import (
    by_name,
    from_flags,
    known,
    pkg_config,
    prefix,
    programs,
    python,
)
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.dependencies.resolve import Prove, Result, Wanted, all_pass, resolve
from bzconf.dependencies.search import Finder, Search
from bzconf.engine import searching
from bzconf.engine.selection import Selection
from bzconf.features.project import clashes, joint, language, need_configs
from bzconf.features.project.need_proofs import NeedProofs
from bzconf.toolchain.program import Program
from bzconf.workspace.project.model import Need


def run(selection: Selection, earlier: Mapping[str, Result]) -> dict[str, Result]:
    """What is in `earlier` is tried first, so that both compilers get the same install."""
    prove = selection.prove_all
    results, proofs = _sorted_out(selection, prove)
    wanted = _wanted(proofs, earlier)
    # What the default compiler has proved one by one is likely to pass as a whole.
    found = resolve(wanted, partial(joint.prove, prove) if selection.default else prove)
    for name, result in found.items():
        found[name] = _with_remarks(proofs[name], result)
    results |= found if selection.default else clashes.settled(prove, parties(selection), found)
    return {need.name: results[need.name] for need in selection.request.project.needs}


def of_the_compiler(selection: Selection, earlier: Mapping[str, Result]) -> dict[str, Result]:
    """`earlier`, with what came with its compiler, such as OpenMP, sought for this one."""
    prove = selection.prove_all
    _, proofs = _sorted_out(selection, prove)
    own = {
        n: one for n, one in proofs.items() if (d := earlier[n].dependency) and d.via == "compiler"
    }
    return {**earlier, **resolve(_wanted(own, {}), prove)}


def foreseen(selection: Selection) -> dict[str, Result]:
    """What `run` gives if every proof passes."""
    results, proofs = _sorted_out(selection, all_pass)
    return results | resolve(_wanted(proofs, {}), all_pass)


def under_configs(
    selection: Selection, results: Mapping[str, Result], on: Collection[str]
) -> dict[str, Result]:
    """`results`, each with the configs under which it fails. `on` are the settings that match."""
    _, proofs = _sorted_out(selection, selection.prove_all)
    in_force = {
        name: results[name]
        for name, one in proofs.items()
        if one.need.setting in on and not one.need.program
    }
    return {**results, **need_configs.prove(selection, proofs, in_force)}


def _sorted_out(
    selection: Selection, prove: Prove
) -> tuple[dict[str, Result], dict[str, NeedProofs]]:
    """Those that are settled, and the proofs of those that are to be sought."""
    request, results, proofs = selection.request, {}, {}
    offered = selection.provided.libraries
    for need in request.project.needs:
        if off := searching.turned_off(request, need.name):
            results[need.name] = off
        elif need.known_as in offered and need.static:
            reason = "NVIDIA's libraries are linked as shared libraries"
            results[need.name] = Result(misses=(reason,), fix="remove `static: true`")
        elif need.known_as in offered:
            results[need.name] = offered[need.known_as or ""]
        else:
            search = replace(searching.search_for(selection, need.name), static=need.static)
            module = request.project.owner(need.setting)
            if module and (need.program or need.cflags_from or need.libs_from):
                search = replace(search, workspace=module.folder)  # Its own scripts are there.
            proofs[need.name] = NeedProofs(need, search, selection, prove)
    return results, proofs


def _wanted(proofs: Mapping[str, NeedProofs], earlier: Mapping[str, Result]) -> dict[str, Wanted]:
    wanted = {}
    for name, one in proofs.items():
        finders = _finders(one.need)
        if name in earlier and (before := earlier[name].dependency):
            finders.insert(0, partial(_again, found=before))
        wanted[name] = Wanted(one.search, finders, one.of_candidate, one.need.version, one.mends)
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
    fix, likely = need_configs.lower_cpu(proofs, result), proofs.likely(result.refused)
    if not fix and likely and likely.names and result.verdict.stage == "compile":
        fix = (
            f"repair that install; or, if {likely.names[0]} is not the header to try, "
            f"give {proofs.need.name} a `header` in {PROJECT_FILE}"
        )
    return result._replace(fix=fix)


def parties(selection: Selection) -> dict[str, clashes.Party]:
    """The libraries that were sought."""
    _, proofs = _sorted_out(selection, selection.prove_all)
    return {
        name: clashes.Party(one.search, partial(_program, one), one.need.required)
        for name, one in proofs.items()
        if not one.need.program
    }


def _program(proofs: NeedProofs, number: int, found: Dependency) -> Program:
    config = language.config_for(found, proofs.selection)
    program = proofs.programs(found)[number]
    return program._replace(config=() if isinstance(config, NotFound) else config)


def _finders(need: Need) -> list[Finder]:
    wanted = need.usage
    if need.program:
        return [partial(programs.find_program, name=need.program)]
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
