"""One run of the stages against a real workspace: its lock, cache, log and files."""

import contextlib
import dataclasses
import io
import logging
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bzconf import features
from bzconf.answers.resolve import Inputs
from bzconf.base import process, rc_syntax
from bzconf.base.errors import BzconfError, Impossible, redact
from bzconf.base.paths import ANSWERS, CACHE, LOCAL, LOG, PROJECT_FILE, STAMP
from bzconf.commands import accepted, environments, repeat, replay
from bzconf.engine.detector import Detector
from bzconf.machine.host import Host
from bzconf.state import cache, files, stamp, transaction, user_cache
from bzconf.state.cache import Cache
from bzconf.state.stamp import Stamp
from bzconf.state.user_cache import UserCache
from bzconf.workspace import modules
from bzconf.workspace.project import loader

if TYPE_CHECKING:
    from bzconf.answers.dialogue import Dialogue
    from bzconf.commands.stages import Outcome


class Written(NamedTuple):
    outcome: "Outcome"
    names: list[str]


class Locked(NamedTuple):
    host: Host
    finished: list[str]  # The files of a killed run, which are now in place.


def cached_host(inputs: Inputs) -> Host:
    if inputs.fresh:
        return Host(inputs.env)
    known, shared = cache.load(str(inputs.workspace / CACHE)), _shared(inputs)
    return Host(inputs.env, Cache(known, shared.get) if shared else Cache(known))


def _shared(inputs: Inputs) -> UserCache | None:
    folder = user_cache.folder(inputs.env)
    return UserCache(folder) if folder else None


def _run(inputs: Inputs, host: Host, asker: "Dialogue | None") -> "Outcome":
    return accepted.run(inputs, host, partial(_run_stages, asker=asker), is_reviewed=bool(asker))


def _run_stages(inputs: Inputs, host: Host, asker: "Dialogue | None") -> "Outcome":
    host.cache.watch([inputs.workspace / PROJECT_FILE])
    project = loader.load(inputs.workspace, features.builtins(), inputs.unwritten)
    host = environments.host_for(inputs, project, host)
    detector = Detector(host, inputs.workspace, features.hardware(project.unused))
    detector.start()
    from bzconf.commands import stages  # This takes about as long as the compilers do.

    return stages.run(inputs, project, detector, asker)


def preview(inputs: Inputs, asker: "Dialogue | None" = None) -> "Outcome":
    """Work out the configuration, and write nothing."""
    return _run(inputs, cached_host(inputs), asker)


@contextlib.contextmanager
def proving(inputs: Inputs) -> Iterator[Locked]:
    """Hold the workspace's lock, and keep the log and the cache of what is run inside."""
    workspace = inputs.workspace
    with transaction.locked(workspace) as finished, _logged() as log:
        host, shared = cached_host(inputs), _shared(inputs)
        if inputs.fresh:  # Even if this run fails, the next must not go back to the old proofs.
            (workspace / STAMP).unlink(missing_ok=True)
            if shared:
                shared.forget(cache.load(str(workspace / CACHE)) or ())
        try:
            yield Locked(host, finished)
        except BzconfError as error:
            (workspace / CACHE).unlink(missing_ok=True)  # The next try must not trust a failure.
            if shared and error.exit_code == 1:
                shared.forget([*host.cache.used, *host.cache.to_share])
            error.footer = "Nothing was changed."
            if _write_log(workspace, log.getvalue()) and error.exit_code == 1:
                error.footer += f" The compiler's output is in {LOG}."
            raise
        _write_log(workspace, log.getvalue())
        cache.store(str(workspace / CACHE), host.cache.entries())
        if shared and host.cache.to_share:
            shared.put(dict(host.cache.to_share))


@contextlib.contextmanager
def _logged() -> Iterator[io.StringIO]:
    text = io.StringIO()
    handler = logging.StreamHandler(text)
    handler.terminator = "\n\n"
    logger = logging.getLogger(process.LOGGER)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield text
    finally:
        logger.removeHandler(handler)


def _write_log(workspace: Path, text: str) -> bool:
    if text:
        with contextlib.suppress(OSError):
            cache.write_privately(workspace / LOG, redact(text))
            return True
    return False


def configure(
    inputs: Inputs, asker: "Dialogue | None" = None, words: Sequence[str] | None = None
) -> Written:
    """Configure the workspace. `words` are the arguments, by which a repeat is recognised."""
    workspace = inputs.workspace
    if (workspace / LOCAL).is_dir() and not os.access(workspace / LOCAL, os.W_OK):
        return Written(_without_writing(inputs, asker), [])
    with proving(inputs) as (host, finished):
        outcome = _run(inputs, host, asker)
        wanted = outcome.configuration | outcome.memory
        stale = files.changed(workspace, wanted)
        transaction.commit(workspace, stale)
        files.remove_leftovers(workspace, wanted)
        # Our import has moved the lines of .bazelrc, so a warning may name an outdated one.
        has_moved = ".bazelrc" in stale and outcome.warnings and outcome.plan.request.rc.lines
        if host.cache.is_repeatable and not has_moved:
            _stamp(inputs, outcome, words, [str(workspace / name) for name in wanted])
        else:
            (workspace / STAMP).unlink(missing_ok=True)
    return Written(outcome, [*finished, *stale])


def _without_writing(inputs: Inputs, asker: "Dialogue | None") -> "Outcome":
    """A read-only checkout serves for as long as its configuration holds."""
    outcome = preview(inputs, asker)
    needed = outcome.configuration | {ANSWERS: outcome.memory[ANSWERS]}
    if stale := files.changed(inputs.workspace, needed):
        raise Impossible(
            f"this checkout is read-only, and {', '.join(files.headline(stale))} must change.",
            "make it writable, and run bzconf.",
        )
    return outcome


def _stamp(
    inputs: Inputs, outcome: "Outcome", words: Sequence[str] | None, ours: list[str]
) -> None:
    request = outcome.plan.request
    commands: list[Sequence[str]] = [()] if outcome.repeats_unasked else []
    if words is not None:
        commands.append(words)
    variables = {"BZCONF_*", *replay.steering_variables(), *request.host.cache.watched_variables}
    variables.update(name for o in request.project.options for name in o.own_variables)
    plan = outcome.plan
    not_offered = set(plan.left_out) - request.offer - set(request.rc.configs)
    made = Stamp(
        report=outcome.report,
        commands=list(map(stamp.command_key, commands)),
        variables=sorted(variables),
        environment=stamp.environment_key(inputs.workspace, inputs.env, variables),
        files=request.host.cache.watched | {path: cache.fingerprint(path) for path in ours},
        hardware=repeat.hardware_key(request.facts.machine, request.facts.resources),
        unused=sorted(request.project.unused),
        absent_configs=sorted({*not_offered, *plan.undefined_configs}),
        ambient_variables=replay.ambient_variables(),
        weak_variables=replay.weak_variables(),
    )
    stamp.write(inputs.workspace, made)


@contextlib.contextmanager
def for_one_build(inputs: Inputs, *, is_isolated: bool = False) -> Iterator["Outcome"]:
    """Configure for one build, leaving the saved configuration as it is.

    An isolated build takes no saved answer, and leaves the committed package as it is too.
    """
    workspace = inputs.workspace
    with proving(inputs) as (host, _):
        outcome = _run(
            dataclasses.replace(inputs, fresh=True) if is_isolated else inputs, host, None
        )
        stale = files.changed(workspace, outcome.shared | outcome.outputs)
        swapped = [name for name in stale if is_isolated or name in outcome.outputs]
        originals = {
            name: files.current(workspace / name) for name in swapped if not stale[name].link
        }
        transaction.commit(workspace, stale)
    try:
        yield outcome
    finally:
        with transaction.locked(workspace):
            restored = {n: files.File(old) for n, old in originals.items() if old is not None}
            transaction.commit(workspace, restored)
            for path in (workspace / name for name in swapped if name not in restored):
                path.unlink(missing_ok=True)
                with contextlib.suppress(OSError):  # It stops at a folder that is not empty.
                    os.removedirs(path.parent)


def for_passed_flags(inputs: Inputs, name: str) -> tuple[dict[str, str], list[str]]:
    """Write the rc file `name` for one command line. Gives all that it depends on, and warnings."""
    from bzconf.emit import local

    workspace = inputs.workspace
    with proving(inputs) as (host, _):
        outcome = _run(dataclasses.replace(inputs, flags={"offer": ("none",)}), host, None)
        for output in files.changed(workspace, outcome.outputs):
            raise Impossible(
                f"the flags on Bazel's command line would change {output}, which a template makes.",
                "put those flags in .bazelrc, or give their values to bzconf.",
            )
        rows = local.whole_rc(outcome.plan)[len(outcome.plan.request.rc.system_lines) :]
        text = "".join(f"{rc_syntax.join(row)}\n" for row in rows)
        wanted = outcome.shared | {name: files.File.of(text, files.PRIVATE)}
        transaction.commit(workspace, files.changed(workspace, wanted))
    ours = {str(path): cache.fingerprint(str(path)) for path in map(workspace.joinpath, wanted)}
    usual = stamp.read(workspace)
    told = usual.report.warnings if usual else []
    return host.cache.watched | ours, [text for text in outcome.warnings if text not in told]


def generate(workspace: Path, *, only_check: bool) -> tuple[files.Files, list[str]]:
    """Write the committed package alone. Gives the files that were stale, and warnings."""
    from bzconf.emit import package

    project = loader.load(workspace, features.builtins())
    stale = files.changed(workspace, package.files(workspace, project, modules.read(workspace)))
    warnings = package.upgrade_note(workspace)
    if stale and not only_check:
        with transaction.locked(workspace):
            transaction.commit(workspace, stale)
    return stale, warnings
