"""The project's dependencies as a feature: what was found with one compiler, and its lines."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from bzconf.answers.option import Option
from bzconf.engine.feature import Feature, Question
from bzconf.engine.records import Contribution, Line, Provided, each
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Choice, Selection
from bzconf.features.dependencies import errors, same_install, search
from bzconf.features.dependencies.language import Dialect
from bzconf.features.dependencies.report import Findings
from bzconf.libraries.resolve import Result
from bzconf.toolchain.compiler import Compiler
from bzconf.workspace import settings

_FEATURE = "dependencies"


@dataclass(frozen=True)
class DependenciesChoice(Choice):
    results: Mapping[str, Result] = field(default_factory=dict)  # By each dependency's name.
    found: frozenset[str] = frozenset()  # Each one's setting, after a `!` if it is missing.
    dialect: Dialect = field(default_factory=Dialect)
    proved_with: Compiler | None = None

    @property
    def passed(self) -> frozenset[str]:
        return self.found

    def prove(self, selection: Selection, trial: Trial) -> Choice:
        if self.proved_with == selection.compiler:
            return self
        if (
            selection.default
        ):  # A compiler that lacks a runtime, such as OpenMP's, is refused first.
            errors.refuse_missing(selection, search.of_the_compiler(selection, self.results))
            return self._with_results(selection)
        return self._with_results(selection)._in_its_dialect(selection)

    def settle(self, selection: Selection) -> Choice:
        """By now the checks are known, and with them the dependencies that are in force."""
        settled = self if selection.default else self._in_its_dialect(selection)
        selection = selection.having(_FEATURE, settled)
        errors.refuse_missing(selection, settled.results)
        same_install.check(selection.request.project, settled.results, selection.settings)
        if selection.default or not selection.request.is_final or not selection.configs:
            return settled
        return replace(settled, results=search.under_configs(selection, settled.results))

    def _with_results(self, selection: Selection) -> "DependenciesChoice":
        results = search.run(selection.having(_FEATURE, self), self.results)
        needs = selection.request.project.needs
        found = frozenset("!" * results[need.name].is_missing + need.setting for need in needs)
        return replace(self, results=results, found=found, proved_with=selection.compiler)

    def _in_its_dialect(self, selection: Selection) -> "DependenciesChoice":
        """If one of them asks more of all the C++, the others are proved again with that."""
        selection, dialect = selection.having(_FEATURE, self), self.dialect
        for need in selection.request.project.needs:
            if need.setting in selection.settings and (one := self.results[need.name].dependency):
                dialect = dialect.having(need.name, one, selection)
        if dialect == self.dialect:
            return self
        return replace(self, dialect=dialect)._with_results(selection)

    def contribute(self, selection: Selection) -> Contribution:
        if not self.proved_with:
            return Contribution()
        needs, results = selection.request.project.needs, self.results
        named = [(name, one.dependency) for name, one in results.items() if one.dependency]
        by_setting = {need.setting: results[need.name] for need in needs}
        lines, report = (
            list(self._result_lines(selection)),
            Findings(selection, results, self.dialect),
        )
        return Contribution(
            lines=[*self._flag_lines(selection), *lines],
            compiler_flags=[flag for line in lines for flag in line.flags],
            packages=[library.package for _, library in named],
            libraries=named,
            provided=Provided(
                under_setting={
                    s: one.dependency for s, one in by_setting.items() if one.dependency
                },
                from_source={n.setting: n.name for n in needs if results[n.name].left_to_build},
            ),
            tool_paths=[path for _, one in named for path in (*one.paths, *one.linkopts)],
            watched=[path for _, one in named for path in one.files],
            awaited=list(search.awaited_paths(selection, results)) if selection.is_complete else [],
            left_out=errors.unfit_configs(results),
            warnings=list(errors.warnings(selection, results)) if selection.is_complete else [],
            decisions=list(report.decisions()),
            summary=list(report.summary()),
            json=report.to_json(),
            found={"python": (report.python.program, "")} if report.python else {},
        )

    def _flag_lines(self, selection: Selection) -> Iterator[Line]:
        if selection.default:  # Of the other compiler's lines, only the results are written.
            return
        yield from self.dialect.lines(selection)
        for name, result in self.results.items() if selection.compiler.cl else ():
            if result.dependency and result.dependency.copts:
                reason = f"Bazel cannot hand these to the users of {name} alone."
                yield Line(each("copt", result.dependency.copts), reason, name)

    def _result_lines(self, selection: Selection) -> Iterator[Line]:
        project = selection.request.project
        for need in project.needs:
            result = self.results[need.name]
            label = result.dependency.label if result.dependency else settings.NOT_FOUND
            flags = (
                project.flag("_check_", need.setting, not result.is_missing),
                project.flag(
                    "_library_",
                    need.setting,
                    need.fallback_target if result.left_to_build else label,
                ),
            )
            origin = need.fallback if result.left_to_build else result.dependency or "absent"
            yield Line(flags, f"The dependency {need.name}: {origin}.", need.name)


def question(option: Option, request: Request, outlook: Selection | None) -> Question | None:
    return Question() if request.project.need("python") else None


FEATURE = Feature(lambda trial: [DependenciesChoice()], question=question)
