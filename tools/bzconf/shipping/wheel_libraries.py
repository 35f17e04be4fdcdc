"""Decides whether a wheel's shared library is copied, another wheel's, or the system's."""

import functools
import os
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from auditwheel.architecture import Architecture
from auditwheel.libc import Libc
from auditwheel.policy import WheelPolicies
from packaging.utils import canonicalize_name

from bzconf.base.version import Version
from bzconf.dependencies import cxx_runtime
from bzconf.machine import machine
from bzconf.machine.host import Host
from bzconf.shipping.pyproject import PythonProject
from bzconf.shipping.relocation import CXX_RUNTIME, Fate, Needed, Policy
from bzconf.toolchain import symbol_versions


class _Provided(NamedTuple):
    """A shared library of an installed wheel."""

    distribution: str
    site: Path
    path: str  # Below `site`.


class WheelLibraries:
    def __init__(
        self, project: PythonProject, plan: Mapping[str, Any], staging: Path, host: Host
    ) -> None:
        self._project, self._plan, self._staging, self._host = project, plan, staging, host
        self._declared = {canonicalize_name(one.name) for one in project.metadata.dependencies}
        self._used: dict[str, str] = {}  # The distribution of each library.

    def policy(self) -> Policy:
        return Policy(self._decide, f"{self._project.name}.libs", renames=True)

    def warnings(self) -> Iterator[str]:
        for distribution, library in {d: name for name, d in self._used.items()}.items():
            if distribution not in self._declared:
                yield (
                    f"the wheel loads {library} from {distribution}, which is not among the "
                    "`dependencies` of pyproject.toml."
                )

    def _decide(self, library: Needed) -> Fate | str:
        if library.name in CXX_RUNTIME:  # A process has one copy, whichever is loaded first.
            return library.folder if self._needs_compilers_own(library) else Fate.SYSTEM
        if provided := self._in_another_wheel(library):
            self._used[library.name] = provided.distribution
            self._stage(provided)
            return os.path.dirname(provided.path) or "."
        if library.name.startswith("libpython"):
            return Fate.SYSTEM if library.is_systems else library.folder
        is_everywhere = not self._plan["glibc"] or library.name in self._of_manylinux
        return Fate.SYSTEM if library.is_systems and is_everywhere else Fate.COPY

    def _stage(self, provided: _Provided) -> None:
        """Link it where it will be, so that the audit finds it by the run path that is written."""
        for path in (os.path.dirname(provided.path), provided.path):
            if not os.path.lexists(self._staging / path):
                (self._staging / path).parent.mkdir(parents=True, exist_ok=True)
                (self._staging / path).symlink_to(provided.site / path)

    def _needs_compilers_own(self, library: Needed) -> bool:
        """Under `--glibc`, the audit refuses what needs more than the system has."""
        if library.name != cxx_runtime.SONAME or library.is_systems or self._plan["glibc"]:
            return False
        here = machine.with_libstdcxx(self._host, machine.detect(self._host, {}))
        needed = symbol_versions.needed_by(library.user).get("glibcxx")
        return bool(needed and needed > (here.glibcxx or Version()))

    def _in_another_wheel(self, library: Needed) -> _Provided | None:
        """The very file; or else its namesake, in NVIDIA's wheels or in one that is required."""
        namesakes = self._installed.get(library.name, [])
        for one in namesakes:
            if os.path.samefile(one.site / one.path, library.path):
                return one
        for one in () if library.is_own else namesakes:
            if one.distribution in self._declared or one.distribution.startswith("nvidia-"):
                return one
        return None

    @functools.cached_property
    def _installed(self) -> dict[str, list[_Provided]]:
        """The shared libraries of this Python's other distributions, by their names."""
        found: dict[str, list[_Provided]] = {}
        for distribution in metadata.distributions():
            name, site = canonicalize_name(distribution.name or ""), distribution.locate_file("")
            if name == canonicalize_name(self._project.name):
                continue
            for file in distribution.files or ():
                if ".so" in file.name and ".." not in file.parts and os.path.exists(file.locate()):
                    found.setdefault(file.name, []).append(
                        _Provided(name, Path(str(site)), str(file))
                    )
        return found

    @functools.cached_property
    def _of_manylinux(self) -> frozenset[str]:
        """The libraries that the standard lets a wheel take from the system."""
        family, glibc = self._plan["cpu"]["family"], Version.find(self._plan["glibc"]["glibc"])
        policies = WheelPolicies(libc=Libc.GLIBC, arch=Architecture(family))
        allowed: set[str] = set()
        for policy in policies:
            first = Version.find(policy.name.removesuffix(family).replace("_", "."))
            if first and glibc and first <= glibc:
                allowed |= policy.whitelist
        return frozenset(allowed)

    @property
    def from_other_wheels(self) -> frozenset[str]:
        return frozenset(self._used)
