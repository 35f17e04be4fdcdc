"""Runs the stages in order: the workspace, answers, the search, and the text to write."""

import dataclasses
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bzconf import features
from bzconf.answers import resolve
from bzconf.answers.answers import Answers, Origin
from bzconf.answers.resolve import Inputs
from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.paths import ANSWERS, LAST_RUN, LATE_RC, RC
from bzconf.commands import environments, replay
from bzconf.commands.remember import remember
from bzconf.emit import local, package
from bzconf.engine import records, search, workspace_answers
from bzconf.engine.detector import Detector
from bzconf.engine.feature import Features
from bzconf.engine.plan import Plan
from bzconf.engine.request import Request
from bzconf.features.cpu import target as cpu_target
from bzconf.machine import snapshot
from bzconf.state import last_run, saved
from bzconf.state.files import File, Files
from bzconf.state.saved import Saved
from bzconf.state.stamp import Report
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.provers import Provers
from bzconf.workspace import hook, modules
from bzconf.workspace.modules import Modules
from bzconf.workspace.project import loader
from bzconf.workspace.project.model import Project
from bzconf.workspace.rc import effective, reader
from bzconf.workspace.rc.reader import RcFiles

if TYPE_CHECKING:
    from bzconf.answers.dialogue import Dialogue


class Outcome(NamedTuple):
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
        next_step = "bazel build //..."
        if not plan.request.facts.bazel.path:
            next_step = f"install Bazel, then {next_step}"
        return Report(records.as_lines(plan.summary), self.warnings, plan.to_json(), next_step)


def _in_force(detector: Detector, rc: RcFiles, found: Modules) -> tuple[FlagsInForce, Modules]:
    """The workspace's own flags, and the module files that Bazel reads under them."""
    bazel = detector.facts().bazel
    flags = FlagsInForce(tuple(effective.flags_in(rc.all_lines)), detector.host, bazel)
    if found.paths:
        enabled = (flags.is_on(name) for name in ("enable_bzlmod", "enable_workspace"))
        found = found.in_force(bazel.version, *enabled)
    return flags, found


def _with_modules(own: Project, inputs: Inputs, detector: Detector, found: Modules) -> Project:
    from bzconf.commands import module_graph

    rc = reader.read(inputs.workspace, detector.host, detector.facts().bazel, (RC, LATE_RC))
    listed = module_graph.read(own, inputs.workspace, *_in_force(detector, rc, found))
    return loader.load(inputs.workspace, features.builtins(), inputs.unwritten, listed)


def make_request(
    answers: Answers,
    detector: Detector,
    workspace: Path,
    rc: RcFiles,
    found: Modules,
    project: Project | None = None,
    *,
    has_hook: bool = False,
) -> Request:
    host, facts = detector.host, detector.facts()
    flags, found = _in_force(detector, rc, found)
    wanted = answers.text("proof") or None
    paths = answers.words("machine")
    host.cache.watch(paths)
    return Request(
        declarations=features.declarations(),
        answers=answers,
        facts=facts,
        host=host,
        compilers=detector.compilers,
        provers=Provers(wanted, host, flags, workspace, found, facts.resources.cpus),
        workspace=workspace,
        given=flags,
        fleet=tuple(snapshot.read_machine(Path(path), detector.hardware) for path in paths),
        project=project or Project(),
        has_hook=has_hook,
        rc=rc,
        modules=found,
    )


def run(inputs: Inputs, own: Project, detector: Detector, asker: "Dialogue | None") -> Outcome:
    """`own` is the workspace's project, without its modules."""
    workspace, host = inputs.workspace, detector.host
    found = modules.read(workspace, inputs.unwritten)
    host.cache.watch(found.paths)
    package.refuse_to_downgrade(workspace)
    project = _with_modules(own, inputs, detector, found) if own.listed else own
    before = saved.read(workspace, ANSWERS, fresh=inputs.fresh)
    before = resolve.forget(before, inputs.unset, project.options)
    stated = environments.without_system_tools(inputs, host)
    answers, in_use = _resolve(project, stated, before), features.load(project)

    rc = reader.read(workspace, host, detector.facts().bazel, (RC, LATE_RC), inputs.passed)
    has_hook = hook.will_run(host, workspace, inputs.unwritten)
    request = make_request(answers, detector, workspace, rc, found, project, has_hook=has_hook)
    if asker:
        request = _interview(
            _for_family(request, in_use, stated, before), in_use, inputs, detector, asker
        )
        request = dataclasses.replace(request, project=project)  # The family may have changed.
    request = _for_family(request, in_use, stated, before)
    added_configs = _added_configs(request, inputs)
    package_files = process.once(lambda: package.files(workspace, own, found))
    process.start(package_files)  # This goes on while the compiler runs.
    plan = search.solve(request, in_use, added_configs)
    _refuse_absent_configs(plan, inputs)

    outputs = _template_outputs(plan)
    unasked = partial(
        _resolve, request.project, Inputs(workspace, stated.env, accepted=stated.accepted)
    )
    kept = remember(request.answers, before, workspace, unasked)
    record = replay.record(inputs, project.options, outputs, plan.to_json(), added_configs)
    is_as_before = not (inputs.fresh or inputs.unset or _has_new_answers(request.answers, before))
    changes = replay.changes(last_run.read(workspace), record) if is_as_before else ()
    return Outcome(
        plan,
        shared=local.support_files(plan) | package_files(),
        outputs=outputs,
        rc=local.imports(workspace, rc, late=plan.needs_late_import) | local.rc_files(plan),
        memory={
            ANSWERS: File.of(kept.saved.text(), 0o600),  # A cache's URL may hold a credential.
            LAST_RUN: File.of(record.text(), 0o600),
        },
        warnings=[
            *resolve.strays(project.options, inputs, kept.saved),
            *kept.outranked,
            *plan.warnings,
        ],
        one_time_warnings=[*package.upgrade_note(workspace), *kept.replaced, *changes],
        repeats_unasked=kept.repeats_unasked,
    )


def _interview(
    request: Request, in_use: Features, inputs: Inputs, detector: Detector, asker: "Dialogue"
) -> Request:
    from bzconf.commands.detect import Detected
    from bzconf.engine.interview import Interview

    asker.tell("\n".join(Detected(detector, request.facts).lines()))
    interview = partial(Interview, request, in_use, inputs.cwd)
    answered = asker.hold(lambda dialogue: interview(dialogue).run(), request.project.options)
    asker.tell("\nProving the configuration...")
    return answered


def _resolve(project: Project, inputs: Inputs, answers: Saved) -> Answers:
    return resolve.resolve(project.options, inputs, answers, project.defaults, project.profiles)


def _for_family(request: Request, in_use: Features, inputs: Inputs, before: Saved) -> Request:
    """Settle the defaults that go by the family of the CPU that is built for."""
    project = request.project
    if not project.goes_by_family:
        return request
    typed = {
        k: answer for k, answer in request.answers.given.items() if answer.origin == Origin.FLAG
    }

    def under(settled: Project) -> Request:
        answers = _resolve(settled, inputs, before)
        answers = dataclasses.replace(answers, given=answers.given | typed)
        return dataclasses.replace(request, answers=answers, project=settled)

    try:
        family = cpu_target.choose(workspace_answers.adopt(under(project), in_use)).family
    except Impossible:  # The search will say so, or ask for another answer.
        family = request.facts.machine.cpu.family
    return under(project.for_family(family))


def _added_configs(request: Request, inputs: Inputs) -> list[str]:
    """Those that this build names, and those that earlier ones named since the offer was given."""
    before = last_run.read(inputs.workspace)
    starts_again = inputs.fresh or "offer" in inputs.unset or "offer" in inputs.flags
    names = {*inputs.configs, *(before.added_configs if before and not starts_again else ())}
    return [name for name in request.config_names if name in names]


def _refuse_absent_configs(plan: Plan, inputs: Inputs) -> None:
    for name in inputs.configs:
        if name in plan.undefined_configs:
            raise Impossible(
                f"--config={name} cannot be used here: {plan.left_out[name].rstrip('.')}.",
                "build without that config, or remove the cause.",
            )


def _has_new_answers(answers: Answers, before: Saved) -> bool:
    is_given_now = any(answer.origin == Origin.FLAG for answer in answers.given.values())
    return is_given_now or answers.profile != before.profile


def _template_outputs(plan: Plan) -> Files:
    request = plan.request
    if not request.project.templates:
        return {}
    from bzconf.emit import project_templates

    before = last_run.read(request.workspace)
    return project_templates.files(
        request.workspace,
        request.project.templates,
        plan.to_json(),
        before.outputs if before else (),
        request.host.cache.watch,
    )
