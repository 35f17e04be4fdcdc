"""Runs a stand-in through the same answers, probes, proofs and write as bzconf's own job."""

import dataclasses
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from bzconf import features, upstream
from bzconf.answers import resolve
from bzconf.answers.answers import Answer, Answers, Origin, Preset
from bzconf.answers.asker import Asker
from bzconf.answers.dialogue import Dialogue
from bzconf.answers.option import Option
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import BzconfError, Finding, Impossible
from bzconf.commands import configure, stages
from bzconf.emit import local
from bzconf.engine import native, records
from bzconf.engine.detector import Detector
from bzconf.engine.records import Decision, Line, Row
from bzconf.engine.request import Request
from bzconf.machine.host import Host
from bzconf.state import files, saved, transaction
from bzconf.state.files import File, Files
from bzconf.state.stamp import Report
from bzconf.upstream.script import Draft, Script
from bzconf.workspace.modules import Modules
from bzconf.workspace.rc import effective, lint, reader
from bzconf.workspace.rc.effective import Flag
from bzconf.workspace.rc.reader import RcFiles


class StandInOutcome(NamedTuple):
    script: Script
    lines: list[Line]
    decisions: list[Decision]
    configuration: Files
    memory: Files
    warnings: list[str]
    problems: list[Finding]
    values: dict[str, object]

    @property
    def report(self) -> Report:
        shown = [f"{d.name}={d.value}" for d in self.decisions if d.value not in ("none", "no", "")]
        warnings = [*self.warnings, *map(str, self.problems)]
        data = {"file": self.script.rc_file, "options": self.values}
        return Report(
            records.as_lines([Row("Options", shown)]), warnings, data, self.script.next_step
        )

    def findings(self, inputs: Inputs) -> Iterator[Finding]:
        if stale := files.changed(inputs.workspace, self.configuration):
            yield Finding(
                f"the configuration is stale: {', '.join(stale)} would change.",
                f"run `bzconf {self.script.name}`.",
            )
        yield from self.problems


def preview(script: Script, inputs: Inputs, asker: Dialogue | None = None) -> StandInOutcome:
    return _run(script, inputs, configure.cached_host(inputs), asker)


def write(
    script: Script, inputs: Inputs, asker: Dialogue | None
) -> tuple[StandInOutcome, list[str]]:
    with configure.proving(inputs) as (host, _):
        result = _run(script, inputs, host, asker)
        stale = files.changed(inputs.workspace, result.configuration | result.memory)
        transaction.commit(inputs.workspace, stale)
    return result, list(stale)


def _plain_request(detector: Detector, workspace: Path) -> Request:
    """For choosing compilers and CPU flags. The project's toolchain is too large to prove."""
    stated = {"cpu": "baseline", "proof": "direct"}
    answers = Answers(
        {option.key: option for option in features.builtins().options},
        {name: Answer(value, Origin.FLAG, "") for name, value in stated.items()},
    )
    return stages.make_request(answers, detector, workspace, RcFiles(), Modules())


def _run(script: Script, inputs: Inputs, host: Host, asker: Dialogue | None) -> StandInOutcome:
    workspace, answers_file = inputs.workspace, upstream.answers_file(script.name)
    if host.os == "windows":
        raise Impossible(
            f"`bzconf {script.name}` does not support Windows.", "use the project's own script."
        )
    before = saved.read(workspace, answers_file, fresh=inputs.fresh)
    before = resolve.forget(before, inputs.unset, script.options)
    answers = resolve.resolve(script.options, inputs, before, Preset({}), {})
    detector = Detector(host, workspace, features.hardware())
    plain = _plain_request(detector, workspace)
    rc = reader.read(workspace, host, plain.facts.bazel, (script.rc_file,))

    def start(given: Answers) -> Draft:
        return Draft(dataclasses.replace(plain, answers=given, rc=rc), plain)

    def interview(dialogue: Asker) -> Answers:
        given = answers
        for option in script.options:
            given = _ask(script, option, given, start, dialogue, inputs)
        return given

    if asker:
        answers = asker.hold(interview, script.options)
    script.write(draft := start(answers))

    ours = [line.as_rc_line(script.rc_file) for line in draft.lines if line.command != "import"]
    written = effective.flags_in(rc.around({script.rc_file: [*draft.imported, *ours]}))
    if native.shares_a_cache(written):
        draft.lines.extend(native.marks(written, draft.request.facts.machine.cpu))
    if rc.imports(script.rc_file):
        _refuse_undefined_configs(draft, effective.flags_in(ours))
    problems = [
        *lint.overridden(written, script.rc_file, host.os),
        *lint.undefined_configs([flag for flag in written if not flag.line.config], written),
    ]
    if not rc.imports(script.rc_file):
        problems = [
            Finding(
                f".bazelrc does not import {script.rc_file}.",
                "run this in that project's checkout.",
            )
        ]
    unused = [
        f"{name}{answers.source_note(name)} is not used in this configuration."
        for name in answers.options
        if name not in draft.decisions and answers[name].origin <= Origin.VARIABLE
    ]
    text = local.rc_text(draft.lines, f"bzconf {script.name}")
    return StandInOutcome(
        script,
        draft.lines,
        list(draft.decisions.values()),
        {**draft.files, script.rc_file: File.of(text)},
        {answers_file: File.of(resolve.to_save(answers, before, workspace).text(), 0o600)},
        [*(lost.message for lost in answers.lost), *unused, *rc.warnings, *draft.warnings],
        problems,
        {name.replace("-", "_"): value for name, value in draft.values.items()},
    )


def _refuse_undefined_configs(draft: Draft, ours: list[Flag]) -> None:
    """Bazel would refuse every build."""
    defined = {flag.line.config for flag in ours}
    for flag in ours:
        if flag.name != "config" or flag.line.config or flag.value in defined:
            continue
        if not draft.defines_config(flag.value):
            raise Impossible(
                f"this configuration needs --config={flag.value}, "
                "which the checkout does not define.",
                "correct the name if you gave it, or use this version's own script.",
                option=flag.line.option,
            )


def _ask(
    script: Script,
    option: Option,
    answers: Answers,
    start: Callable[[Answers], Draft],
    asker: Asker,
    inputs: Inputs,
) -> Answers:
    """Ask about an option that this run was not given, if the answers so far make it matter."""

    def attempt(answers: Answers) -> tuple[Draft, BzconfError | None]:
        draft = start(answers)
        try:
            script.write(draft)
        except BzconfError as error:
            return draft, error
        return draft, None

    def accept(reply: str) -> None:
        nonlocal answers
        if not reply and isinstance(shown, str) and os.path.isabs(shown):
            reply = shown  # A tool that was accepted must not change with the shell.
        answer = (
            Answer(option.parse(reply, inputs.cwd), Origin.FLAG, "your answer") if reply else None
        )
        trial = answers.having(option.name, answer) if answer else answers
        error = attempt(trial)[1]
        if error and error.option == option.name:
            raise error
        answers = trial

    if option.question and answers[option.name].origin >= Origin.SAVED:
        draft, error = attempt(answers)
        if option.name in draft.values or (
            error and (not option.when or answers[option.when].value)
        ):
            shown = draft.values.get(option.name, answers[option.name].value)
            asker.ask(option, shown, accept)
    return answers
