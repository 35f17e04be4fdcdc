"""Runs the checks again under each offered config that can change their answers.

An answer that differs is written as an exception, such as `have_crc:gcc:cpu=baseline:false`. The
generated package applies the one that fits the most of the configs in force.
"""

import functools
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base.textfile import read_system_file
from bzconf.engine.records import Config, Line
from bzconf.engine.selection import Selection
from bzconf.features.checks import answers
from bzconf.features.checks.cases import SKIPPED, Case, CheckResult, libraries_for
from bzconf.state.cache import Cache
from bzconf.toolchain import check_sources
from bzconf.workspace import settings
from bzconf.workspace.project.model import Check, Project, unqualified

# What lets a check's own text, with no header's help, tell one set of flags from another.
_ASKS_THE_COMPILER = re.compile(r"#\s*(if|el|pragma)|\b(_[_A-Za-z]\w*|asm|NDEBUG|max_align_t)\b")
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include(?:_next)?(?=[ \t<"])[ \t]*([<"]?)([^>"\n]*)')
_MOST_FILES = 3000


class Included:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._text = functools.cache(lambda path: read_system_file(Path(path)))
        self._includes = functools.cache(lambda path: _INCLUDE.findall(self._text(path)))
        self._has = functools.cache(
            lambda path, pattern: bool(re.search(pattern, self._text(path)))
        )
        self._is_file = functools.cache(os.path.isfile)
        self._closure = functools.cache(self._read_closure)

    def mentions(self, source: str, folders: tuple[str, ...], pattern: str) -> bool:
        """Whether any header that `source` may read has the pattern. If in doubt, it has."""
        paths = self._closure(source, folders)
        return paths is None or any(self._has(path, pattern) for path in paths)

    def _read_closure(self, source: str, folders: tuple[str, ...]) -> set[str] | None:
        """None where a macro names a header, or there are too many to read."""
        found: set[str] = set()
        pending = [("", _INCLUDE.findall(source))]
        while pending:
            beside, includes = pending.pop()
            for bracket, name in includes:
                if not bracket or len(found) > _MOST_FILES:
                    return None
                near = [beside] if beside and bracket == '"' else []
                for folder in (*near, *folders):  # Each match counts, for `#include_next`.
                    path = os.path.normpath(os.path.join(folder, name))
                    if path not in found and self._is_file(path):
                        found.add(path)
                        pending.append((os.path.dirname(path), self._includes(path)))
        self._cache.watch(found)
        return found


class Answered(NamedTuple):
    """A compiler's selection, and its checks' answers."""

    selection: Selection
    found: Mapping[str, CheckResult]


class _Case(NamedTuple):
    """A check under some configs, each of another axis."""

    check: Check
    configs: tuple[Config, ...]

    def __str__(self) -> str:
        return " ".join(f"--config={config.name}" for config in self.configs)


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
            yield Line(flags, "The checks that a config gives another answer.", "checks")
        for config in self.markers:
            flags = (settings.flag("_configs", f"{config.axis}={config.name}"),)
            yield Line(flags, "It tells the checks of this config.", "checks", config.name)

    def remarks(self, name: str) -> list[str]:
        verbs = {"true": "passes", "false": "fails"}
        return [
            f"it {verbs.get(one.answer, f'is {one.answer}')} with {one.family} under {one.case}"
            for one in self.exceptions
            if one.case.check.name == name
        ]


def find(compilers: Sequence[Answered]) -> Differences:
    """The default's compiler comes first."""
    default, project = compilers[0], compilers[0].selection.request.project
    configs = [config for config in default.selection.configs.values() if config.seen_by]
    exceptions, unusable = list[_Exception](), {}
    for one in compilers if configs else ():
        # The other compiler needs a look only at the checks that have shown themselves to vary.
        varying = {exception.case.check.name for exception in exceptions}
        varying.update(n for n in one.found if one.found[n].spelled != default.found[n].spelled)
        wanted = [check for check in project.checks if one is default or check.name in varying]
        for case, found in _differing(one, wanted, configs).items():
            is_required = case.check.is_required_under(default.selection.settings)
            if found.passed or one is not default or not is_required:
                exceptions.append(_Exception(one.selection.compiler.family, case, found.spelled))
            elif len(case.configs) == 1:
                why = f"the required check {case.check.name} fails under it: {found.why_not}"
                unusable[case.configs[0].name] = why
    exceptions = [e for e in exceptions if not any(c.name in unusable for c in e.case.configs)]
    axes = {config.axis for one in exceptions for config in one.case.configs}
    offered = [config for config in default.selection.configs.values() if config.axis in axes]
    return Differences(exceptions, [c for c in offered if c.name not in unusable], unusable)


def _differing(
    usual: Answered, wanted: Sequence[Check], configs: Sequence[Config]
) -> dict[_Case, CheckResult]:
    """Each config that changes an answer. Where several axes do, their combinations too."""
    included = Included(usual.selection.request.host.cache)
    alone = [
        _Case(check, (config,))
        for check in wanted
        for config in configs
        if _can_differ(usual, check, config, included)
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


def _can_differ(usual: Answered, check: Check, config: Config, included: Included) -> bool:
    """False only where nothing that the check reads can notice the config."""
    found, compiler = usual.found[check.name], usual.selection.compiler
    if found.value is None or found.stage == SKIPPED:
        return False
    asked = (check.snippet, check.symbol, check.type, check.sizeof, check.alignof, check.value)
    own_text = " ".join(filter(None, asked))
    if check.flags or _ASKS_THE_COMPILER.search(own_text):
        return True
    # A sanitizer's runtime defines functions of its own.
    lacks = found.stage == "link" or found.library
    if lacks and any(flag.startswith("--linkopt=") for flag in config.flags):
        return True
    is_cxx = check.language == "c++"
    folders = [one for one in compiler.include_dirs if is_cxx or "c++" not in Path(one).parts]
    for library in libraries_for(usual.selection, check):
        folders = [*library.include_dirs, *library.links.values(), *folders]
    has_headers = check.headers or check.headers_if_present or check.snippet
    text = check_sources.start(check) if has_headers else ""
    if "include" in text and not compiler.include_dirs:  # MSVC names none.
        return True
    return included.mentions(text, tuple(folders), config.seen_by)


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
