"""`install` and `uninstall`: their flags, and their reports."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bzconf.cli import bazel, output, params

if TYPE_CHECKING:
    from bzconf.commands.install import Installed, Order
    from bzconf.shipping.prefix import Prefix


@click.command()
@click.option("--prefix", metavar="DIR", help="The folder to install into, below any DESTDIR.")
@click.option("--archive", metavar="FILE.tar.gz", help="Write this archive in place of a prefix.")
@click.option("--bundle", is_flag=True, help="Also copy the libraries that a bare system lacks.")
@click.option("--strip", is_flag=True, help="Remove symbols and debug information.")
@click.option("--profile", metavar="NAME", help="Use this profile, for this build only.")
@click.option("--dry-run", is_flag=True, help="Build, list the files, and install none.")
@params.json_option
@params.workspace_option
@click.pass_context
def install(
    context: click.Context,
    /,
    prefix: str | None,
    archive: str | None,
    profile: str | None,
    as_json: bool,
    **switches: bool,
) -> int:
    """Build optimised, and install what bzconf.yaml lists.

    It works on Linux only.
    """
    from bzconf.pin import libraries

    libraries.add_if_pinned("shipping")
    from bzconf.commands import install
    from bzconf.shipping import prerequisites

    prerequisites.refuse_other_systems("`bzconf install`")
    if bool(prefix) == bool(archive):
        raise click.UsageError("give either --prefix DIR or --archive FILE.tar.gz.")
    if archive and not archive.endswith((".tar.gz", ".tgz")):
        raise click.UsageError(f"the archive's name must end in .tar.gz, and {archive} does not.")
    workspace = params.find_workspace(context)
    order = install.Order(
        prefix=_prefix(prefix, workspace) if prefix else None,
        archive=Path(_absolute(archive)) if archive else None,
        **switches,
    )
    inputs = params.make_inputs(workspace, {"profile": profile})
    done = install.install(inputs, bazel.find(workspace), order, bazel.tell)
    output.warn([*done.tree.warnings, *(order.prefix.warnings if order.prefix else ())])
    if as_json:
        output.say_json(_to_json(order, done))
    else:
        output.say("\n".join(_lines(order, done)))
    return 0


@click.command()
@click.argument("project", required=False, metavar="[PROJECT]")
@click.option("--prefix", metavar="DIR", required=True, help="The folder, below any DESTDIR.")
@click.option("--dry-run", is_flag=True, help="List the files, and remove none.")
@params.json_option
@params.workspace_option
@click.pass_context
def uninstall(
    context: click.Context, /, project: str | None, prefix: str, dry_run: bool, as_json: bool
) -> int:
    """Remove what `install` has put into a prefix.

    PROJECT is a module's name. The default is this workspace's.
    """
    from bzconf.shipping import prerequisites

    prerequisites.refuse_other_systems("`bzconf uninstall`")
    workspace = params.optional_workspace(context)
    if not workspace and not project:
        raise click.UsageError("outside a workspace, name the project to remove.")
    place = _prefix(prefix, workspace, project)
    removed, kept = place.uninstall(dry_run=dry_run)
    output.warn(place.warnings)
    if as_json:
        output.say_json(
            {"prefix": place.path, "dry_run": dry_run, "removed": removed, "kept": kept}
        )
        return 0
    verb = "Would remove" if dry_run else "Removed"
    output.say(
        *(f"{verb}: {path}" for path in removed),
        *(f"Kept: {path} ({reason})" for path, reason in kept.items()),
        f"{verb} {len(removed)} file{'s' * (len(removed) != 1)} from {place.path}.",
    )
    return 0


COMMANDS = (install, uninstall)


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))  # A shell leaves the ~ of --prefix=~/x.


def _prefix(stated: str, workspace: Path | None, project: str | None = None) -> "Prefix":
    from bzconf.shipping import records
    from bzconf.shipping.prefix import Prefix

    destdir = os.environ.get("DESTDIR")
    path = _absolute(f"{destdir}/{_absolute(stated).lstrip('/')}" if destdir else stated)
    name = project or records.project_name(workspace or Path())
    return Prefix(path, name, records.folder_for(path, workspace, is_staged=bool(destdir)))


def _lines(order: "Order", done: "Installed") -> Iterator[str]:
    changed, verb = set(done.changed), "Would install" if order.dry_run else "Installed"
    for path, item in done.tree:
        note = f" -> {item.link}" if item.link else ""
        yield f"{verb if path in changed else 'Up to date'}: {path}{note}"
    if bundled := [(path, item) for path, item in done.tree if item.is_bundled]:
        yield "These libraries are copied from outside the workspace, and their licences apply:"
        yield from (f"  {path}, from {item.origin}" for path, item in bundled)
    count = len(done.tree.items)
    yield f"{verb} {count} file{'s' * (count != 1)} in {order.destination}."
    if done.needs:
        yield str(done.needs)


def _to_json(order: "Order", done: "Installed") -> dict[str, Any]:
    changed = set(done.changed)
    return {
        "prefix": order.prefix.path if order.prefix else None,
        "archive": str(order.archive) if order.archive else None,
        "dry_run": order.dry_run,
        "files": [
            {"path": path, "from": item.origin, "changed": path in changed}
            for path, item in done.tree
        ],
        "bundled": {path: item.origin for path, item in done.tree if item.is_bundled},
        "needs": done.needs.to_json() if done.needs else None,
    }
