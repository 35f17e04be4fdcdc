"""A library outside the workspace: the flags that use it, its proof and its Bazel package."""

from collections.abc import Mapping
from typing import NamedTuple

from bzconf.base.version import Version
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.program import Program


class Dependency(NamedTuple):
    """Bazel rejects absolute include paths, so headers are reached through `links`.

    The name of each link to headers starts with `include`.
    """

    title: str
    version: Version | None = None
    links: Mapping[str, str] = {}
    includes: tuple[str, ...] = ()  # Folders among `links`.
    defines: tuple[str, ...] = ()
    linkopts: tuple[str, ...] = ()
    imports: Mapping[str, str] = {}  # A `static` and a `shared` file among `links`, for Bazel.
    location: str = ""  # For people.

    def added_to(self, program: Program) -> Program:
        """`program` as a target that depends on this library."""
        imported = [self.links[self.imports["static"]]] if "static" in self.imports else []
        folder = f"outside/{len(program.links)}"  # Two libraries may name their links alike.
        return program._replace(
            links={**program.links, **{f"{folder}/{n}": to for n, to in self.links.items()}},
            includes=(*program.includes, *(f"{folder}/{name}" for name in self.includes)),
            copts=(*(f"-D{define}" for define in self.defines), *program.copts),
            linkopts=(*program.linkopts, *imported, *self.linkopts),
            depends_on=(*program.depends_on, *self.links.values()),
        )

    @property
    def package(self) -> MachinePackage:
        context = {
            "includes": self.includes,
            "defines": self.defines,
            "linkopts": self.linkopts,
            "imports": self.imports,
        }
        title = f"{self.title} {self.version or ''}".strip()
        return MachinePackage(title, "dependencies/templates/library.BUILD", context, self.links)

    @property
    def label(self) -> str:
        return self.package.label("library")


class NotFound(NamedTuple):
    reason: str
