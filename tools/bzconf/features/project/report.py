"""The project's options, checks and dependencies in the summary, in JSON and in `explain`."""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from bzconf.answers.option import show
from bzconf.base.paths import PROJECT_FILE
from bzconf.dependencies.dependency import Dependency
from bzconf.dependencies.resolve import Result
from bzconf.engine import searching
from bzconf.engine.records import Decision, Row
from bzconf.engine.request import Request
from bzconf.features.project import checks, options
from bzconf.features.project.language import Language
from bzconf.workspace.project.model import Need


class Report(NamedTuple):
    request: Request
    checked: Mapping[str, Result]
    needed: Mapping[str, Result]
    on: Collection[str]  # The settings that match.
    language: Language

    def _in_force(self, need: Need) -> Dependency | None:
        return self.needed[need.name].dependency if need.setting in self.on else None

    @property
    def python(self) -> Dependency | None:
        need = self.request.project.need("python")
        return self._in_force(need) if need else None

    def decisions(self) -> Iterator[Decision]:
        answers = self.request.answers
        for option in self.request.project.own_options:
            answer = answers[option.key]
            remarks = [lost.message for lost in answers.lost if lost.option == option.key]
            if option.when and option.when not in self.on:
                remarks.append(f"not in force: it needs {option.when}")
            yield Decision(option.name, show(answer.value), answer.source, tuple(remarks))
        for name, result in self.checked.items():
            why = () if result.dependency else (checks.why(result),)
            yield Decision(name, show(name in self.on), f"a check of {PROJECT_FILE}", why)
        yield from map(self._decision, self.request.project.needs)
        if self.language.standard:
            yield Decision(
                "cxx", self.language.standard, f"the dependency {self.language.standard_for}"
            )

    def _decision(self, need: Need) -> Decision:
        result, stated = self.needed[need.name], searching.wish(self.request, need.name)
        remarks = list(result.misses)
        if need.when and need.when not in self.on:
            remarks.append(f"not in force: it needs {need.when}")
        if result.fix and not result.dependency:
            remarks.append(f"Fix: {result.fix}.")
        if not (found := result.dependency):
            return Decision(need.name, "absent", f"a dependency of {PROJECT_FILE}", tuple(remarks))
        source = found.via + (f", as {stated.source} asks" if stated.value else "")
        return Decision(need.name, str(found), source, tuple(remarks))

    def to_json(self) -> dict[str, Any]:
        project = self.request.project
        found = {need.name: self._in_force(need) for need in project.needs}
        return {
            "options": {
                o.identifier: options.in_force(o, self.request, self.on)
                for o in project.own_options
            },
            "checks": {check.name: check.name in self.on for check in project.checks},
            "dependencies": {
                name: {
                    "found": bool(one),
                    "version": str(one.version) if one and one.version else None,
                    "via": one.via if one else None,
                }
                for name, one in found.items()
            },
            "locations": {name: _location(one or Dependency("")) for name, one in found.items()},
            **({"cxx": self.language.standard} if self.language.standard else {}),
        }

    def summary(self) -> Iterator[Row]:
        if self.language.standard:
            yield Row(
                "Standard", [f"C++{self.language.standard}, for {self.language.standard_for}"]
            )
        data = self.to_json()
        for kind in ("options", "checks"):
            shown = (f"{n}={show(v)}" for n, v in data[kind].items() if v not in (None, ""))
            yield Row(kind.title(), [" ".join(shown)])
        found, absent = [], []
        for need in self.request.project.needs:
            if one := self._in_force(need):
                title = f"{need.name} {one.version or ''}".strip()
                found.append(f"{title}, by {one.via} ({one.location})")
            else:
                absent.append(need.name)
        yield Row("Found", found)
        yield Row("Absent", [" ".join(absent)])


def _location(found: Dependency) -> dict[str, str | None]:
    folder, name = os.path.split(next(iter(found.libraries), ""))
    return {
        "include_dir": next(iter(found.include_dirs), None),
        "library_dir": folder or None,
        "library": name or None,
        "program": found.program or None,
        "cxx11_abi": found.cxx11_abi,
    }
