"""Decides whether a wheel's shared library is copied, another wheel's, or the system's."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bzconf.base import elf
from bzconf.base.errors import Impossible
from bzconf.base.version import Version
from bzconf.libraries import cxx_runtime
from bzconf.machine import machine
from bzconf.machine.host import Host
from bzconf.shipping.other_wheels import OtherWheels, Provided
from bzconf.shipping.pyproject import FILE, PythonProject
from bzconf.shipping.relocation import CXX_RUNTIME, Fate, LoadedLibrary, Policy
from bzconf.toolchain import symbol_versions


class WheelLibraries:
    """An editable wheel stays on this machine, so it copies only the workspace's libraries."""

    def __init__(
        self, project: PythonProject, plan: Mapping[str, Any], staging: Path, *, editable: bool
    ) -> None:
        self._project, self._plan, self._staging = project, plan, staging
        self._editable, self._others = editable, OtherWheels(project)
        self.from_other_wheels: set[str] = set()

    def policy(self) -> Policy:
        folder = f"{self._project.name}.libs"
        return Policy(self._decide, folder, folder, is_for_python=True)

    def _decide(self, library: LoadedLibrary) -> Fate | str:
        if library.name in CXX_RUNTIME:  # A process has one copy, whichever is loaded first.
            return library.folder if self._needs_compilers_own(library) else Fate.SYSTEM
        if provided := self._in_another_wheel(library):
            self.from_other_wheels.add(library.name)
            self._stage(provided)
            return os.path.dirname(provided.path) or "."
        if library.is_own:
            return Fate.COPY
        if self._editable or library.name.startswith("libpython"):
            return Fate.SYSTEM if library.is_systems else library.folder
        if absent := self._others.required_but_absent(library.name):
            raise Impossible(
                f"the wheel is to take {library.name} from {absent.name}, which is not installed "
                "where it is built, so nothing shows that the two fit.",
                f'add "{absent}" to `requires` under [build-system], or install it for the build.',
            )
        is_everywhere = not self._plan["glibc"] or library.name in self._of_manylinux
        return Fate.SYSTEM if library.is_systems and is_everywhere else Fate.COPY

    def _stage(self, provided: Provided) -> None:
        """Link it where it will be, so that the audit finds it by the run path that is written."""
        for path in (os.path.dirname(provided.path), provided.path):
            if not os.path.lexists(self._staging / path):
                (self._staging / path).parent.mkdir(parents=True, exist_ok=True)
                (self._staging / path).symlink_to(provided.site / path)

    def _needs_compilers_own(self, library: LoadedLibrary) -> bool:
        """Under `--glibc`, the audit refuses what needs more than the system has."""
        if library.name != cxx_runtime.SONAME or library.is_systems or self._plan["glibc"]:
            return False
        needed = symbol_versions.needed_by(library.user).get("glibcxx")
        host = Host(os.environ)
        here = machine.with_libstdcxx(host, machine.detect(host, {}))
        return bool(needed and needed > (here.glibcxx or Version()))

    def _in_another_wheel(self, library: LoadedLibrary) -> Provided | None:
        """The very file; or else its namesake in a wheel that the project requires."""
        namesakes = self._others.having(library.name)
        for one in namesakes:
            if os.path.samefile(one.file, library.path):
                self._refuse_unless_required(one, library)
                return one
        for one in () if library.is_own else namesakes:
            if self._others.requirements_on(one.distribution):
                self._refuse_unless_required(one, library)
                _refuse_missing_symbols(one, library)
                return one
        return None

    def _refuse_unless_required(self, provided: Provided, library: LoadedLibrary) -> None:
        """The wheel's users must get the release that it was built with."""
        name, version = provided.distribution, provided.version
        if not (requirements := self._others.requirements_on(name)):
            raise Impossible(
                f"the wheel loads {library.name} from {name}, which pip would not install with it.",
                f"add {name} to the `dependencies` of {FILE}.",
            )
        if not any(one.specifier.contains(version, prereleases=True) for one in requirements):
            raise Impossible(
                f"the wheel is built with {library.name} of {name} {version}, and its users would "
                f"get {name}{requirements[0].specifier}.",
                f"ask for the same release in `requires` and in `dependencies` of {FILE}.",
            )

    @functools.cached_property
    def _of_manylinux(self) -> frozenset[str]:
        """The libraries that the standard lets a wheel take from the system."""
        from auditwheel.architecture import Architecture
        from auditwheel.libc import Libc
        from auditwheel.policy import WheelPolicies

        family, glibc = self._plan["cpu"]["family"], Version.find(self._plan["glibc"]["glibc"])
        policies = WheelPolicies(libc=Libc.GLIBC, arch=Architecture(family))
        allowed: set[str] = set()
        for policy in policies:
            first = Version.find(policy.name.removesuffix(family).replace("_", "."))
            if first and glibc and first <= glibc:
                allowed |= policy.whitelist
        return frozenset(allowed)


def _refuse_missing_symbols(namesake: Provided, library: LoadedLibrary) -> None:
    used = elf.symbols(library.user).needed & elf.symbols(library.path).defined
    if missing := sorted(used - elf.symbols(namesake.file).defined):
        raise Impossible(
            f"the wheel would load {library.name} from {namesake.distribution} {namesake.version}, "
            f"which lacks {missing[0].replace('@', 'the version ')}.",
            "build against the release that the wheel will load, or require a newer one.",
            details=[f"It was linked against {os.path.realpath(library.path)}."],
        )
