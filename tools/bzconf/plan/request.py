"""All that a plan is made from."""

from dataclasses import dataclass, field

from bzconf.answers.sheet import Sheet
from bzconf.model.machine import Gpu, Machine
from bzconf.model.tools import Facts
from bzconf.project.model import Project
from bzconf.rcfile.reader import RcFiles


@dataclass(frozen=True)
class Request:
    sheet: Sheet
    facts: Facts
    project: Project = field(default_factory=Project)
    fleet: tuple[Machine, ...] = ()
    rc: RcFiles = field(default_factory=RcFiles)
    rules_cuda: str | None = None  # Its repository's name, if the workspace depends on it.
    workspace: str = ""

    @property
    def machines(self) -> tuple[Machine, ...]:
        """Where the binaries must run."""
        return self.fleet or (self.facts.machine,)

    @property
    def gpus(self) -> list[Gpu]:
        return [gpu for machine in self.machines for gpu in machine.gpus.devices]

    @property
    def bazel(self) -> int | None:
        """Bazel's major version. Where it is unknown, only flags that all versions take do."""
        version = self.facts.bazel.version
        return version.major if version else None

    @property
    def shares_results(self) -> bool:
        names = {"disk-cache", "remote-cache", "remote-executor"} & self.sheet.answers.keys()
        return any(map(self.sheet.text, names))
