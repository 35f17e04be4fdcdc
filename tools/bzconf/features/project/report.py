"""The project's options, checks and dependencies in the summary, in JSON and in `explain`."""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from bzconf.answers.option import Value, show
from bzconf.base.paths import PROJECT_FILE
from bzconf.dependencies.dependency import Dependency
from bzconf.dependencies.resolve import Result
from bzconf.engine import searching
from bzconf.engine.records import Decision, Row
from bzconf.engine.request import Request
from bzconf.features.project import checks, options
from bzconf.features.project.language import Language
from bzconf.workspace.project.model import Check, Module, Need, unqualified

_UNPROVED = "it is built from source, and was not proved"


class Report(NamedTuple):
    request: Request
    checked: Mapping[str, Result]
    needed: Mapping[str, Result]
    on: Collection[str]  # The settings that match.
    language: Language

    def _in_force(self, need: Need) -> Dependency | None:
        return self.needed[need.name].dependency if need.setting in self.on else None

    def _falls_back(self, need: Need) -> bool:
        return self.needed[need.name].left_to_build and need.setting in self.on

    def _answer(self, check: Check) -> bool | int | None:
        result = self.checked[check.name]
        if not result.left_to_build:
            return checks.answer(result) if check.name in self.on else False
        above = next((c for c in self.request.project.checks if c.name == check.when), None)
        if above:
            return self._answer(above)
        return None if check.when in self.on else False

    def _shown(self, check: Check) -> str:
        answer = self._answer(check)
        return "in-build" if answer is None else show(answer)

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
        for check in self.request.project.checks:
            result = self.checked[check.name]
            why = () if result.dependency else (checks.why(result),)
            yield Decision(check.name, self._shown(check), f"a check of {PROJECT_FILE}", why)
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
        if result.left_to_build:
            return Decision(need.name, need.fallback, "its fallback", (_UNPROVED, *remarks))
        if result.fix and not result.dependency:
            remarks.append(f"Fix: {result.fix}.")
        if not (found := result.dependency):
            return Decision(need.name, "absent", f"a dependency of {PROJECT_FILE}", tuple(remarks))
        source = found.via + (f", as {stated.source} asks" if stated.value else "")
        return Decision(need.name, str(found), source, tuple(remarks))

    def to_json(self) -> dict[str, Any]:
        project = self.request.project
        found = {need.name: self._in_force(need) for need in project.needs if not need.module}
        return {
            **self._json_of(None),
            "locations": {name: _location(one or Dependency("")) for name, one in found.items()},
            "modules": {module.name: self._json_of(module) for module in project.modules},
            **({"cxx": self.language.standard} if self.language.standard else {}),
        }

    def _json_of(self, module: Module | None) -> dict[str, Any]:
        """What one module declares, or with None the workspace itself."""
        project = self.request.project
        return {
            "options": {
                unqualified(name): value
                for name, value in self._option_values().items()
                if project.owner(name) is module
            },
            "checks": {
                unqualified(check.name): self._answer(check)
                for check in project.checks
                if project.owner(check.name) is module
            },
            "dependencies": {
                need.own_name: self._need_json(need)
                for need in project.needs
                if project.owner(need.setting) is module
            },
        }

    def _option_values(self) -> dict[str, Value]:
        own = self.request.project.own_options
        return {o.identifier: options.in_force(o, self.request, self.on) for o in own}

    def _need_json(self, need: Need) -> dict[str, Any]:
        if found := self._in_force(need):
            version = str(found.version) if found.version else None
            return {"found": True, "version": version, "via": found.via}
        falls_back = self._falls_back(need)
        return {"found": falls_back, "version": None, "via": "fallback" if falls_back else None}

    def summary(self) -> Iterator[Row]:
        if self.language.standard:
            yield Row(
                "Standard", [f"C++{self.language.standard}, for {self.language.standard_for}"]
            )
        project = self.request.project
        values = self._option_values()
        shown = [f"{name}={show(v)}" for name, v in values.items() if v not in (None, "")]
        yield Row("Options", [" ".join(shown)])
        yield Row("Checks", [" ".join(f"{c.name}={self._shown(c)}" for c in project.checks)])
        found, from_source, absent = [], [], []
        for need in project.needs:
            if one := self._in_force(need):
                title = f"{need.name} {one.version or ''}".strip()
                found.append(f"{title}, by {one.via} ({one.location})")
            elif self._falls_back(need):
                from_source.append(f"{need.name} ({need.fallback}): {_UNPROVED}")
            else:
                absent.append(need.name)
        yield Row("Found", found)
        yield Row("Fallback", from_source)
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
