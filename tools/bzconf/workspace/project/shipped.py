"""Reads which targets are shipped, and into which folders."""

import posixpath
import re
from typing import NamedTuple

from bzconf.base.errors import Malformed
from bzconf.base.yamlfile import Node

_LABEL = re.compile(r"(@@?[\w.~+-]*)?//([^:]*)(?::(.+))?")
_NAMES = {
    "pkg-config": (r"\w[\w.+-]*", "libcares"),
    "cmake": (r"\w[\w.+-]*(::\w[\w.+-]*)*", '"c-ares::cares"'),
}
KEYS = ("target", *_NAMES)


class Shipped(NamedTuple):
    folder: str  # Below the prefix, or in the wheel.
    label: str
    place: str
    # The names by which a library's users find it, where those are not the target's.
    pkg_config: str | None = None
    cmake: str | None = None


def read_section(node: Node) -> tuple[Shipped, ...]:
    """The section `install` of the project file."""
    entries = []
    for key, targets in node.pairs():
        for target in targets.items():
            with target.blamed():
                entries.append(_read_entry(key.text(), target))
    return tuple(entries)


def _read_entry(folder: str, node: Node) -> Shipped:
    if node.kind != "mapping":
        return entry(folder, node.text(), node.place)
    fields = {name: value.text().strip() for name, value in node.fields(KEYS).items()}
    if "target" not in fields:
        raise Malformed("this entry has no `target`.", 'add one, as in `target: "//:ares"`.')
    for key, (pattern, example) in _NAMES.items():
        if key in fields and not re.fullmatch(pattern, fields[key], re.ASCII):
            raise Malformed(
                f"{fields[key][:60]!r} is no name for {key}.", f"write it like {example}."
            )
    return entry(folder, fields["target"], node.place)._replace(
        pkg_config=fields.get("pkg-config", "").removesuffix(".pc") or None,
        cmake=fields.get("cmake"),
    )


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
