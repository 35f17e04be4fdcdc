"""Runs the stages in order: answers, probes, the plan and its proofs, and the text to write."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from bzconf import last_run, summary
from bzconf.answers import builtin, resolve, saved
from bzconf.answers.asker import Asker
from bzconf.answers.resolve import Inputs
from bzconf.answers.saved import Saved
from bzconf.answers.sheet import Sheet
from bzconf.emit import local, package
from bzconf.emit.files import File, Files
from bzconf.plan import cuda
from bzconf.plan.assemble import Plan
from bzconf.plan.request import Request
from bzconf.probe.prober import Prober
from bzconf.project import loader, modules
from bzconf.project.model import Project
from bzconf.prove.prover import Prover
from bzconf.rcfile import lint, reader
from bzconf.remember import remember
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
    repeats_unasked: bool

    @property
    def configuration(self) -> Files:
        return {**self.shared, **self.outputs, **self.rc}

    @property
    def report(self) -> Report:
        plan = self.plan
        return Report(summary.of_plan(plan), self.warnings, plan.to_json(), summary.next_step(plan))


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
    bzlmod = lint.is_on(rc.lines, "enable_bzlmod", facts.machine.os)
    legacy = lint.is_on(rc.lines, "enable_workspace", facts.machine.os)
    rules_cuda = dependencies.in_force(facts.bazel.version, bzlmod, legacy).get("rules_cuda")
    request = Request(sheet, facts, project, fleet, rc, rules_cuda, str(workspace))

    prover = prover_for(request)
    if asker:
        asker.tell("\n".join(summary.of_facts(facts)))
        attempt = partial(search.try_default, prober=prober, prover=prover)
        request = Interview(request, inputs, asker, attempt).run()
    with ThreadPoolExecutor(1) as pool:  # Rendering fills the time spent waiting for compilers.
        rendering = pool.submit(package.files, project, dependencies)
        plan = search.solve(request, prober, prover)

    outputs = _template_outputs(plan, inputs, prober)
    imports = local.imports(workspace, rc, late=plan.late_lines is not None)
    unasked = partial(_resolve, project, Inputs(workspace, inputs.env))
    kept = remember(request.sheet, before, workspace, unasked)
    return Outcome(
        plan,
        shared=local.support_files(plan, dependencies) | rendering.result(),
        outputs=outputs,
        rc=imports | local.rc_files(plan, workspace),
        memory={
            ANSWERS: File.of(kept.saved.text(), 0o600),  # A cache's URL may hold a credential.
            LAST_RUN: File.of(last_run.record(inputs, project.options, outputs).text()),
        },
        warnings=[
            *resolve.strays(project.options, inputs, kept.saved),
            *kept.outranked,
            *plan.warnings,
            *map(str, lint.findings(plan.all_lines, RC, facts.machine.os, everywhere=False)),
        ],
        one_time_warnings=kept.replaced,
        repeats_unasked=kept.repeats_unasked,
    )


def _resolve(project: Project, inputs: Inputs, answers: Saved) -> Sheet:
    return resolve.resolve(project.options, inputs, answers, project.defaults, project.profiles)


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
