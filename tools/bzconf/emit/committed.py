"""What can be read from the package that another module has committed."""

import re
from pathlib import Path
from typing import NamedTuple

import bzconf
from bzconf.base.errors import Impossible
from bzconf.base.paths import PACKAGE
from bzconf.base.textfile import read_system_file
from bzconf.base.version import Version
from bzconf.emit import package
from bzconf.workspace.project.model import Header


class Committed(NamedTuple):
    version: Version  # Of the bzconf that wrote it.
    digest: str  # Of the project file behind it.
    flags: frozenset[str]  # Its private flags. An older bzconf may have written fewer.


def paths(folder: Path) -> list[Path]:
    """The files that this module reads."""
    return [folder / PACKAGE / name for name in ("BUILD", "bazelrc", "flags/BUILD", "cc/BUILD")]


def read(folder: Path, name: str) -> Committed:
    """Raises unless this bzconf can configure the package of the module `name`."""
    number, version = package.format_of(folder), package.written_by(folder)
    ours = Version.find(bzconf.__version__) or Version()
    if number > package.FORMAT or (version and version > ours):
        writer = f"bzconf {version}" if version and version > ours else "a newer bzconf"
        raise Impossible(
            f"the package of the module {name} was written by {writer}, in format {number}, "
            f"and this is bzconf {ours}.",
            f"upgrade bzconf, or use an older release of {name}.",
        )
    text = read_system_file(folder / PACKAGE / "flags/BUILD")
    digest = re.search(r'project = "(\w+)"', text)
    if number < package.FORMAT or not version or not digest:
        state = "has format 1, from bzconf 0.3 or older" if number == 1 else "is incomplete"
        raise Impossible(
            f"the package of the module {name} {state}, so no other workspace can configure it.",
            f"use a release of {name} in which `bzconf generate` of 0.4 or later has run, "
            f"or take {name} out of `modules`.",
        )
    return Committed(version, digest[1], frozenset(re.findall(r'"(_\w+)"', text)))


def header_path(folder: Path) -> str:
    stated = re.search(r'out = "include/(.+)"', read_system_file(folder / PACKAGE / "cc/BUILD"))
    return stated[1] if stated else Header().path
