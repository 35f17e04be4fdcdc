"""The shared libraries that a file needs, and where this machine's loader finds them."""

import fnmatch
import os
import re
from pathlib import Path

from bzconf.base import process
from bzconf.libraries.linking import is_systems
from bzconf.machine.host import Host

# These belong to the installed driver of a GPU, and work with no other release of it.
DRIVERS = (
    *("libcuda.so*", "libcudadebugger.so*", "libnvidia-*", "libnvcuvid.so*", "libnvoptix.so*"),
    *("libdxcore.so*", "libdrm.so*", "libdrm_*", "libgbm.so*", "libOpenGL.so*", "libGL.so*"),
    *("libGLX*", "libEGL*", "libGLESv*", "libGLdispatch.so*"),
)
_OF_BAZEL = re.compile(r"(^|/)(_solib_|bazel-out/|\.bzconf/)|\.runfiles/")
_LISTED = re.compile(r"^\t(.+?)(?: => not found|(?: => (.+))?( \(0x[0-9a-f]+\)))$", re.MULTILINE)
_OF_THE_KERNEL = ("linux-vdso", "linux-gate")
_SECONDS = 60


def is_drivers(name: str) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in DRIVERS)


def is_relative(run_path: str) -> bool:
    return run_path.startswith(("$ORIGIN", "${ORIGIN}"))


def leads_into_build_machine(run_path: str) -> bool:
    if is_relative(run_path):
        return bool(_OF_BAZEL.search(run_path))
    return not is_systems(os.path.normpath(run_path))


def loaded_here(path: Path, host: Host, cwd: str | None = None) -> dict[str, str | None]:
    """The file that the loader takes for each library, or None where it finds none."""
    ldd = host.which("ldd")
    if not ldd:
        return {}
    argv = [ldd, os.path.realpath(path)]
    listing = process.run(argv, timeout=_SECONDS, env=host.tool_env, cwd=cwd).stdout
    # A library that is needed by its path is listed by that alone.
    rows = _LISTED.findall(listing)
    return {
        name: (file or name) if address else None
        for name, file, address in rows
        if not name.startswith(_OF_THE_KERNEL)
    }
