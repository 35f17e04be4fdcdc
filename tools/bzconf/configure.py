"""One run of the stages against a real workspace: its lock, cache, log and files."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bzconf import cache, process, stamp
from bzconf.answers.asker import Asker
from bzconf.answers.resolve import Inputs
from bzconf.cache import Cache
from bzconf.emit import files, transaction
from bzconf.errors import BzconfError
from bzconf.plan.request import Request
from bzconf.probe.host import Host
from bzconf.probe.prober import Prober
from bzconf.prove.prover import Prover
from bzconf.prove.runner import Runner
from bzconf.rcfile import lint
from bzconf.workspace import CACHE, LOG

if TYPE_CHECKING:
    from bzconf.stages import Outcome

_STRICT_PATH = "/bin:/usr/bin:/usr/local/bin"


class Written(NamedTuple):
    outcome: "Outcome"
    names: list[str]


def make_prover(host: Host, request: Request) -> Prover:
    """A prover whose compilers see the environment that they will see in Bazel's actions."""
    stated = lint.is_on(request.rc.lines, "incompatible_strict_action_env", host.os)
    strict = request.shares_results or (request.bazel or 0) >= 9 if stated is None else stated
    env = {"PATH": _STRICT_PATH} if strict and host.os == "linux" else host.tool_env
    pkg_config = {n: v for n, v in host.env.items() if n.startswith("PKG_CONFIG") or n == "PATH"}
    return Prover(Runner(host.cache, env, request.facts.resources.cpus), pkg_config)


def cached_host(inputs: Inputs) -> Host:
    known = None if inputs.fresh else cache.load(str(inputs.workspace / CACHE))
    return Host(inputs.env, Cache(known))


def _run(inputs: Inputs, host: Host, asker: Asker | None) -> "Outcome":
    prober = Prober(host, inputs.workspace)
    prober.start()
    from bzconf import stages  # This takes about as long as the compilers do.

    return stages.run(inputs, prober, lambda request: make_prover(host, request), asker)


def preview(inputs: Inputs, asker: Asker | None = None) -> "Outcome":
    """Work out the configuration, and write nothing."""
    return _run(inputs, cached_host(inputs), asker)


@contextlib.contextmanager
def proving(inputs: Inputs) -> Iterator[Host]:
    """Hold the workspace's lock, and keep the log and the cache of what is run inside."""
    workspace = inputs.workspace
    with transaction.locked(workspace):
        host = cached_host(inputs)
        try:
            yield host
        except BzconfError as error:
            (workspace / CACHE).unlink(missing_ok=True)  # The next try must not trust a failure.
            error.footer = "Nothing was changed."
            if _write_log(workspace) and error.exit_code == 1:
                error.footer += f" The compiler's output is in {LOG}."
            raise
        _write_log(workspace)
        cache.store(str(workspace / CACHE), host.cache.entries())


def _write_log(workspace: Path) -> bool:
    if text := process.transcript():
        with contextlib.suppress(OSError):
            (workspace / LOG).write_text(text, encoding="utf-8", errors="backslashreplace")
            return True
    return False


def configure(
    inputs: Inputs, asker: Asker | None = None, words: Sequence[str] | None = None
) -> Written:
    """Configure the workspace. `words` are the arguments, by which a repeat is recognised."""
    workspace = inputs.workspace
    with proving(inputs) as host:
        outcome = _run(inputs, host, asker)
        wanted = outcome.configuration | outcome.memory
        stale = files.changed(workspace, wanted)
        transaction.commit(workspace, stale)
        files.remove_leftovers(workspace, wanted)

        request = outcome.plan.request
        commands = [*([()] if outcome.repeats_unasked else []), *([] if words is None else [words])]
        ours = [str(workspace / name) for name in wanted]
        stamp.store(
            workspace,
            inputs.env,
            commands=map(stamp.command_key, commands),
            variables=[name for o in request.project.own_options for name in o.own_variables],
            files=host.cache.watched | {path: cache.fingerprint(path) for path in ours},
            hardware=stamp.hardware_key(request.facts.machine, request.facts.resources),
            report=outcome.report,
        )
    return Written(outcome, list(stale))


@contextlib.contextmanager
def aside(inputs: Inputs) -> Iterator["Outcome"]:
    """Configure for one build, leaving the saved configuration as it is."""
    workspace = inputs.workspace
    with proving(inputs) as host:
        outcome = _run(inputs, host, None)
        swapped = files.changed(workspace, outcome.outputs)
        originals = {name: files.current(workspace / name) for name in swapped}
        transaction.commit(workspace, files.changed(workspace, outcome.shared) | swapped)
    try:
        yield outcome
    finally:
        with transaction.locked(workspace):
            transaction.commit(
                workspace, {n: files.File(c) for n, c in originals.items() if c is not None}
            )
            for name in (name for name, content in originals.items() if content is None):
                os.unlink(workspace / name)
