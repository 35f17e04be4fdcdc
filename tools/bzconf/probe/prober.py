"""Runs the probes in parallel, and answers later questions about what a user names."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bzconf import process
from bzconf.model.machine import Machine
from bzconf.model.tools import Compiler, Facts, Library, Toolkit, Unusable
from bzconf.probe import bazel, compiler_search, compilers, cuda, libraries, machine, resources
from bzconf.probe.host import Host
from bzconf.probe.snapshot import read_machine


class Prober:
    def __init__(self, host: Host, workspace: Path | None) -> None:
        self.host = host
        self._workspace = workspace
        self._facts: dict[bool, Facts] = {}
        self._identify = process.once(self._identify_anew)
        self._defaults = compiler_search.defaults(host)

    def _identify_anew(self, path: str, target: str | None = None) -> Compiler | Unusable:
        found = compilers.identify(self.host, path, target)
        if isinstance(found, Compiler) and path in self._defaults:
            return dataclasses.replace(found, on_path=True)
        return found

    def start(self) -> None:
        """Ask the compilers now, so that they answer while the caller does something else."""
        for path in compiler_search.candidates(self.host):
            process.start(self._identify, path)

    def facts(self, *, toolkits: bool = True) -> Facts:
        """Everything on this machine, or everything but its CUDA toolkits."""
        if toolkits not in self._facts:
            self._facts[toolkits] = self._gather(cuda.candidates(self.host) if toolkits else [])
        return self._facts[toolkits]

    def _gather(self, nvccs: list[Path]) -> Facts:
        host = self.host
        drivers = compiler_search.candidates(host, [nvcc.parent for nvcc in nvccs])
        jobs: list[Callable[[], Any]] = [
            lambda: machine.detect(host),
            lambda: bazel.detect(host, self._workspace),
            *(functools.partial(self._identify, path) for path in drivers),
            *(functools.partial(cuda.identify, host, nvcc) for nvcc in nvccs),
        ]
        this_machine, found_bazel, *found = process.parallel(lambda job: job(), jobs, workers=32)
        programs, toolkits = found[: len(drivers)], list(dict.fromkeys(found[len(drivers) :]))
        gcloud = Path(host.env.get("HOME", "/"), ".config/gcloud")
        return Facts(
            this_machine,
            tuple(item for item in programs if isinstance(item, Compiler)),
            tuple(item for item in toolkits if isinstance(item, Toolkit)),
            tuple(item for item in programs if isinstance(item, Unusable)),
            tuple(item for item in toolkits if isinstance(item, Unusable)),
            found_bazel,
            resources.detect(host),
            os.path.isfile(host.env.get("GOOGLE_APPLICATION_CREDENTIALS", ""))
            or bool(host.glob("application_default_credentials.json", gcloud)),
        )

    def compiler(self, stated: str) -> Compiler | Unusable:
        path = compiler_search.resolve(self.host, stated)
        return self._identify(path) if isinstance(path, str) else path

    def compilers_beside(self, toolkit: Toolkit) -> list[Compiler]:
        """All compilers, with those that a conda toolkit brings along."""
        paths = compiler_search.candidates(self.host, [Path(toolkit.nvcc).parent])
        return [c for c in process.parallel(self._identify, paths) if isinstance(c, Compiler)]

    def retarget(self, clang: Compiler, family: str) -> Compiler | Unusable:
        """The same clang as a cross compiler."""
        return self._identify(clang.path, f"{family.replace('ppc', 'powerpc')}-linux-gnu")

    def toolkit(self, stated: str) -> Toolkit | Unusable:
        return cuda.at(self.host, stated)

    def library(self, name: str, root: str | None, toolkit: Toolkit | None) -> Library | None:
        if root:
            return libraries.at(self.host, name, Path(root))
        return libraries.search(self.host, name, toolkit)

    def can_write(self, folder: str) -> bool:
        """Whether `folder` can be written, or made."""
        nearest = next(p for p in (Path(folder), *Path(folder).parents) if os.path.lexists(p))
        return nearest.is_dir() and os.access(nearest, os.W_OK)

    def machine(self, path: str) -> Machine:
        self.host.cache.watch([path])
        return read_machine(Path(path))
