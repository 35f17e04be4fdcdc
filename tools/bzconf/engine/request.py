"""All that a plan is made from, and the record that one search keeps."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bzconf.answers.answers import Answer, Answers
from bzconf.base.errors import Impossible
from bzconf.base.paths import LATE_RC, RC
from bzconf.engine.declaration import Declaration
from bzconf.engine.detector import Facts
from bzconf.engine.records import Line
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.finder import CompilerFinder
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.provers import Provers
from bzconf.workspace.modules import Modules
from bzconf.workspace.project.model import Project, choice_setting
from bzconf.workspace.rc.effective import flags_in
from bzconf.workspace.rc.reader import RcFiles


@dataclass(frozen=True)
class Request:
    declarations: Mapping[str, Declaration]  # By each feature's name.
    answers: Answers
    facts: Facts
    host: Host
    compilers: CompilerFinder
    provers: Provers
    workspace: Path
    given: FlagsInForce  # The flags in force, without any that bzconf chooses.
    project: Project = field(default_factory=Project)
    fleet: tuple[Machine, ...] = ()
    rc: RcFiles = field(default_factory=RcFiles)
    modules: Modules = field(default_factory=Modules)
    offer: frozenset[str] = frozenset()  # The configs to prove and write.
    is_final: bool = False  # No question is still to be asked.
    rc_answers: Mapping[str, Answer] = field(default_factory=dict)
    registered: Compiler | None = None  # What Bazel runs, if that is not up to bzconf.
    warnings: tuple[str, ...] = ()

    @property
    def machines(self) -> tuple[Machine, ...]:
        """Where the binaries must run."""
        return self.fleet or (self.facts.machine,)

    @property
    def config_names(self) -> list[str]:
        """Every config that bzconf can offer."""
        return [name for declaration in self.declarations.values() for name in declaration.configs]

    def flags_with(self, lines: Sequence[Line]) -> FlagsInForce:
        """The flags in force, once `lines` are written."""
        first = [line.as_rc_line() for line in lines if not line.late]
        last = [line.as_rc_line() for line in lines if line.late]
        merged = self.rc.around({RC: first}, {LATE_RC: last})
        return FlagsInForce(tuple(flags_in(merged)), self.host, self.facts.bazel)

    def matching_settings(self, builtin: Iterable[str], passed: Collection[str]) -> set[str]:
        """`builtin`, and the project's settings that match.

        `passed` are the settings of the checks that passed and the dependencies that were found.
        """
        project = self.project
        on = set(builtin) - {setting.name for setting in project.settings}  # Its own shadow them.
        wanted = {check.name: check.when for check in project.checks if check.name in passed}
        wanted |= {need.setting: need.when for need in project.needs if need.setting in passed}
        for option in project.own_options:
            if value := self.answers[option.key].value:
                name = choice_setting(option, str(value)) if option.choices else option.identifier
                wanted[name] = option.when
        for setting in project.settings:  # Each comes after its condition.
            if setting.name in wanted and (not wanted[setting.name] or wanted[setting.name] in on):
                on.add(setting.name)
        return on


class Rejection(NamedTuple):
    """A candidate for an option that lost. `fix` is None if nothing is wrong with it."""

    option: str
    candidate: object
    reason: str
    fix: str | None = None

    def __str__(self) -> str:
        return f"passed over {self.candidate}: {self.reason.rstrip('.')}"


class Trial:
    """One search for a plan. It gathers the candidates that lost."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.rejections: list[Rejection] = []

    def reject(self, option: str, candidate: object, why: Impossible | str) -> None:
        reason, fix = (why, None) if isinstance(why, str) else (why.summary, why.fix)
        if (rejection := Rejection(option, candidate, reason, fix)) not in self.rejections:
            self.rejections.append(rejection)
