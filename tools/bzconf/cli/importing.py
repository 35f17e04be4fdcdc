"""`import`: turn upstream's template and build files into checks."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bzconf.base.paths import PROJECT_FILE
from bzconf.cli import output, params

if TYPE_CHECKING:
    from bzconf.commands.importing import Imported


@click.command("import")
@click.argument("templates", metavar="TEMPLATE...", nargs=-1, required=True, type=Path)
@click.option(
    "--upstream-arg",
    "arguments",
    metavar="ARG",
    multiple=True,
    help="An argument for upstream's CMake or configure, such as -DWITH_TLS=OFF. Repeats.",
)
@click.option("--workspace", metavar="DIR", expose_value=False, help="The workspace to add to.")
@click.pass_context
def import_command(
    context: click.Context, templates: tuple[Path, ...], arguments: tuple[str, ...]
) -> int:
    """Turn upstream's templates into checks, and print BUILD text.

    It runs upstream's CMake or configure, and adds to bzconf.yaml.
    """
    from bzconf.commands import importing

    workspace = params.find_workspace(context)
    paths = [path if path.exists() else workspace / path for path in templates]
    imported = importing.run(workspace, paths, arguments, output.progress)
    click.echo(imported.build_text.encode(errors="surrogateescape"), nl=False)
    output.progress(*map(output.wrapped, _report(workspace, imported)))
    return 0


def _report(workspace: Path, imported: "Imported") -> Iterator[str]:
    for call in imported.calls:
        template = call.filled.template
        lines = template.names(call.filled.syntax)
        frozen = {*call.values, *call.undefined}
        yield f"{template.path}: {len(lines) - len(frozen)} of its {len(lines)} names are live."
        reasons = {
            "Frozen, since no check that bzconf can make gives upstream's answer": frozen
            & imported.disputed,
            "Frozen as they are on this machine": frozen - imported.disputed,
        }
        for reason, names in reasons.items():
            if names:
                macros = names.union(*(lines.get(name, ()) for name in names))
                yield f"{reason}: {', '.join(sorted(macros))}"
        if differing := imported.differing[template.path]:
            yield f"Not as in upstream's header on this machine: {', '.join(differing)}"
        if (workspace / template.out).exists():
            yield f"The source has a {template.out} too. Delete it, or a compile may read it."
    if imported.added:
        yield f"Added {imported.added} checks to {PROJECT_FILE}."
    # Beside a file named BUILD, Bazel 7 hides a folder named build from its actions.
    yield "Next: put the BUILD text in the workspace's top BUILD.bazel, and run bzconf."
