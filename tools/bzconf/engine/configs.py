"""Proves the configs around a default. Within an axis the last config wins completely."""

from dataclasses import replace

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.engine import toolchain_proof
from bzconf.engine.records import Depth
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial, first
from bzconf.toolchain import sources
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program


def programs(selection: Selection) -> dict[str, Program]:
    """The proof of each config that needs one of its own."""
    assertions = {name: choice.assertions(selection) for name, choice in selection.choices.items()}
    found = {}
    for feature in selection.request.features:
        for name in feature.declaration.configs:
            config = selection.configs.get(name)
            if not config or config.depth == Depth.NONE:
                continue
            own = {} if config.assertions is None else {feature.name: config.assertions}
            text = "".join((assertions | own).values()) + sources.CXX
            link = config.depth == Depth.LINK
            found[name] = Program(sources.quiet("main.cc", text), link=link, config=config.flags)
    return found


def prove(trial: Trial, default: Selection) -> Selection:
    """`default` with the other compiler, and with the reason for each config that failed."""
    wanted, failed, warnings = programs(default), {}, list(default.warnings)
    family = default.compiler.other_family

    def prove_variants() -> None:
        verdicts = trial.prove_all(default, list(wanted.values()))
        for name, verdict in zip(wanted, verdicts, strict=True):
            if not verdict.ok:
                failed[name] = f"{default.compiler} cannot {verdict.stage} it: {verdict.message}"
            if verdict.crashed:
                warnings.append(f"--config={name} is left out for now: its proof crashed a tool.")

    def prove_alternative() -> Selection | None:
        try:
            others = () if family in trial.request.rc.configs else default.other_compilers
            return first(others, lambda c: _alternative(trial, default, c), _none(default, family))
        except Impossible as refusal:
            failed[family] = refusal.summary
            return None

    alternative, _ = process.parallel(lambda job: job(), [prove_alternative, prove_variants])
    selection = replace(
        default, alternative=alternative, failed_configs=failed, warnings=tuple(warnings)
    )
    for name, choice in selection.choices.items():
        selection = selection.having(name, choice.widen(trial, selection))
    return selection


def _alternative(trial: Trial, default: Selection, compiler: Compiler) -> Selection:
    toolchain = toolchain_proof.draft_toolchain(trial.request, compiler)
    selection = toolchain_proof.prove(trial, replace(default, toolchain=toolchain, default=default))
    for name, choice in selection.choices.items():
        selection = selection.having(name, choice.prove(trial, selection))
    return selection


def _none(default: Selection, family: str) -> Impossible:
    if default.compiler.registered:
        return Impossible("the workspace's own toolchain chooses the compiler", "")
    if default.tools:
        return Impossible("a cross build has one compiler", "")
    return Impossible(f"no {family} that fits was found", "")
