"""Runs the checks again under each offered config that can change their answers.

An answer that differs is written as an exception, such as `have_crc:gcc:cpu=baseline:false`. The
generated package applies the one that fits the most of the configs in force.
"""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bzconf.engine.records import Config, Line
from bzconf.engine.selection import Selection
from bzconf.features.checks import answers, for_tools
from bzconf.features.checks.cases import Case, CheckResult
from bzconf.features.checks.sensitivity import Included, can_differ
from bzconf.workspace import settings
from bzconf.workspace.project.model import Check, Project, unqualified

_TOOLS = Config("tools", "for", (), "")  # The package takes it to be in force for every tool.


class Answered(NamedTuple):
    """A compiler's selection, and its checks' answers."""

    selection: Selection
    found: Mapping[str, CheckResult]


class _Case(NamedTuple):
    """A check under some configs, each of another axis."""

    check: Check
    configs: tuple[Config, ...]

    def __str__(self) -> str:
        if self.configs == (_TOOLS,):
            return "for the build's own tools"
        return "under " + " ".join(f"--config={config.name}" for config in self.configs)


class _Exception(NamedTuple):
    family: str  # Of the compiler.
    case: _Case
    answer: str  # As the generated package takes it.

    def flag(self, project: Project) -> str:
        name, module = self.case.check.name, project.owner(self.case.check.name)
        configs = "+".join(f"{config.axis}={config.name}" for config in self.case.configs)
        value = f"{unqualified(name)}:{self.family}:{configs}:{self.answer}"
        return settings.flag("_exceptions", value, module.repo if module else "")


class Differences(NamedTuple):
    exceptions: Sequence[_Exception] = ()
    markers: Sequence[Config] = ()  # Every config of each axis that an exception names.
    unusable: Mapping[str, str] = {}  # The configs under which a required check fails, and why.

    def lines(self, project: Project) -> Iterator[Line]:
        if self.exceptions:
            flags = tuple(one.flag(project) for one in self.exceptions)
            yield Line(
                flags, "The checks with another answer under a config, or for tools.", "checks"
            )
        for config in self.markers:
            flags = (settings.flag("_configs", f"{config.axis}={config.name}"),)
            yield Line(flags, "It tells the checks of this config.", "checks", config.name)

    def remarks(self, name: str) -> list[str]:
        verbs = {"true": "passes", "false": "fails"}
        return [
            f"it {verbs.get(one.answer, f'is {one.answer}')} with {one.family} {one.case}"
            for one in self.exceptions
            if one.case.check.name == name
        ]


def find(compilers: Sequence[Answered]) -> Differences:
    """The default's compiler comes first."""
    default, project = compilers[0], compilers[0].selection.request.project
    configs = [config for config in default.selection.configs.values() if config.seen_by]
    included = Included(default.selection.request.host.cache)
    exceptions, unusable = list[_Exception](), {}
    for one in compilers if configs else ():
        # The other compiler needs a look only at the checks that have shown themselves to vary.
        varying = {exception.case.check.name for exception in exceptions}
        varying.update(n for n in one.found if one.found[n].spelled != default.found[n].spelled)
        wanted = [check for check in project.checks if one is default or check.name in varying]
        for case, found in _differing(one, wanted, configs, included).items():
            is_required = case.check.is_required_under(default.selection.settings)
            if found.passed or one is not default or not is_required:
                exceptions.append(_Exception(one.selection.compiler.family, case, found.spelled))
            elif len(case.configs) == 1:
                why = f"the required check {case.check.name} fails under it: {found.why_not}"
                unusable[case.configs[0].name] = why
    exceptions = [e for e in exceptions if not any(c.name in unusable for c in e.case.configs)]
    varying = {exception.case.check.name for exception in exceptions}
    for one in compilers:
        for check, found in for_tools.differing(
            one.selection, one.found, varying, included
        ).items():
            case = _Case(check, (_TOOLS,))
            exceptions.append(_Exception(one.selection.compiler.family, case, found.spelled))
    axes = {config.axis for one in exceptions for config in one.case.configs}
    offered = [config for config in default.selection.configs.values() if config.axis in axes]
    return Differences(exceptions, [c for c in offered if c.name not in unusable], unusable)


def _differing(
    usual: Answered, wanted: Sequence[Check], configs: Sequence[Config], included: Included
) -> dict[_Case, CheckResult]:
    """Each config that changes an answer. Where several axes do, their combinations too."""
    alone = [
        _Case(check, (config,))
        for check in wanted
        for config in configs
        if can_differ(usual.selection, check, usual.found[check.name], config, included)
    ]
    differing = {
        case: found
        for case, found in _run(usual, alone).items()
        if found.spelled != usual.found[case.check.name].spelled
    }
    combined = []
    for check in wanted:
        changing = [case.configs[0] for case in differing if case.check == check]
        # A text that asks about two axes may change its answer only under both together.
        changing += [c for c in configs if re.search(c.seen_by, check.snippet or "")]
        axes = dict.fromkeys(config.axis for config in changing)
        by_axis = [[config for config in configs if config.axis == axis] for axis in axes]
        for count in range(2, len(by_axis) + 1):
            for chosen in itertools.combinations(by_axis, count):
                combined += [_Case(check, together) for together in itertools.product(*chosen)]
    return differing | _run(usual, combined)


def _run(usual: Answered, cases: Sequence[_Case]) -> dict[_Case, CheckResult]:
    asked = [
        Case(
            check,
            tuple(flag for config in configs for flag in config.flags),
            usual.found[check.name].passed,
        )
        for check, configs in cases
    ]
    return dict(zip(cases, answers.ask(usual.selection, asked), strict=True))
