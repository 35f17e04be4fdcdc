"""The project's options and checks as a feature."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bzconf.answers.answers import Answer, Origin
from bzconf.answers.option import show
from bzconf.base.errors import Impossible, Malformed, suggest
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine.feature import Choice, Planner
from bzconf.engine.records import Decision, Line, Row
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.project import checks, options
from bzconf.features.project.checks import CheckResult
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.compiler import Compiler
from bzconf.workspace import settings


@dataclass(frozen=True)
class ProjectChoice(Choice):
    results: Mapping[str, CheckResult] = field(default_factory=dict)
    checked_with: Compiler | None = None

    def prove(self, trial: Trial, selection: Selection) -> Choice:
        project = trial.request.project
        if self.checked_with == selection.compiler:  # The flags that waited for them stay.
            return self
        results = checks.run(trial, selection, project.checks)
        checked = replace(self, results=results, checked_with=selection.compiler)
        on = checked._matching(selection)
        for check in project.checks:
            result = results[check.name]
            if check.required and not result.found and (not check.when or check.when in on):
                raise Impossible(
                    f"the required check {check.name} fails with {selection.compiler}.",
                    check.help or "install what it needs, or choose another compiler with --cc.",
                    details=[result.message],
                )
        return checked

    def _matching(self, selection: Selection) -> set[str]:
        builtin = [name for choice in selection.before(self) for name in choice.settings(selection)]
        passed = [name for name, result in self.results.items() if result.found]
        return options.matching_settings(selection.request, builtin, passed)

    def settings(self, selection: Selection) -> Iterable[str]:
        return self._matching(selection)

    def lines(self, selection: Selection) -> Iterator[Line]:
        request, on = selection.request, self._matching(selection)
        for option in request.project.own_options:
            flag = settings.flag(option.identifier, request.answers[option.key].value)
            yield Line((flag,), f"The option {option.name}. {option.help}", option.name)
            yield from options.added_lines(option, request, on)
        for name, flags in self._check_flags(selection).items():
            yield Line(flags, f"What the check {name} found.", name)

    def compiler_flags(self, selection: Selection) -> Iterable[str]:
        return [flag for flags in self._check_flags(selection).values() for flag in flags]

    def _check_flags(self, selection: Selection) -> dict[str, tuple[str, ...]]:
        found = {}
        for check in selection.request.project.checks:
            if result := self.results.get(check.name):
                flags = [settings.flag(f"_check_{check.name}", result.found)]
                if check.links:
                    label = result.library.label if result.library else settings.NOT_FOUND
                    flags.append(settings.flag(f"_library_{check.name}", label))
                found[check.name] = tuple(flags)
        return found

    def packages(self, selection: Selection) -> Iterator[MachinePackage]:
        other = selection.alternative.choices.values() if selection.alternative else ()
        for choice in (self, *(c for c in other if isinstance(c, ProjectChoice))):
            yield from (r.library.package for r in choice.results.values() if r.library)

    def tool_paths(self, selection: Selection) -> Iterator[str]:
        for library in filter(None, (result.library for result in self.results.values())):
            yield from library.links.values()
            yield from (flag.removeprefix("-L") for flag in library.linkopts)

    def warnings(self, selection: Selection) -> Iterable[str]:
        return options.unmet(selection.request, self._matching(selection))

    def decisions(self, selection: Selection) -> Iterator[Decision]:
        answers, on = selection.request.answers, self._matching(selection)
        for option in selection.request.project.own_options:
            answer = answers[option.key]
            remarks = [lost.message for lost in answers.lost if lost.option == option.key]
            if option.when and option.when not in on:
                remarks.append(f"not in force: it needs {option.when}")
            yield Decision(option.name, show(answer.value), answer.source, tuple(remarks))
        for name, result in self.results.items():
            why = (result.message,) if result.message else ()
            yield Decision(name, show(name in on), f"a check of {PROJECT_FILE}", why)

    def to_json(self, selection: Selection) -> dict[str, Any]:
        request, on = selection.request, self._matching(selection)
        own = request.project.own_options
        return {
            "options": {option.identifier: options.in_force(option, request, on) for option in own},
            "checks": {check.name: check.name in on for check in request.project.checks},
        }

    def summary(self, selection: Selection) -> Iterator[Row]:
        for kind, values in self.to_json(selection).items():
            shown = (f"{n}={show(value)}" for n, value in values.items() if value not in (None, ""))
            yield Row(kind.title(), [" ".join(shown)])


class ProjectPlanner(Planner):
    def given_lines(self, request: Request) -> Iterator[Line]:
        on = options.matching_settings(request, [request.facts.machine.os], ())
        for option in request.project.own_options:
            yield from options.added_lines(option, request, on)

    def rc_answers(self, request: Request) -> Mapping[str, Answer]:
        """The workspace's rc files may set an option through its Bazel flag."""
        by_flag = {f"{settings.FLAGS}:{o.identifier}": o for o in request.project.own_options}
        found = {}
        for flag in request.given.applied:
            if not flag.line.number or not flag.name.startswith(f"{settings.FLAGS}:"):
                continue
            if option := by_flag.get(flag.name):
                try:
                    value = option._replace(kind=option.kind.replace("path", "string")).parse(
                        flag.value, request.workspace
                    )
                except Malformed as error:
                    raise Malformed(f"{flag.line.place}: {error.cause}", error.fix) from None
                found[option.key] = Answer(value, Origin.RC_FILE, flag.line.place)
            elif ":_" not in flag.name:
                raise Malformed(f"{flag.cited} sets no option.", suggest(flag.name, by_flag))
        return found

    def candidates(self, trial: Trial) -> Sequence[Choice]:
        return [ProjectChoice()]


PLANNER = ProjectPlanner()
