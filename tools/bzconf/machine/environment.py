"""The conda environment that takes the place of the system's compilers, toolkits and libraries."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from bzconf.base.paths import PROJECT_FILE
from bzconf.state.machine_package import Site

# These would lead a finder of libraries out of the environment.
_LEADING_OUT = ("PKG_CONFIG", "CMAKE_PREFIX_PATH", "MKLROOT", "MPI_HOME", "MPICC", "I_MPI_ROOT")


class ToolchainCopy(NamedTuple):
    """The environment's compiler, as files that are the same wherever the environment is."""

    root: Path
    identity: str
    family: str
    triple: str

    @property
    def compiler(self) -> str:
        return self.tool("gcc") if self.family == "gcc" else f"{self.root}/bin/clang"

    @property
    def sysroot(self) -> str:
        return f"{self.root}/{self.triple}/sysroot"

    def tool(self, name: str) -> str:
        return f"{self.root}/bin/{self.triple}-{name}"


class Environment(NamedTuple):
    site: Site  # It holds every prefix.
    prefix: Path
    toolchain: ToolchainCopy
    is_locked: bool
    # What gives the prefix with each GPU language's toolkit. It may have to fetch that first.
    toolkits: Mapping[str, Callable[[], Path]]

    def holds(self, path: str | Path) -> bool:
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self.site.path) or real.is_relative_to(self.toolchain.root)

    def variables_for_finders(self, env: Mapping[str, str]) -> dict[str, str]:
        kept = {name: value for name, value in env.items() if not name.startswith(_LEADING_OUT)}
        kept["PATH"] = os.pathsep.join([f"{self.prefix}/bin", env.get("PATH", "")])
        # conda's `pkg-config` is a script that adds the system's folders.
        if os.path.exists(tool := f"{self.prefix}/bin/pkg-config.bin"):
            kept["PKG_CONFIG"] = os.path.basename(tool)
        return kept | {"CMAKE_PREFIX_PATH": str(self.prefix), "PKG_CONFIG_LIBDIR": ""}

    def how_to_add(self, package: str) -> str:
        if self.is_locked:
            where = f"`packages` under `environment` in {PROJECT_FILE}"
            return f"add {package} to {where}, and run `bzconf lock`"
        return f"install {package} in {self.prefix}"

    def __str__(self) -> str:
        return "the locked environment" if self.is_locked else f"the environment {self.prefix}"
