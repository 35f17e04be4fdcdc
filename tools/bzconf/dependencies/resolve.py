"""Takes, for each thing that is wanted, the first candidate that has the version and passes."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from bzconf.base import process
from bzconf.base.version import Requirement
from bzconf.dependencies import linking
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.dependencies.search import Finder, Search
from bzconf.toolchain.program import Program, Verdict

# As the loader says it, and as bfd does, which looks for such a library while it links.
_NOT_LOADED = re.compile(r"(?:shared libraries|warning): (\S+)(?:: cannot open|, needed by )")


class Wanted(NamedTuple):
    """`proofs` gives a candidate's programs. Each is tried only if the last does not compile."""

    search: Search
    finders: Sequence[Finder]
    proofs: Callable[[Dependency], Sequence[Program] | NotFound]
    requirement: Requirement = Requirement()


class Result(NamedTuple):
    dependency: Dependency | None = None
    misses: tuple[str, ...] = ()  # Where each finder looked, and why each candidate lost.
    verdict: Verdict | None = None  # Of the first proof that failed.
    fix: str = ""


class _Attempts:
    """The programs to prove for one Wanted, one at a time."""

    def __init__(self, wanted: Wanted) -> None:
        self.result = Result()
        self.verdict = Verdict(True)  # Of the program that was last handed out.
        self._wanted = wanted
        self._programs = self._all()

    def next_program(self) -> Program | None:
        return next(self._programs, None)

    def _miss(self, reason: str) -> None:
        if reason not in self.result.misses:
            self.result = self.result._replace(misses=(*self.result.misses, reason))

    def _all(self) -> Iterator[Program]:
        search, finders, _, requirement = self._wanted
        tried: list[Dependency] = []
        for found in (item for finder in finders for item in finder(search)):
            if isinstance(found, NotFound):
                self._miss(found.reason)
            elif requirement.clauses and not found.version:
                self._miss(f"{found} states no version, so it is not known to be {requirement}")
            elif found.version and not requirement.allows(found.version):
                self._miss(f"{found} is not {requirement}")
            elif found not in tried:
                tried.append(found)
                yield from self._for_candidate(found)
                if self.result.dependency:
                    return

    def _for_candidate(self, found: Dependency) -> Iterator[Program]:
        programs = self._wanted.proofs(found)
        if isinstance(programs, NotFound):
            self._miss(f"{found} {programs.reason}")
            return
        self.verdict = Verdict(True)
        for program in programs:
            yield program
            if self.verdict.stage != "compile":
                break
        if self.verdict.ok:
            self.result = self.result._replace(dependency=found)
        elif mended := _with_missing_folder(self._wanted.search, found, self.verdict):
            yield from self._for_candidate(mended)
        else:
            self._miss(f"{found} does not {self.verdict.action}: {self.verdict.message}")
            self.result = self.result._replace(verdict=self.result.verdict or self.verdict)


def _with_missing_folder(search: Search, found: Dependency, verdict: Verdict) -> Dependency | None:
    """On a cluster, a library often finds those that it needs through LD_LIBRARY_PATH alone."""
    missing = _NOT_LOADED.search(verdict.output)
    if not missing:
        return None
    for folder in map(str, search.host.folders("LD_LIBRARY_PATH")):
        flags = linking.run_path_flags([folder])
        if flags and folder not in found.linkopts and os.path.exists(f"{folder}/{missing[1]}"):
            return found._replace(linkopts=(*found.linkopts, *flags))
    return None


def first_candidates(wanted: Mapping[str, Wanted]) -> dict[str, Result]:
    """What `resolve` gives if every proof passes."""
    return resolve(wanted, lambda programs: [Verdict(True)] * len(programs))


def resolve(
    wanted: Mapping[str, Wanted], prove: Callable[[Sequence[Program]], list[Verdict]]
) -> dict[str, Result]:
    """It goes in rounds, so that one Bazel build can prove a candidate of each."""
    everything = {name: _Attempts(one) for name, one in wanted.items()}
    pending = list(everything.values())
    while pending:
        programs = process.parallel(_Attempts.next_program, pending)
        pending = [one for one, program in zip(pending, programs, strict=True) if program]
        verdicts = prove(list(filter(None, programs))) if pending else []
        for one, verdict in zip(pending, verdicts, strict=True):
            one.verdict = verdict
    return {name: one.result for name, one in everything.items()}
