"""Which configs are on offer, and their proofs around a default."""

from bzconf.base import process
from bzconf.base.errors import Impossible, Malformed, first, suggest
from bzconf.engine import toolchain_proof
from bzconf.engine.records import Depth
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Selection
from bzconf.toolchain import sources
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program


def offer(request: Request) -> frozenset[str]:
    """The configs that `--offer` names, and those that a profile or any rc line turns on."""
    stated, known = request.answers["offer"].value, request.config_names
    words = stated if isinstance(stated, tuple) else ("none" if request.has_hook else "all",)
    names = [name.strip() for word in words for name in word.split(",") if name.strip()]
    for name in names:
        if name not in (*known, "all", "none"):
            raise Malformed(
                f"bzconf has no config {name[:60]!r} to offer"
                f"{request.answers.source_note('offer')}.",
                suggest(name, {*known, "all", "none"}),
                option="offer",
            )
    in_lines = [flag.value for flag in request.given.written if flag.name == "config"]
    return frozenset(known if "all" in names else [*names, *in_lines])


def programs(selection: Selection) -> dict[str, Program]:
    """The proof of each config that needs one of its own."""
    assertions = {name: part.assertions for name, part in selection.parts.items()}
    found = {}
    for feature, part in selection.parts.items():
        for config in part.configs:
            if config.name not in selection.configs or config.depth == Depth.NONE:
                continue
            own = {} if config.assertions is None else {feature: config.assertions}
            files = sources.quiet("main.cc", "".join((assertions | own).values()) + sources.CXX)
            link = config.depth == Depth.LINK
            found[config.name] = Program(files, link=link, config=config.flags)
    return found


def proved_choices(selection: Selection, trial: Trial) -> Selection:
    for name in selection.choices:
        selection = selection.having(name, selection.choices[name].prove(selection, trial))
    for name in selection.choices:
        selection = selection.having(name, selection.choices[name].settle(selection))
    return selection


def unlinked(default: Selection) -> dict[str, str]:
    """The offered configs that fail at their link, each with what the linker said."""
    wanted = {name: program for name, program in programs(default).items() if program.link}
    verdicts = zip(wanted, default.prove_all(list(wanted.values())), strict=True)
    return {name: verdict.message for name, verdict in verdicts if verdict.stage == "link"}


def prove(default: Selection, trial: Trial) -> Selection:
    """`default` with the other compiler, and with the reason for each config that failed."""
    wanted, failed, warnings = programs(default), {}, list(default.warnings)
    family = default.compiler.other_family

    def prove_variants() -> None:
        verdicts = default.prove_all(list(wanted.values()))
        for name, verdict in zip(wanted, verdicts, strict=True):
            if not verdict.ok:
                failed[name] = f"{default.compiler} cannot {verdict.stage} it: {verdict.message}"
            if verdict.crashed:
                warnings.append(f"--config={name} is left out for now: its proof crashed a tool.")

    def prove_alternative() -> Selection | None:
        try:
            return _best_alternative(default, trial)
        except Impossible as refusal:
            failed[family] = refusal.summary
            return None

    alternative, _ = process.both(prove_alternative, prove_variants)
    selection = default.changed(
        alternative=alternative, failed_configs=failed, warnings=tuple(warnings), is_complete=True
    )
    for name, choice in selection.choices.items():
        selection = selection.having(name, choice.prove_configs(selection, trial))
    return selection


def under_compiler(default: Selection, compiler: Compiler) -> Selection:
    """What the config of another compiler would give. Nothing of it is proved."""
    toolchain = toolchain_proof.draft_toolchain(default.request, compiler)
    return default.changed(toolchain=toolchain, default=default)


def _best_alternative(default: Selection, trial: Trial) -> Selection:
    family = default.compiler.other_family
    others = () if family in trial.request.rc.configs else default.other_compilers
    return first(others, lambda c: _alternative(default, trial, c), _none(default, family))


def _alternative(default: Selection, trial: Trial, compiler: Compiler) -> Selection:
    return proved_choices(toolchain_proof.prove(under_compiler(default, compiler)), trial)


def _none(default: Selection, family: str) -> Impossible:
    if default.compiler.registered:
        return Impossible("the workspace's own toolchain chooses the compiler", "")
    if default.tools:
        return Impossible("a cross build has one compiler", "")
    return Impossible(f"no {family} that fits was found", "")
