"""Bazel's version, without starting a server."""

import os
import re
from pathlib import Path

from bzconf import process
from bzconf.model.tools import Bazel
from bzconf.model.version import Version
from bzconf.probe.host import Host
from bzconf.textfile import read_system_file


def find(host: Host) -> str | None:
    return host.which("bazel") or host.which("bazelisk")


def detect(host: Host, workspace: Path | None) -> Bazel:
    pin = workspace / ".bazelversion" if workspace else Path(os.devnull)
    host.cache.watch([pin])
    stated = re.search(r"^\W?(?:\S+/)?(\d+(\.\d+)*)", read_system_file(pin), re.MULTILINE)
    pinned = Version.find(stated[1]) if stated else None
    path = find(host)
    if not path:
        return Bazel(None, None, pinned)
    override = host.env.get("USE_BAZEL_VERSION", "")
    if "bazelisk" in os.path.realpath(path) and (chosen := Version.find(override) or pinned):
        return Bazel(path, chosen, pinned)  # Asking Bazelisk could start a download.
    key = ("bazel", path, override)
    if (answer := host.cache.get(key)) is None:
        result = process.run([path, "--version"], env=host.env, cwd=workspace)
        answer = "".join(re.findall(r"^bazel (\d\S*)", result.stdout, re.MULTILINE)[:1])
        host.cache.watch([path])
        if answer:
            host.cache.put(key, answer, [path, str(pin)])
    return Bazel(path, Version.find(answer), pinned)
