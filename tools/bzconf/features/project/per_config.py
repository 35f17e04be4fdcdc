"""Runs the checks again under each offered config that can change their answers.

An answer that differs is written as an exception, such as `have_crc:gcc:cpu=baseline:false`. The
generated package applies the one that fits the most of the configs in force.
"""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from bzconf.dependencies.dependency import Dependency
from bzconf.dependencies.resolve import Result
from bzconf.engine import searching
from bzconf.engine.records import Config, Decision, Line
from bzconf.engine.selection import Selection
from bzconf.features.project import checks
from bzconf.toolchain.included import Included
from bzconf.workspace import settings
from bzconf.workspace.project.model import Check, Project, unqualified

# What lets a check's own text, with no header's help, tell one set of flags from another.
_ASKS_THE_COMPILER = re.compile(r"#\s*(if|el|pragma)|\b(_[_A-Za-z]\w*|asm|NDEBUG|max_align_t)\b")


class Host(NamedTuple):
    """A compiler's selection, its checks' results, and the libraries that checks get."""

    selection: Selection
    checked: Mapping[str, Result]
    under_setting: Mapping[str, Dependency]


class _Case(NamedTuple):
    """A check under some configs, each of another axis."""

    check: Check
    configs: tuple[Config, ...]

    def __str__(self) -> str:
        return " ".join(f"--config={config.name}" for config in self.configs)


class _Exception(NamedTuple):
    family: str  # Of the compiler.
    case: _Case
    answer: str  # true, false or a size.

    def flag(self, project: Project) -> str:
        name, module = self.case.check.name, project.owner(self.case.check.name)
        configs = "+".join(f"{config.axis}={config.name}" for config in self.case.configs)
        value = f"{unqualified(name)}:{self.family}:{configs}:{self.answer}"
        return settings.flag("_exceptions", value, module.repo if module else "")


class Differences(NamedTuple):
    exceptions: Sequence[_Exception] = ()
    markers: Sequence[Config] = ()  # Every config of each axis that an exception names.
    libraries: Mapping[str, Dependency] = {}  # Of the checks that pass only under a config.
    unusable: Mapping[str, str] = {}  # The configs under which a required check fails, and why.

    def lines(self, project: Project) -> Iterator[Line]:
        if self.exceptions:
            flags = tuple(one.flag(project) for one in self.exceptions)
            yield Line(flags, "The checks that a config gives another answer.", "checks")
        for config in self.markers:
            flags = (settings.flag("_configs", f"{config.axis}={config.name}"),)
            yield Line(flags, "It tells the checks of this config.", "checks", config.name)

    def remarked(self, decision: Decision) -> Decision:
        verbs = {"true": "passes", "false": "fails"}
        remarks = [
            f"it {verbs.get(one.answer, f'is {one.answer}')} with {one.family} under {one.case}"
            for one in self.exceptions
            if one.case.check.name == decision.name
        ]
        return decision._replace(remarks=(*decision.remarks, *remarks))


def find(hosts: Sequence[Host], on: Collection[str]) -> Differences:
    """The default's compiler comes first. `on` are the settings that match by default."""
    default, request = hosts[0], hosts[0].selection.request
    configs = [config for config in default.selection.configs.values() if config.seen_by]
    exceptions, libraries, unusable = list[_Exception](), {}, {}
    for host in hosts if configs else ():
        # The other compiler needs a look only at the checks that have shown themselves to vary.
        varying = {one.case.check.name for one in exceptions}
        varying.update(n for n in host.checked if _answer(host, n) != _answer(default, n))
        wanted = [c for c in request.project.checks if host is default or c.name in varying]
        for case, result in _differing(host, wanted, configs).items():
            check, found = case.check, result.dependency
            if not found and host is default and checks.is_required(check, request, on):
                if len(case.configs) == 1:
                    why = f"the required check {check.name} fails under it: {checks.why(result)}"
                    unusable[case.configs[0].name] = why
                continue
            family = host.selection.compiler.family
            exceptions.append(_Exception(family, case, checks.spelled(result)))
            if found and check.links and host is default and host.checked[check.name].is_missing:
                libraries[check.name] = found
    exceptions = [e for e in exceptions if not any(c.name in unusable for c in e.case.configs)]
    axes = {config.axis for one in exceptions for config in one.case.configs}
    offered = [config for config in default.selection.configs.values() if config.axis in axes]
    markers = [config for config in offered if config.name not in unusable]
    return Differences(exceptions, markers, libraries, unusable)


def _answer(host: Host, name: str) -> str:
    return checks.spelled(host.checked[name])


def _differing(
    host: Host, wanted: Sequence[Check], configs: Sequence[Config]
) -> dict[_Case, Result]:
    """Each config that changes an answer. Where several axes do, their combinations too."""
    included = Included(host.selection.request.host.cache)
    alone = [
        _Case(check, (config,))
        for check in wanted
        for config in configs
        if _can_differ(host, check, config, included)
    ]
    found = {
        case: result
        for case, result in _run(host, alone).items()
        if checks.spelled(result) != _answer(host, case.check.name)
    }
    combined = []
    for check in wanted:
        changing = [case.configs[0] for case in found if case.check == check]
        # A text that asks about two axes may change its answer only under both together.
        changing += [c for c in configs if re.search(c.seen_by, check.snippet or "")]
        axes = dict.fromkeys(config.axis for config in changing)
        by_axis = [[config for config in configs if config.axis == axis] for axis in axes]
        for count in range(2, len(by_axis) + 1):
            for chosen in itertools.combinations(by_axis, count):
                combined += [_Case(check, together) for together in itertools.product(*chosen)]
    return found | _run(host, combined)


def _can_differ(host: Host, check: Check, config: Config, included: Included) -> bool:
    """False only where nothing that the check reads can notice the config."""
    result, request = host.checked[check.name], host.selection.request
    if result.left_to_build:
        return False
    if check.links and (searching.turned_off(request, check.name) or not _was_tried(result)):
        return False
    own_text = " ".join(filter(None, (check.snippet, check.symbol, check.sizeof)))
    if check.flags or _ASKS_THE_COMPILER.search(own_text):
        return True
    # A sanitizer's runtime defines functions of its own.
    has_failed_to_link = result.verdict and result.verdict.stage != "compile"
    if any(flag.startswith("--linkopt=") for flag in config.flags) and has_failed_to_link:
        return True
    beside = host.under_setting.get(check.when or "")
    if check.package and not result.dependency:  # Its headers' folders are not known.
        return True
    folders = list(host.selection.compiler.include_dirs)
    for library in filter(None, (result.dependency, beside)):
        folders = [*library.include_dirs, *library.links.values(), *folders]
    text = "".join(f"#include <{name}>\n" for name in check.headers) + (check.snippet or "")
    if "include" in text and not host.selection.compiler.include_dirs:  # MSVC names none.
        return True
    return included.mentions(text, tuple(folders), config.seen_by)


def _was_tried(result: Result) -> bool:
    """A library that is not installed is missing under every config."""
    return bool(result.dependency or result.verdict)


def _run(host: Host, cases: Sequence[_Case]) -> dict[_Case, Result]:
    questions = []
    for check, configs in cases:
        flags = tuple(flag for config in configs for flag in config.flags)
        questions.append(checks.Question(check, host.under_setting.get(check.when or ""), flags))
    return dict(zip(cases, checks.ask(host.selection, questions), strict=True))
