"""A toolchain and one choice of each feature. Every rc line follows from a Selection."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from bzconf.base.errors import Malformed, suggest
from bzconf.engine.records import Config, Contribution, Line, Provided
from bzconf.engine.request import Request, Trial
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.program import Program, Verdict
from bzconf.toolchain.toolchain import Toolchain


class CompilerWishes(NamedTuple):
    """What a choice asks of the search for a compiler."""

    cpu_family: str | None = None
    first_family: str | None = None  # The family of compilers to try first.
    folders: tuple[Path, ...] = ()  # More places to look in.
    newest: Mapping[str, int] = {}  # Of each family, the newest major version likely to work.


class Choice:
    """One candidate of a feature, and what is known of it so far.

    `fit`, `prove`, `settle` and `prove_configs` are the steps of the search, in their order. Each
    returns the choice with what it has learned. The first three may raise Impossible, and the
    engine then tries the next combination.
    """

    @property
    def needs(self) -> CompilerWishes:
        return CompilerWishes()

    @property
    def passed(self) -> frozenset[str]:
        """The project's settings that it has found to hold, and `!NAME` for those that do not."""
        return frozenset()

    def fit(self, selection: "Selection") -> "Choice":
        """Adapt to the selection's compiler, before that is proved."""
        return self

    def prove(self, selection: "Selection", trial: Trial) -> "Choice":
        """Its own proofs. They run for the default's compiler, and for the one of a config."""
        return self

    def settle(self, selection: "Selection") -> "Choice":
        """Finish what had to wait for the proofs of later features."""
        return self

    def prove_configs(self, selection: "Selection", trial: Trial) -> "Choice":
        """Prove what only the offered configs need."""
        return self

    def contribute(self, selection: "Selection") -> Contribution:
        """What it adds to the plan. `selection` has the contributions of earlier features alone."""
        raise NotImplementedError


@dataclass(frozen=True)
class Selection:
    """Make one with `changed`, which brings `parts` up to date."""

    request: Request
    toolchain: Toolchain
    choices: Mapping[str, Choice] = field(default_factory=dict)  # By feature, in their order.
    parts: Mapping[str, Contribution] = field(default_factory=dict)  # What each choice adds.
    tools: Toolchain | None = None  # In a cross build, what compiles the build's own tools.
    other_compilers: tuple[Compiler, ...] = ()  # Of the other family, best first.
    # The selection for the other compiler, if that is offered as a config.
    alternative: "Selection | None" = None
    # In an alternative, the default selection, whose flags Bazel applies first.
    default: "Selection | None" = None
    failed_configs: Mapping[str, str] = field(default_factory=dict)  # Each with the reason.
    last_linkers: frozenset[str] = frozenset()  # These cannot link some config, so come last.
    # The compiler needs the variables of `--action_env` when it builds tools too.
    tools_share_env: bool = False
    is_of_tools: bool = False  # It builds every program as a tool.
    is_complete: bool = False  # The search is over, and only `prove_configs` is still to come.
    warnings: tuple[str, ...] = ()

    def changed(self, **fields: Any) -> "Selection":
        return replace(self, parts={}, **fields)._completed()

    def having(self, feature: str, choice: Choice) -> "Selection":
        if choice is self.choices[feature]:
            return self
        choices = {**self.choices, feature: choice}
        if choice.passed != self.choices[feature].passed:  # Any feature may go by a setting.
            return self.changed(choices=choices)
        return replace(self.before(feature), choices=choices)._completed()

    def before(self, feature: str) -> "Selection":
        """With the contributions of the features that are listed ahead of this one, and no more."""
        earlier = list(self.choices)[: list(self.choices).index(feature)]
        return replace(self, parts={name: self.parts[name] for name in earlier})

    def _completed(self) -> "Selection":
        selection = self
        for name in list(self.choices)[len(self.parts) :]:
            part = self.choices[name].contribute(selection)
            selection = replace(selection, parts={**selection.parts, name: part})
        return selection

    @property
    def compiler(self) -> Compiler:
        return self.toolchain.compiler

    # What the parts add up to.

    @functools.cached_property
    def settings(self) -> set[str]:
        """The settings that match in the default configuration."""
        builtin = [name for part in self.parts.values() for name in part.settings]
        passed = {name for choice in self.choices.values() for name in choice.passed}
        return self.request.matching_settings(builtin, passed)

    @property
    def assertions(self) -> str:
        return "".join(part.assertions for part in self.parts.values())

    @property
    def provided(self) -> Provided:
        found = [part.provided for part in self.parts.values()]
        return Provided(
            {name: result for one in found for name, result in one.libraries.items()},
            tuple(prefix for one in found for prefix in one.prefixes),
            {name: library for one in found for name, library in one.under_setting.items()},
            {setting: name for one in found for setting, name in one.from_source.items()},
        )

    @property
    def parts_of_both_compilers(self) -> list[Contribution]:
        return [
            *self.parts.values(),
            *(self.alternative.parts.values() if self.alternative else ()),
        ]

    @property
    def packages(self) -> list[MachinePackage]:
        own = [package for part in self.parts_of_both_compilers for package in part.packages]
        return own + (self.default.packages if self.default else [])

    @property
    def compiler_flags(self) -> tuple[str, ...]:
        """What makes Bazel use this selection's compiler, whichever it used before."""
        return tuple(flag for part in self.parts.values() for flag in part.compiler_flags)

    @functools.cached_property
    def configs(self) -> dict[str, Config]:
        """Each config of the offer that can be written, and that the project has not defined."""
        request = self.request
        known = {config.name: config for part in self.parts.values() for config in part.configs}
        for one in filter(None, (self, self.alternative)):
            family = one.compiler.family
            known[family] = Config(family, "cc", one.compiler_flags, f"Use {one.compiler}.")
        gone = {*self.failed_configs, *request.rc.configs}
        gone.update(name for part in self.parts.values() for name in part.left_out)
        wanted = [name for name in request.config_names if name in request.offer]
        return {name: known[name] for name in wanted if name in known and name not in gone}

    @functools.cached_property
    def default_lines(self) -> list[Line]:
        lines = [line for part in self.parts.values() for line in part.lines]
        return [self._mirrored(line) for line in (*lines, *self._profile_lines())]

    @property
    def config_lines(self) -> list[Line]:
        return [self._mirrored(config.line()) for config in self.configs.values()]

    def _mirrored(self, line: Line) -> Line:
        mirrors = [part.mirror for part in self.parts.values() if part.mirror]
        added = [flag for mirror in mirrors for flag in mirror(line.flags)]
        return line._replace(flags=(*line.flags, *added))

    def _profile_lines(self) -> Iterator[Line]:
        """The configs that a profile turns on. Ours are spelled out: one expanded twice warns."""
        request = self.request
        origin = f"profile {request.answers.profile}" if request.answers.profile else "the project"
        for name in request.answers.configs:
            if name in request.rc.configs:
                reason = f"The project's own config, for {origin}."
                yield Line((f"--config={name}",), reason, "profile")
            elif name in self.configs:
                reason = f"As --config={name}, for {origin}."
                yield Line(self.configs[name].flags, reason, "profile", source=origin)
            elif name not in request.config_names:
                raise Malformed(
                    f"{origin} turns on the config {name!r}, which nothing defines.",
                    suggest(name, {*request.config_names, *request.rc.configs}),
                )

    @functools.cached_property
    def flags(self) -> FlagsInForce:
        """What a proof of this selection runs with."""
        if self.default:
            return self.default.flags.plus(self.compiler_flags)
        request = self.request
        lines = [line for line in self.default_lines if line.proved]
        named = {flag.value for flag in request.given.named("config")} - set(request.rc.configs)
        for name in sorted(named.intersection(request.config_names)):
            # A config that is not proved yet must not stop Bazel: the plan is checked for it.
            config = self.configs.get(name, Config(name, "", ("--logging=3",), ""))
            lines.append(config.line())
        return request.flags_with(lines)

    def to_json(self) -> dict[str, Any]:
        """The JSON plan."""
        data: dict[str, Any] = {"locations": {}}
        for section in ("options", "checks", "dependencies"):
            _merge(data, self.request.project.in_plan(section, {}))
        for part in self.parts.values():
            _merge(data, part.json)
        return data | {
            "os": self.request.facts.machine.os,
            "profile": self.request.answers.profile,
            "proof": self.request.provers.method(self.compiler, self.flags).name,
            "settings": sorted(filter(str.isidentifier, self.settings)),  # No module's or `when`.
            "configs": list(self.configs),
        }

    # Proofs with its toolchain and flags.

    def of_tools(self) -> "Selection":
        """For proofs alone: its parts are still the target's."""
        return replace(self, toolchain=self.tools or self.toolchain, is_of_tools=True)

    def flag_name(self, name: str) -> str:
        """Bazel's name for a flag such as `copt`, as it reaches this selection's programs."""
        return f"host_{name}" if self.is_of_tools else name

    def prove_all(
        self, programs: Sequence[Program], flags: FlagsInForce | None = None
    ) -> list[Verdict]:
        """`flags` stand in for the selection's own. In a cross build, prove a tool on its own."""
        if self.is_of_tools:
            programs = [program._replace(as_tool=True) for program in programs]
        is_for_tools = all(program.as_tool for program in programs)
        toolchain = self.tools if is_for_tools and self.tools else self.toolchain
        return self.request.provers.prove(toolchain, flags or self.flags, self.packages, programs)

    def prove(self, program: Program, flags: FlagsInForce | None = None) -> Verdict:
        return self.prove_all([program], flags)[0]


def _merge(into: dict[str, Any], more: Mapping[str, Any]) -> None:
    for key, value in more.items():
        if isinstance(value, Mapping) and isinstance(into.get(key), dict):
            into[key] = dict(into[key])
            _merge(into[key], value)
        else:
            into[key] = value
