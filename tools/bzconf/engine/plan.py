"""A proved Selection as it is written, printed and explained."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bzconf.answers.option import show
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine import compilers
from bzconf.engine.records import Decision, Line, Row, briefly
from bzconf.engine.request import Rejection, Request
from bzconf.engine.selection import Selection
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.provers import Method
from bzconf.workspace import settings

_BEST_KNOWN = ("opt", "dbg", "asan", "baseline", "native", "clang")
_POLICY = "invocation_policy"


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
        flags = (settings.flag("_project", self.request.project.digest),)
        mark = Line(flags, "The project file that this configuration is for.", "guard")
        return [mark, *self.selection.default_lines, *self._policy(), *self.selection.config_lines]

    def _policy(self) -> list[Line]:
        """Bazel takes one invocation policy, so that of the user's own rc files has to stay."""
        changes = [one for part in self.selection.parts.values() for one in part.replacements]
        own = [flag.value for flag in self.request.given.written if flag.name == _POLICY]
        if not changes or own:
            return []
        flag = f"--{_POLICY}={' '.join(change.policy() for change in changes)}"
        return [Line((flag,), "Add to the flags of your own rc file.", "tests", command="startup")]

    @property
    def followed(self) -> str:
        """A pattern for each flag on Bazel's command line under which this plan would not hold."""
        patterns = [pattern for part in self.selection.parts.values() for pattern in part.follows]
        pattern, written = re.compile("|".join(patterns)), self.request.given.written
        configs: set[str] = set()
        for _ in written:  # A config may turn on another, which has such a flag.
            bearing = [f for f in written if f.name == "config" and f.value in configs]
            bearing += [flag for flag in written if pattern.fullmatch(str(flag))]
            more = {flag.line.config for flag in bearing if flag.line.config} - configs
            if not more:
                break
            configs |= more
        return "|".join([*patterns, *(re.escape(f"--config={name}") for name in sorted(configs))])

    @property
    def needs_late_import(self) -> bool:
        return any(part.needs_late_import for part in self.selection.parts.values())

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
        for part in selection.parts.values():
            reasons.update(part.left_out)
        for name in set(self.request.config_names) - self.request.offer:
            reasons[name] = "it is not in the offer; bzconf proves it when a build first names it"
        reasons |= {name: f"{place} defines it" for name, place in self.request.rc.configs.items()}
        unfit = f"it does not apply to {compiler.family} for {compiler.triple}"
        names = [name for name in self.request.config_names if name not in selection.configs]
        return {name: reasons.get(name, unfit) for name in names}

    @property
    def undefined_configs(self) -> list[str]:
        """Those of bzconf's configs that a build cannot name: no rc file at all defines them."""
        theirs = {line.config for line in self.request.rc.all_lines}
        return [name for name in self.left_out if name not in theirs]

    @property
    def warnings(self) -> list[str]:
        selection = self.selection
        found = [*self.request.rc.warnings, *self.request.warnings, *selection.warnings]
        for part in selection.parts.values():
            found += part.warnings
        name, reason = self.method
        if name == "none":
            found.append(f"the build is not fully proved: {reason}, and Bazel was not found.")
        elif name == "direct" and reason:
            found.append(f"under --proof direct, the build is not fully proved: {reason}.")
        return [*found, *self.rc_warnings]

    @property
    def summary(self) -> list[Row]:
        rows = [Row("Profile", [self.request.answers.profile or ""])]
        for part in self.selection.parts.values():
            rows += part.summary
        rows.append(Row("Proof", ["built by Bazel"] if self.method.name == "bazel" else []))
        return [*rows, Row("Configs", [self._configs_in_a_line()])]

    def _configs_in_a_line(self) -> str:
        request, names, note = self.request, self.configs, ""
        if request.has_hook:
            used = [
                one
                for name, one in request.declarations.items()
                if name not in request.project.unused
            ]
            later = [name for one in used for name in one.configs if name not in request.offer]
            names, note = [*names, *later], "; each is proved at first use" * bool(later)
        names = sorted(names, key=lambda name: name not in _BEST_KNOWN)
        lines = (briefly(names, " ", most) + note for most in range(len(names), -1, -1))
        return next(line for line in lines if len(line) < 70)

    def to_json(self) -> dict[str, Any]:
        return self.selection.to_json()

    @property
    def decisions(self) -> list[Decision]:
        answers = self.request.answers
        told = {decision.name: decision for decision in self._told()}
        rejections = [*self.rejections, *compilers.passed_over(self.selection, self.rejections)]
        found = {}
        for option in self.request.project.builtin_options:
            name, answer = option.name, answers[option.name]
            own = told.pop(name, None) if not option.shadowed else None
            own = own or Decision(name, "none" if answer.value is None else show(answer.value))
            remarks = [lost.message for lost in answers.lost if lost.option == name]
            remarks += [*own.remarks, *(str(r) for r in rejections if r.option == name)]
            found[name] = Decision(name, own.value, own.source or answer.source, tuple(remarks))
        return list((found | told).values())

    def _told(self) -> Iterator[Decision]:
        name, reason = self.method
        yield Decision("proof", name, remarks=(reason,) if reason else ())
        for part in self.selection.parts.values():
            yield from part.decisions
        yield Decision("profile", self.request.answers.profile or "none", PROJECT_FILE)
