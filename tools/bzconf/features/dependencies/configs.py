"""Proves the dependencies that were found under each config that is on offer.

A config changes what a header says only through macros. So a library is proved again only if its
headers mention a macro that the config changes, or if it would fight a sanitizer over malloc.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base.textfile import read_system_file
from bzconf.engine.records import Config
from bzconf.engine.selection import Selection
from bzconf.features.dependencies.proofs import NeedProofs
from bzconf.libraries import cpu_flags, joint, linking, mending
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.resolve import Result
from bzconf.machine.cpu import macros_of
from bzconf.toolchain.program import Program, Verdict

# The toolchain's own proof covers these. One that is missing here only costs a needless proof.
_OF_THE_TOOLCHAIN = re.compile(
    r"/(c\+\+|lib/gcc(-cross)?|lib/clang)/|/usr/include/([^/]+-linux-[^/]+/(bits|sys)/"
    r"|(ctype|fcntl|features|inttypes|pthread|stdio|stdlib|strings?|unistd|wchar)\.h)"
)
_MENDS = (mending.with_pic, mending.with_whole_intrinsics)  # These repairs harm no other config.


class _Case(NamedTuple):
    name: str  # Of the dependency.
    configs: Sequence[Config]  # The program is built under the first, and stands for them all.
    program: Program


def prove(
    selection: Selection, proofs: Mapping[str, NeedProofs], found: Mapping[str, Result]
) -> dict[str, Result]:
    """Each result, with the configs under which it fails."""
    results = dict(found)
    cases = [case for name in results for case in _cases(proofs[name], results[name])]
    verdicts = joint.prove(selection.prove_all, [case.program for case in cases])
    for case, verdict in zip(cases, verdicts, strict=True):
        if not verdict.ok and not _is_machines_fault(selection, case, verdict):
            results[case.name] = _after_failure(
                proofs[case.name], results[case.name], case, verdict
            )
    return {name: _with_cpu_objections(selection, result) for name, result in results.items()}


def _on_axis(selection: Selection, axis: str) -> list[Config]:
    return [config for config in selection.configs.values() if config.axis == axis]


def _cases(proofs: NeedProofs, result: Result) -> Iterator[_Case]:
    name, selection, found = proofs.need.name, proofs.selection, result.dependency
    if not found:
        return
    paths = [path for path in result.passed.headers if not _OF_THE_TOOLCHAIN.search(path)]
    text = (proofs.need.usage.snippet or "") + "".join(read_system_file(Path(p)) for p in paths)
    for config in _on_axis(selection, "mode"):
        if config.seen_by and re.search(config.seen_by, text):
            yield _Case(name, [config], _program(proofs, result.proof, found, config.flags))
    by_default = [word for _, word in selection.flags.passed_by("copt", "cxxopt")]
    replaces_malloc = any(map(linking.is_allocator, found.libraries))
    for config in _on_axis(selection, "sanitizer"):
        kinds = re.findall(r"-fsanitize=(\w+)", " ".join([*by_default, *config.flags]))
        is_seen = any(f"__SANITIZE_{kind.upper()}" in text for kind in kinds) or any(
            re.search(f"\\({kind}\\w*_sanitizer", text) for kind in kinds
        )
        if is_seen or (kinds and replaces_malloc):
            yield _Case(name, [config], _program(proofs, result.proof, found, config.flags))
    for configs in _cpu_configs_that_differ(selection, text):
        program = _program(proofs, result.proof, found, configs[0].flags)
        yield _Case(name, configs, program._replace(link=False, runs=False))


def _cpu_configs_that_differ(selection: Selection, text: str) -> list[list[Config]]:
    """Those that headers with this text can tell from the default, in groups that look alike."""
    family, configs = selection.compiler.triple.family, _on_axis(selection, "cpu")
    words = set(re.findall(r"__[A-Za-z]\w+", text))
    mentioned = {feature for feature, macro in macros_of(family).items() if macro in words}
    if not mentioned or not configs:
        return []
    flags = [(), *(config.flags for config in configs)]
    default, *others = cpu_flags.announced(selection.prove_all, family, [(f, ()) for f in flags])
    groups: dict[frozenset[str], list[Config]] = {}
    for config, features in zip(configs, others, strict=True):
        groups.setdefault(features & mentioned, []).append(config)
    groups.pop(default & mentioned, None)
    return list(groups.values())


def _program(proofs: NeedProofs, index: int, found: Dependency, config: tuple[str, ...]) -> Program:
    """The proof that passed by default, as a plain cc_binary under `config`."""
    program = proofs.programs(found)[index]
    copts = tuple(word for word in program.copts if word != "-fPIC")
    return program._replace(config=config, copts=copts, as_module=False, asks_of_language=False)


def _is_machines_fault(selection: Selection, case: _Case, verdict: Verdict) -> bool:
    """The config may not work with no library at all, as a sanitizer does not on some kernels."""
    if verdict.stage == "compile":
        return False
    files = {"main.cc": "int main() { return 0; }\n"}
    bare = Program(files, runs=case.program.runs, config=case.program.config)
    return not selection.prove(bare).ok


def _after_failure(proofs: NeedProofs, result: Result, case: _Case, verdict: Verdict) -> Result:
    """The result with a repair that makes the library pass, or without the failed configs."""
    assert result.dependency
    found = result.dependency  # The failure under another config may have changed it since.
    changes = (mend(proofs.search, found, verdict) for mend in _MENDS)
    mended = next(filter(None, changes), found)
    program = _program(proofs, result.proof, mended, case.configs[0].flags)
    if proofs.selection.prove(program._replace(link=case.program.link, runs=case.program.runs)).ok:
        return result._replace(dependency=mended)
    reason = f"does not {verdict.action}: {verdict.message}"
    return result._replace(unfit={**result.unfit, **{c.name: reason for c in case.configs}})


def _with_cpu_objections(selection: Selection, result: Result) -> Result:
    """A library's own `-m` flags rule out the configs for lesser CPUs."""
    family, unfit = selection.compiler.triple.family, dict(result.unfit)
    for config in _on_axis(selection, "cpu") if result.dependency else ():
        assert result.dependency
        refusal = cpu_flags.objection(selection.prove_all, family, result.dependency, config.flags)
        if refusal:
            unfit[config.name] = refusal.reason
    return result._replace(unfit=unfit)


def lower_cpu(proofs: NeedProofs, result: Result) -> str:
    """The fix for a library whose headers fail only at the default's CPU level, if they do."""
    if not result.verdict or not result.refused or result.verdict.stage != "compile":
        return ""
    offered = proofs.selection.configs.get("baseline")
    baseline = offered.flags if offered else ("--copt=-march=x86-64",)
    program = _program(proofs, 0, result.refused, baseline)
    if proofs.prove([program._replace(link=False, runs=False)])[0].ok:
        return "pass --cpu baseline, for which it compiles, or choose another compiler with --cc"
    return ""
