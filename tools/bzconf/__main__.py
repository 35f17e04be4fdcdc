"""The `bzconf` command."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from bzconf.base import paths
from bzconf.base.errors import EXIT_INTERRUPTED, EXIT_WRAPPER, BzconfError, Impossible
from bzconf.base.system import ENDING_SIGNALS
from bzconf.cli import output
from bzconf.cli.arguments import Arguments

_CLICKS_VARIABLES = (
    "_BZCONF_COMPLETE",
    "BZCONF_FRESH",
    "BZCONF_DRY_RUN",
    "BZCONF_CHECK",
    "BZCONF_JSON",
)


def main(argv: Sequence[str] | None = None) -> int:
    code = _run(argv)
    if argv is None and "rattler" in sys.modules:
        os._exit(code)  # Its threads may crash Python's own shutdown. The output is flushed by now.
    return code


def _run(argv: Sequence[str] | None) -> int:
    gc.set_threshold(100_000)  # Most of a run is imports, which make no garbage.
    sys.setswitchinterval(0.0005)  # A thread whose tool has ended must not wait for an import.
    output.prepare()
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, signal.default_int_handler)
    try:
        code = _dispatch(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        with contextlib.suppress(OSError):  # The terminal may be gone.
            output.progress("\nInterrupted.")
        return EXIT_INTERRUPTED
    except OSError as fault:
        _give_up_on_stdout(fault)
        return 1
    finally:
        if process := sys.modules.get("bzconf.base.process"):  # `--help` is spared its import.
            process.stop_all()
    gc.freeze()  # Spares the collection at exit.
    return code


def _give_up_on_stdout(fault: OSError) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not isinstance(fault, BrokenPipeError):  # As in `bzconf explain | head`.
        cause = f"the result cannot be printed: {fault.strerror}."
        with contextlib.suppress(OSError):
            output.fail(Impossible(cause, "send it to a place that has room."), as_json=False)


def _repeat(arguments: Arguments) -> bool:
    """Answer from the stamp if nothing has changed, sparing even the import of Click."""
    modes = arguments.modes
    if modes & {"--help", "--fresh"} or any(map(os.environ.get, _CLICKS_VARIABLES)):
        return False
    if arguments.command not in (None, "configure"):
        return False
    if output.can_ask(os.environ) and not modes & {"--no-input", "--check"}:
        return False
    from bzconf.commands import repeat

    try:
        report = repeat.recall(paths.locate(arguments.workspace), arguments.for_stamp, os.environ)
    except (BzconfError, OSError):
        return False
    if report:
        next_step = "" if "--check" in modes else f"\nNext: {report.next_step}"
        output.report(report, output.UP_TO_DATE + next_step, as_json="--json" in modes)
    return bool(report)


def _pinning_workspace(stated: str | None) -> Path | None:
    """The workspace, if it pins another bzconf than this one."""
    try:
        workspace = paths.locate(stated)
    except (BzconfError, OSError):
        return None
    if not os.path.lexists(workspace / paths.PIN) or os.environ.get("_BZCONF_COMPLETE"):
        return None
    from bzconf.pin import hand_over

    return workspace if hand_over.is_due(workspace) else None


def _hand_over(workspace: Path, words: Sequence[str], arguments: Arguments) -> int:
    from bzconf.pin import hand_over

    try:
        return hand_over.run(workspace, words)
    except BzconfError as error:
        output.fail(error, as_json="--json" in arguments.modes)
        return EXIT_WRAPPER if arguments.command == "bazel" else error.exit_code


def _dispatch(words: Sequence[str]) -> int:
    is_hook = bool(words and words[0] == "bazel")
    arguments = Arguments.parse(words[:1] if is_hook else words)
    workspace = _pinning_workspace(None if is_hook else arguments.workspace)
    if workspace and arguments.command != "pin":  # That command pins the bzconf that runs it.
        return _hand_over(workspace, words, arguments)
    if is_hook:
        from bzconf.cli import hook

        return hook.run(words[1:])
    if _repeat(arguments):
        return 0
    from bzconf.cli import app

    return app.run(arguments)


if __name__ == "__main__":
    sys.exit(main())
