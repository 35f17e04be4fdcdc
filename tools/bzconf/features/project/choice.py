"""What the project's checks and dependencies came to with one compiler, and the lines for that."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bzconf.answers.option import Value
from bzconf.base.errors import Impossible
from bzconf.base.paths import PROJECT_FILE
from bzconf.dependencies.dependency import Dependency
from bzconf.dependencies.resolve import Result
from bzconf.engine.feature import Choice
from bzconf.engine.records import Decision, Line, Row, each
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.project import checks, needs, options, placeholders, searching
from bzconf.features.project.language import Language
from bzconf.features.project.report import Report
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.compiler import Compiler
from bzconf.workspace import settings

_FEATURE = "project"


@dataclass(frozen=True)
class ProjectChoice(Choice):
    checked: Mapping[str, Result] = field(default_factory=dict)
    needed: Mapping[str, Result] = field(default_factory=dict)
    passed: frozenset[str] = frozenset()  # The settings of those two that hold, `when` aside.
    language: Language = field(default_factory=Language)
    plan: Mapping[str, Any] | None = None  # What the options' lines may name.
    checked_with: Compiler | None = None

    def prove(self, trial: Trial, selection: Selection) -> Choice:
        if self.checked_with == selection.compiler:  # The flags that waited for them stay.
            return self
        if selection.default:  # The flags of the language cannot change with the compiler.
            # A compiler that lacks its own runtime is refused before all the rest is proved.
            likeliest = needs.of_the_compiler(trial, selection, self.needed)
            replace(self, needed=likeliest)._refuse_missing(trial, selection)
            proved = self._with_results(trial, selection)
            proved._refuse_missing(trial, selection)
            return proved
        # Everything is proved in the language that the dependencies are likely to need.
        likely = _language(selection, needs.foreseen(selection), self._all_matching(selection))
        proved = replace(self, language=likely)._with_results(trial, selection)
        language = _language(selection, proved.needed, proved._matching(selection))
        if language != likely:
            proved = replace(self, language=language)._with_results(trial, selection)
        proved._refuse_missing(trial, selection)
        return replace(proved, plan=proved._plan(selection.having(_FEATURE, proved)))

    def _with_results(self, trial: Trial, selection: Selection) -> "ProjectChoice":
        selection = selection.having(_FEATURE, self)
        needed = needs.run(trial, selection, self.needed)
        found = {
            n.setting: d for n in trial.request.project.needs if (d := needed[n.name].dependency)
        }
        offered = {s: d for c in selection.before(self) for s, d in c.offer().under_setting.items()}
        checked = checks.run(trial, selection, offered | found)
        passed = frozenset([*found, *(name for name in checked if checked[name].dependency)])
        return replace(
            self, checked=checked, needed=needed, passed=passed, checked_with=selection.compiler
        )

    def _all_matching(self, selection: Selection) -> set[str]:
        """The settings that match if every check passes, and every dependency is found."""
        names = frozenset(setting.name for setting in selection.request.project.settings)
        return replace(self, passed=names)._matching(selection)

    def _refuse_missing(self, trial: Trial, selection: Selection) -> None:
        request, on = trial.request, self._matching(selection)
        if trial.wants_configs:  # A person is still to be asked.
            options.refuse_unanswered(request, on)
        needs.refuse_missing(selection, self.needed, on)
        for check in request.project.checks:
            is_required = check.required or (
                check.links and searching.wish(request, check.name).value
            )
            if (
                is_required
                and check.name not in self.passed
                and (not check.when or check.when in on)
            ):
                raise Impossible(
                    f"the required check {check.name} fails with {selection.compiler}.",
                    check.help or "install what it needs, or choose another compiler with --cc.",
                    details=[checks.why(self.checked[check.name])],
                )

    def _plan(self, selection: Selection) -> dict[str, Any] | None:
        request = selection.request
        lines = [line for option in request.project.own_options for line in option.bazelrc]
        if not any(placeholders.may_be_in(line.text) for line in lines):
            return None
        plan = selection.to_json()
        for line in lines:
            placeholders.check(line.text, plan, request, f"{PROJECT_FILE}:{line.number}")
        return plan

    def _matching(self, selection: Selection) -> set[str]:
        builtin = [name for choice in selection.before(self) for name in choice.settings(selection)]
        return options.matching_settings(selection.request, builtin, self.passed)

    def settings(self, selection: Selection) -> Iterable[str]:
        return self._matching(selection)

    def lines(self, selection: Selection) -> Iterator[Line]:
        request, on = selection.request, self._matching(selection)
        yield from self.language.lines(selection)
        for option in request.project.own_options:
            flag = settings.flag(option.identifier, request.answers[option.key].value)
            yield Line((flag,), f"The option {option.name}. {option.help}", option.name)
            yield from options.added_lines(option, request, on, self.plan)
        yield from self._result_lines(selection)
        for name, result in self.needed.items() if selection.compiler.cl else ():
            if result.dependency and result.dependency.copts:
                reason = f"Bazel cannot hand these to the users of {name} alone."
                yield Line(each("copt", result.dependency.copts), reason, name)

    def compiler_flags(self, selection: Selection) -> Iterable[str]:
        return [flag for line in self._result_lines(selection) for flag in line.flags]

    def _result_lines(self, selection: Selection) -> Iterator[Line]:
        if not self.checked_with:
            return
        for check in selection.request.project.checks:
            flags = _flags(check.name, self.checked[check.name].dependency, has_label=check.links)
            yield Line(flags, f"What the check {check.name} found.", check.name)
        for need in selection.request.project.needs:
            found = self.needed[need.name].dependency
            reason = f"The dependency {need.name}: {found or 'absent'}."
            yield Line(_flags(need.setting, found, has_label=True), reason, need.name)

    def _libraries(self, selection: Selection) -> Iterator[Dependency]:
        linking = {check.name for check in selection.request.project.checks if check.links}
        results = [
            *(r for name, r in self.checked.items() if name in linking),
            *self.needed.values(),
        ]
        return (result.dependency for result in results if result.dependency)

    def packages(self, selection: Selection) -> Iterator[MachinePackage]:
        other = selection.alternative.choices.values() if selection.alternative else ()
        for choice in (self, *(c for c in other if isinstance(c, ProjectChoice))):
            yield from (library.package for library in choice._libraries(selection))

    def tool_paths(self, selection: Selection) -> Iterator[str]:
        for library in self._libraries(selection):
            yield from (*library.paths, *library.linkopts)

    def warnings(self, selection: Selection) -> Iterable[str]:
        return options.unmet(selection.request, self._matching(selection))

    def _report(self, selection: Selection) -> Report:
        on = self._matching(selection)
        return Report(selection.request, self.checked, self.needed, on, self.language)

    def decisions(self, selection: Selection) -> Iterable[Decision]:
        return self._report(selection).decisions()

    def to_json(self, selection: Selection) -> dict[str, Any]:
        return self._report(selection).to_json()

    def summary(self, selection: Selection) -> Iterable[Row]:
        return self._report(selection).summary()

    def found(self, selection: Selection) -> Mapping[str, tuple[Value, str]]:
        python = self._report(selection).python
        return {"python": (python.program, "")} if python else {}


def _language(selection: Selection, needed: Mapping[str, Result], on: set[str]) -> Language:
    language = Language()
    for need in selection.request.project.needs:
        if need.setting in on and (found := needed[need.name].dependency):
            language = language.having(need.name, found, selection)
    return language


def _flags(setting: str, found: Dependency | None, *, has_label: bool) -> tuple[str, ...]:
    flags = [settings.flag(f"_check_{setting}", bool(found))]
    if has_label:
        flags.append(
            settings.flag(f"_library_{setting}", found.label if found else settings.NOT_FOUND)
        )
    return tuple(flags)
