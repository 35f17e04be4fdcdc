"""`pin` and `lock`: the commands that give everybody the same tools."""

import os

import click

from bzconf.base.errors import EXIT_FOUND
from bzconf.base.paths import LOCK_FILE, PACKAGE
from bzconf.cli import output, params


@click.command()
@click.argument("source", required=False)
@click.option("--vendor", is_flag=True, help="Commit its wheel, so that nobody needs the source.")
@params.workspace_option
@click.pass_context
def pin(context: click.Context, source: str | None, vendor: bool) -> int:
    """Pin a bzconf and its libraries for everybody.

    SOURCE is what pip takes, such as git+URL@TAG. The default is where this bzconf came from.
    """
    from bzconf.commands import pin

    root = params.find_workspace(context)
    written = pin.pin(root, source, os.environ, vendor=vendor)
    output.say(output.wrapped(f"Wrote {', '.join(written)}") if written else output.UP_TO_DATE)
    if code := pin.run_pinned(root, "generate", f"--workspace={root}"):
        output.warn([f"it cannot write {PACKAGE}. To go back to an older bzconf, delete that."])
    return code


@click.command()
@click.option("--upgrade", is_flag=True, help="Take the newest packages, whatever is locked.")
@click.option("--check", is_flag=True, help="Exit 3 if the lock is stale, and write nothing.")
@params.workspace_option
@click.pass_context
def lock(context: click.Context, upgrade: bool, check: bool) -> int:
    """Solve the project's environment, and write bzconf.lock.

    It keeps each package that is locked and still fits.
    """
    from bzconf.commands import lock

    root = params.find_workspace(context)
    if check and upgrade:
        raise click.UsageError("give either --check or --upgrade.")
    if check:
        is_current = lock.is_current(root)
        stale = f"Stale: {LOCK_FILE}\nFix: run `bzconf lock`, and commit the result."
        output.say(output.UP_TO_DATE if is_current else stale)
        return 0 if is_current else EXIT_FOUND
    changes, warnings = lock.lock(root, os.environ, upgrade=upgrade)
    output.warn(warnings)
    output.say(*changes, f"Wrote {LOCK_FILE}" if changes else output.UP_TO_DATE)
    return 0


COMMANDS = (pin, lock)
