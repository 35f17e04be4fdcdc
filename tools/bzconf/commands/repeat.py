"""Recognises a run that would repeat the last one. It imports nothing slow."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bzconf import features
from bzconf.machine import machine, resources
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.machine.resources import Resources
from bzconf.state import stamp
from bzconf.state.cache import digest
from bzconf.state.stamp import Report


def hardware_key(here: Machine, allowance: Resources) -> str:
    cpu = here.cpu
    return digest(cpu.family, cpu.model, sorted(cpu.features), here.hardware, allowance)


def recall(workspace: Path, words: Sequence[str], env: Mapping[str, str]) -> Report | None:
    def hardware() -> str:
        host = Host(env)
        return hardware_key(machine.detect(host, features.hardware()), resources.detect(host))

    return stamp.recall(workspace, words, env, hardware)
