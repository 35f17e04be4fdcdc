"""Reads the `modules` section."""

import re

from bzconf.base.yamlfile import Node
from bzconf.workspace.project.model import Listed
from bzconf.workspace.project.options import named_entries, word_list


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
