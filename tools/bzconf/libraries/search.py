"""What a finder is given, and the prefixes that it looks in."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bzconf.answers.option import absolute
from bzconf.base.paths import ACCEPTED_PATH
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.machine.host import Host
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.toolchain import Toolchain

Found = Iterator[Dependency | NotFound]
Finder = Callable[["Search"], Found]  # It is resumed only if its last candidate was of no use.


@dataclass(frozen=True)
class Search:
    host: Host
    toolchain: Toolchain
    workspace: Path
    prefix: Path | None = None  # The user's. Nothing from elsewhere will do.
    toolkits: tuple[Path, ...] = ()  # Prefixes that other features have chosen.
    python: str = ""  # The value of `--python`.
    linker_folders: tuple[str, ...] = ()  # Those of each `-L` among the flags in force.
    has_old_abi: bool = False  # The build has libstdc++'s older ABI.
    static: bool = False  # Only an archive will do.

    @property
    def compiler(self) -> Compiler:
        return self.toolchain.compiler

    def folders(self, variable: str) -> list[Path]:
        """Those that a search path lists. A relative one starts at the workspace."""
        entries = filter(None, (self.host.variable(variable) or "").split(os.pathsep))
        found = [Path(absolute(entry, self.workspace)) for entry in dict.fromkeys(entries)]
        self.host.cache.watch(found)
        return found

    def prefixes(self, *variables: str) -> list[Path]:
        """Where to look ahead of the system. `variables` may each name one more."""
        if home := self.home:
            return [home]
        found = self.folders("CMAKE_PREFIX_PATH")
        if not self.compiler.cross:  # What is active here is for this machine.
            named = [Path(value) for name in variables if (value := self.host.variable(name))]
            conda = self.host.conda_prefixes()
            if self.host.os == "windows":
                conda = [prefix / "Library" for prefix in conda]
            found = [*named, *found, *self.host.folders("VIRTUAL_ENV"), *conda]
        return list(dict.fromkeys([*found, *self.toolkits]))

    def include_dirs(self, prefix: Path) -> list[Path]:
        return [prefix / "include", prefix / "include" / self.compiler.triple.multiarch]

    def library_dirs(self, prefix: Path) -> list[Path]:
        return [prefix / "lib" / self.compiler.triple.multiarch, prefix / "lib64", prefix / "lib"]

    @property
    def home(self) -> Path | None:
        """The root of the user's prefix. A tree that `dpkg -x` made has it in `usr`."""
        if not self.prefix:
            return None
        root = install_root(self.prefix)
        is_tree = not self.host.glob("include", root) and self.host.glob("usr/include", root)
        return root / "usr" if is_tree else root

    def programs(self, name: str, *variables: str) -> list[str]:
        """Each program of this name, in the user's prefix or else on PATH and in the others."""
        if self.prefix and self.prefix.is_file():
            paths = [self.prefix]
        elif self.prefix:
            folders = [self.prefix / "bin", self.prefix, self.prefix / "usr/bin"]
            paths = [folder / os.path.basename(name) for folder in folders]
        elif os.path.dirname(name):
            paths = [self.workspace / name]
        else:
            named = [Path(value) for name in variables if (value := self.host.variable(name))]
            folders = [*(prefix / "bin" for prefix in named), *self.host.folders()]
            folders += [prefix / "bin" for prefix in self.prefixes()]
            paths = [folder / name for folder in folders]
        paths = [Path(file) for path in paths for file in self.host.program_names(str(path))]
        self.host.cache.watch(paths)
        distinct: dict[str, str] = {}
        for path in paths:
            if os.path.isfile(path) and os.access(path, os.X_OK):
                distinct.setdefault(os.path.realpath(path), str(path))
        return list(distinct.values())

    def no_program(self, name: str) -> NotFound:
        where = f"in {self.prefix}" if self.prefix else "on PATH"
        return NotFound(f"there is no program {name} {where}")


def as_accepted(host: Host) -> Host:
    """The host for finders. The PATH under which a person accepted their results comes first."""
    if not (accepted := host.env.get(ACCEPTED_PATH)):
        return host
    folders = f"{accepted}{os.pathsep}{host.env.get('PATH', '')}".split(os.pathsep)
    path = {"PATH": os.pathsep.join(dict.fromkeys(filter(None, folders)))}
    found = copy.copy(host)
    found.env, found.tool_env = {**host.env, **path}, host.tool_env | path
    return found


def install_root(folder: Path) -> Path:
    """The prefix that somebody means by its `lib` or `include` folder."""
    for candidate in (folder, folder.parent):
        is_part = candidate.name in ("lib", "lib64", "include")
        if is_part and (candidate == folder or "-linux-" in folder.name):
            return candidate.parent
    return folder


def listed(folders: Iterable[object]) -> str:
    return ", ".join(map(str, folders))
