"""The probes that every run needs, which work side by side while the rest is imported."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bzconf.base import process
from bzconf.machine import machine, resources
from bzconf.machine.host import Host
from bzconf.machine.machine import Hardware, Machine
from bzconf.machine.resources import Resources
from bzconf.toolchain.finder import CompilerFinder
from bzconf.workspace import bazel_version
from bzconf.workspace.bazel_version import Bazel


class Facts(NamedTuple):
    machine: Machine
    bazel: Bazel
    resources: Resources


class Detector:
    def __init__(
        self, host: Host, workspace: Path | None, hardware: Mapping[str, Hardware]
    ) -> None:
        self.host = host
        self.hardware = hardware
        self.compilers = CompilerFinder(host)
        self._machine = process.once(lambda: machine.detect(host, hardware))
        self._bazel = process.once(lambda: bazel_version.detect(host, workspace))

    def start(self) -> None:
        process.start(self._machine)
        process.start(self._bazel)
        self.compilers.start()

    def facts(self) -> Facts:
        return Facts(self._machine(), self._bazel(), resources.detect(self.host))
