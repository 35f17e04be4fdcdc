"""Reads which targets are shipped, and into which folders."""

import posixpath
import re
from typing import NamedTuple

from bzconf.base.errors import Malformed
from bzconf.base.yamlfile import Node

_LABEL = re.compile(r"(@@?[\w.~+-]*)?//([^:]*)(?::(.+))?")


class Shipped(NamedTuple):
    folder: str  # Below the prefix, or in the wheel.
    label: str
    place: str


def read_section(node: Node) -> tuple[Shipped, ...]:
    """The section `install` of the project file."""
    entries = []
    for key, targets in node.pairs():
        for target in targets.items():
            with target.blamed():
                entries.append(entry(key.text(), target.text(), target.place))
    return tuple(entries)


def entry(folder: str, label: str, place: str) -> Shipped:
    return Shipped(_folder(folder), _label(label.strip()), place)


def _folder(text: str) -> str:
    folder = posixpath.normpath(text.strip().replace("\\", "/"))
    if re.match(r"/|~|\w:|\.\.(/|$)", folder) or not folder.isprintable():
        raise Malformed(
            f"{text[:60]!r} is not a folder below the prefix.",
            "write a relative path, such as bin or share/app.",
        )
    return folder


def _label(text: str) -> str:
    """In its one full spelling, since Bazel refuses a list that has a target twice."""
    match = _LABEL.fullmatch(f"//{text}" if text.startswith(":") else text)
    if not match or not text.isprintable() or not (match[2] or match[3]):
        raise Malformed(f"{text[:60]!r} is not a label.", 'write it like "//app" or "//app:main".')
    repository, package = match[1] or "", match[2].rstrip("/")
    name = match[3] or posixpath.basename(package)
    if package.endswith("...") or name in ("*", "all-targets"):
        raise Malformed(f"{text[:60]!r} is a pattern.", "name each target, or a filegroup.")
    return f"{repository}//{package}:{name}"
