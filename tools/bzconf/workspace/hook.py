"""Where Bazel's launcher looks for the hook, and whether it will run it."""

import os
import platform
import posixpath
import sys
from collections.abc import Collection
from pathlib import Path

from bzconf.base.errors import Finding
from bzconf.base.paths import HOOK
from bzconf.base.textfile import read_system_file
from bzconf.machine.host import Host
from bzconf.workspace import bazel_version

_SMALLEST_BAZEL = 20 << 20
_FOLDER_SETTING, _SKIP_SETTING = "BAZELISK_WRAPPER_DIRECTORY", "BAZELISK_SKIP_WRAPPER"


def path(host: Host, workspace: Path) -> str:
    """From the workspace. Bazelisk reads even an absolute folder from there."""
    folder = bazel_version.bazelisk_setting(host, workspace, _FOLDER_SETTING)
    return posixpath.normpath(f"{folder}/bazel".lstrip("/")) if folder else HOOK


def shared_path(workspace: Path) -> str:
    """Its place for everybody, whatever one person's settings say."""
    return path(Host({}), workspace)


def is_ours(file: Path) -> bool:
    """Whether it is bzconf's hook, or a project's own that calls bzconf."""
    return "bzconf" in read_system_file(file)


def _candidates(host: Host, workspace: Path) -> list[str]:
    """Bazelisk runs the first of these that is executable."""
    usual = path(host, workspace)
    cpu = {"aarch64": "arm64"}.get(platform.machine(), platform.machine())
    names = [f"{usual}.{sys.platform}-{cpu}", f"{usual}.{cpu}", usual]
    host.cache.watch(workspace / name for name in names)
    return names


def _in_use(host: Host, workspace: Path) -> str | None:
    for name in _candidates(host, workspace):
        if (workspace / name).is_file() and os.access(workspace / name, os.X_OK):
            return name
    return None


def will_run(host: Host, workspace: Path, unwritten: Collection[str] = ()) -> bool:
    """Whether the workspace has bzconf's hook, and `bazel` is a launcher that starts it."""
    name = _in_use(host, workspace)
    if not (is_ours(workspace / name) if name else path(host, workspace) in unwritten):
        return False
    if host.env.get("BAZEL_REAL"):  # The hook is running now.
        return True
    bazel = bazel_version.find(host)
    if not bazel or bazel_version.bazelisk_setting(host, workspace, _SKIP_SETTING):
        return False
    # Bazelisk goes by many names. It and Bazel's own script both name the variable that they set.
    is_small = os.path.getsize(bazel) < _SMALLEST_BAZEL
    return "bazelisk" in os.path.realpath(bazel) or (
        is_small and b"BAZEL_REAL" in Path(bazel).read_bytes()
    )


def obstacle(host: Host, workspace: Path) -> Finding | None:
    """Why Bazelisk would not run the hook that the workspace has."""
    sought, used = path(host, workspace), _in_use(host, workspace)
    places = (used, sought, shared_path(workspace), HOOK)
    ours = next((name for name in places if name and is_ours(workspace / name)), None)
    if not ours or host.os == "windows":
        return None
    from_files = Host({name: host.env[name] for name in ("HOME",) if name in host.env})
    if bazel_version.bazelisk_setting(from_files, workspace, _SKIP_SETTING):
        cause = f"Bazelisk never runs {ours}, since a .bazeliskrc sets {_SKIP_SETTING}."
        return Finding(cause, "remove that line.")
    if ours == used:
        if (workspace / ours).read_bytes().partition(b"\n")[0].endswith(b"\r"):
            fix = "run `bzconf init`, delete that file, and check it out again."
            return Finding(f"{ours} has Windows' line ends, and cannot start.", fix)
        return None
    if ours != sought:
        return Finding(
            f"Bazelisk never runs {ours}, since {_FOLDER_SETTING} sends it to {sought}.",
            "unset that; or set it in the workspace's .bazeliskrc, and run `bzconf init`.",
        )
    if used:
        return Finding(f"Bazelisk runs {used} in place of {ours}.", f"have it end in {ours}.")
    return Finding(f"Bazelisk ignores {ours}, which is not executable.", f"chmod +x {ours}")
