"""A library or a program outside the workspace: how it is used, proved and given to Bazel."""

from collections.abc import Mapping
from typing import NamedTuple

from bzconf.base.render import render
from bzconf.base.version import Version
from bzconf.state.cache import digest
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain import passed_flags
from bzconf.toolchain.program import Program


class Dependency(NamedTuple):
    """Bazel rejects absolute include paths, so headers are reached through `links`.

    The name of each link to headers starts with `include`.
    """

    title: str
    version: Version | None = None
    via: str = ""  # The finder.
    location: str = ""  # For people.
    links: Mapping[str, str] = {}
    includes: tuple[str, ...] = ()  # Folders among `links`.
    defines: tuple[str, ...] = ()
    copts: tuple[str, ...] = ()  # Other flags that its users are compiled with.
    linkopts: tuple[str, ...] = ()
    imports: Mapping[str, str] = {}  # A `static` and a `shared` file among `links`, for Bazel.
    base: "Dependency | None" = None  # One that it needs, and whose package is written anyway.
    source: str = ""  # C++ text that is a part of the library.
    standard: str | None = None  # The least C++ standard that its users need.
    cxx11_abi: str | None = None  # Its `_GLIBCXX_USE_CXX11_ABI`.
    include_dirs: tuple[str, ...] = ()  # As the finder gave them.
    libraries: tuple[str, ...] = ()  # The files that are linked.
    program: str = ""  # What to run, if it is a program or comes with one.
    files: tuple[str, ...] = ()  # An upgrade changes one of these.
    digest: str = ""  # Of their content.

    def added_to(self, program: Program) -> Program:
        """`program` as a target that depends on this library."""
        program = self.base.added_to(program) if self.base else program
        imported = [self.links[self.imports["static"]]] if "static" in self.imports else []
        folder = f"outside/{digest(self.links)}"  # Two libraries may name their links alike.
        return program._replace(
            files={**program.files, **({"library.cc": self.source} if self.source else {})},
            links={**program.links, **{f"{folder}/{n}": to for n, to in self.links.items()}},
            includes=(*program.includes, *(f"{folder}/{name}" for name in self.includes)),
            copts=(*(f"-D{define}" for define in self.defines), *program.copts),
            passed_copts=(*program.passed_copts, *self.copts),
            linkopts=(*program.linkopts, *imported, *self.linkopts),
            depends_on=(*program.depends_on, *self.links.values(), *self.files),
        )

    @property
    def paths(self) -> list[str]:
        """What a build reads or runs outside the workspace."""
        return [*self.links.values(), *self.libraries, *filter(None, [self.program])]

    @property
    def package(self) -> MachinePackage:
        title = f"{self.title} {self.version or ''}".strip()
        if self.via == "program":
            script = render("dependencies/templates/program", path=self.program, digest=self.digest)
            return MachinePackage(title, scripts={"program": script})
        # Bazel sees no change to a system's header or to a linked file, but it sees these.
        mark = [f"BZCONF_DEPENDENCY_{self.digest}"] if self.digest else []
        passed, linkopts = passed_flags.of(self.copts, self.linkopts)
        texts = {"digest": self.digest, "library.cc": self.source, **passed}
        texts = {name: text for name, text in texts.items() if text}
        context = {
            "includes": self.includes,
            "defines": (*self.defines, *mark),
            "linkopts": (*linkopts, *(f"-D{macro}" for macro in mark if self.libraries)),
            "imports": self.imports,
            "texts": list(texts),
            "passed": list(passed),
            "deps": [
                *([":flags"] if passed else []),
                *([":files"] if self.imports else []),
                *([self.base.label] if self.base else []),
            ],
        }
        return MachinePackage(
            title,
            "dependencies/templates/library.BUILD",
            context,
            self.links,
            texts=texts,
            rules=passed_flags.RULE if passed else {},
        )

    @property
    def label(self) -> str:
        return self.package.label("scripts" if self.via == "program" else "library")

    def __str__(self) -> str:
        name = f"{self.title} {self.version or ''}".strip()
        return f"{name} ({self.location})" if self.location else name


class NotFound(NamedTuple):
    """Where a finder looked, or why what it found is of no use."""

    reason: str
