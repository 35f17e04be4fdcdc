"""Holds the finished rc files against what would make Bazel stop, or undo a value."""

from collections.abc import Iterator, Sequence

from bzconf.base.errors import Finding, Impossible
from bzconf.base.paths import RC
from bzconf.engine.plan import Plan
from bzconf.state.machine_package import files_of
from bzconf.toolchain import sources
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.program import Program
from bzconf.workspace.rc import effective, flag_table, lint
from bzconf.workspace.rc.effective import Flag
from bzconf.workspace.settings import FLAGS

# bzconf adopts the workspace's own values for these flags, so an override needs no warning.
_ADOPTED = ("-march", "repo_env=CC", "repo_env=AR", "repo_env=BAZEL_COMPILER")


def check(plan: Plan) -> Iterator[str]:
    """Raises if `bazel build` would fail. Gives warnings of the rest."""
    flags = plan.flags
    # A config on the command line may be one that only `test` has, so Bazel judges those.
    named = [flag for flag in flags.applied if not (flag.line.number and flag.line.source)]
    for flag in effective.undefined_configs(named, flags.written, "build"):
        why = plan.left_out.get(flag.value)
        details = [f"bzconf leaves it out: {why}"] if why else []
        raise Impossible(*lint.undefined_config(flag), details=details)
    if not plan.request.rc.is_for_one_build:
        # An option's or a profile's line stands for what was asked, and a macro may say so too.
        own = {flag.key for flag in flags.written if not flag.line.is_given} | set(_ADOPTED)
        for finding in lint.overridden(flags.written, RC, flags.host.os, own):
            raise Impossible(*finding)
    yield from _ask_bazel(plan)
    yield from _prove_tests(plan)
    plain = [flag for flag in flags.written if not flag.line.config]
    yield from map(str, findings(flags, plain))


def findings(flags: FlagsInForce, used: Sequence[Flag]) -> Iterator[Finding]:
    """Faults that do not stop a plain build. `used` are the flags whose configs must exist."""
    yield from lint.overridden(flags.written, RC, flags.host.os, _ADOPTED)
    yield from lint.undefined_configs(used, flags.written)


def _ask_bazel(plan: Plan) -> Iterator[str]:
    """Have Bazel read the flags that bzconf does not know. It raises on one that it rejects."""
    request, flags = plan.request, plan.selection.flags
    by_options = [flag for flag in flags.written if flag.line.source]
    by_files = [flag for flag in flags.applied if flag.line.number]
    for flag in flags.written:
        if flag.line.number and flag.line.head == "startup" and flag.name not in flag_table.STARTUP:
            by_files.append(flag)
    unknown = [
        flag
        for flag in (*by_options, *by_files)
        if flag.name
        and not flag_table.is_known(flag.name, flag.value)
        # bzconf itself adds Starlark flags beside an option's own.
        and not flag.name.startswith((FLAGS, "@") if flag.line.source else FLAGS)
    ]
    if not request.facts.bazel.path or request.answers.text("proof") == "direct":
        for flag in unknown:
            if flag.line.source:
                yield f"{flag.cited} is unproved: only Bazel knows whether it has such a flag."
        return
    prover = request.provers.through_bazel
    for command, config in dict.fromkeys(map(_invocation, unknown)):
        words = [flag.words for flag in unknown if _invocation(flag) == (command, config)]
        key = ("flags", flags.bazel, command, words)
        if not request.host.cache.get(key):
            files = files_of(plan.selection.packages, request.modules.repos)
            run = prover.bazel.run(flags.written, files, command, "--nobuild", *config)
            if run.result.ok or run.events.status:
                request.host.cache.put(key, True, prover.inputs(flags))
            else:
                request.host.cache.is_repeatable = False
                yield f"Bazel could not check the flags: {run.result.complaint}"


def _invocation(flag: Flag) -> tuple[str, tuple[str, ...]]:
    """The command and the arguments under which Bazel reads a flag."""
    command = flag.line.command if flag.line.command in ("test", "run", "coverage") else "build"
    is_optional = flag.line.source and flag.line.config
    return command, (f"--config={flag.line.config}",) if is_optional else ()


def _prove_tests(plan: Plan) -> Iterator[str]:
    """`test` lines may add compiler flags. They do not stop a build, so a failure is a warning."""
    flags = plan.selection.flags
    in_build = set(flags.applied)
    added = [
        flag
        for flag in flags.of_command("test")
        if flag not in in_build and flag.name in flag_table.COMPILER_FLAGS
    ]
    if added:
        words = tuple(word for flag in added for word in flag.words)
        program = Program(sources.quiet("main.cc", sources.CXX), config=words)
        if not (verdict := plan.selection.prove(program)).ok:
            cited = next((flag for flag in added if flag.value in verdict.message), added[0]).cited
            yield f"`bazel test` will fail with {cited}: {verdict.message}"
