"""What a GPU language has come to, and all that this adds to the plan."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bzconf.answers import switches
from bzconf.answers.answers import Origin
from bzconf.answers.option import Value
from bzconf.answers.switches import Intent
from bzconf.base.errors import Finding
from bzconf.base.paths import EDITOR_FLAGS
from bzconf.engine.records import Config, Contribution, Decision, Line, Provided, Row
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.gpu import in_environment, ranking
from bzconf.gpu.language import Command, Language, Target
from bzconf.libraries.in_environment import declared
from bzconf.libraries.resolve import Result
from bzconf.state.machine_package import MachinePackage
from bzconf.workspace import settings

_MEGABYTES_PER_COMPILE = 2048


class GpuState(NamedTuple):
    """The language is on with one toolkit, or off, perhaps with one to offer as a config."""

    language: Language
    intent: Intent
    is_on: bool = False
    # The targets to try. Once a target is proved, the others are dropped.
    targets: Sequence[Target] = ()
    commands: Sequence[Command] = ()  # Those that were proved, the default's first.
    libraries: Mapping[str, Result] = {}
    # Why the language is off. None if it was turned off, or was not wanted.
    why_off: Finding | None = None
    failed_configs: Mapping[str, str] = {}
    fault: str = ""  # What sources cannot do, where no pair of toolkit and compiler can.


def chosen_compiler(language: Language, request: Request) -> str:
    option = f"{language.name}-compiler"
    stated = request.answers.text(option) if option in request.answers.options else ""
    return stated or next(iter(language.compilers))


def contribution(outcome: GpuState, selection: Selection) -> Contribution:
    language, request, name = outcome.language, selection.request, outcome.language.name
    rules = language.other_rules(request)
    own = _of_proved(outcome, selection) if outcome.commands else _of_unproved(outcome, request)
    compiler = chosen_compiler(language, request)
    reason = f"Build {language.title} code with {compiler}." if outcome.is_on else None
    switch = _switch_flags(language, request, compiler if outcome.is_on else None)
    lines = [Line(switch, reason or f"{language.title} is off.", name), *own.lines]
    off = Config(f"no{name}", name, _switch_flags(language, request, None), f"No {language.title}.")
    common = own._replace(
        lines=[line._replace(proved=False) for line in lines],
        configs=[*own.configs, off],
        # The packages of the default serve the other compiler too.
        packages=() if selection.default else own.packages,
        mirror=rules.mirror if rules else None,
        tool_paths=[*own.tool_paths, *(target.toolkit.root for target in outcome.targets)],
        warnings=list(_warnings(outcome, request)),
        decisions=[_decision(outcome, request), *own.decisions],
    )
    if not outcome.is_on:
        is_offered = outcome.commands and name in request.offer
        row = Row(language.title, [f"off; --config={name} turns it on" if is_offered else "off"])
        return common._replace(
            settings=(),
            summary=[row],
            json={name: None},
            found={name: (False, "")},
        )
    target = outcome.targets[0]
    found: dict[str, tuple[Value, str]] = {
        name: (True, ""),
        f"{name}-path": (target.toolkit.root, f"{language.title} {target.toolkit.version}"),
        f"{name}-archs": (target.archs_text, ""),
        f"{name}-compiler": (compiler, ""),
    }
    return common._replace(
        settings=[name, *own.settings],
        megabytes_per_job=_MEGABYTES_PER_COMPILE,
        test_tag=language.test_tag,
        found=found,
    )


def _switch_flags(language: Language, request: Request, compiler: str | None) -> tuple[str, ...]:
    """Turn the language on with `compiler`, or off with None."""
    is_on, chosen = bool(compiler), compiler or next(iter(language.compilers))
    rules = language.other_rules(request)
    return (
        settings.flag(f"_{language.name}", is_on),
        settings.flag(f"_{language.name}_compiler", chosen),
        *(rules.switch_flags(chosen, is_on=is_on) if rules else ()),
    )


def _of_unproved(outcome: GpuState, request: Request) -> Contribution:
    language, why = outcome.language, _why_off(outcome, request)
    part = request.declarations[language.name].package
    fix = f"pass --{language.name}, or give the dependency `when: {language.name}`"
    missing = Result(misses=(why,), fix=fix)
    own = outcome.targets[0].describe(request, (), {}) if outcome.is_on else Contribution()
    return Contribution(
        settings=own.settings,
        provided=Provided(dict.fromkeys(part.libraries, missing)),
        left_out=dict.fromkeys(language.compilers.values(), why),
        decisions=[_library_decision(language, name, missing) for name in part.libraries],
    )


def _of_proved(outcome: GpuState, selection: Selection) -> Contribution:
    language, request, name = outcome.language, selection.request, outcome.language.name
    target, commands = outcome.targets[0], outcome.commands
    own, runtime = target.describe(request, commands, outcome.libraries), target.runtime(selection)
    scripts = MachinePackage(
        f"The {language.title} commands that were proved: a script for each pair of compilers",
        scripts={command.pair: command.script for command in commands},
        texts={EDITOR_FLAGS: json.dumps(commands[0].editor_flags)},
    )
    scripts = in_environment.declared(scripts, target, request.host)
    runtime = declared(request.host, runtime)
    runtime_flag = f"_{request.declarations[name].package.gpu_runtime}"
    lines = [
        Line((settings.flag(runtime_flag, runtime.label),), f"{target.toolkit}.", f"{name}-path"),
        Line(
            (
                settings.flag(f"_{name}_commands", scripts.label("scripts")),
                settings.flag(f"_{name}_pairs", ",".join(command.pair for command in commands)),
            ),
            f"The commands that were proved for {target.archs_text}, and their pairs of compilers.",
            f"{name}-archs",
        ),
    ]
    gpus = request.facts.machine.hardware.get(name)
    if not (gpus and gpus.devices) and not request.answers.text("remote-executor"):
        note = f"it needs an {language.maker} GPU, and bzconf found none"
        flags = (settings.flag(f"_{name}_tests_skipped", note),)
        lines.append(Line(flags, "What a test that needs a GPU says of itself here.", "tests"))
    configs = [
        Config(
            language.compilers[command.compiler],
            name,
            _switch_flags(language, request, command.compiler),
            f"Build {language.title} code with {command}.",
        )
        for command in commands
        if command.host == selection.compiler
    ]
    libraries = [result.dependency for result in outcome.libraries.values() if result.dependency]
    return own._replace(
        lines=[*lines, *own.lines],
        configs=configs,
        packages=[scripts, runtime.package, *(one.package for one in libraries), *own.packages],
        libraries=[(name, runtime)] if outcome.is_on else [],
        provided=Provided(outcome.libraries, own.provided.prefixes, {name: runtime}),
        tool_paths=[*own.tool_paths, *(library.location for library in libraries)],
        test_tag=language.test_tag,
        left_out=outcome.failed_configs,
        decisions=[
            Decision(f"{name}-path", str(target.toolkit)),
            Decision(f"{name}-archs", target.archs_text),
            *(_library_decision(language, *item) for item in outcome.libraries.items()),
            *own.decisions,
        ],
    )


def _why_off(outcome: GpuState, request: Request) -> str:
    if outcome.why_off:
        return outcome.why_off.cause
    return f"{outcome.language.title} is off{request.answers.source_note(outcome.language.name)}"


def _warnings(outcome: GpuState, request: Request) -> Iterator[str]:
    language, answers, name = outcome.language, request.answers, outcome.language.name
    options = [option.key for option in request.declarations[name].options if option.key != name]
    why = _why_off(outcome, request)
    if outcome.intent == Intent.OFF:
        for option in options:
            if answers[option].origin <= Origin.SAVED_PROFILE:
                yield f"{option}{answers.source_note(option)} is not used: {why}."
        return
    gpus = request.facts.machine.hardware.get(name)
    if gpus and gpus.problem and language.gpu_counts(request):
        yield f"{gpus.problem.rstrip('.')}."
    if outcome.is_on:
        if outcome.fault:
            yield f"{outcome.fault}. Fix: install a newer toolkit, or an older compiler."
        yield from ranking.faults(language, outcome.targets[0], request)
        yield from outcome.targets[0].warnings(request)
    elif outcome.why_off and outcome.intent == Intent.AUTOMATIC:
        yield f"there is an {language.maker} GPU, but {language.title} is off: {outcome.why_off}"
    elif outcome.why_off and any(
        map(answers.stated, {f"{name}-path", f"{name}-copt"} & {*options})
    ):
        yield f"--config={name} is left out: {why}"


def _decision(outcome: GpuState, request: Request) -> Decision:
    answers, name = request.answers, outcome.language.name
    hint = switches.hinted_by(answers, name) if outcome.is_on else None
    source = answers[switches.switched_on_by(answers, name) or hint or name].source
    if outcome.is_on or answers.stated(name):
        return Decision(name, "on" if outcome.is_on else "off", source)
    remark = _why_off(outcome, request)
    if not outcome.why_off:
        found = (machine.hardware.get(name) for machine in request.machines)
        problems = "; ".join(gpus.problem for gpus in found if gpus and gpus.problem).rstrip(".")
        remark = f"no {outcome.language.maker} GPU was found" + f" ({problems})" * bool(problems)
    return Decision(name, "off", source, (remark,))


def _library_decision(language: Language, name: str, result: Result) -> Decision:
    source = f"the search for {language.maker}'s libraries"
    if found := result.dependency:
        value = f"{found.location} ({found.version})"
        return Decision(name, value, source, result.misses, is_minor=True)
    return Decision(name, "none", source, (*result.misses, f"Fix: {result.fix}."), is_minor=True)
