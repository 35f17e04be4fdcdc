"""Runs a stand-in through the same answers, probes, proofs and write as bzconf's own job."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bzconf import configure, summary, upstream
from bzconf.answers import resolve, saved
from bzconf.answers.asker import Asker
from bzconf.answers.option import Option
from bzconf.answers.resolve import Inputs, Preset
from bzconf.answers.sheet import Answer, Origin, Sheet
from bzconf.emit import files, local, transaction
from bzconf.emit.files import File, Files
from bzconf.errors import BzconfError, Impossible
from bzconf.plan.assemble import as_rc_lines
from bzconf.plan.records import Decision, Line
from bzconf.plan.request import Request
from bzconf.probe.host import Host
from bzconf.probe.prober import Prober
from bzconf.rcfile import lint, reader
from bzconf.rcfile.lint import Finding
from bzconf.stamp import Report
from bzconf.upstream.script import Draft, Script


class Result(NamedTuple):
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
        return Report(list(summary.rows("Options", shown)), warnings, data, self.script.next_step)

    def findings(self, inputs: Inputs) -> Iterator[Finding]:
        if stale := files.changed(inputs.workspace, self.configuration):
            yield Finding(
                f"the configuration is stale: {', '.join(stale)} would change.",
                f"run `bzconf {self.script.name}`.",
            )
        yield from self.problems


def preview(script: Script, inputs: Inputs, asker: Asker | None = None) -> Result:
    return _run(script, inputs, configure.cached_host(inputs), asker)


def write(script: Script, inputs: Inputs, asker: Asker | None) -> tuple[Result, list[str]]:
    with configure.proving(inputs) as host:
        result = _run(script, inputs, host, asker)
        stale = files.changed(inputs.workspace, result.configuration | result.memory)
        transaction.commit(inputs.workspace, stale)
    return result, list(stale)


def _run(script: Script, inputs: Inputs, host: Host, asker: Asker | None) -> Result:
    workspace, answers_file = inputs.workspace, upstream.answers_file(script.name)
    if host.os == "windows":
        raise Impossible(
            f"`bzconf {script.name}` does not support Windows.", "use the project's own script."
        )
    before = saved.read(workspace, answers_file, script.options, fresh=inputs.fresh)
    before = resolve.forget(before, inputs.unset, script.options)
    sheet = resolve.resolve(script.options, inputs, before, Preset({}), {})
    prober = Prober(host, workspace)
    rc = reader.read(workspace, inputs.env.get("HOME"), (script.rc_file,))
    request = Request(sheet, prober.facts(toolkits=False), rc=rc)
    prover = configure.make_prover(host, request)

    def start(answers: Sheet) -> Draft:
        return Draft(dataclasses.replace(request, sheet=answers), prober, prover)

    if asker:
        for option in script.options:
            sheet = _ask(script, option, sheet, start, asker, inputs)
    script.write(draft := start(sheet))

    lines = rc.around({script.rc_file: as_rc_lines(draft.lines, script.rc_file)})
    problems = lint.findings(lines, script.rc_file, host.os, everywhere=False)
    if not rc.imports(script.rc_file):
        problems = [
            Finding(
                f".bazelrc does not import {script.rc_file}.",
                "run this in that project's checkout.",
            )
        ]
    unused = [
        f"{name}{sheet.credit(name)} is not used in this configuration."
        for name in sheet.options
        if name not in draft.decisions and sheet[name].origin <= Origin.VARIABLE
    ]
    text = local.rc_text(draft.lines, f"bzconf {script.name}")
    return Result(
        script,
        draft.lines,
        list(draft.decisions.values()),
        {**draft.files, script.rc_file: File.of(text)},
        {answers_file: File.of(resolve.to_save(sheet, before, workspace).text(), 0o600)},
        [*(lost.message for lost in sheet.lost), *unused, *draft.warnings],
        problems,
        {name.replace("-", "_"): value for name, value in draft.values.items()},
    )


def _ask(
    script: Script,
    option: Option,
    sheet: Sheet,
    start: Callable[[Sheet], Draft],
    asker: Asker,
    inputs: Inputs,
) -> Sheet:
    """Ask about an option that this run was not given, if the answers so far make it matter."""

    def attempt(answers: Sheet) -> tuple[Draft, BzconfError | None]:
        draft = start(answers)
        try:
            script.write(draft)
        except BzconfError as error:
            return draft, error
        return draft, None

    def accept(reply: str) -> None:
        nonlocal sheet
        answer = (
            Answer(option.parse(reply, inputs.cwd), Origin.FLAG, "your answer") if reply else None
        )
        trial = sheet.having(option.name, answer) if answer else sheet
        error = attempt(trial)[1]
        if error and error.option == option.name:
            raise error
        sheet = trial

    if option.question and sheet[option.name].origin >= Origin.SAVED:
        draft, error = attempt(sheet)
        if option.name in draft.values or (error and (not option.when or sheet[option.when].value)):
            asker.ask(option, draft.values.get(option.name, sheet[option.name].value), accept)
    return sheet
