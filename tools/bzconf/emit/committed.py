"""What can be read from the package that another module has committed."""

import json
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

# Format 3 declares its names in the first of these files, and format 2 in the others.
_DECLARING = ("table.bzl", "flags/BUILD", "cc/BUILD")


class Committed(NamedTuple):
    version: Version  # Of the bzconf that wrote it.
    digest: str  # Of the project file behind it.
    flags: frozenset[str]  # Its private flags. An older bzconf may have written fewer.


def paths(folder: Path) -> list[Path]:
    """The files that this module reads."""
    return [folder / PACKAGE / name for name in ("BUILD", "bazelrc", *_DECLARING)]


def _text(folder: Path) -> str:
    return "".join(read_system_file(folder / PACKAGE / name) for name in _DECLARING)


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
    text = _text(folder)
    digest = re.search(r'(?:DIGEST|project) = "(\w+)"', text)
    if not version or not digest:
        state = "has format 1" if number == 1 else "is incomplete"
        raise Impossible(
            f"the package of the module {name} {state}, so no other workspace can configure it.",
            f"use a release of {name} in which `bzconf generate` of 0.4 or later has run, "
            f"or take {name} out of `modules`.",
        )
    return Committed(version, digest[1], _private_flags(text))


def _private_flags(text: str) -> frozenset[str]:
    names = {"_compiler", "_guard_has_passed", *re.findall(r'"(_\w+)"', text)}
    if libraries := re.search(r"(?m)^LIBRARIES = (.*)", text):
        for language, own in json.loads(libraries[1]).items():
            names.update(f"_{name}" for name in (*own, f"{language}_commands"))
    return frozenset(names)


def header_path(folder: Path) -> str:
    stated = re.search(r'(?:HEADER = "|out = "include/)(.+)"', _text(folder))
    return stated[1] if stated else Header().path
