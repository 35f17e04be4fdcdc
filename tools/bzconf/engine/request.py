"""All that a plan is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bzconf.answers.answers import Answer, Answers
from bzconf.base.paths import LATE_RC, RC
from bzconf.engine.detector import Facts
from bzconf.engine.feature import Feature
from bzconf.engine.records import Line
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.finder import CompilerFinder
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.provers import Provers
from bzconf.workspace.modules import Modules
from bzconf.workspace.project.model import Project
from bzconf.workspace.rc.effective import flags_in
from bzconf.workspace.rc.reader import RcFiles


@dataclass(frozen=True)
class Request:
    features: Sequence[Feature]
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
        return [name for feature in self.features for name in feature.declaration.configs]

    def flags_with(self, lines: Sequence[Line]) -> FlagsInForce:
        """The flags in force, once `lines` are written."""
        first = [line.as_rc_line() for line in lines if not line.late]
        last = [line.as_rc_line() for line in lines if line.late]
        merged = self.rc.around({RC: first}, {LATE_RC: last})
        return FlagsInForce(tuple(flags_in(merged)), self.host, self.facts.bazel)
