"""The project's dependencies in the summary, in JSON and in `explain`."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bzconf.answers.option import show
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine import library_wishes
from bzconf.engine.records import Decision, Row, briefly
from bzconf.engine.selection import Selection
from bzconf.features.dependencies.language import Dialect
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.resolve import Result
from bzconf.workspace.project.model import Need

_UNPROVED = "it is built from source, and was not proved"


class Findings(NamedTuple):
    selection: Selection
    results: Mapping[str, Result]
    dialect: Dialect

    def _in_force(self, need: Need) -> Dependency | None:
        is_on = need.setting in self.selection.settings
        return self.results[need.name].dependency if is_on else None

    def _falls_back(self, need: Need) -> bool:
        return self.results[need.name].left_to_build and need.setting in self.selection.settings

    @property
    def python(self) -> Dependency | None:
        need = self.selection.request.project.need("python")
        return self._in_force(need) if need else None

    def decisions(self) -> Iterator[Decision]:
        yield from map(self._decision, self.selection.request.project.needs)
        if self.dialect.standard:
            source = f"the dependency {self.dialect.standard_for}"
            yield Decision("cxx", self.dialect.standard, source)

    def _decision(self, need: Need) -> Decision:
        result, stated = (
            self.results[need.name],
            library_wishes.wish(self.selection.request, need.name),
        )
        remarks = list(result.misses)
        if need.when and need.when not in self.selection.settings:
            remarks.append(f"not in force: it needs {need.when}")
        if result.left_to_build:
            return Decision(need.name, need.fallback, "its fallback", (_UNPROVED, *remarks))
        if result.fix and not result.dependency:
            remarks.append(f"Fix: {result.fix}.")
        if need.check_name:
            value = show(bool(self._in_force(need)))
            return Decision(need.name, value, f"a check of {PROJECT_FILE}", tuple(remarks))
        if not (found := result.dependency):
            return Decision(need.name, "absent", f"a dependency of {PROJECT_FILE}", tuple(remarks))
        source = found.via + (f", as {stated.source} asks" if stated.value else "")
        return Decision(need.name, str(found), source, tuple(remarks))

    def to_json(self) -> dict[str, Any]:
        """Each is in the section that the project wrote it in."""
        project = self.selection.request.project
        listed = [need for need in project.needs if not need.check_name]
        checked = {n.setting: bool(self._in_force(n)) for n in project.needs if n.check_name}
        plan = project.in_plan("checks", checked)
        plan["dependencies"] = {n.name: self._json(n) for n in listed if not n.module}
        for module in project.modules:
            theirs = [need for need in listed if need.module == module.identifier]
            plan["modules"][module.name]["dependencies"] = {
                n.own_name: self._json(n) for n in theirs
            }
        own = {need.name: self._in_force(need) for need in listed if not need.module}
        plan["locations"] = {name: _location(one or Dependency("")) for name, one in own.items()}
        return plan | ({"cxx": self.dialect.standard} if self.dialect.standard else {})

    def _json(self, need: Need) -> dict[str, Any]:
        if found := self._in_force(need):
            version = str(found.version) if found.version else None
            return {"found": True, "version": version, "via": found.via}
        falls_back = self._falls_back(need)
        return {"found": falls_back, "version": None, "via": "fallback" if falls_back else None}

    def summary(self) -> Iterator[Row]:
        if self.dialect.standard:
            yield Row("Standard", [f"C++{self.dialect.standard}, for {self.dialect.standard_for}"])
        found, from_source, absent, of_modules = [], [], [], []
        for need in self.selection.request.project.needs:
            if (one := self._in_force(need)) and need.module:
                of_modules.append(f"{need.name} {one.version or ''}".strip())
            elif one:
                title = f"{need.name} {one.version or ''}".strip()
                found.append(f"{title}, by {one.via}" + f" ({one.location})" * bool(one.location))
            elif self._falls_back(need):
                from_source.append(f"{need.name} ({need.fallback})")
            else:
                absent.append(need.name)
        yield Row("Found", [*found, briefly(of_modules)])
        yield Row("Fallback", [f"{briefly(from_source)}: {_UNPROVED}"] if from_source else [])
        yield Row("Absent", [briefly(absent, " ")])


def _location(found: Dependency) -> dict[str, str | None]:
    folder, name = os.path.split(next(iter(found.libraries), ""))
    return {
        "include_dir": next(iter(found.include_dirs), None),
        "library_dir": folder or None,
        "library": name or None,
        "program": found.program or None,
        "cxx11_abi": found.cxx11_abi,
    }
