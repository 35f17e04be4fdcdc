"""The project's options: which are in force, and the rc lines that they add."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bzconf.answers.answers import Answer, Origin
from bzconf.answers.option import Option, Value, show
from bzconf.base.errors import Malformed, suggest
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine.feature import Feature
from bzconf.engine.records import Contribution, Decision, Line, Row, briefly
from bzconf.engine.request import Request
from bzconf.engine.selection import Choice, Selection
from bzconf.features.options import placeholders
from bzconf.workspace import settings as package
from bzconf.workspace.rc import effective, reader


@dataclass(frozen=True)
class OptionsChoice(Choice):
    plan: Mapping[str, Any] | None = None  # What the options' lines may name, once that is known.
    is_settled: bool = False

    def settle(self, selection: Selection) -> Choice:
        request = selection.request
        if selection.default:
            return self
        if request.is_final:
            refuse_unanswered(request, selection.settings)
        lines = [line for option in request.project.own_options for line in option.bazelrc]
        if not any(placeholders.may_be_in(line.text) for line in lines):
            return OptionsChoice(is_settled=True)
        plan = selection.to_json()
        for line in lines:
            placeholders.check(line.text, plan, request, f"{PROJECT_FILE}:{line.number}")
        return OptionsChoice(plan, is_settled=True)

    def contribute(self, selection: Selection) -> Contribution:
        request, on, own = (
            selection.request,
            selection.settings,
            selection.request.project.own_options,
        )
        lines = []
        for option in () if selection.default else own:
            flag = request.project.flag("", option.identifier, request.answers[option.key].value)
            lines.append(Line((flag,), f"The option {option.name}.", option.name))
            lines += added_lines(option, request, on, self.plan)
            lines += record_of_lines(option, request, on)
        values = {option.identifier: in_force(option, request, on) for option in own}
        shown = [f"{name}={show(v)}" for name, v in values.items() if v not in (None, "")]
        with_lines = [option for option in own if option.bazelrc]
        follows = [rf"--{package.FLAGS}:[a-z].*"] if with_lines else []
        if any(option.when for option in with_lines):
            follows.append("--(config|compilation_mode)=.*")
        stated = [(o.name, o.when, request.answers[o.key], o.default) for o in own]
        return Contribution(
            lines=lines,
            follows=follows,
            warnings=list(request.unmet(stated, on)) if self.is_settled else [],
            decisions=[_decision(option, request, on) for option in own],
            summary=[Row("Options", [briefly(shown, " ", most=12)])],
            json=request.project.in_plan("options", values),
        )


def _decision(option: Option, request: Request, settings: Collection[str]) -> Decision:
    answers = request.answers
    remarks = [lost.message for lost in answers.lost if lost.option == option.key]
    if option.when and option.when not in settings:
        remarks.append(f"not in force: it needs {option.when}")
    answer = answers[option.key]
    return Decision(option.name, show(answer.value), answer.source, tuple(remarks))


def given_lines(request: Request) -> Iterator[Line]:
    on = request.matching_settings([request.facts.machine.os], (), is_partial=True)
    for option in request.project.own_options:
        yield from added_lines(option, request, on, None)


def rc_answers(request: Request) -> Mapping[str, Answer]:
    """The workspace's rc files may set an option through its Bazel flag."""
    project = request.project
    by_flag = {project.flag("", o.identifier, "")[2:-1]: o for o in project.own_options}
    packages = (f"{package.FLAGS}:", *(f"{m.repo}{package.FLAGS}:" for m in project.modules))
    found = {}
    for flag in request.given.applied:
        if not flag.line.number or not flag.name.startswith(packages):
            continue
        if option := by_flag.get(flag.name):
            as_text = option._replace(kind=option.kind.replace("path", "string"))
            try:
                value = as_text.parse(flag.value, request.workspace)
            except Malformed as error:
                raise Malformed(f"{flag.line.place}: {error.cause}", error.fix) from None
            found[option.key] = Answer(value, Origin.RC_FILE, flag.line.place)
        elif ":_" not in flag.name:
            raise Malformed(f"{flag.cited} sets no option.", suggest(flag.name, by_flag))
    return found


def in_force(option: Option, request: Request, settings: Collection[str]) -> Value:
    """The option's value, or false or nothing where its `when` does not hold."""
    if option.when and option.when not in settings:
        return False if option.kind == "bool" else None
    return request.answers[option.key].value


def added_lines(
    option: Option, request: Request, settings: Collection[str], plan: Mapping[str, Any] | None
) -> Iterator[Line]:
    """Until there is a `plan`, a line that may name a text of it is left out."""
    value = in_force(option, request, settings)
    if value is False or value in (None, ""):
        return
    text = str(value).lower() if isinstance(value, bool) else str(value)
    for choice, source, number in option.bazelrc:
        if choice not in (None, value) or (plan is None and placeholders.may_be_in(source)):
            continue
        place = f"{PROJECT_FILE}:{number}"
        for line in reader.parse(source, ""):
            words = [word for flag in effective.flags_in([line]) for word in flag.words]
            yield Line(
                tuple(placeholders.fill(word, text, plan or {}, place) for word in words),
                f"Added by {option.name}.",
                option.name,
                line.config,
                line.command,
                source=f"the option {option.name} at {place}",
            )


def record_of_lines(option: Option, request: Request, settings: Collection[str]) -> Iterator[Line]:
    """Tells the build the value that an option's lines are for, so that it stops at another."""
    if option.bazelrc:
        value = in_force(option, request, settings)
        text = "" if value is False or value is None else value
        flag = request.project.flag("_lines_", option.identifier, text)
        yield Line((flag,), f"What the lines of {option.name} are for.", option.name)


def refuse_unanswered(request: Request, settings: Collection[str]) -> None:
    missing = [
        option
        for option in request.project.own_options
        if option.required
        and (not option.when or option.when in settings)
        and (not request.answers.stated(option.key) or request.answers[option.key].value == "")
    ]
    if missing:
        ways = [" or set ".join([f"pass {o.flag}", *o.variables[-1:]]) for o in missing]
        raise Malformed(
            f"the project requires a value for {', '.join(option.name for option in missing)}.",
            "; ".join(ways) + ".",
            details=[f"{option.name}: {option.help}" for option in missing if option.help],
            option=missing[0].name,
        )


FEATURE = Feature(lambda trial: [OptionsChoice()], given_lines, rc_answers)
