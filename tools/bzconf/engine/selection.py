"""A toolchain and one choice of each feature. Every rc line follows from a Selection."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bzconf.base.errors import Malformed, suggest
from bzconf.engine.feature import Choice
from bzconf.engine.records import Config, Line
from bzconf.engine.request import Request
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.toolchain import Toolchain


@dataclass(frozen=True)
class Selection:
    request: Request
    toolchain: Toolchain
    choices: Mapping[str, Choice]  # By feature, in the features' order.
    tools: Toolchain | None = None  # In a cross build, what compiles the build's own tools.
    other_compilers: tuple[Compiler, ...] = ()  # Of the other family, best first.
    alternative: "Selection | None" = None  # With the one of those that is offered as a config.
    default: "Selection | None" = None  # In an alternative, what Bazel applies ahead of it.
    failed_configs: Mapping[str, str] = field(default_factory=dict)  # Each with the reason.
    tools_share_env: bool = False  # The compiler needs the variables of `--action_env` anywhere.
    warnings: tuple[str, ...] = ()

    @property
    def compiler(self) -> Compiler:
        return self.toolchain.compiler

    @property
    def toolchains(self) -> list[Toolchain]:
        other = self.alternative.toolchain if self.alternative else None
        return [toolchain for toolchain in (self.toolchain, other, self.tools) if toolchain]

    def having(self, feature: str, choice: Choice) -> "Selection":
        return replace(self, choices={**self.choices, feature: choice})

    def before(self, choice: Choice) -> list[Choice]:
        """The choices of the features that are listed ahead of this one."""
        choices = list(self.choices.values())
        return choices[: [type(other) for other in choices].index(type(choice))]

    @functools.cached_property
    def settings(self) -> set[str]:
        """The settings that match in the default configuration."""
        return {name for choice in self.choices.values() for name in choice.settings(self)}

    @functools.cached_property
    def compiler_flags(self) -> tuple[str, ...]:
        """What makes Bazel use this selection's compiler, whichever it used before."""
        return tuple(f for choice in self.choices.values() for f in choice.compiler_flags(self))

    @functools.cached_property
    def configs(self) -> dict[str, Config]:
        """Each config that can be written, and that the project has not defined itself."""
        known = {c.name: c for choice in self.choices.values() for c in choice.configs(self)}
        gone = {*self.failed_configs, *self.request.rc.configs}
        return {n: known[n] for n in self.request.config_names if n in known and n not in gone}

    @functools.cached_property
    def default_lines(self) -> list[Line]:
        lines = [line for choice in self.choices.values() for line in choice.lines(self)]
        return [self._accompanied(line) for line in (*lines, *self._profile_lines())]

    @property
    def config_lines(self) -> list[Line]:
        return [self._accompanied(config.line()) for config in self.configs.values()]

    def _accompanied(self, line: Line) -> Line:
        added = [f for c in self.choices.values() for f in c.accompanying(self, line.flags)]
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
            # One that is not on offer yet must not stop Bazel: the plan is checked for it.
            config = self.configs.get(name, Config(name, "", ("--logging=3",), ""))
            lines.append(config.line())
        return request.flags_with(lines)

    @property
    def packages(self) -> list[MachinePackage]:
        own = [package for choice in self.choices.values() for package in choice.packages(self)]
        return own + (self.default.packages if self.default else [])

    def to_json(self) -> dict[str, Any]:
        """The JSON plan."""
        data: dict[str, Any] = {}
        for choice in self.choices.values():
            data |= choice.to_json(self)
        return data | {
            "os": self.request.facts.machine.os,
            "profile": self.request.answers.profile,
            "proof": self.request.provers.method(self.compiler, self.flags).name,
            "settings": sorted(self.settings),
            "configs": list(self.configs),
        }
