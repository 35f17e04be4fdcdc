"""What a feature must say of its GPU language, so that the driver can configure it.

The feature's options are named NAME, NAME-path and NAME-archs. It may also have NAME-compiler and
NAME-copt.
"""

import abc
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from bzconf.base.errors import Impossible
from bzconf.base.version import Version
from bzconf.engine.records import Contribution, Row
from bzconf.engine.request import Request
from bzconf.engine.selection import CompilerWishes, Selection
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.resolve import Result
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.toolchain.compiler import Compiler, Unusable
from bzconf.toolchain.program import Verdict


class Toolkit(Protocol):
    """An install of the language's compiler, headers and runtime library."""

    @property
    def root(self) -> str: ...

    @property
    def version(self) -> Version: ...


class Command(NamedTuple):
    """The script that compiles a source. The proof and the Bazel rule run the very same one."""

    host: Compiler
    compiler: str  # A key of `Language.compilers`.
    clang: Compiler | None  # The compiler of device code, unless that is the toolkit's own.
    script: str
    editor_flags: Sequence[str]  # What makes a plain clang read the source in the same way.
    files: Sequence[str]  # A change to any of these outdates its proof.
    proof_copts: tuple[str, ...] = ()  # They make a proof faster, and change nothing in its code.
    quick_copts: tuple[str, ...] = ()  # With these, the script only looks for its headers.

    @property
    def pair(self) -> str:
        return f"{self.host.family}+{self.compiler}"

    def __str__(self) -> str:
        return str(self.clang or self.compiler)


class Device(NamedTuple):
    """One GPU, as a Target sees it."""

    title: str
    arch: str
    has_code: bool  # It can run some of what is built.
    is_known: bool  # The toolkit can build for its very architecture.


class Advice(NamedTuple):
    """What to do about a proof that failed, and the option that this would change."""

    fix: str
    option: str


class Target(abc.ABC):
    """A toolkit, and the architectures to build with it."""

    toolkit: Toolkit
    # Patterns for the files of a conda toolkit that its commands run or read.
    inputs: ClassVar[tuple[str, ...]] = ()

    @property
    @abc.abstractmethod
    def archs_text(self) -> str:
        """The architectures, as a user would type them."""

    @abc.abstractmethod
    def devices(self, machine: Machine) -> list[Device]:
        """The machine's GPUs of this language's maker."""

    @abc.abstractmethod
    def commands(self, selection: Selection, compiler: str) -> Iterator[Command]:
        """The ways to use `compiler` beside the selection's own, best first.

        It raises Impossible, with the reason, if there is none.
        """

    @abc.abstractmethod
    def runtime(self, selection: Selection) -> Dependency:
        """The library that every program with device code links."""

    @abc.abstractmethod
    def describe(
        self, request: Request, commands: Sequence[Command], libraries: Mapping[str, Result]
    ) -> Contribution:
        """What is particular to the language. `commands` have passed, the default's first.

        The driver keeps its settings, summary and JSON only where the language is on.
        """

    @property
    def needs(self) -> CompilerWishes:
        return CompilerWishes()

    def for_family(self, family: str) -> "Target":
        """For a cross build. It raises Impossible if the toolkit cannot serve that CPU family."""
        raise NotImplementedError

    def is_preferred(self, request: Request) -> bool:
        """Whether the user's environment points to this toolkit, ahead of a newer one."""
        return False

    def driver_faults(self, machine: Machine) -> Iterator[str]:
        """Why the machine's driver would not run code that its GPUs can."""
        return iter(())

    def warnings(self, request: Request) -> Iterator[str]:
        """Any further warnings, for where the language is on."""
        return iter(())

    def libraries(self, selection: Selection) -> dict[str, Result]:
        """Finds and proves the libraries that the feature's declaration names."""
        return {}

    @property
    def doubtful_header(self) -> str:
        """One that sources may well include, and that this toolkit reads only with some hosts."""
        return ""

    def host_refusal(
        self, request: Request, command: Command, verdict: Verdict
    ) -> Impossible | None:
        """The error, if the toolkit says that it does not support the host compiler."""
        return None

    def advice(self, command: Command, verdict: Verdict) -> Advice | None:
        """A better fix than to choose another toolkit or compiler, if there is one."""
        return None


class Survey(NamedTuple):
    """A language's part of `bzconf detect`."""

    json: Mapping[str, Any] = {}
    rows: Sequence[Row] = ()
    unusable: Sequence[Unusable] = ()
    compiler_folders: Sequence[Path] = ()


class OtherRules(Protocol):
    def switch_flags(self, compiler: str, *, is_on: bool) -> list[str]: ...

    def mirror(self, flags: Sequence[str]) -> Iterator[str]:
        """The flags by which these C++ flags reach their compilers too."""


class Language(abc.ABC):
    name: str  # Of its feature, its option and its setting.
    title: str
    toolkit_title: str  # What people call an install of it.
    maker: str  # Of its GPUs.
    test_tag: str  # Of the tests that need such a GPU.
    compilers: Mapping[str, str]  # The default first. Each has the name of its config.
    source_name: str  # A file name with the language's ending.
    source: str  # A whole program with a kernel.
    links_device_code = False  # Its rules have `rdc`, so the proof has a device link.
    builds_for_other_cpus = False  # Its Targets have `for_family`.

    @abc.abstractmethod
    def toolkits(self, host: Host) -> Sequence[Toolkit | Unusable]:
        """All that looks like a toolkit on this machine."""

    @abc.abstractmethod
    def toolkit_at(self, host: Host, path: str) -> Toolkit | Unusable:
        """The toolkit that a user means by a path."""

    @abc.abstractmethod
    def target(self, toolkit: Any, request: Request) -> Target:
        """It raises Impossible if the toolkit cannot build what the request needs."""

    @abc.abstractmethod
    def survey(self, host: Host, machine: Machine) -> Survey: ...

    def stated_path(self, request: Request) -> tuple[str, str]:
        """The path of the one toolkit to use, if any, and a note of where that comes from.

        It is the first thing to be asked, so it raises Impossible if a stated value is wrong.
        """
        option = f"{self.name}-path"
        return request.answers.text(option), request.answers.source_note(option)

    def gpu_counts(self, request: Request) -> bool:
        """Whether a GPU that is found is a reason to turn the language on."""
        return True

    def has_hardware(self, request: Request) -> bool:
        """Whether a machine that the build is for has a GPU that counts."""
        found = (machine.hardware.get(self.name) for machine in request.machines)
        return any(gpus and gpus.devices for gpus in found) and self.gpu_counts(request)

    def other_rules(self, request: Request) -> OtherRules | None:
        """Third-party Bazel rules for the language, if the workspace has them."""
        return None
