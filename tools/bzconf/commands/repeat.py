"""Recognises a run that would repeat the last one. It imports nothing slow."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from bzconf import features
from bzconf.machine import machine, resources
from bzconf.machine.host import Host
from bzconf.machine.machine import Machine
from bzconf.machine.resources import Resources
from bzconf.state import last_run, stamp
from bzconf.state.cache import digest
from bzconf.state.stamp import Report, Stamp


def hardware_key(here: Machine, allowance: Resources) -> str:
    cpu = here.cpu
    return digest(cpu.family, cpu.model, sorted(cpu.features), here.hardware, allowance)


def recall(
    workspace: Path, words: Sequence[str], env: Mapping[str, str], configs: Collection[str] = ()
) -> Report | None:
    """The last run's report, if a run with `words` would repeat it, and it offers `configs`."""
    last = stamp.read(workspace)
    return last.report if last and _holds(last, workspace, words, env, configs) else None


def is_ready_to_build(workspace: Path, env: Mapping[str, str], configs: Collection[str]) -> bool:
    """Whether a build may go ahead with nothing to configure, and nothing to be told."""
    last, before = stamp.read(workspace), last_run.read(workspace)
    if not last or not before or before.set_since(env, last.weak_variables):
        return False
    return _holds(last, workspace, (), before.replayed(env, last.ambient_variables), configs)


def _holds(
    last: Stamp,
    workspace: Path,
    words: Sequence[str],
    env: Mapping[str, str],
    configs: Collection[str],
) -> bool:
    # Only the hook learns which Bazel a launcher has chosen.
    has_new_bazel = env.get("BAZEL_REAL") and env["BAZEL_REAL"] not in last.files
    if has_new_bazel or set(configs).intersection(last.absent_configs):
        return False
    if not last.fits(workspace, words, env):
        return False
    host = Host(env)
    here = machine.detect(host, features.hardware(last.unused))
    return last.hardware == hardware_key(here, resources.detect(host))
