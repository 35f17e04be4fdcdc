"""Finds compilers, and asks each what it is only once."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

from bzconf.base import process
from bzconf.base.triple import Triple
from bzconf.machine.host import Host
from bzconf.toolchain import identify, search
from bzconf.toolchain.compiler import Compiler, Unusable


class CompilerFinder:
    """`env` is what the compilers see. A wrapper may need a variable that the rc files pass."""

    def __init__(self, host: Host) -> None:
        self.env = dict(host.tool_env)
        self._host = host
        self._defaults = search.defaults(host)
        self._candidates = process.once(lambda *folders: search.candidates(host, folders))
        self._identify_once = process.once(self._identify_anew)

    def start(self) -> None:
        """Ask the compilers now, so that they answer while the caller does something else."""
        for path in self._candidates():
            process.start(self.at, path)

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

    def _identify_anew(
        self, path: str, target: Triple | None, env: Iterable[tuple[str, str]]
    ) -> Compiler | Unusable:
        found = identify.identify(self._host, path, dict(env), target)
        if isinstance(found, Compiler) and path in self._defaults:
            return dataclasses.replace(found, on_path=True)
        return found
