"""What the project's checks and dependencies came to with one compiler, and the lines for that."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bzconf.base.errors import Impossible
from bzconf.base.paths import PROJECT_FILE
from bzconf.dependencies.dependency import Dependency
from bzconf.dependencies.resolve import Result
from bzconf.engine import configs
from bzconf.engine.records import Contribution, Line, each
from bzconf.engine.request import Trial
from bzconf.engine.selection import Choice, Selection
from bzconf.features.project import (
    awaited,
    checks,
    clashes,
    fallbacks,
    modules,
    need_errors,
    needs,
    options,
    per_config,
    placeholders,
    same_install,
)
from bzconf.features.project.language import Language
from bzconf.features.project.per_config import Differences
from bzconf.features.project.report import Report
from bzconf.toolchain.compiler import Compiler
from bzconf.workspace import settings

_FEATURE = "project"


@dataclass(frozen=True)
class ProjectChoice(Choice):
    checked: Mapping[str, Result] = field(default_factory=dict)
    needed: Mapping[str, Result] = field(default_factory=dict)
    # The settings of the checks that passed and the dependencies that were found, whatever their
    # `when`.
    passed: frozenset[str] = frozenset()
    language: Language = field(default_factory=Language)
    plan: Mapping[str, Any] | None = None  # What the options' lines may name.
    checked_with: Compiler | None = None
    is_guess: bool = False  # `needed` is unproved, and only serves to choose the other compiler.
    differences: Differences = field(default_factory=Differences)  # Of checks, under the configs.

    def prove(self, selection: Selection, trial: Trial) -> Choice:
        # Keep the flags that were added for these results.
        if self.checked_with == selection.compiler:
            return self
        if selection.default:
            return self._with_other_compiler(selection)
        # Everything is proved in the language that the dependencies are likely to need.
        foreseen = needs.foreseen(selection)
        likely = _language(selection, foreseen, self._all_matching(selection))
        if selection.request.is_final and foreseen:
            guess = replace(self, language=likely, needed=foreseen, is_guess=True)
            configs.rehearse_alternative(selection.having(_FEATURE, guess))
        proved = replace(self, language=likely)._with_results(selection)
        language = _language(selection, proved.needed, proved._matching(selection))
        if language != likely:
            proved = replace(self, language=language)._with_results(selection)
        proved._refuse_missing(selection)
        if selection.request.is_final and proved.needed:
            on, whole = proved._matching(selection), selection.having(_FEATURE, proved)
            proved = replace(proved, needed=needs.under_configs(whole, proved.needed, on))
        return replace(proved, plan=proved._plan(selection))

    def _with_other_compiler(self, selection: Selection) -> Choice:
        """The language stays the default's. A compiler that lacks a runtime is refused first."""
        likeliest = needs.of_the_compiler(selection, self.needed)
        likeliest = fallbacks.taken(selection.request, likeliest)
        need_errors.refuse_missing(selection, likeliest, self._matching(selection))
        if self.is_guess:
            return self
        proved = self._with_results(selection)
        proved._refuse_missing(selection)
        return proved

    def prove_configs(self, selection: Selection, trial: Trial) -> Choice:
        if not self.checked:
            return self
        hosts = []
        for host in filter(None, (selection, selection.alternative)):
            choice = host.choices[_FEATURE]
            assert isinstance(choice, ProjectChoice)
            under_setting = _under_setting(host, choice.needed)
            hosts.append(per_config.Host(host, choice.checked, under_setting))
        return replace(self, differences=per_config.find(hosts, self._matching(selection)))

    def _with_results(self, selection: Selection) -> "ProjectChoice":
        project = selection.request.project
        if project.checks or project.needs:
            selection = selection.having(_FEATURE, self)
        needed = fallbacks.taken(selection.request, needs.run(selection, self.needed))
        waiting = fallbacks.waiting_checks(project, needed)
        under_setting = _under_setting(selection, needed)
        checked = checks.run(selection, under_setting, waiting)
        if linking := checks.parties(selection, under_setting):
            parties = needs.parties(selection) | linking
            both = clashes.settled(selection.prove_all, parties, needed | checked)
            needed = fallbacks.taken(selection.request, {name: both[name] for name in needed})
            checked = {name: both[name] for name in checked}
        found = [need.setting for need in project.needs if not needed[need.name].is_missing]
        passed = frozenset([*found, *(name for name in checked if checked[name].dependency)])
        return replace(
            self, checked=checked, needed=needed, passed=passed, checked_with=selection.compiler
        )

    def _matching(self, selection: Selection) -> set[str]:
        return selection.request.matching_settings(selection.before(_FEATURE).settings, self.passed)

    def _all_matching(self, selection: Selection) -> set[str]:
        """The settings that match if every check passes, and every dependency is found."""
        names = frozenset(setting.name for setting in selection.request.project.settings)
        return replace(self, passed=names)._matching(selection)

    def _refuse_missing(self, selection: Selection) -> None:
        request, on = selection.request, self._matching(selection)
        if request.is_final:
            options.refuse_unanswered(request, on)
        need_errors.refuse_missing(selection, self.needed, on)
        for check in request.project.checks:
            if checks.is_required(check, request, on) and self.checked[check.name].is_missing:
                raise Impossible(
                    f"the required check {check.name} fails with {selection.compiler}.",
                    check.help or "install what it needs, or choose another compiler with --cc.",
                    details=[checks.why(self.checked[check.name])],
                )
        if request.project.modules:
            same_install.check(request.project, self.needed, self.checked, on)

    def _plan(self, selection: Selection) -> dict[str, Any] | None:
        request = selection.request
        lines = [line for option in request.project.own_options for line in option.bazelrc]
        if not any(placeholders.may_be_in(line.text) for line in lines):
            return None
        plan = selection.having(_FEATURE, self).to_json()
        for line in lines:
            placeholders.check(line.text, plan, request, f"{PROJECT_FILE}:{line.number}")
        return plan

    def contribute(self, selection: Selection) -> Contribution:
        request, on = selection.request, self._matching(selection)
        results = list(self._result_lines(selection))
        libraries = [*self._libraries(selection), *self.differences.libraries.values()]
        common = Contribution(
            lines=[*self._lines(selection, on), *results, *self.differences.lines(request.project)],
            compiler_flags=[flag for line in results for flag in line.flags],
            packages=[library.package for library in libraries],
            settings=sorted(name for name in on if not request.project.owner(name)),
            tool_paths=[path for one in libraries for path in (*one.paths, *one.linkopts)],
            watched=[path for one in libraries for path in one.files],
            left_out={**need_errors.unfit_configs(self.needed), **self.differences.unusable},
        )
        if not self.checked_with:
            return modules.added_to(common, request.project)
        report = Report(request, self.checked, self.needed, on, self.language)
        warnings = [*options.unmet(request, on), *need_errors.warnings(selection, self.needed, on)]
        to_await = awaited.paths(selection, self.needed, self.checked, on)
        reported = common._replace(
            warnings=warnings if selection.is_complete else [],
            awaited=list(to_await) if selection.is_complete else [],
            decisions=[self.differences.remarked(decision) for decision in report.decisions()],
            summary=list(report.summary()),
            json=report.to_json(),
            found={"python": (report.python.program, "")} if report.python else {},
        )
        return modules.added_to(reported, request.project)

    def _lines(self, selection: Selection, on: set[str]) -> Iterator[Line]:
        request = selection.request
        if selection.default:  # Of the other compiler's lines, only the results are written.
            return
        yield from self.language.lines(selection)
        for option in request.project.own_options:
            flag = request.project.flag("", option.identifier, request.answers[option.key].value)
            yield Line((flag,), f"The option {option.name}.", option.name)
            yield from options.added_lines(option, request, on, self.plan)
        for name, result in self.needed.items() if selection.compiler.cl else ():
            if result.dependency and result.dependency.copts:
                reason = f"Bazel cannot hand these to the users of {name} alone."
                yield Line(each("copt", result.dependency.copts), reason, name)

    def _result_lines(self, selection: Selection) -> Iterator[Line]:
        if not self.checked_with:
            return
        project = selection.request.project
        for check in project.checks:
            result = self.checked[check.name]
            flags = [project.flag("_check_", check.name, checks.spelled(result))]
            if check.links:
                library = result.dependency or self.differences.libraries.get(check.name)
                flags.append(project.flag("_library_", check.name, _label(library)))
            yield Line(tuple(flags), f"What the check {check.name} found.", check.name)
        for need in project.needs:
            result = self.needed[need.name]
            label = need.fallback_target if result.left_to_build else _label(result.dependency)
            flags = [
                project.flag("_check_", need.setting, not result.is_missing),
                project.flag("_library_", need.setting, label),
            ]
            origin = need.fallback if result.left_to_build else result.dependency or "absent"
            yield Line(tuple(flags), f"The dependency {need.name}: {origin}.", need.name)

    def _libraries(self, selection: Selection) -> list[Dependency]:
        linking = {check.name for check in selection.request.project.checks if check.links}
        results = [result for name, result in self.checked.items() if name in linking]
        return [r.dependency for r in (*results, *self.needed.values()) if r.dependency]


def _under_setting(selection: Selection, needed: Mapping[str, Result]) -> dict[str, Dependency]:
    """The library that a check gets, by the setting that its `when` names."""
    found = dict(selection.before(_FEATURE).provided.under_setting)
    for need in selection.request.project.needs:
        if dependency := needed[need.name].dependency:
            found[need.setting] = dependency
    return found


def _language(selection: Selection, needed: Mapping[str, Result], on: set[str]) -> Language:
    language = Language()
    for need in selection.request.project.needs:
        if need.setting in on and (found := needed[need.name].dependency):
            language = language.having(need.name, found, selection)
    return language


def _label(found: Dependency | None) -> str:
    return found.label if found else settings.NOT_FOUND
