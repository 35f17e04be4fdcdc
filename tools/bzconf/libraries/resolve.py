"""Takes, for each thing that is wanted, the first candidate that has the version and passes."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import NamedTuple

from bzconf.base import process
from bzconf.base.version import Requirement
from bzconf.libraries import cxx_runtime, from_flags, in_environment, mending, pinning
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.mending import Mend
from bzconf.libraries.search import Finder, Search
from bzconf.toolchain.program import Program, Verdict

Prove = Callable[[Sequence[Program]], list[Verdict]]


class Inquiry(NamedTuple):
    """`proofs` gives a candidate's programs. Each is tried only if the last does not compile."""

    search: Search
    finders: Sequence[Finder]
    proofs: Callable[[Dependency], Sequence[Program] | NotFound]
    requirement: Requirement = Requirement()
    mends: Sequence[Mend] = (mending.with_missing_folder,)


class Result(NamedTuple):
    dependency: Dependency | None = None
    misses: tuple[str, ...] = ()  # Where each finder looked, and why each candidate lost.
    verdict: Verdict | None = None  # Of the first proof that failed.
    refused: Dependency | None = None  # The candidate of that proof.
    fix: str = ""
    broken: tuple[str, ...] = ()  # Those of `misses` that are about an install which does not work.
    proof: int = 0  # Which of its programs passed,
    passed: Verdict = Verdict(True)  # and what that read.
    given_up: Verdict | None = None  # Of its first program, if a later one had to do.
    doubt: str = ""  # What the proof leaves open.
    unfit: Mapping[str, str] = {}  # Each config under which it fails, with the reason.
    missing_tool: str = ""  # The first that a finder lacked.
    left_to_build: bool = False  # It takes its fallback.

    @property
    def is_missing(self) -> bool:
        return not self.dependency and not self.left_to_build


class _Attempts:
    """The programs to prove for one Inquiry, one at a time."""

    def __init__(self, wanted: Inquiry) -> None:
        self.result = Result()
        self.verdict = Verdict(True)  # Of the program that was last handed out.
        self._wanted = wanted
        self._programs = self._all()

    def next_program(self) -> Program | None:
        return next(self._programs, None)

    def _miss(self, reason: str, *, is_broken: bool = False) -> None:
        if reason not in self.result.misses:
            broken = (*self.result.broken, reason) if is_broken else self.result.broken
            self.result = self.result._replace(misses=(*self.result.misses, reason), broken=broken)

    def _all(self) -> Iterator[Program]:
        search, requirement = self._wanted.search, self._wanted.requirement
        tried: list[Dependency] = []
        for item in (item for finder in self._wanted.finders for item in finder(search)):
            found = in_environment.admitted(search, item)
            if isinstance(found, NotFound):
                self._miss(found.reason, is_broken=found.is_broken)
                tool = self.result.missing_tool or found.missing_tool
                self.result = self.result._replace(missing_tool=tool)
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
            self._miss(f"{found} {programs.reason}", is_broken=programs.is_broken)
            self.result = self.result._replace(fix=self.result.fix or programs.fix)
            return
        failures: list[tuple[Dependency, Verdict]] = []
        for index, program in enumerate(programs):
            mended, verdict = yield from self._until_mended(found, index, program)
            if verdict.ok:
                mended = from_flags.with_headers_read(self._wanted.search, mended, verdict.headers)
                given_up = failures[0][1] if failures else None
                self.result = self.result._replace(
                    dependency=mended, proof=index, passed=verdict, given_up=given_up
                )
                return
            failures.append((mended, verdict))
            if verdict.stage != "compile":
                break
        if not failures:  # It has no proof, as a program has none.
            self.result = self.result._replace(dependency=found)
            return
        mended, verdict = failures[0] if failures[-1][1].stage == "compile" else failures[-1]
        self._miss(f"{found} does not {verdict.action}: {verdict.message}", is_broken=True)
        if not self.result.verdict:
            self.result = self.result._replace(verdict=verdict, refused=mended)

    def _until_mended(
        self, found: Dependency, index: int, program: Program
    ) -> Generator[Program, None, tuple[Dependency, Verdict]]:
        """Proves `found`, and again after each change that the failure calls for."""
        search = self._wanted.search
        while True:
            yield program
            verdict = self.verdict
            if verdict.ok and (stray := pinning.stray(search, found, program, verdict)):
                mended = pinning.with_own_files_first(search, found, program)
                verdict = Verdict(False, "build", stray)
            elif verdict.ok:
                clash = cxx_runtime.other_abi(search, found, verdict.headers)
                return found, Verdict(False, "link", clash) if clash else verdict
            else:
                changes = (mend(search, found, verdict) for mend in self._wanted.mends)
                mended = next(filter(None, changes), found)
            if mended == found or isinstance(programs := self._wanted.proofs(mended), NotFound):
                return found, verdict
            found, program = mended, programs[index]


def first_candidates(wanted: Mapping[str, Inquiry]) -> dict[str, Result]:
    """What `resolve` gives if every proof passes."""
    return resolve(wanted, all_pass)


def all_pass(programs: Sequence[Program]) -> list[Verdict]:
    return [Verdict(True)] * len(programs)


def resolve(wanted: Mapping[str, Inquiry], prove: Prove) -> dict[str, Result]:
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
