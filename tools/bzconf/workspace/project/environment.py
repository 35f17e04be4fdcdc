"""Reads the section `environment`. `bzconf.lock` repeats that section, and is read the same way."""

import re

from bzconf.base.version import Version
from bzconf.base.yamlfile import Node
from bzconf.workspace.project import keys
from bzconf.workspace.project.model import EnvironmentSection
from bzconf.workspace.project.options import one_line, word_list

OLDEST_GLIBC = Version((2, 17))
_EXAMPLES = {"gcc": "14", "clang": "19", "glibc": '"2.28"', "cuda": '"12.9"'}
_NAME = r"[a-z0-9_][a-z0-9_.+-]*"
_CLAUSE = r"==?[\w.*+]+=[\w.*+]+|[<>=!~]+[\w.*+|]+"  # The first kind names a build too.


def read_section(section: Node) -> EnvironmentSection | None:
    if section.empty:
        return None
    fields = section.fields(keys.ENVIRONMENT)
    versions = {name: _version(name, fields[name]) for name in _EXAMPLES if name in fields}
    if "gcc" in fields and "clang" in fields:
        raise fields["clang"].error("an environment has one compiler.", "keep gcc or clang.")
    glibc = versions.get("glibc", "2.28")
    if not OLDEST_GLIBC <= (Version.find(glibc) or ()) < (3,):
        raise fields["glibc"].error(
            f"conda-forge has no glibc {glibc}.", f"write {OLDEST_GLIBC} or a later 2.x."
        )
    family = "clang" if "clang" in fields else "gcc"
    packages = _packages(fields["packages"]) if "packages" in fields else ()
    return EnvironmentSection(
        family, versions.get(family, ""), glibc, versions.get("cuda", ""), packages
    )


def _version(name: str, node: Node) -> str:
    match = re.fullmatch(r"=*\s*v?([0-9]{1,4}(\.[0-9]{1,4}){0,2})(\.[x*])?", one_line(node))
    if not match:
        raise node.error(
            f"{node.text()[:60]!r} is no version of {name}.",
            f"write it like {_EXAMPLES[name]}, which stands for the newest that starts so.",
        )
    return match[1]


def _packages(node: Node) -> tuple[str, ...]:
    """Each is a name, perhaps with versions. YAML splits `[a >=1,<2]` at its comma."""
    text = " ".join(word_list(node)).lower().replace(",", " ")
    wanted: dict[str, list[str]] = {}
    clauses: list[str] | None = None
    for word in re.findall(rf"{_CLAUSE}|[^\s<>=!~]+|\S+", re.sub(r"(?<=[<>=])\s+", "", text)):
        if clauses is not None and re.fullmatch(rf"{_CLAUSE}|[0-9][0-9.*|]*", word):
            clauses.append(f"={word}" if re.fullmatch(r"[0-9.]+", word) else word)
        elif re.fullmatch(_NAME, name := word.removeprefix("conda-forge::"), re.ASCII):
            clauses = wanted.setdefault(name, [])
        else:
            raise node.error(
                f"{word[:60]!r} is no package of conda-forge's.",
                "write its name, perhaps with versions, like `fmt >=11`.",
            )
    return tuple(f"{name} {','.join(wanted[name])}".strip() for name in sorted(wanted))
