"""Bazel's version, without starting a server or a download."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from bzconf.base import process
from bzconf.base.textfile import read_system_file
from bzconf.base.version import Version
from bzconf.machine.host import Host

# A release, a candidate, a rolling release or a series such as `8.x`.
_LABEL = re.compile(r"(\d{1,3}(?:\.\d+){0,2})(?:\.[x*]|rc\d+|-[\w.]+)?")
# A launcher that takes the place of a fork, and reads Bazel's version from the next line.
_LAUNCHERS = ("buildbuddy-io/", "aspect/", "aspect-build/")


class Bazel(NamedTuple):
    """`path` is None if Bazel is not installed. For `8.x`, a version has the major number alone."""

    path: str | None = None
    installed: Version | None = None
    pinned: Version | None = None  # By .bazelversion.
    knows_version: bool = True  # A distribution's `9.0.0- (@non-git)` is no version to Bazel.

    @property
    def version(self) -> Version | None:
        return self.installed or self.pinned

    @property
    def major(self) -> int | None:
        return self.version.major if self.version else None

    def is_at_least(self, *oldest: int) -> bool:
        """A series such as `8.x` means its newest release. An unknown version is not new enough."""
        if not self.version:
            return False
        return self.version >= oldest[: len(self.version)]


def find(host: Host) -> str | None:
    """The path of Bazel. Inside the hook, the launcher names it in BAZEL_REAL."""
    real = host.env.get("BAZEL_REAL")
    return real or host.which("bazel") or host.which("bazelisk") or host.spare_bazel


def detect(host: Host, workspace: Path | None) -> Bazel:
    pin = workspace / ".bazelversion" if workspace else Path(os.devnull)
    labels = [line for line in _lines(host, pin) if not line.startswith(("#", *_LAUNCHERS))]
    pinned = _version(labels[0]) if labels else None
    path = find(host)
    if not path:
        return Bazel(None, None, pinned)
    override = bazelisk_setting(host, workspace, "USE_BAZEL_VERSION")
    is_launcher = "bazelisk" in os.path.realpath(path) and not host.env.get("BAZEL_REAL")
    if is_launcher and not os.path.isfile(override):  # Asking it could start a download.
        fallback = bazelisk_setting(host, workspace, "USE_BAZEL_FALLBACK_VERSION")
        if label := override or next(iter(labels), "") or fallback.rpartition(":")[2]:
            return Bazel(path, _version(label), None if override else pinned)
    key = ("bazel", path, override)
    if (answer := host.cache.get(key)) is None:
        cwd = workspace if workspace and workspace.is_dir() else None
        result = process.run([path, "--version"], env=host.env, cwd=cwd)
        answer = "".join(re.findall(r"^bazel (\d\S*)", result.stdout, re.MULTILINE)[:1])
        host.cache.watch([path])
        if answer:
            host.cache.put(key, answer, [path, str(pin), *filter(os.path.isabs, [override])])
        elif result.shortage:
            host.cache.is_repeatable = False
    return Bazel(path, Version.find(answer), None if override else pinned, answer[-1:] != "-")


def _version(label: str) -> Version | None:
    """None for a label that names no number: `latest`, `rolling`, a commit, or a file's path."""
    match = _LABEL.fullmatch(label.rpartition("/")[2]) if label.count("/") < 2 else None
    return Version.find(match[1]) if match else None


def bazelisk_setting(host: Host, workspace: Path | None, name: str) -> str:
    """From the environment, else the workspace's `.bazeliskrc`, else the user's."""
    values = [host.variable(name)]
    for folder in filter(None, (str(workspace or ""), host.home)):
        pairs = (line.partition("=") for line in _lines(host, Path(folder, ".bazeliskrc")))
        values.append({key.strip(): value.strip() for key, _, value in pairs}.get(name))
    return next(filter(None, values), "")


def _lines(host: Host, path: Path) -> list[str]:
    host.cache.watch([path])
    lines = read_system_file(path).removeprefix("\ufeff").splitlines()
    return [line.strip() for line in lines if line.strip()]
