"""All that a plan is made from, and the record that one search keeps."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bzconf.answers.answers import Answer, Answers, Origin
from bzconf.answers.option import Value, show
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
from bzconf.workspace.project import conditions
from bzconf.workspace.project.model import Project, choice_setting
from bzconf.workspace.rc.effective import flags_in
from bzconf.workspace.rc.reader import RcFiles, RcLine
from bzconf.workspace.settings import SYSTEMS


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
    has_hook: bool = False  # A build that names another config will have it proved.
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

    def lines_with(self, lines: Sequence[Line]) -> list[RcLine]:
        """Every line that Bazel reads, once `lines` are written."""
        first = [line.as_rc_line() for line in lines if not line.late]
        last = [line.as_rc_line() for line in lines if line.late]
        return self.rc.around({RC: first}, {LATE_RC: last})

    def flags_with(self, lines: Sequence[Line]) -> FlagsInForce:
        return FlagsInForce(tuple(flags_in(self.lines_with(lines))), self.host, self.facts.bazel)

    def matching_settings(
        self, builtin: Iterable[str], answered: Collection[str], *, is_partial: bool = False
    ) -> set[str]:
        """`builtin`, the project's settings that match, and each `when` that holds.

        `answered` has the settings of the checks that passed and the dependencies that were found,
        and `!NAME` for those that did not. Neither `NAME` nor `!NAME` holds for any other. Where
        `builtin` is partial, the same goes for each built-in setting that is not of a system.
        """
        project = self.project
        known: dict[str, bool | None] = dict.fromkeys(SYSTEMS, False)
        known.update((name, True) for name in builtin)
        own: dict[str, tuple[bool | None, str | None]] = {}
        asked = [(check.name, check.when) for check in project.checks]
        for name, when in asked + [(need.setting, need.when) for need in project.needs]:
            answer = True if name in answered else False if f"!{name}" in answered else None
            own[name] = (answer, when)
        for option in project.own_options:
            value = self.answers[option.key].value
            own |= {choice_setting(option, c): (value == c, option.when) for c in option.choices}
            own[option.identifier] = (bool(value), option.when)
        for setting in project.settings:  # Each comes after its condition, and shadows a built-in.
            answer, when = own[setting.name]
            holds: bool | None = True
            if when:
                holds = conditions.of(when).holds(
                    lambda name: known.get(name, None if is_partial else False)
                )
                known[when] = holds
            known[setting.name] = False if False in (answer, holds) else answer and holds
        return {str(name) for name, matches in known.items() if matches}

    def unmet(
        self, stated: Iterable[tuple[str, str | None, Answer, Value]], settings: Collection[str]
    ) -> Iterator[str]:
        """Warn of each stated value whose `when` does not hold; refuse one that nothing outranks.

        Each of `stated` is a name, its `when`, its answer and its default.
        """
        owners = {option.identifier: option for option in self.project.options}
        for option in self.project.own_options:
            owners |= {choice_setting(option, choice): option for choice in option.choices}
        for name, when, answer, default in stated:
            if not when or when in settings or answer.origin >= Origin.AMBIENT:
                continue
            if answer.value is False or (answer.value is not True and answer.value == default):
                continue
            owner = owners.get(when)
            named = filter(None, map(owners.get, conditions.names_in(when)))
            outranked = any(self.answers[one.key].origin < answer.origin for one in named)
            cited = f"{name} = {show(answer.value)} (from {answer.source})"
            lack = f"{when}, which is off"
            cure = f"turn {when} on {f'with {owner.flag}' if owner else 'first'}"
            if conditions.of(when).operator:
                lack, cure = f"`{when}`, which does not hold", "make that hold"
            if answer.origin < Origin.SAVED and not outranked:
                raise Impossible(
                    f"{cited} needs {lack}.", f"{cure}, or leave {name} out.", option=name
                )
            yield f"{cited} is not used: it needs {lack}."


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
