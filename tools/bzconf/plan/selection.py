"""The tools and values that were chosen. Every rc line follows from a Selection."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bzconf.model.cuda_arch import Archs
from bzconf.model.tools import Compiler, Library, Toolkit
from bzconf.plan.cpu_flags import CpuFlags
from bzconf.plan.cuda_commands import CudaCommand


class CheckResult(NamedTuple):
    """`cflags` and `libs` are what a user of the checked library needs."""

    found: bool
    message: str = ""
    cflags: tuple[str, ...] = ()
    libs: tuple[str, ...] = ()


class Toolchain(NamedTuple):
    """A compiler that passed its proof, with the linker that it passed with."""

    compiler: Compiler
    linker: str | None = None
    checks: Mapping[str, CheckResult] = {}


class Cuda(NamedTuple):
    """`commands` are those that were proved, the default's first."""

    enabled: bool
    commands: tuple[CudaCommand, ...]
    libraries: tuple[Library, ...] = ()

    @property
    def toolkit(self) -> Toolkit:
        return self.commands[0].toolkit

    @property
    def archs(self) -> Archs:
        return self.commands[0].archs

    @property
    def compiler(self) -> str:
        return self.commands[0].compiler


@dataclass(frozen=True)
class Selection:
    toolchain: Toolchain
    cpu: CpuFlags
    peers: tuple[Compiler, ...] = ()  # Other compilers that may be handed the same CPU flags.
    cuda: Cuda | None = None
    tools: Toolchain | None = None  # In a cross build, what compiles the build's own tools.
    other: Toolchain | None = None  # The other family's compiler, offered as a config.
    left_out: Mapping[str, str] = field(default_factory=dict)  # Configs, each with the reason.

    @property
    def compiler(self) -> Compiler:
        return self.toolchain.compiler

    @property
    def compilers(self) -> list[Compiler]:
        return [t.compiler for t in (self.toolchain, self.other, self.tools) if t]

    @property
    def cuda_on(self) -> bool:
        return bool(self.cuda and self.cuda.enabled)
