"""Runs the stages in order: answers, probes, the plan and its proofs, and the text to write."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bzconf import last_run, summary
from bzconf.answers import builtin, resolve, saved
from bzconf.answers.asker import Asker
from bzconf.answers.resolve import Inputs
from bzconf.answers.saved import Saved
from bzconf.answers.sheet import Lost, Origin, Sheet
from bzconf.emit import local, package
from bzconf.emit.files import File, Files
from bzconf.plan import cuda
from bzconf.plan.assemble import Plan, as_rc_lines
from bzconf.plan.request import Request
from bzconf.probe.prober import Prober
from bzconf.project import loader, modules
from bzconf.project.model import Project
from bzconf.prove.prover import Prover
from bzconf.rcfile import lint, reader
from bzconf.rcfile.reader import RcLine
from bzconf.solve import search
from bzconf.solve.interview import Interview
from bzconf.stamp import Report
from bzconf.workspace import ANSWERS, LAST_RUN, LATE_RC, PROJECT_FILE, RC


@dataclass(frozen=True)
class Outcome:
    """The files come in groups, since a build under another profile writes only some."""

    plan: Plan
    shared: Files  # The committed package, and what any rc file points to.
    outputs: Files  # Of the project's templates.
    rc: Files
    memory: Files  # What the next run starts from.
    warnings: list[str]
    one_time_warnings: list[str]
    repeats_unasked: bool  # A run with no arguments would give the same, and say the same.

    @property
    def configuration(self) -> Files:
        return {**self.shared, **self.outputs, **self.rc}

    @property
    def report(self) -> Report:
        plan = self.plan
        return Report(summary.of_plan(plan), self.warnings, plan.to_json(), summary.next_step(plan))

    @property
    def all_lines(self) -> list[RcLine]:
        """Every line that Bazel reads once this is written."""
        late = as_rc_lines(self.plan.late_lines or (), LATE_RC)
        rc = self.plan.request.rc
        lines = rc.around(
            {RC: as_rc_lines(self.plan.lines)} | ({LATE_RC: late} if rc.imports(LATE_RC) else {})
        )
        return lines if rc.imports(LATE_RC) else lines + late


def run(
    inputs: Inputs, prober: Prober, prover_for: Callable[[Request], Prover], asker: Asker | None
) -> Outcome:
    workspace, watch = inputs.workspace, prober.host.cache.watch
    watch([workspace / PROJECT_FILE])
    project, dependencies = loader.load(workspace), modules.read(workspace)
    rc = reader.read(workspace, inputs.env.get("HOME"), (RC, LATE_RC))
    watch([*dependencies.paths, *rc.paths])
    package.check_is_ours(workspace)
    before = saved.read(workspace, ANSWERS, builtin.OPTIONS, fresh=inputs.fresh)
    before = resolve.forget(before, inputs.unset, project.options)
    sheet = _resolve(project, inputs, before)

    fleet = tuple(map(prober.machine, sheet.words("machine")))
    facts = prober.facts(toolkits=bool(asker) or cuda.intent(sheet, False) != cuda.Intent.OFF)
    switches = (
        lint.is_on(rc.lines, f"enable_{n}", facts.machine.os) for n in ("bzlmod", "workspace")
    )
    repos = dependencies.in_force(facts.bazel.version, *switches)
    request = Request(sheet, facts, project, fleet, rc, repos.get("rules_cuda"), str(workspace))
    prover = prover_for(request)
    if asker:
        asker.tell("\n".join(summary.of_facts(facts)))
        request = Interview(
            request, inputs, asker, lambda r: search.try_default(r, prober, prover)
        ).run()
    with ThreadPoolExecutor(1) as pool:  # Rendering fills the time spent waiting for compilers.
        rendering = pool.submit(package.files, project, dependencies)
        plan = search.solve(request, prober, prover)

    outputs = _template_outputs(plan, inputs, prober)
    kept, lost = _to_keep(request.sheet, before, inputs)
    again = _resolve(project, Inputs(workspace, inputs.env), kept)
    outcome = Outcome(
        plan,
        shared={**local.support_files(plan, dependencies), **rendering.result()},
        outputs=outputs,
        rc=local.imports(workspace, rc, late=plan.late_lines is not None)
        | local.rc_files(plan, workspace),
        memory={
            ANSWERS: File.of(kept.text(), 0o600),  # A cache's URL may hold a credential.
            LAST_RUN: File.of(last_run.record(inputs, project.options, outputs).text()),
        },
        warnings=[*resolve.strays(project.options, inputs, kept)],
        one_time_warnings=[item.message for item in lost if item.origin == Origin.SAVED],
        repeats_unasked=_values(again) == _values(request.sheet)
        and {i.option for i in again.lost} == {i.option for i in lost if i.origin != Origin.SAVED},
    )
    outcome.warnings.extend(item.message for item in lost if item.origin != Origin.SAVED)
    outcome.warnings.extend(plan.warnings)
    findings = [
        *lint.overridden(outcome.all_lines, (RC,), facts.machine.os),
        *lint.undefined_configs(outcome.all_lines, everywhere=False),
        *lint.native_in_shared_cache(outcome.all_lines),
    ]
    outcome.warnings.extend(f"{finding.cause} Fix: {finding.fix}" for finding in findings)
    return outcome


def _resolve(project: Project, inputs: Inputs, answers: Saved) -> Sheet:
    return resolve.resolve(project.options, inputs, answers, project.defaults, project.profiles)


def _values(sheet: Sheet) -> object:
    return [sheet[name].value for name in sheet.options], cuda.intent(sheet, False), sheet.profile


def _to_keep(sheet: Sheet, before: Saved, inputs: Inputs) -> tuple[Saved, list[Lost]]:
    """The answers to save, and the stated values that lost, with CUDA's switch among them."""
    kept, lost, switch = (
        resolve.to_save(sheet, before, inputs.workspace),
        list(sheet.lost),
        sheet["cuda"],
    )
    if (
        switch.value is False
        and switch.origin < Origin.AMBIENT
        and (name := cuda.switched_on_by(sheet))
    ):
        message = f"cuda is yes (from {sheet[name].source}), not no (from {switch.source})."
        return kept.without(["cuda"]), [*lost, Lost("cuda", switch.origin, message)]
    if (
        switch.value is False and switch.origin == Origin.PROFILE
    ):  # They would outrank it next time.
        kept = kept.without(cuda.VALUES)
    return kept, lost


def _template_outputs(plan: Plan, inputs: Inputs, prober: Prober) -> Files:
    if not (templates := plan.request.project.templates):
        return {}
    from bzconf.emit import project_templates

    before = last_run.read(inputs.workspace)
    return project_templates.files(
        inputs.workspace,
        templates,
        plan.to_json(),
        before.outputs if before else (),
        prober.host.cache.watch,
    )
