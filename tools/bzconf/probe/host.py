"""What every probe starts from: the environment, the file system's root and the cache."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from bzconf import process
from bzconf.cache import Cache
from bzconf.process import Result

_SYSTEMS = {"darwin": "macos", "win32": "windows"}
# Bazel hides all other variables from a compiler, so CPATH or NVCC_PREPEND_FLAGS must not count.
_TOOL_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "SDKROOT", "DEVELOPER_DIR")
_WINDOWS_VARIABLES = ("SYSTEMROOT", "INCLUDE", "LIB", "TEMP", "TMP")


class Host:
    """This machine. Probes look for system files below `root`."""

    def __init__(
        self,
        env: Mapping[str, str],
        cache: Cache | None = None,
        root: Path = Path("/"),
        system: str = _SYSTEMS.get(sys.platform, sys.platform),
    ) -> None:
        self.env = env
        self.cache = cache or Cache()
        self.root = root
        self.os = system
        names = _TOOL_VARIABLES + (_WINDOWS_VARIABLES if system == "windows" else ())
        self.tool_env = {name: env[name] for name in names if name in env}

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

    def ask(
        self,
        argv: Sequence[str],
        also_watch: Callable[[Result], Iterable[str]] = lambda _: (),
    ) -> Result:
        """Run a tool, unless it has already given its answer and is unchanged."""
        key = ("ask", argv, self.tool_env)
        if known := self.cache.get(key):
            return Result(*known)
        self.cache.watch(argv[:1])
        result = process.run(argv, env=self.tool_env)
        if result.ok:
            self.cache.put(key, result, [argv[0], *also_watch(result)])
        return result


def _matches(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []
