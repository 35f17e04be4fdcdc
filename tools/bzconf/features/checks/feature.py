"""The project's checks as a feature: their answers, the lines for those, and the report."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from bzconf.answers.option import show
from bzconf.base.errors import Impossible
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine.feature import Feature
from bzconf.engine.records import Contribution, Decision, Line, Row
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Choice, Selection
from bzconf.features.checks import answers, per_config, proved_flags
from bzconf.features.checks.cases import SKIPPED, Case, CheckResult
from bzconf.features.checks.per_config import Differences
from bzconf.workspace.project import conditions
from bzconf.workspace.project.model import Check
from bzconf.workspace.settings import SYSTEMS


@dataclass(frozen=True)
class ChecksChoice(Choice):
    found: Mapping[str, CheckResult] = field(default_factory=dict)
    asked_with: object = None  # The compiler and the flags that `found` is for.
    differences: Differences = field(default_factory=Differences)

    @property
    def passed(self) -> frozenset[str]:
        return frozenset(
            name if one.passed else f"!{name}"
            for name, one in self.found.items()
            if one.value is not None
        )

    def prove(self, selection: Selection, trial: Trial) -> Choice:
        """An option's lines may follow from the answers, so they are no reason to ask again."""
        project = selection.request.project
        options = {option.name for option in project.own_options}
        flags = [f.words for f in selection.flags.given_to_tools() if f.line.option not in options]
        if self.asked_with == (selection.compiler, flags):
            return self
        found = _left_to_build(selection) | _of_other_systems(selection)
        before = self.passed if selection.default else ()
        cases = [Case(c, (), c.name in before) for c in project.checks if c.name not in found]
        for case, one in zip(cases, answers.ask(selection, cases), strict=True):
            found[case.check.name] = one
        return ChecksChoice(found, (selection.compiler, flags))

    def settle(self, selection: Selection) -> Choice:
        for check in selection.request.project.checks:
            one = self.found[check.name]
            if one.value is False and check.is_required_under(selection.settings):
                raise Impossible(
                    f"the required check {check.name} fails with {selection.compiler}.",
                    check.help or "install what it needs, or choose another compiler with --cc.",
                    details=[one.why_not],
                )
        return self

    def prove_configs(self, selection: Selection, trial: Trial) -> Choice:
        results = []
        for one in filter(None, (selection, selection.alternative)):
            choice = one.choices["checks"]
            assert isinstance(choice, ChecksChoice)
            results.append(per_config.Answered(one, choice.found))
        return replace(self, differences=per_config.find(results))

    def contribute(self, selection: Selection) -> Contribution:
        request, project = selection.request, selection.request.project
        results = [
            Line((project.flag("_check_", name, one.spelled),), f"The check {name}.", name)
            for name, one in self.found.items()
        ]
        values = self._values(selection) if self.found else {}
        shown = {name: "in-build" if v is None else show(v) for name, v in values.items()}
        return Contribution(
            lines=[*results, *self.differences.lines(project), *proved_flags.lines(request)],
            compiler_flags=[flag for line in results for flag in line.flags],
            mirror=partial(proved_flags.beside, project),
            follows=list(_followed(request)),
            awaited=list(self._awaited(selection)) if selection.is_complete else [],
            left_out=self.differences.unusable,
            decisions=[
                self._decision(selection, c, shown[c.name]) for c in project.checks if shown
            ],
            summary=[Row("Checks", [_summary(shown)])],
            json=project.in_plan("checks", values),
        )

    def _values(self, selection: Selection) -> dict[str, bool | int | None]:
        """Each answer, given the check's `when`."""
        project = selection.request.project
        checks = {check.name: check for check in project.checks}
        values: dict[str, bool | int | None] = {}

        def matches(name: str) -> bool | None:
            return None if values.get(name, False) is None else name in selection.settings

        for check in filter(None, (checks.get(setting.name) for setting in project.settings)):
            is_skipped = check.when and conditions.of(check.when).holds(matches) is False
            values[check.name] = False if is_skipped else self.found[check.name].value
        return {name: values[name] for name in checks}

    def _decision(self, selection: Selection, check: Check, shown: str) -> Decision:
        found = self.found[check.name]
        remarks = [found.why_not, *self.differences.remarks(check.name)]
        if found.library:
            remarks.append(f"it needs the library {found.library}")
        if check.when and check.when not in selection.settings and shown != "in-build":
            when = f"`{check.when}`" if conditions.of(check.when).operator else check.when
            remarks = [f"it is skipped: it needs {when}, which does not hold"]
        source = f"a check of {PROJECT_FILE}"
        return Decision(check.name, shown, source, tuple(filter(None, remarks)))

    def _awaited(self, selection: Selection) -> Iterator[str]:
        """The headers whose arrival might pass a check."""
        for check in selection.request.project.checks:
            if self.found[check.name].value is False and check.when in (None, *selection.settings):
                for folder in selection.compiler.include_dirs:
                    yield from (os.path.join(folder, header) for header in check.headers[:1])


_MOST_SHOWN = 12


def _summary(shown: Mapping[str, str]) -> str:
    if len(shown) <= _MOST_SHOWN:
        return " ".join(f"{name}={text}" for name, text in shown.items())
    failed = sum(text == "no" for text in shown.values())
    return f"{len(shown) - failed} pass and {failed} do not; `bzconf explain` has each"


def _left_to_build(selection: Selection) -> dict[str, CheckResult]:
    """The checks whose `when` leads to a library that is not built yet."""
    project, waiting, found = selection.request.project, dict(selection.provided.from_source), {}
    checks = {check.name: check for check in project.checks}
    for setting in project.settings:  # Each comes after its condition.
        check = checks.get(setting.name)
        named = conditions.names_in(check.when) if check else ()
        if check and (library := next(filter(None, map(waiting.get, named)), None)):
            waiting[check.name] = library
            found[check.name] = CheckResult(
                None, f"the build answers it, once it has built {library}"
            )
    return found


def _of_other_systems(selection: Selection) -> dict[str, CheckResult]:
    """Any other check is asked whatever its `when`, which a config or a flag may yet make hold."""
    project = selection.request.project
    systems = set(SYSTEMS).difference(setting.name for setting in project.settings)
    matches = {name: name in selection.settings for name in systems}
    return {
        check.name: CheckResult(False, stage=SKIPPED)
        for check in project.checks
        if check.when and conditions.of(check.when).holds(matches.get) is False
    }


def _followed(request: Request) -> Iterator[str]:
    yield r"--(host_)?((c|cxx|conly|link)opt|features)=.*"
    yield from (f"--compilation_mode={mode}" for mode in sorted({"opt", "dbg"} - request.offer))


FEATURE = Feature(lambda trial: [ChecksChoice()])
