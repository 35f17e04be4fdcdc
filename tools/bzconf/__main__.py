"""The `bzconf` command."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Sequence

from bzconf.base import paths
from bzconf.base.errors import EXIT_INTERRUPTED, BzconfError, Impossible
from bzconf.base.signals import ENDING_SIGNALS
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


def _dispatch(words: Sequence[str]) -> int:
    if words and words[0] == "bazel":
        from bzconf.cli import hook

        return hook.run(words[1:])
    arguments = Arguments.parse(words)
    if _repeat(arguments):
        return 0
    from bzconf.cli import app

    return app.run(arguments)


if __name__ == "__main__":
    sys.exit(main())
