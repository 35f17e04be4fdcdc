"""The `bzconf` command."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

from bzconf.cli import output
from bzconf.errors import EXIT_INTERRUPTED

_CLICKS_VARIABLES = (
    "_BZCONF_COMPLETE",
    "BZCONF_FRESH",
    "BZCONF_DRY_RUN",
    "BZCONF_CHECK",
    "BZCONF_JSON",
)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    gc.set_threshold(100_000)  # Most of a run is imports, which make no garbage.
    output.prepare()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        code = 0 if _repeat(arguments) else _dispatch(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        from bzconf import process

        process.stop_all()
        output.progress("\nInterrupted.")
        return EXIT_INTERRUPTED
    except BrokenPipeError:  # As in `bzconf explain | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    gc.freeze()  # Spares the collection at exit.
    return code


def _repeat(arguments: list[str]) -> bool:
    """Answer from the stamp if nothing has changed, sparing even the import of Click."""
    if {"--help", "--fresh"} & set(arguments) or any(map(os.environ.get, _CLICKS_VARIABLES)):
        return False
    from bzconf import stamp, workspace
    from bzconf.errors import BzconfError

    words, modes, stated = stamp.Arguments.parse(arguments)
    if output.can_ask(os.environ) and not modes & {"--no-input", "--check"}:
        return False
    try:
        root = workspace.locate(stated or os.environ.get("BZCONF_WORKSPACE"))
        report = stamp.recall(root, words, os.environ)
    except (BzconfError, OSError):
        return False
    if report:
        last_line = output.UP_TO_DATE + (
            "" if "--check" in modes else f"\nNext: {report.next_step}"
        )
        output.report(report, last_line, as_json="--json" in modes)
    return bool(report)


def _dispatch(arguments: list[str]) -> int:
    from bzconf.cli import app

    return app.run(arguments)


if __name__ == "__main__":
    sys.exit(main())
