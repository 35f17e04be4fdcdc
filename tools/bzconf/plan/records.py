"""The records that `prove`, `emit` and `explain` all read: the flags proved are those written."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from bzconf.cache import digest
from bzconf.model.settings import FLAGS
from bzconf.workspace import LOCAL


class Line(NamedTuple):
    """One line of an rc file. `topic` names the decision that caused it.

    `reason` must not say where an answer came from: a flag of one run is a saved answer in the
    next, and the file must not change.
    """

    flags: tuple[str, ...]
    reason: str
    topic: str
    config: str | None = None
    command: str = "build"

    @property
    def words(self) -> tuple[str, ...]:
        return (f"{self.command}:{self.config}" if self.config else self.command, *self.flags)


class Config(NamedTuple):
    name: str
    axis: str
    flags: tuple[str, ...]
    reason: str

    def line(self) -> Line:
        return Line(self.flags, self.reason, self.axis, self.name)


class Decision(NamedTuple):
    name: str
    value: str
    source: str
    remarks: tuple[str, ...] = ()  # What was passed over and why, and what held the value back.


class BuildFlags(NamedTuple):
    """What Bazel hands to the compiler and the linker for a list of its own flags."""

    copts: tuple[str, ...] = ()
    cxxopts: tuple[str, ...] = ()
    linkopts: tuple[str, ...] = ()

    @classmethod
    def of(cls, flags: Iterable[str], prefix: str = "") -> "BuildFlags":
        pairs = [flag.partition("=")[::2] for flag in flags]
        # Bazel's toolchain puts the last BAZEL_LINKOPTS ahead of every --linkopt.
        settings = dict(value.partition("=")[::2] for name, value in pairs if name == "--repo_env")
        copts, cxxopts, linkopts = (
            tuple(value for name, value in pairs if name == f"--{prefix}{kind}")
            for kind in ("copt", "cxxopt", "linkopt")
        )
        built_in = filter(None, settings.get("BAZEL_LINKOPTS", "").split(":"))
        return cls(copts, cxxopts, (*built_in, *linkopts))


class MachinePackage(NamedTuple):
    """A Bazel package that holds facts of this machine, in a folder named for its content."""

    template: str
    context: Mapping[str, Any]
    links: Mapping[str, str] = {}
    scripts: Mapping[str, tuple[str, ...]] = {}  # Commands, absolute or within the package.

    @property
    def folder(self) -> str:
        return f"{LOCAL}/{digest(self)}"

    def label(self, target: str) -> str:
        return f"//{self.folder}:{target}"


def each(name: str, values: Iterable[str]) -> tuple[str, ...]:
    """`--name=value` for each value."""
    return tuple(f"--{name}={value}" for value in values)


def setting_flag(name: str, value: object) -> str:
    """Sets one of the generated package's flags."""
    return f"--{FLAGS}:{name}={str(value).lower() if isinstance(value, bool) else value}"
