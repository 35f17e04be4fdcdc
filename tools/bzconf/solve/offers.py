"""Proves every config around a chosen default, all at once."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import TypeVar

from bzconf import process
from bzconf.errors import Impossible
from bzconf.model.tools import Compiler, Library
from bzconf.plan import compilers, configs
from bzconf.plan.cuda_commands import CudaCommand
from bzconf.plan.records import Config
from bzconf.plan.selection import Cuda, Selection, Toolchain
from bzconf.probe.libraries import KINDS
from bzconf.probe.prober import Prober
from bzconf.solve.candidates import Candidates
from bzconf.solve.trial import Trial

_T = TypeVar("_T")
_R = TypeVar("_R")


def first(
    candidates: Iterable[_T], attempt: Callable[[_T], _R], if_none: Impossible | None = None
) -> _R:
    """The first result that holds; or else the refusal of the best candidate."""
    refusals = []
    for candidate in candidates:
        try:
            return attempt(candidate)
        except Impossible as refusal:
            refusals.append(refusal)
    raise refusals[0] if refusals or not if_none else if_none


def other_compilers(
    candidates: Candidates, host: Compiler, command: CudaCommand | None
) -> list[Compiler]:
    """The compilers of the other family, those that nvcc takes first."""
    family = "gcc" if host.family == "clang" else "clang"
    found = [] if candidates.cross else candidates.installed(family)
    return sorted(found, key=lambda c: bool(command and compilers.host_limit(command.toolkit, c)))


class Offers:
    def __init__(
        self, default: Selection, candidates: Candidates, trial: Trial, prober: Prober
    ) -> None:
        self._default = default
        self._candidates = candidates
        self._trial = trial
        self._prober = prober
        self._request = trial.request
        self._left_out = dict(default.left_out)
        self._other: Toolchain | None = None
        self._commands: list[CudaCommand] = []
        self._libraries: list[Library] = []

    def prove(self) -> Selection:
        """Raises if the default's own CUDA command fails, or a library that the user named."""
        default, cuda = self._default, self._default.cuda
        jobs: list[Callable[[], object]] = []
        if cuda:
            jobs.append(functools.partial(self._trial.cuda, cuda.commands[0], default))
            other = "cuda" if cuda.commands[0].clang else "cuda_clang"
            jobs.append(self._optional(other, functools.partial(self._other_cuda_compiler, cuda)))
            jobs += [functools.partial(self._library, name, cuda) for name in KINDS]
        family = "gcc" if default.compiler.family == "clang" else "clang"
        jobs.append(self._optional(family, functools.partial(self._other_host, family)))
        features = default.cpu.expected
        variants = [
            (c, spelled.expected) for c, spelled in configs.cpu_configs(default, self._request)
        ]
        variants += [(c, features) for c in configs.SANITIZERS if not default.compiler.cl]
        jobs += [self._optional(v[0].name, functools.partial(self._variant, *v)) for v in variants]
        process.parallel(lambda job: job(), jobs, workers=len(jobs))
        if cuda:
            commands = (*cuda.commands, *sorted(self._commands, key=lambda command: command.pair))
            cuda = cuda._replace(commands=commands, libraries=tuple(sorted(self._libraries)))
        return dataclasses.replace(default, cuda=cuda, other=self._other, left_out=self._left_out)

    def _optional(self, name: str, job: Callable[[], None]) -> Callable[[], None]:
        def run() -> None:
            try:
                job()
            except Impossible as refusal:
                self._left_out[name] = refusal.summary

        return run

    def _variant(self, config: Config, features: frozenset[str] | None) -> None:
        compiler, flags = self._default.compiler, self._trial.flags(self._default, config.flags)
        link = config.axis == "sanitizer" and config.name != "nosan"
        verdict = self._trial.prover.variant(compiler, flags, features, link=link)
        if not verdict.ok:
            raise Impossible(
                f"{compiler} cannot {verdict.stage} it:", "", details=[verdict.message]
            )

    def _pair(self, selection: Selection, cuda: Cuda, use_clang: bool) -> CudaCommand:
        command = cuda.commands[0]._replace(host=selection.compiler)
        pairings = self._candidates.pairings(command, use_clang)
        return first(pairings, lambda c: self._trial.cuda(c, selection))

    def _other_cuda_compiler(self, cuda: Cuda) -> None:
        self._commands.append(self._pair(self._default, cuda, not cuda.commands[0].clang))

    def _other_host(self, family: str) -> None:
        default, cuda = self._default, self._default.cuda

        def attempt(compiler: Compiler) -> tuple[Selection, list[CudaCommand]]:
            selection = self._trial.alternative(default, compiler)
            if not cuda or not cuda.enabled:
                return selection, []
            return selection, [self._pair(selection, cuda, bool(cuda.commands[0].clang))]

        why = (
            "a cross build has one compiler"
            if default.tools
            else f"no {family} that fits was found"
        )
        others = other_compilers(
            self._candidates, default.compiler, cuda.commands[0] if cuda else None
        )
        selection, commands = first(others, attempt, Impossible(why, ""))
        self._other = selection.toolchain
        self._commands += commands
        for use_clang in (False, True) if cuda else ():
            if cuda and not any(bool(command.clang) == use_clang for command in commands):
                try:
                    self._commands.append(self._pair(selection, cuda, use_clang))
                except Impossible as refusal:
                    pair = f"{family} with {'clang' if use_clang else 'nvcc'}"
                    self._candidates.pass_over("cuda-compiler", pair, refusal.cause)

    def _library(self, name: str, cuda: Cuda) -> None:
        option, kind, sheet = f"{name}-path", KINDS[name], self._request.sheet
        root = sheet.text(option)
        library = self._prober.library(name, root, cuda.toolkit)
        problem = f"it has no include/{kind.header} with a lib{kind.stem}.so of the same version"
        if library:
            flags = self._trial.flags(self._default)
            verdict = self._trial.prover.library(
                library, cuda.toolkit, self._default.compiler, flags
            )
            if verdict.ok:
                self._libraries.append(library)
                return
            problem = f"it does not {verdict.stage}: {verdict.message}"
            self._candidates.pass_over(option, library.shared, problem)
        if root:
            raise Impossible(
                f"{root}{sheet.credit(option)} is no usable {kind.title}: {problem}.",
                f"give the folder that holds {kind.title}'s include and lib folders.",
                option=option,
            )
