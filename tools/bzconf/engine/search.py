"""Finds the best combination of candidates that passes its proofs. What was stated stays fixed."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

from bzconf.answers import switches
from bzconf.answers.answers import Answer, Origin
from bzconf.base.errors import BzconfError, Impossible, Missing
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine import compilers, configs, rc_check, toolchain_proof, workspace_answers
from bzconf.engine.feature import Choice, Needs
from bzconf.engine.plan import Plan
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.toolchain.compiler import Compiler


def solve(request: Request) -> Plan:
    _check_bazel(request)
    trial = Trial(workspace_answers.adopt(request), wants_configs=True)
    try:
        default = _search(trial)
    except Impossible as refusal:
        if change := _smallest_change(refusal, request):
            refusal.fix = f"{change}, or {refusal.fix}"
        raise
    plan = Plan(configs.prove(trial, default), tuple(trial.rejections))
    return replace(plan, rc_warnings=tuple(rc_check.check(trial, plan)))


def try_default(request: Request) -> Selection:
    """The default configuration alone, which is all that a question needs."""
    return _search(Trial(workspace_answers.adopt(request), wants_configs=False))


def _check_bazel(request: Request) -> None:
    version, wanted = request.facts.bazel.version, request.project.requirement("bazel")
    if version and not wanted.allows((*version, 999) if len(version) == 1 else version):
        raise Impossible(
            f"{PROJECT_FILE} requires Bazel {wanted}, and this is Bazel {version}.",
            f"install Bazel {wanted}, or use Bazelisk with a .bazelversion that names one.",
        )
    if version and version.major < 6:
        raise Impossible(f"Bazel {version} is too old.", "install Bazel 6 or later.")


def _search(trial: Trial) -> Selection:
    """Each combination of the features' candidates is tried with each compiler."""
    names = [feature.name for feature in trial.request.features]
    proposals = [feature.planner.candidates(trial) for feature in trial.request.features]
    of_toolchains: list[Impossible] = []
    of_features: list[Impossible] = []  # These came nearer to working.
    for combination in itertools.product(*proposals):
        choices = dict(zip(names, combination, strict=True))
        needs = _needs(trial.request, choices)
        candidates = compilers.candidates(trial, needs)
        for compiler in candidates:
            refusals = of_toolchains
            try:
                selection = _prove_toolchain(trial, _draft(trial.request, compiler, choices, needs))
                refusals = of_features
                selection = _prove_choices(trial, selection)
            except Impossible as refusal:
                refusals.append(refusal)
                trial.reject("cc", compiler, refusal)
                if isinstance(refusal, Missing):
                    break
                continue
            return _with_losers(trial, selection, candidates)
    raise (of_features or of_toolchains)[0]


def _needs(request: Request, choices: Mapping[str, Choice]) -> Needs:
    merged = Needs()
    for choice in choices.values():
        needs = choice.needs(request)
        merged = Needs(
            merged.cpu_family or needs.cpu_family,
            merged.first_family or needs.first_family,
            merged.folders + needs.folders,
        )
    return merged


def _draft(
    request: Request, compiler: Compiler, choices: Mapping[str, Choice], needs: Needs
) -> Selection:
    draft = Selection(request, toolchain_proof.draft_toolchain(request, compiler), choices)
    if compiler.registered:
        return draft
    if compiler.cross:
        tools = toolchain_proof.tool_compilers(request, compiler.family)[0]
        return replace(draft, tools=toolchain_proof.draft_toolchain(request, tools))
    others = compilers.installed(request, compiler.other_family, needs.folders)
    others.sort(key=lambda other: not all(choice.suits(other) for choice in choices.values()))
    return replace(draft, other_compilers=tuple(others))


def _prove_toolchain(trial: Trial, selection: Selection) -> Selection:
    for name, choice in selection.choices.items():
        selection = selection.having(name, choice.fit(trial, selection))
    return toolchain_proof.prove(trial, selection)


def _prove_choices(trial: Trial, selection: Selection) -> Selection:
    if trial.wants_configs:
        trial.start(selection, list(configs.programs(selection).values()))
    for name, choice in selection.choices.items():
        before = selection.flags.given_to_tools()
        selection = selection.having(name, choice.prove(trial, selection))
        if selection.flags.given_to_tools() != before:  # An option that waited for a check.
            return _prove_choices(trial, _prove_toolchain(trial, selection))
    return selection


def _with_losers(trial: Trial, selection: Selection, candidates: list[Compiler]) -> Selection:
    """Say so if the usual compiler had to give way, and note what merely ranked lower."""
    request, usual = trial.request, candidates[0]
    for compiler in candidates[candidates.index(selection.compiler) + 1 :]:
        trial.reject("cc", compiler, "it ranks lower")
    if not request.answers.stated("cc") and not selection.tools and not usual.registered:
        ranked = compilers.rank(request.compilers.working())
        usual = next((compiler for compiler in ranked if compiler.on_path), usual)
    for rejection in trial.rejections:
        if rejection.candidate == usual != selection.compiler and rejection.fix:
            warning = f"using {selection.compiler}, having {rejection}."
            return replace(selection, warnings=(warning, *selection.warnings))
    return selection


def _smallest_change(refusal: Impossible, request: Request) -> str | None:
    """One stated tool to replace, if that is all it takes. The replacement is proved too."""
    answers = request.answers
    blamed = answers.options.get(refusal.option or "")
    if not blamed or not (blamed.names_tool or blamed.turns_on):
        return None
    for switch in switches.names(answers):
        if switches.switched_on_by(answers, switch):
            answers = answers.having(switch, Answer(True, Origin.FLAG, f"--{switch}"))
    tools = [o for o in answers.options.values() if o.names_tool and answers.stated(o.key)]
    for option in sorted(tools, key=lambda option: (option != blamed, not option.turns_on)):
        try:
            relaxed = try_default(replace(request, answers=answers.without(option.key)))
        except BzconfError:
            continue
        for choice in relaxed.choices.values():
            value, title = choice.found(relaxed).get(option.name, (None, ""))
            if value and not relaxed.request.rc_answers.get(option.key) and title:
                return f"pass {option.flag} {value} ({title}), which works"
    return None
