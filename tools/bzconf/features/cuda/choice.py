"""CUDA on with one toolkit, or off with some to offer as a config."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bzconf.answers import switches
from bzconf.answers.answers import Origin
from bzconf.answers.option import Value
from bzconf.answers.switches import Intent
from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.dependencies.dependency import Dependency
from bzconf.dependencies.resolve import Result
from bzconf.engine import toolchain_proof
from bzconf.engine.feature import Choice, Needs, Offer
from bzconf.engine.records import Config, Decision, Line, Row
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.cuda import cross, libraries, lines, proof, ranking, rules_cuda
from bzconf.features.cuda.command import CudaCommand
from bzconf.features.cuda.declaration import DECLARATION, LIBRARIES, TOOLKIT_LIBRARIES
from bzconf.features.cuda.hardware import gpus_of, none_found
from bzconf.features.cuda.layouts import LAYOUTS
from bzconf.features.cuda.ranking import Target
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.compiler import Compiler
from bzconf.workspace import settings

_CONFIGS = {"nvcc": "cuda", "clang": "cuda_clang"}


@dataclass(frozen=True)
class CudaChoice(Choice):
    intent: Intent
    enabled: bool = False
    targets: Sequence[Target] = ()  # To try. Once one is proved, it is the only one.
    runners_up: Sequence[Target] = ()
    # Why each toolkit failed. The candidates share this, so that "off" can give the reason.
    refusals: list[Impossible] = field(default_factory=list)
    commands: tuple[CudaCommand, ...] = ()  # Those that were proved, the default's first.
    results: Mapping[str, Result] = field(default_factory=dict)  # Of NVIDIA's libraries.
    failed_configs: Mapping[str, str] = field(default_factory=dict)

    @property
    def libraries(self) -> dict[str, Dependency]:
        return {name: found.dependency for name, found in self.results.items() if found.dependency}

    def _versions(self, names: Iterable[str]) -> dict[str, str]:
        return {name: str(self.libraries[name].version) for name in names if name in self.libraries}

    def needs(self, request: Request) -> Needs:
        """A conda toolkit brings compilers along."""
        with_clang = self.enabled and _compiler(request) == "clang"
        folders = tuple(Path(target.toolkit.nvcc).parent for target in self.targets)
        return Needs(first_family="clang" if with_clang else None, folders=folders)

    def fit(self, trial: Trial, selection: Selection) -> Choice:
        """Begin the slowest proofs now, on the guess that the toolchain will pass."""
        if self.targets and not selection.compiler.cross and (self.enabled or trial.wants_configs):
            commands = proof.commands(selection, self.targets[0], _compiler(trial.request))[:1]
            trial.start(selection, [proof.program(selection, command) for command in commands])
        return self

    def prove(self, trial: Trial, selection: Selection) -> Choice:
        compiler = _compiler(trial.request)
        if selection.default:
            needed = self.targets if self.enabled else ()
            commands = tuple(proof.prove(trial, selection, target, compiler) for target in needed)
            return replace(self, commands=commands)
        is_needed = any(trial.request.project.need(name) for name in LAYOUTS)
        if self.intent == Intent.AUTOMATIC and not self.enabled and not self.refusals:
            # Each toolkit passed its own proof, and then another feature refused it.
            last = [rejection for rejection in trial.rejections if rejection.fix][-1]
            self.refusals.append(Impossible(last.reason, last.fix or ""))
        if not self.enabled and not trial.wants_configs and not is_needed:
            return self
        for index, target in enumerate(self.targets):
            try:
                return self._proved_with(trial, selection, target, self.targets[index + 1 :])
            except Impossible as refusal:
                self.refusals.append(refusal)
                trial.reject("cuda-path", f"{target.toolkit} with {selection.compiler}", refusal)
                if self.enabled:
                    raise
        if self.refusals and any(trial.request.answers.asked_for(f"{n}-path") for n in LIBRARIES):
            raise self.refusals[0]
        return replace(self, targets=(), commands=())

    def _proved_with(
        self, trial: Trial, selection: Selection, target: Target, rest: Sequence[Target]
    ) -> Choice:
        target = cross.for_family(target, selection.compiler.triple.family)
        compiler = _compiler(trial.request)
        if trial.wants_configs:
            _start_other_pairs(trial, selection, target)
        command = proof.prove(trial, selection, target, compiler)
        found = libraries.prove(trial, selection, target.toolkit)
        for loser in (*rest, *self.runners_up):
            why = "it is older, or fits the GPUs, the driver or the active environment less well"
            trial.reject("cuda-path", loser.toolkit, why)
        return replace(self, targets=[target], commands=(command,), results=found)

    def offer(self) -> Offer:
        if not self.commands:
            why = self.refusals[0].summary if self.refusals else "CUDA is off"
            fix = "pass --cuda, or give the dependency `when: cuda`"
            return Offer(dict.fromkeys(LAYOUTS, Result(misses=(why,), fix=fix)))
        toolkit = self.commands[0].toolkit
        prefixes = (Path(toolkit.home.include_dir).parent,) if toolkit.layout != "debian" else ()
        return Offer(self.results, prefixes, {"cuda": libraries.runtime(toolkit)})

    def suits(self, compiler: Compiler) -> bool:
        for toolkit, _ in self.targets[:1]:
            newest = toolkit.newest_gcc if compiler.family == "gcc" else toolkit.newest_clang
            return newest is None or compiler.version.major <= newest
        return True

    def widen(self, trial: Trial, selection: Selection) -> Choice:
        """Prove every other pair of host and CUDA compiler."""
        if not self.commands:
            return self
        failed = {}

        def attempt(pair: tuple[Selection, str]) -> CudaCommand | None:
            host, compiler = pair
            try:
                return proof.prove(trial, host, self.targets[0], compiler)
            except Impossible as refusal:
                if host is selection:
                    failed[_CONFIGS[compiler]] = refusal.summary
                else:
                    title = f"{host.compiler.family} with {compiler}"
                    trial.reject("cuda-compiler", title, refusal.cause)
                return None

        hosts = filter(None, (selection, selection.alternative))
        pairs = [(host, compiler) for host in hosts for compiler in _CONFIGS]
        del pairs[list(_CONFIGS).index(self.commands[0].compiler)]  # The default's is proved.
        proved = sorted(filter(None, process.parallel(attempt, pairs)), key=lambda c: c.pair)
        return replace(self, commands=(self.commands[0], *proved), failed_configs=failed)

    def lines(self, selection: Selection) -> Iterator[Line]:
        request = selection.request
        compiler = _compiler(request) if self.enabled else None
        reason = f"Build CUDA code with {compiler}." if compiler else "CUDA is off."
        yield Line(lines.switch_flags(compiler, request), reason, "cuda", proved=False)
        if (
            self.commands
            and not gpus_of(request.facts.machine).devices
            and not request.answers.text("remote-executor")
        ):
            note = settings.flag(
                "_cuda_tests_skipped", "it needs an NVIDIA GPU, and bzconf found none"
            )
            yield Line((note,), "What cuda_test says of itself here.", "tests", proved=False)
        for line in (
            lines.for_commands(self.commands, self.libraries, request) if self.commands else ()
        ):
            yield line._replace(proved=False)

    def accompanying(self, selection: Selection, flags: Sequence[str]) -> Iterable[str]:
        rules = rules_cuda.find(selection.request)
        return rules.accompanying(flags) if rules else ()

    def configs(self, selection: Selection) -> Iterator[Config]:
        request = selection.request
        for command in self.commands:
            if command.host == selection.compiler:
                flags = lines.switch_flags(command.compiler, request)
                reason = f"Build CUDA code with {command.clang or 'nvcc'}."
                yield Config(_CONFIGS[command.compiler], "cuda", flags, reason)
        yield Config("nocuda", "cuda", lines.switch_flags(None, request), "No CUDA.")

    def packages(self, selection: Selection) -> Iterable[MachinePackage]:
        return (
            lines.packages(self.commands, self.libraries, selection.request)
            if self.commands
            else ()
        )

    def tool_paths(self, selection: Selection) -> Iterator[str]:
        yield from (target.toolkit.root for target in self.targets)
        yield from (library.location for library in self.libraries.values())

    def megabytes_per_job(self) -> int:
        return 2048 if self.enabled else 0

    def settings(self, selection: Selection) -> Iterable[str]:
        if not self.enabled:
            return ()
        compiler = f"cuda_{_compiler(selection.request)}"
        return ("cuda", compiler, *lines.min_sm_settings(self.targets[0].archs))

    def _why_off(self, request: Request) -> str:
        if self.refusals:
            return self.refusals[0].summary
        return f"CUDA is off{request.answers.source_note('cuda')}"

    def left_out(self, selection: Selection) -> Mapping[str, str]:
        if self.commands:
            return self.failed_configs
        return dict.fromkeys(_CONFIGS.values(), self._why_off(selection.request))

    def warnings(self, selection: Selection) -> Iterator[str]:
        request, answers = selection.request, selection.request.answers
        if self.intent == Intent.OFF:
            yield from _unused(request)
            return
        if problem := gpus_of(request.facts.machine).problem:
            yield f"{problem.rstrip('.')}."
        if self.enabled:
            yield from ranking.warnings(self.targets[0], request)
            yield from self._other_toolkits(request)
        elif self.intent == Intent.AUTOMATIC:
            why, fix = self._why_off(request), self.refusals[0].fix
            yield f"there is a GPU, but CUDA is off: {why} Fix: {fix}"
        elif not self.commands and (answers.stated("cuda-path") or answers.stated("cuda-copt")):
            yield f"--config=cuda is left out: {self._why_off(request)}"

    def _other_toolkits(self, request: Request) -> Iterator[str]:
        """Toolkits that somebody might have expected to be used."""
        toolkit, rules = self.targets[0].toolkit, rules_cuda.find(request)
        is_stated = request.answers.asked_for("cuda-path")
        if not is_stated and not ranking.is_in_active_environment(toolkit, request):
            for prefix in request.host.conda_prefixes():
                if os.path.exists(prefix / "bin/nvcc"):
                    yield (
                        f"using {toolkit}, not that of the active environment ({prefix}); "
                        "`bzconf explain cuda-path` says why."
                    )
        if rules and rules.downloads_toolkit:
            yield f"rules_cuda downloads a toolkit of its own ({rules.place}), which is unproved."

    def decisions(self, selection: Selection) -> Iterator[Decision]:
        request, answers = selection.request, selection.request.answers
        source = answers[switches.switched_on_by(answers, "cuda") or "cuda"].source
        remarks = []
        if not self.enabled and not answers.stated("cuda"):
            remarks.append(
                none_found(request.machines) if self.commands else self._why_off(request)
            )
        yield Decision("cuda", "on" if self.enabled else "off", source, tuple(remarks))
        for command in self.commands[:1]:
            yield Decision("cuda-path", str(command.toolkit))
            yield Decision("cuda-archs", str(command.archs))
            yield Decision("cuda-compiler", str(command.clang or "nvcc"))
        for name, result in self.offer().libraries.items():
            found = result.dependency
            value = f"{found.location} ({found.version})" if found else "none"
            fix = "pass --cuda" if not self.commands else result.fix
            why = (*result.misses, *([] if found else [f"Fix: {fix}."]))
            yield Decision(name, value, "the search for NVIDIA's libraries", why, is_minor=True)
            if name in LIBRARIES and (found or result.verdict):
                yield Decision(f"{name}-path", value, remarks=result.misses)

    def summary(self, selection: Selection) -> Iterator[Row]:
        if not self.enabled:
            is_offered = "cuda" in selection.configs
            yield Row("CUDA", ["off; --config=cuda turns it on" if is_offered else "off"])
            return
        (toolkit, archs), compiler = self.targets[0], self.commands[0].compiler
        sass, ptx = (" ".join(arch.dotted for arch in code) or "none" for code in archs)
        found = ", ".join(map(" ".join, self._versions(LIBRARIES).items()))
        title = f"{toolkit.version} ({toolkit.root}), compiled by {compiler}"
        yield Row("CUDA", [title, f"binary code for {sass}; PTX for {ptx}", found])

    def to_json(self, selection: Selection) -> dict[str, Any]:
        if not self.enabled:
            return {"cuda": None}
        toolkit, archs = self.targets[0]
        return {
            "cuda": {
                "path": toolkit.root,
                "version": str(toolkit.version),
                "compiler": self.commands[0].compiler,
                "sass": list(map(str, archs.sass)),
                "ptx": list(map(str, archs.ptx)),
                "libraries": self._versions(LIBRARIES),
                "toolkit_libraries": self._versions(TOOLKIT_LIBRARIES),
            }
        }

    def found(self, selection: Selection) -> Mapping[str, tuple[Value, str]]:
        values: dict[str, tuple[Value, str]] = {"cuda": (self.enabled, "")}
        for toolkit, archs in self.targets if self.enabled else ():
            values["cuda-path"] = (toolkit.root, f"CUDA {toolkit.version}")
            values["cuda-archs"] = (str(archs), "")
            values["cuda-compiler"] = (_compiler(selection.request), "")
        return values


def _start_other_pairs(trial: Trial, selection: Selection, target: Target) -> None:
    """They are the longest proofs of the configs, so they begin ahead of their turn."""
    hosts = [selection]
    for other in selection.other_compilers[:1]:
        toolchain = toolchain_proof.draft_toolchain(trial.request, other)
        hosts.append(replace(selection, toolchain=toolchain, default=selection))
    for host in hosts:
        for compiler in _CONFIGS:
            for command in proof.commands(host, target, compiler)[:1]:
                trial.start(host, [proof.program(host, command)])


def _compiler(request: Request) -> str:
    return request.answers.text("cuda-compiler") or "nvcc"


def _unused(request: Request) -> Iterator[str]:
    """Warnings of stated values that lost to CUDA being off."""
    answers = request.answers
    for option in DECLARATION.options[1:]:
        if answers[option.name].origin <= Origin.SAVED_PROFILE:
            yield (
                f"{option.name}{answers.source_note(option.name)} is not used: "
                f"CUDA is off{answers.source_note('cuda')}."
            )
