"""Makes a feature of a GPU language: on, off or optional, and the fall back to another toolkit."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from bzconf.answers import switches
from bzconf.answers.asker import Suggestion
from bzconf.answers.option import Option
from bzconf.answers.switches import Intent
from bzconf.base import process
from bzconf.base.errors import Finding, Impossible
from bzconf.engine.feature import Feature, Question
from bzconf.engine.records import Contribution
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Choice, CompilerWishes, Selection
from bzconf.gpu import proof, ranking
from bzconf.gpu.language import Command, Language, Target, Toolkit
from bzconf.gpu.outcome import GpuState, chosen_compiler, contribution
from bzconf.toolchain.compiler import Compiler, Unusable


def feature(language: Language) -> Feature:
    return Feature(partial(_choices, language), question=partial(_question, language))


class _Pair(NamedTuple):
    """A candidate that failed its proof."""

    toolkit: Toolkit
    host: Compiler

    def __str__(self) -> str:
        return f"{self.toolkit} with {self.host}"


def _choices(language: Language, trial: Trial) -> list[Choice]:
    request = trial.request
    has_hardware = language.has_hardware(request)
    intent = switches.intent(request.answers, language.name, has_hardware=has_hardware)
    is_hinted = switches.hinted_by(request.answers, language.name)
    if is_hinted and request.facts.machine.os == "linux" and language.toolkits(request.host):
        intent = Intent.REQUIRED
    off = GpuState(language, intent)
    if intent == Intent.OFF or (intent == Intent.OPTIONAL and not _is_wanted(language, request)):
        return [_GpuChoice(off)]
    try:
        targets = ranking.targets(language, trial)
    except Impossible as refusal:
        if intent == Intent.REQUIRED or refusal.option in _library_options(language, request):
            raise
        return [_GpuChoice(off._replace(why_off=Finding(refusal.summary, refusal.fix)))]
    if intent == Intent.OPTIONAL:
        return [_GpuChoice(off._replace(targets=targets), is_last_resort=True)]
    compiler = chosen_compiler(language, request)
    best = [
        _GpuChoice(GpuState(language, intent, True, [target]), targets[index + 1 :], compiler)
        for index, target in enumerate(targets)
    ]
    doubtful = [choice for choice in best if choice.outcome.targets[0].doubtful_header]
    on: list[Choice] = [*best, *(replace(choice, is_last_resort=True) for choice in doubtful)]
    return on if intent == Intent.REQUIRED else [*on, _GpuChoice(off)]


def _library_options(language: Language, request: Request) -> list[str]:
    """The options by which somebody has given the root of one of the language's libraries."""
    names = [f"{name}-path" for name in request.declarations[language.name].package.libraries]
    return [n for n in names if n in request.answers.options and request.answers.asked_for(n)]


def _is_wanted(language: Language, request: Request) -> bool:
    """Whether a toolkit is of any use, although the language is off."""
    libraries = request.declarations[language.name].package.libraries
    return bool(
        request.offer.intersection(language.compilers.values())
        or any(request.project.need(name) for name in libraries)
        or _library_options(language, request)
    )


@dataclass(frozen=True)
class _GpuChoice(Choice):
    outcome: GpuState
    runners_up: Sequence[Target] = ()
    compiler: str = ""  # Of device code, where the language is on.
    is_last_resort: bool = False  # It will do even if sources cannot include some header.

    def _having(self, **fields: Any) -> Choice:
        return replace(self, outcome=self.outcome._replace(**fields))

    @property
    def needs(self) -> CompilerWishes:
        each = [target.needs for target in self.outcome.targets]
        # Where clang has a config of its own, it compiles device code best as its own host.
        wants_clang = self.compiler == "clang" and len(self.outcome.language.compilers) > 1
        return CompilerWishes(
            first_family="clang" if wants_clang else None,
            folders=tuple(folder for needs in each for folder in needs.folders),
            newest=each[0].newest if each else {},
        )

    def prove(self, selection: Selection, trial: Trial) -> Choice:
        outcome, language, request = self.outcome, self.outcome.language, trial.request
        if selection.default:
            if outcome.is_on:
                proof.prove(language, outcome.targets[0], selection, self.compiler)
            return self
        if outcome.intent == Intent.AUTOMATIC and not outcome.is_on and not outcome.why_off:
            return self._having(why_off=_why_none_held(language, trial))
        refusals = []
        for index, target in enumerate(outcome.targets):
            try:
                proved = self._proved_with(selection, target)
            except Impossible as refusal:
                refusals.append(refusal)
                pair = _Pair(target.toolkit, selection.compiler)
                trial.reject(f"{language.name}-path", pair, refusal)
                continue
            for loser in (*outcome.targets[index + 1 :], *self.runners_up):
                why = (
                    "it is older, or fits the GPUs, the driver or the active environment less well"
                )
                trial.reject(f"{language.name}-path", loser.toolkit, why)
            return proved
        if not refusals:
            return self
        if outcome.is_on or _library_options(language, request):
            raise refusals[0]
        why_off = Finding(refusals[0].summary, refusals[0].fix)
        return self._having(targets=(), commands=(), why_off=why_off)

    def _proved_with(self, selection: Selection, target: Target) -> Choice:
        language, request = self.outcome.language, selection.request
        target = proof.for_family(language, target, selection)
        command, libraries = process.both(
            partial(proof.prove, language, target, selection, chosen_compiler(language, request)),
            partial(target.libraries, selection),
        )
        fault = proof.header_fault(language, target, selection, command)
        if fault and not self.is_last_resort:
            raise Impossible(f"{fault}.", "install a newer toolkit, or an older compiler.")
        return self._having(targets=[target], commands=[command], libraries=libraries, fault=fault)

    def prove_configs(self, selection: Selection, trial: Trial) -> Choice:
        """Prove every other pair of host compiler and device compiler that is on offer."""
        outcome, language = self.outcome, self.outcome.language
        if not outcome.commands:
            return self
        failed = {}

        def attempt(pair: tuple[Selection, str]) -> Command | None:
            host, compiler = pair
            try:
                return proof.prove(language, outcome.targets[0], host, compiler)
            except Impossible as refusal:
                if host is selection:
                    failed[language.compilers[compiler]] = refusal.summary
                else:
                    has_option = f"{language.name}-compiler" in trial.request.answers.options
                    option = f"{language.name}-{'compiler' if has_option else 'path'}"
                    trial.reject(option, f"{host.compiler.family} with {compiler}", refusal.cause)
                return None

        others = [selection.alternative] if selection.alternative else []
        proved = filter(None, process.parallel(attempt, _other_pairs(language, selection, others)))
        commands = [outcome.commands[0], *sorted(proved, key=lambda command: command.pair)]
        return self._having(commands=commands, failed_configs=failed)

    def contribute(self, selection: Selection) -> Contribution:
        return contribution(self.outcome, selection)


def _other_pairs(
    language: Language, default: Selection, others: Sequence[Selection]
) -> list[tuple[Selection, str]]:
    """Each host and device compiler that the offered configs can give, but for the default's."""
    chosen, offer = chosen_compiler(language, default.request), default.request.offer
    further = [c for c, config in language.compilers.items() if c != chosen and config in offer]
    pairs = [(default, compiler) for compiler in further]
    return pairs + [(host, compiler) for host in others for compiler in (chosen, *further)]


def _why_none_held(language: Language, trial: Trial) -> Finding:
    """Why no toolkit was taken: the first one's failure, or else another feature's objection."""
    refused = [rejection for rejection in trial.rejections if rejection.fix]
    own = [
        rejection
        for rejection in refused
        if rejection.option == f"{language.name}-path" and isinstance(rejection.candidate, _Pair)
    ]
    rejection = own[0] if own else refused[-1]
    return Finding(rejection.reason, rejection.fix or "")


def _question(
    language: Language, option: Option, request: Request, outlook: Selection | None
) -> Question | None:
    name, answers = language.name, request.answers
    is_required = switches.intent(answers, name) == Intent.REQUIRED
    question = Question()
    found = [item for item in language.toolkits(request.host) if not isinstance(item, Unusable)]
    if option.name == name:
        matters = found or language.has_hardware(request) or answers.stated(f"{name}-path")
        return question if matters else None
    if not (outlook.parts[name].settings if outlook else is_required):
        return None
    if option.name == f"{name}-compiler":
        return question if request.compilers.native("clang") else None
    if option.name != f"{name}-path":
        return question
    suggestions = []
    with contextlib.suppress(Impossible):
        open_request = replace(request, answers=answers.without(option.name))
        for target in ranking.targets(language, Trial(open_request)):
            title = f"{language.title} {target.toolkit.version}"
            suggestions.append(Suggestion(target.toolkit.root, title))
    return question._replace(suggestions=suggestions) if len(found) > 1 else None
