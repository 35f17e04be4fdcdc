"""Finds the best combination of candidates that passes its proofs. What was stated stays fixed."""

import itertools
from collections.abc import Collection, Mapping
from dataclasses import replace

from bzconf.answers import switches
from bzconf.answers.answers import Answer, Origin
from bzconf.base.errors import BzconfError, Change, Fix, Impossible, Missing
from bzconf.engine import compilers, configs, rc_check, toolchain_proof, workspace_answers
from bzconf.engine.feature import Features
from bzconf.engine.plan import Plan
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Choice, CompilerWishes, Selection
from bzconf.toolchain.compiler import Compiler


def solve(request: Request, features: Features, added_configs: Collection[str] = ()) -> Plan:
    """`added_configs` are offered beside those that the answers name."""
    _check_bazel(request)
    adopted = workspace_answers.adopt(request, features)
    offer = configs.offer(adopted) | set(added_configs)
    trial = Trial(replace(adopted, offer=offer, is_final=True))
    try:
        default = _search(trial, features)
    except Impossible as refusal:
        if change := _smallest_change(refusal, request, features):
            refusal.fix = Fix(change, ", or ", refusal.fix)
        raise
    plan = Plan(_prove_configs(default, trial), tuple(trial.rejections))
    return replace(plan, rc_warnings=tuple(rc_check.check(plan)))


def try_default(request: Request, features: Features) -> Selection:
    """The default configuration alone, which is all that a question needs."""
    adopted = workspace_answers.adopt(request, features)
    applied = frozenset(flag.value for flag in adopted.given.named("config"))
    return _search(Trial(replace(adopted, offer=applied)), features)


def _check_bazel(request: Request) -> None:
    version, wanted = request.facts.bazel.version, request.project.requirement("bazel")
    if version and not wanted.allows((*version, 999) if len(version) == 1 else version):
        raise Impossible(
            f"{request.project.who_requires('bazel')} requires Bazel {wanted}, "
            f"and this is Bazel {version}.",
            f"install Bazel {wanted}, or use Bazelisk with a .bazelversion that names one.",
        )
    if version and version.major < 6:
        raise Impossible(f"Bazel {version} is too old.", "install Bazel 6 or later.")


def _search(trial: Trial, features: Features) -> Selection:
    """Each combination of the features' candidates is tried with each compiler."""
    proposals = [feature.choices(trial) for feature in features.values()]
    of_toolchains: list[Impossible] = []
    # Refusals by a feature. These candidates came nearer to working, so they are reported first.
    of_features: list[Impossible] = []
    for combination in itertools.product(*proposals):
        choices = dict(zip(features, combination, strict=True))
        needs = compilers.needs_of(combination)
        for compiler in compilers.candidates(trial, needs):
            refusals = of_toolchains
            try:
                selection = _prove_toolchain(_draft(trial.request, compiler, choices, needs))
                refusals = of_features
                selection = _prove_choices(selection, trial)
            except Impossible as refusal:
                refusals.append(refusal)
                trial.reject("cc", compiler, refusal)
                if isinstance(refusal, Missing):
                    break
                continue
            warnings = (*compilers.why_not_the_usual(trial, needs, compiler), *selection.warnings)
            return replace(selection, warnings=warnings)
    raise (of_features or of_toolchains)[0]


def _draft(
    request: Request, compiler: Compiler, choices: Mapping[str, Choice], needs: CompilerWishes
) -> Selection:
    tools, others = None, []
    if compiler.cross and not compiler.registered:
        native = toolchain_proof.tool_compilers(request, compiler.family)[0]
        tools = toolchain_proof.draft_toolchain(request, native)
    elif not compiler.registered and compiler.other_family in request.offer:
        others = compilers.installed(request, compiler.other_family, needs.folders)
        if compiler.is_for_windows:  # One set of flags must serve both, as for MSVC and clang-cl.
            others = [other for other in others if other.cl and compiler.cl]
        newest = needs.newest.get(compiler.other_family)
        others.sort(key=lambda other: bool(newest and other.version.major > newest))
    draft = Selection(request, toolchain_proof.draft_toolchain(request, compiler))
    return draft.changed(choices=choices, tools=tools, other_compilers=tuple(others))


def _prove_toolchain(selection: Selection) -> Selection:
    for name, choice in selection.choices.items():
        selection = selection.having(name, choice.fit(selection))
    return toolchain_proof.prove(selection)


def _prove_choices(selection: Selection, trial: Trial) -> Selection:
    before = selection.flags.given_to_tools()
    selection = configs.proved_choices(selection, trial)
    if selection.flags.given_to_tools() != before:  # An option or a library has brought flags.
        return _prove_choices(_prove_toolchain(selection), trial)
    return selection


def _prove_configs(default: Selection, trial: Trial) -> Selection:
    """Prove the offered configs. Switch to another linker if that links more of them."""
    proved = configs.prove(default, trial)
    if not proved.failed_configs.keys() & configs.programs(default).keys():
        return proved
    best, unlinked = default, configs.unlinked(default)
    for linker in toolchain_proof.later_linkers(default):
        if not unlinked:
            break
        found = default.toolchain.binutils.linkers
        earlier = frozenset(one.name for one in found[: found.index(linker)])
        candidate = toolchain_proof.with_linker(default, linker).changed(last_linkers=earlier)
        left = configs.unlinked(candidate)
        if not left.keys() < unlinked.keys():
            continue
        try:
            candidate = _prove_choices(_prove_toolchain(candidate), trial)
        except Impossible as refusal:
            trial.reject("linker", linker.name, refusal)
            continue
        if best.toolchain.linker and candidate.toolchain.linker == linker:
            name = min(unlinked.keys() - left.keys())
            why = f"it cannot link --config={name}: {unlinked[name]}"
            trial.reject("linker", best.toolchain.linker.name, why)
            best, unlinked = candidate, left
    return proved if best is default else configs.prove(best, trial)


def _smallest_change(refusal: Impossible, request: Request, features: Features) -> str | None:
    """A proved fix that replaces one stated tool, if replacing one is enough."""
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
            relaxed = try_default(replace(request, answers=answers.without(option.key)), features)
        except BzconfError:
            continue
        for part in relaxed.parts.values():
            value, title = part.found.get(option.name, (None, ""))
            if value and not relaxed.request.rc_answers.get(option.key) and title:
                return Fix(Change(option.name, str(value)), f" ({title}), which works")
    return None
