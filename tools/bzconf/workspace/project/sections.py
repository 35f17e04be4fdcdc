"""Reads the sections `header` and `modules`."""

import posixpath
import re

from bzconf.base.yamlfile import Node
from bzconf.workspace.project import keys
from bzconf.workspace.project.model import Header, Listed
from bzconf.workspace.project.options import named_entries, one_line, word_list

_PATH = r"(\w[\w.+-]*/)*\w[\w.+-]*\.(h|hh|hpp|hxx|cuh|inc)"


def read_listed(section: Node) -> tuple[Listed, ...]:
    """A list of names will do, too."""
    if section.kind == "text":
        nothing = Node(section.file, section.line, "", empty=True)
        names = () if section.empty else word_list(section)
        pairs = [(Node(section.file, section.line, name), nothing) for name in names]
    else:
        pairs = named_entries(section)
    listed = []
    for key, body in pairs:
        name = key.text().removeprefix("@")
        if not re.fullmatch(r"[A-Za-z][\w.-]{0,99}", name, re.ASCII):
            raise key.error(
                f"{name[:70]!r} cannot be the name of a module.",
                "write the name that its bazel_dep or its repository rule has.",
            )
        listed.append(Listed(name, body, key.place))
    return tuple(listed)


def read_header(section: Node) -> Header:
    """A path alone will do, too."""
    is_bare_path = section.kind == "text" and not section.empty
    fields = {"path": section} if is_bare_path else section.fields(keys.HEADER)
    header = Header()
    if node := fields.get("path"):
        path = posixpath.normpath(one_line(node).strip('<>"').replace("\\", "/"))
        if not re.fullmatch(_PATH, path, re.ASCII):
            raise node.error(
                f"{node.text()[:60]!r} cannot be the header's path.",
                "write it as an #include has it, like mylib/config.h.",
            )
        header = header._replace(path=path)
    if "prefix" in fields and not one_line(fields["prefix"]):
        header = header._replace(prefix="")
    elif prefix := one_line(fields.get("prefix")):
        if not re.fullmatch(r"[A-Za-z_]\w{0,63}", prefix, re.ASCII):
            raise fields["prefix"].error(
                f"{prefix[:70]!r} cannot start a macro's name.", "write it like MYLIB_."
            )
        header = header._replace(prefix=prefix.removesuffix("_") + "_")
    return header
