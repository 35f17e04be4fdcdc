"""A proved Selection as it is written, printed and explained."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bzconf.answers.option import show
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine.records import Decision, Line, Rejection, Row
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.provers import Method


@dataclass(frozen=True)
class Plan:
    selection: Selection
    rejections: tuple[Rejection, ...] = ()
    rc_warnings: tuple[str, ...] = ()

    @property
    def request(self) -> Request:
        return self.selection.request

    @functools.cached_property
    def lines(self) -> list[Line]:
        return [*self.selection.default_lines, *self.selection.config_lines]

    @property
    def needs_late_import(self) -> bool:
        return any(c.needs_late_import(self.request) for c in self.selection.choices.values())

    @functools.cached_property
    def flags(self) -> FlagsInForce:
        """Every flag that Bazel reads once this plan is written."""
        return self.request.flags_with(self.lines)

    @property
    def method(self) -> Method:
        return self.request.provers.method(self.selection.compiler, self.selection.flags)

    @property
    def configs(self) -> list[str]:
        return list(self.selection.configs)

    @property
    def left_out(self) -> dict[str, str]:
        """Why each config that is not offered is not."""
        selection, compiler = self.selection, self.selection.compiler
        reasons = dict(selection.failed_configs)
        for choice in selection.choices.values():
            reasons.update(choice.left_out(selection))
        reasons |= {name: f"{place} defines it" for name, place in self.request.rc.configs.items()}
        unfit = f"it does not apply to {compiler.family} for {compiler.triple}"
        names = [name for name in self.request.config_names if name not in selection.configs]
        return {name: reasons.get(name, unfit) for name in names}

    @property
    def warnings(self) -> list[str]:
        selection = self.selection
        found = [*self.request.rc.warnings, *self.request.warnings, *selection.warnings]
        for choice in selection.choices.values():
            found += choice.warnings(selection)
        name, reason = self.method
        if name == "none":
            found.append(f"the build is not fully proved: {reason}, and Bazel was not found.")
        elif name == "direct" and reason:
            found.append(f"under --proof direct, the build is not fully proved: {reason}.")
        return [*found, *self.rc_warnings]

    @property
    def summary(self) -> list[Row]:
        rows = [Row("Profile", [self.request.answers.profile or ""])]
        for choice in self.selection.choices.values():
            rows += choice.summary(self.selection)
        rows.append(Row("Proof", ["built by Bazel"] if self.method.name == "bazel" else []))
        return [*rows, Row("Configs", [" ".join(self.configs)])]

    def to_json(self) -> dict[str, Any]:
        return self.selection.to_json()

    @property
    def decisions(self) -> list[Decision]:
        answers = self.request.answers
        told = {decision.name: decision for decision in self._told()}
        found = {}
        for option in self.request.project.builtin_options:
            name, answer = option.name, answers[option.name]
            own = told.pop(name, None) if not option.shadowed else None
            own = own or Decision(name, "none" if answer.value is None else show(answer.value))
            remarks = [lost.message for lost in answers.lost if lost.option == name]
            remarks += [*own.remarks, *(str(r) for r in self.rejections if r.option == name)]
            found[name] = Decision(name, own.value, own.source or answer.source, tuple(remarks))
        return list((found | told).values())

    def _told(self) -> Iterator[Decision]:
        name, reason = self.method
        yield Decision("proof", name, remarks=(reason,) if reason else ())
        for choice in self.selection.choices.values():
            yield from choice.decisions(self.selection)
        yield Decision("profile", self.request.answers.profile or "none", PROJECT_FILE)
