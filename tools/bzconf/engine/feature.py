"""All that the engine knows of a feature. Every method has a default that does nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bzconf.answers.answers import Answer
from bzconf.answers.asker import Suggestion
from bzconf.answers.option import Option, Value
from bzconf.base.errors import Impossible
from bzconf.dependencies.dependency import Dependency
from bzconf.dependencies.resolve import Result
from bzconf.engine.declaration import Declaration
from bzconf.engine.records import Config, Decision, Line, Row
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.state.files import Files
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.compiler import Compiler, Unusable
from bzconf.toolchain.program import Verdict

if TYPE_CHECKING:
    from bzconf.engine.request import Request
    from bzconf.engine.selection import Selection
    from bzconf.engine.trial import Trial


class Needs(NamedTuple):
    """What a candidate asks of the search for a compiler."""

    cpu_family: str | None = None
    first_family: str | None = None  # The family of compilers to try first.
    folders: tuple[Path, ...] = ()  # More places to look in.


class Offer(NamedTuple):
    """What a choice has found that a project's dependencies and checks may use."""

    libraries: Mapping[str, Result] = {}  # By the names that a project may ask for.
    prefixes: tuple[Path, ...] = ()  # More places to look in.
    under_setting: Mapping[str, Dependency] = {}  # What a check gets if its `when` names that.


@dataclass(frozen=True)
class Choice:
    """One candidate of a feature. A step that learns something returns a new Choice.

    A step raises Impossible to refuse the combination; the engine then tries the next.
    """

    # The steps of the search, in their order.

    def needs(self, request: "Request") -> Needs:
        return Needs()

    def fit(self, trial: "Trial", selection: "Selection") -> "Choice":
        """Adapt to the selection's compiler, before that is proved."""
        return self

    def assertions(self, selection: "Selection") -> str:
        """C++ text for the toolchain's proof, which compiles only if the choice took effect."""
        return ""

    def refusal(self, selection: "Selection", verdict: Verdict) -> Impossible:
        """The error, if this choice's lines are what made the toolchain's proof fail."""
        return Impossible(
            f"{selection.compiler} cannot {verdict.stage} with the flags that bzconf adds.",
            "choose another compiler with --cc.",
            details=[verdict.message],
        )

    def prove(self, trial: "Trial", selection: "Selection") -> "Choice":
        """Its own proofs. They run for the default's compiler, and for the one of a config."""
        return self

    def offer(self) -> Offer:
        return Offer()

    def suits(self, compiler: Compiler) -> bool:
        """Whether to try this compiler first, of those that might be offered as a config."""
        return True

    def widen(self, trial: "Trial", selection: "Selection") -> "Choice":
        """Prove what only its configs need. This never refuses."""
        return self

    # What is written.

    def lines(self, selection: "Selection") -> Iterable[Line]:
        return ()

    def compiler_flags(self, selection: "Selection") -> Iterable[str]:
        """Flags that belong to the selection's compiler, and so must change with it."""
        return ()

    def accompanying(self, selection: "Selection", flags: Sequence[str]) -> Iterable[str]:
        """Flags to add to any line that has `flags`."""
        return ()

    def configs(self, selection: "Selection") -> Iterable[Config]:
        return ()

    def packages(self, selection: "Selection") -> Iterable[MachinePackage]:
        return ()

    def files(self, selection: "Selection") -> Files:
        """Other files that its lines point to."""
        return {}

    def needs_late_import(self, request: "Request") -> bool:
        """Whether it may have late lines on some machine: `.bazelrc` is committed."""
        return False

    def tool_paths(self, selection: "Selection") -> Iterable[str]:
        """What actions run or read outside the workspace."""
        return ()

    def megabytes_per_job(self) -> int:
        return 1024

    # What is reported.

    def settings(self, selection: "Selection") -> Iterable[str]:
        """The settings that match in the default configuration."""
        return ()

    def left_out(self, selection: "Selection") -> Mapping[str, str]:
        """Why a config of its own is not offered."""
        return {}

    def warnings(self, selection: "Selection") -> Iterable[str]:
        return ()

    def decisions(self, selection: "Selection") -> Iterable[Decision]:
        return ()

    def summary(self, selection: "Selection") -> Iterable[Row]:
        return ()

    def to_json(self, selection: "Selection") -> dict[str, Any]:
        return {}

    def found(self, selection: "Selection") -> Mapping[str, tuple[Value, str]]:
        """What each of its options came to: as a person would answer, and in a few words."""
        return {}


class Survey(NamedTuple):
    """A feature's part of `bzconf detect`."""

    json: Mapping[str, Any] = {}
    rows: Sequence[Row] = ()
    unusable: Sequence[Unusable] = ()
    compiler_folders: Sequence[Path] = ()


class Planner:
    """A feature's entry point."""

    def given_lines(self, request: "Request") -> Iterable[Line]:
        """Lines that follow from the answers alone, and that may bear on other features."""
        return ()

    def rc_answers(self, request: "Request") -> Mapping[str, Answer]:
        """The answers that the workspace's own flags amount to, by each option's key."""
        return {}

    def candidates(self, trial: "Trial") -> Sequence[Choice]:
        """Best first, and at least one."""
        raise NotImplementedError

    def asks(self, option: Option, request: "Request", outlook: "Selection | None") -> bool:
        """Whether a question matters. `outlook` is None while it waits on a later answer."""
        return True

    def expects_answer(self, request: "Request") -> bool:
        """Whether its newer questions matter so much here that even a script is asked them."""
        return False

    def suggestions(self, option: Option, request: "Request") -> Iterable[Suggestion]:
        """Answers to pick from, without any that is known not to work."""
        return ()

    def survey(self, host: Host, machine: Machine) -> Survey:
        return Survey()


class Feature(NamedTuple):
    name: str
    declaration: Declaration
    planner: Planner
