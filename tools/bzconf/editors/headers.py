"""Commands for the headers of libraries that have no sources, for which Bazel has no action."""

import json
from collections.abc import Iterator
from pathlib import Path

from bzconf.base.paths import LOCAL, PACKAGE
from bzconf.base.render import render
from bzconf.bazel.events import Events
from bzconf.state import files, transaction
from bzconf.state.files import File
from bzconf.workspace import modules

_FOLDER = f"{LOCAL}/editors"
_GROUP = "bzconf_header_commands"
_ENDING = ".header_commands.json"


def install_aspect(workspace: Path) -> list[str]:
    """Gives the flags with which a build works the commands out. They shape no configuration."""
    names = {"local": LOCAL, "package": PACKAGE, "group": _GROUP, "ending": _ENDING}
    aspect = render("editors/templates/headers.bzl", **names, **modules.read(workspace).repos)
    wanted = {f"{_FOLDER}/BUILD": File(), f"{_FOLDER}/headers.bzl": File.of(aspect)}
    with transaction.locked(workspace):
        transaction.commit(workspace, files.changed(workspace, wanted))
    return [f"--aspects=//{_FOLDER}:headers.bzl%commands", f"--output_groups={_GROUP}"]


def commands(events: Events) -> Iterator[list[str]]:
    for name, path in sorted(events.outputs.items()):
        if name.endswith(_ENDING):
            said = json.loads(path.read_bytes())
            for header in said["headers"]:
                yield [*said["arguments"], "-xc++-header", "-c", header]
