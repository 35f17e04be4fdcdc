"""Upstream's templates: the names in one, and the macros in what it becomes."""

import re
from pathlib import Path
from typing import NamedTuple

from bzconf.base.errors import Malformed
from bzconf.base.textfile import MEGABYTE, read_bytes

_CMAKEDEFINE = re.compile(r"#[ \t]*cmakedefine(?:01)?[ \t]+(\w+)", re.ASCII)
_UNDEF = re.compile(r"(?m)^[ \t]*#[ \t]*undef[ \t]+([A-Za-z_]\w*)", re.ASCII)
_DEFINE = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", re.ASCII)
_AT, _BRACES = r"@([\w/.+-]+)@", r"\$\{([\w/.+-]+)\}"
_REFERENCES = {"cmake": f"{_AT}|{_BRACES}", "cmake@": _AT}


class Template(NamedTuple):
    path: str  # From the workspace's top.
    text: str

    @property
    def out(self) -> str:
        return re.sub(r"(\.in|\.cmake)+$", "", re.sub(r"\.hin$", ".h", self.path))

    @property
    def is_for_cmake(self) -> bool:
        return bool(_CMAKEDEFINE.search(self.text)) or ".cmake" in Path(self.path).name

    @property
    def has_undef(self) -> bool:
        return bool(_UNDEF.search(self.text))

    def references(self, syntax: str) -> list[str]:
        """The names whose values are copied into the text."""
        if syntax == "autoconf":
            return _UNDEF.findall(self.text)
        return _references(self.text, syntax)

    def names(self, syntax: str) -> dict[str, set[str]]:
        """Each name, with the macros on its lines."""
        found: dict[str, set[str]] = {}
        for line in self.text.split("\n"):
            own = (_UNDEF if syntax == "autoconf" else _CMAKEDEFINE).findall(line)
            macros = {*own, *(name for name, _ in _DEFINE.findall(line))}
            for name in (*own, *(() if syntax == "autoconf" else _references(line, syntax))):
                found.setdefault(name, set()).update(macros)
        return found

    def needs_stating(self, syntax: str) -> bool:
        """Whether `configure_file` would read it otherwise, left to itself."""
        if syntax == "autoconf":
            return bool(re.search(r"@\w+@", self.text))
        is_taken_for_autoconf = self.has_undef and not self.is_for_cmake
        return is_taken_for_autoconf or (syntax == "cmake@" and "${" in self.text)


def _references(text: str, syntax: str) -> list[str]:
    return [match[match.lastindex or 0] for match in re.finditer(_REFERENCES[syntax], text, re.A)]


def read(workspace: Path, path: Path) -> Template:
    whole = path.parent.resolve() / path.name
    if not whole.is_relative_to(workspace.resolve()):
        raise Malformed(f"{path} is outside the workspace.", "copy upstream's source into it.")
    data = read_bytes(path, str(path), MEGABYTE)
    if b"\0" in data:
        raise Malformed(f"{path} is not UTF-8 text.", "name a template, or save it as UTF-8.")
    template = Template(whole.relative_to(workspace.resolve()).as_posix(), decoded(data))
    if template.out == template.path:
        raise Malformed(
            f"the name of {path} ends in neither .in nor .cmake.",
            "name the template, and not the header that is made from it.",
        )
    if re.search(r"(?m)^[ \t]*#mesondefine", template.text):
        raise Malformed(
            f"{path} is Meson's, and import runs only CMake and Autoconf.",
            "write its checks in bzconf.yaml, and fill it with configure_file.",
        )
    return template


def decoded(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="surrogateescape").replace("\r\n", "\n")


def macros_in(header: str) -> dict[str, list[str]]:
    """Each macro's definitions, in order."""
    found: dict[str, list[str]] = {}
    for name, value in _DEFINE.findall(re.sub(r"(?s)/\*.*?\*/", " ", header)):
        found.setdefault(name, []).append(" ".join(value.split()))
    return found


def is_true_for_cmake(text: str) -> bool:
    is_off = text.upper() in ("", "0", "OFF", "N", "NO", "FALSE", "IGNORE")
    return not is_off and text != "NOTFOUND" and not text.endswith("-NOTFOUND")
