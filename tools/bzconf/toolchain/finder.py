"""Finds compilers, and asks each what it is only once."""

import dataclasses
import platform
from collections.abc import Iterable
from pathlib import Path

from bzconf.base import process
from bzconf.base.errors import Change, Fix
from bzconf.base.triple import Triple, family_of
from bzconf.machine.host import Host
from bzconf.toolchain import binutils, identify, search
from bzconf.toolchain.binutils import Binutils
from bzconf.toolchain.compiler import Compiler, Unusable


class CompilerFinder:
    """`env` is what the compilers see. A wrapper may need a variable that the rc files pass."""

    def __init__(self, host: Host) -> None:
        self.env = dict(host.tool_env)
        self._host = host
        self._only = [host.environment.toolchain.compiler] if host.environment else []
        self._defaults = self._only or search.defaults(host)
        self._candidates = process.once(
            lambda *folders: self._only or search.candidates(host, folders)
        )
        self._identify_once = process.once(self._identify_anew)
        self._binutils_once = process.once(lambda c, env: binutils.find(host, c, dict(env)))

    def start(self) -> None:
        """Ask the usual compiler now, so that it answers while the caller does something else."""
        process.start(lambda: [self.binutils(compiler) for compiler in self.usual()])

    def usual(self) -> list[Compiler]:
        """PATH's default compilers, but only those of the same family as the first."""
        paths = list(dict.fromkeys(self._defaults))
        for path in paths[:1]:
            paths = [other for other in paths if _is_clang(other) == _is_clang(path)]
        found = [self.at(path) for path in search.distinct(paths)]
        working = [compiler for compiler in found if isinstance(compiler, Compiler)]
        return working if working[:1] == found[:1] else []

    def native(self, family: str, more_folders: Iterable[Path] = ()) -> list[Compiler]:
        """The compilers of a family for this machine. A name may rule one out without a run."""
        here, paths = family_of(platform.machine()), []
        for path in self._candidates(*more_folders):
            is_other_family = "gcc" in Path(path).name if family == "clang" else _is_clang(path)
            if not is_other_family and identify.family_in_name(path) in (None, here):
                paths.append(path)
        found = process.parallel(self.at, paths)
        return [c for c in found if isinstance(c, Compiler) and c.family == family]

    def binutils(self, compiler: Compiler) -> Binutils:
        return self._binutils_once(compiler, tuple(sorted(self.env.items())))

    def everything(self, more_folders: Iterable[Path] = ()) -> list[Compiler | Unusable]:
        """All that looks like a compiler, in order of discovery, PATH's default first."""
        return process.parallel(self.at, self._candidates(*more_folders))

    def working(self, more_folders: Iterable[Path] = ()) -> list[Compiler]:
        return [found for found in self.everything(more_folders) if isinstance(found, Compiler)]

    def named(self, stated: str) -> Compiler | Unusable:
        """The compiler that a user means by a name, a path or a launcher's command line."""
        path = search.resolve(self._host, stated)
        return self.at(path) if isinstance(path, str) else path

    def at(self, path: str, target: Triple | None = None) -> Compiler | Unusable:
        """The program at `path`; with `target`, as a clang that builds for that triple."""
        return self._identify_once(path, target, tuple(sorted(self.env.items())))

    def needs_variables(self, compiler: Compiler) -> bool:
        """Whether it is another compiler, or none, without the variables that the rc files pass."""
        plain = tuple(sorted(self._host.tool_env.items()))
        return self._identify_once(compiler.path, None, plain) != self.at(compiler.path)

    def _identify_anew(
        self, path: str, target: Triple | None, env: Iterable[tuple[str, str]]
    ) -> Compiler | Unusable:
        environment = self._host.environment
        if environment and (path not in self._only or target):
            fix = Fix(Change("cc", "auto"), ", or ", Change("environment", "system"), ".")
            return Unusable(path, f"is not the compiler of {environment}", fix)
        found = identify.identify(self._host, path, dict(env), target)
        if isinstance(found, Compiler) and path in self._defaults:
            return dataclasses.replace(found, on_path=True)
        return found


def _is_clang(path: str) -> bool:
    return "clang" in Path(path).name
