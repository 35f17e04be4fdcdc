"""Runs bzconf blind to this machine's GPUs, GPU toolkits and system rc file.

What a test puts in its own folder is seen. The folder `system` beside its HOME stands in for the
root of the file system wherever bzconf looks for hardware.
"""

import os
import re
import sys
from pathlib import Path

from bzconf.__main__ import main
from bzconf.machine.host import Host

_HARDWARE = re.compile(
    r"sys/class/|dev/kfd|proc/device-tree|etc/ld\.so\.cache|etc/bazel|usr/lib/wsl"
)
_TOOLKITS = re.compile(
    r"/(usr|opt|bin)/.*(cuda|cudnn|nccl|nvinfer|nvcc|nvidia|rocm|amdgpu)", re.IGNORECASE
)


def _is_hidden(path: str) -> bool:
    return bool(_TOOLKITS.match(path)) and "/bzconf-dev/" not in path


class _Root:
    """Gives each path below the real root, but for those of hardware."""

    def __truediv__(self, path: str) -> Path:
        system = Path(os.environ.get("HOME", "/absent/home")).with_name("system")
        return (system if _HARDWARE.match(path) else Path("/")) / path


def isolate() -> None:
    real_init, real_glob, real_which = Host.__init__, Host.glob, Host.which

    def init(host: Host, *arguments: object) -> None:
        real_init(host, *arguments, root=_Root())  # type: ignore[arg-type, misc]

    def glob(host: Host, pattern: str, base: Path | None = None) -> list[Path]:
        if base is None:
            base = (host.root / pattern).parents[pattern.count("/")]
        return [path for path in real_glob(host, pattern, base) if not _is_hidden(str(path))]

    def which(host: Host, name: str) -> str | None:
        path = real_which(host, name)
        return (
            None
            if path and (_is_hidden(path) or path in ("/usr/bin/hipcc", "/bin/hipcc"))
            else path
        )

    for name, function in (("__init__", init), ("glob", glob), ("which", which)):
        setattr(Host, name, function)


if __name__ == "__main__":
    isolate()
    sys.exit(main())
