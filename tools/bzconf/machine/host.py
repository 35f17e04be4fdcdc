"""What every probe starts from: the environment, the file system's root and the cache."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bzconf.base import process
from bzconf.base.process import Completed
from bzconf.base.system import NAME as THIS_SYSTEM
from bzconf.state.cache import Cache

if TYPE_CHECKING:
    from bzconf.machine.environment import Environment

# Variables that steer a search for tools or libraries. A `*` ends a prefix.
SEARCH_VARIABLES = (
    *("CONDA_PREFIX*", "VIRTUAL_ENV", "PYTHONPATH", "PKG_CONFIG*", "CMAKE_PREFIX_PATH"),
    *("MKLROOT", "MPI_HOME", "MPICC", "I_MPI_ROOT"),
)
# Bazel hides all other variables from a compiler, so one such as CPATH must not count.
_TOOL_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "SDKROOT", "DEVELOPER_DIR")
# Windows gives these to every program, and many cannot start without them.
_WINDOWS_VARIABLES = (
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE"),
    *("APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"),
    "PROCESSOR_ARCHITECTURE",
)


class Host:
    """This machine. Probes look for system files below `root`."""

    environment: "Environment | None" = None  # It takes the place of the system's tools.
    spare_bazel: str | None = None  # The project's own, for where PATH has none.

    def __init__(
        self,
        env: Mapping[str, str],
        cache: Cache | None = None,
        root: Path = Path("/"),
        system: str = THIS_SYSTEM,
    ) -> None:
        self.env = env
        self.cache = cache or Cache()
        self.root = root
        self.os = system
        names = _TOOL_VARIABLES + (_WINDOWS_VARIABLES if system == "windows" else ())
        self.tool_env = {name: env[name] for name in names if name in env}
        self.cache.watched_variables.update((*names, *SEARCH_VARIABLES, "HOME"))

    def variable(self, name: str) -> str | None:
        """A variable on which the result depends, so that a change to it is noticed."""
        self.cache.watched_variables.add(name)
        return self.env.get(name)

    @property
    def home(self) -> str | None:
        return self.variable("USERPROFILE" if self.os == "windows" else "HOME")

    @property
    def plain_env(self) -> dict[str, str]:
        """The least with which a program starts, as it would during a build."""
        return dict(self.tool_env) if self.os == "windows" else {"PATH": self.env.get("PATH", "")}

    def program_names(self, name: str) -> list[str]:
        """The names of the files that a command may stand for. Windows adds an ending."""
        endings = (".exe", ".bat", ".cmd") if self.os == "windows" else ()
        if not endings or name.lower().endswith(endings):
            return [name]
        return [name + ending for ending in endings]

    def program_folders(self) -> list[Path]:
        """Windows' two Program Files, which need not be on the workspace's drive."""
        return [*self.folders("PROGRAMFILES"), *self.folders("PROGRAMFILES(X86)")]

    def folders(self, variable: str = "PATH") -> list[Path]:
        """The absolute folders that a search-path variable lists."""
        entries = dict.fromkeys(self.env.get(variable, "").split(os.pathsep))
        folders = [Path(entry) for entry in entries if os.path.isabs(entry)]
        self.cache.watch(folders)
        return folders

    def which(self, name: str) -> str | None:
        return shutil.which(name, path=os.pathsep.join(map(str, self.folders())))

    def glob(self, pattern: str, base: Path | None = None) -> list[Path]:
        """Match below `base` or the root, and watch each folder where a new match could appear."""
        if not base and self.os == "windows":  # The patterns below the root are Unix's.
            return []
        found = [base or self.root]
        for part in pattern.split("/"):
            if "*" in part:
                self.cache.watch(found)
                found = [match for folder in found for match in _matches(folder, part)]
            else:
                found = [folder / part for folder in found]
        self.cache.watch(found)
        return [path for path in found if os.path.exists(path)]

    def conda_prefixes(self) -> list[Path]:
        """The active conda environment, and those that it is stacked on."""
        names = sorted(name for name in self.env if name.startswith("CONDA_PREFIX"))
        return [Path(self.env[name]) for name in names if self.env[name]]

    def python_sites(self) -> list[Path]:
        """The site-packages folders of the active environments, where wheels keep libraries."""
        prefixes = [Path(self.env.get("VIRTUAL_ENV") or sys.prefix), *self.conda_prefixes()]
        prefixes += [f.parent for f in self.folders() if (f.parent / "pyvenv.cfg").exists()]
        sites = []
        for prefix in prefixes:
            pattern = "Lib" if self.os == "windows" else "lib/python3*"
            sites += self.glob(f"{pattern}/site-packages", prefix)
        return list(dict.fromkeys([*sites, *self.folders("PYTHONPATH")]))

    def ask(
        self,
        argv: Sequence[str],
        also_watch: Callable[[Completed], Iterable[str]] = lambda _: (),
        env: Mapping[str, str] | None = None,
        seconds: float = process.PROBE_SECONDS,
        *,
        share: bool = True,
    ) -> Completed:
        """Run a tool, unless it has already given its answer and is unchanged."""
        env = self.tool_env if env is None else env
        key = ("ask", argv, env)
        if known := self.cache.get(key):
            return Completed(*known)
        self.cache.watch(argv[:1])
        result = process.run(argv, env=env, timeout=seconds)
        if result.ok:
            files = [word for word in argv[1:] if os.path.isabs(word) and os.path.isfile(word)]
            self.cache.put(key, result, [argv[0], *files, *also_watch(result)], share=share)
        elif result.shortage:
            self.cache.is_repeatable = False
        return result


def _matches(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []
