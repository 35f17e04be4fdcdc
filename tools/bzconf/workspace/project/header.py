"""Reads the `header` section."""

import posixpath
import re

from bzconf.base.yamlfile import Node
from bzconf.workspace.project import keys
from bzconf.workspace.project.model import Header
from bzconf.workspace.project.options import one_line

_PATH = r"(\w[\w.+-]*/)*\w[\w.+-]*\.(h|hh|hpp|hxx|cuh|inc)"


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
    if prefix := one_line(fields.get("prefix")):
        if not re.fullmatch(r"[A-Za-z_]\w{0,63}", prefix, re.ASCII):
            raise fields["prefix"].error(
                f"{prefix[:70]!r} cannot start a macro's name.", "write it like MYLIB_."
            )
        header = header._replace(prefix=prefix.removesuffix("_") + "_")
    return header
