"""Reads the `dependencies` section."""

import re
import shlex

from bzconf.answers import wishes
from bzconf.base.paths import PACKAGE
from bzconf.base.version import Requirement
from bzconf.base.yamlfile import Node
from bzconf.workspace.project import conditions, keys
from bzconf.workspace.project.checks import read_usage
from bzconf.workspace.project.model import PYTHON_PACKAGES, Check, Need
from bzconf.workspace.project.options import boolean, named_entries, one_line, word_list

_NAME = r"[A-Za-z][\w.+-]{0,63}"
# These go into a command line of CMake's, where a semicolon or a `$` would mean more.
_FORMS = {
    "cmake": (_NAME, "Eigen3"),
    "target": (r"\w[\w.+:-]*", '"fmt::fmt"'),
    "components": (r"\w[\w.+-]*", "[system, thread]"),
}
_OF_ANY = ("version", "required", "when", "help", "fallback")
_REPOSITORY = r"@@?[\w.+~-]+"
_LABEL = rf"{_REPOSITORY}|({_REPOSITORY})?//(?=.)([\w.+-]+(/[\w.+-]+)*)?(:[\w./+=@~-]+)?"
_SHELL_SIGNS = ("|", "||", "&&", ";", ">", "<", "2>&1")


def read_section(section: Node) -> list[tuple[Node, Need]]:
    """A list of names will do, too. A package of Python's brings Python with it."""
    needs = [(key, _read(key, body)) for key, body in named_entries(section)]
    names = [need.identifier for _, need in needs]
    for key, need in needs:
        if need.known_as in PYTHON_PACKAGES and "python" not in names:
            return [(key, Need("python", Check("python"), required=False)), *needs]
    return needs


def _read(key: Node, body: Node) -> Need:
    name = key.text()
    if not re.fullmatch(_NAME, name, re.ASCII) or name == "BUILD":
        raise key.error(
            f"{name[:70]!r} cannot be the name of a dependency.",
            'use letters, digits, _ and -, and give a version as in `zlib: {version: ">=1.2"}`.',
        )
    is_bare_version = body.kind == "text" and re.match(r"[<>=!0-9]", body.text())
    fields = {"version": body} if is_bare_version else body.fields(keys.DEPENDENCY)
    _check_keys(name, fields)
    words = {field: word_list(fields.get(field)) for field in _FORMS}
    for field, (form, example) in _FORMS.items():
        for word in (
            words[field] if field != "cmake" else filter(None, [one_line(fields.get(field))])
        ):
            if not re.fullmatch(form, word, re.ASCII):
                raise fields[field].error(
                    f"{word[:60]!r} is no name for `{field}`.", f"write it like {example}."
                )
    means_cmake = words["target"] or words["components"]
    return Need(
        name,
        read_usage(name, fields),
        version=_requirement(fields.get("version")),
        cmake=one_line(fields.get("cmake")) or (name if means_cmake else ""),
        targets=words["target"],
        components=words["components"],
        cflags_from=_command(fields.get("cflags-from")),
        libs_from=_command(fields.get("libs-from")),
        program=one_line(fields.get("program")),
        embed=boolean(fields.get("embed"), False),
        static=boolean(fields.get("static"), False),
        fallback=_label(fields.get("fallback")),
        fallback_target=f"//{PACKAGE}/deps:_fallback_{wishes.identifier(name)}",
        required=boolean(fields.get("required"), True),
        when=conditions.read(fields.get("when")),
        help=one_line(fields.get("help")),
    )


def _check_keys(name: str, fields: dict[str, Node]) -> None:
    for field, node in fields.items():
        if "program" in fields and field not in (*_OF_ANY, "program"):
            raise node.error(
                f"a program has no `{field}`.", "make the library an entry of its own."
            )
        if field == "embed" and name.lower() != "python":
            raise node.error("only `python` has `embed`.", "remove it.")


def _label(node: Node | None) -> str:
    label = one_line(node)
    if node and not re.fullmatch(_LABEL, label, re.ASCII):
        raise node.error(
            f"{label[:60]!r} is not a whole label.",
            'write it in quotes, like "@zlib" or "//third_party/zlib".',
        )
    return label


def _requirement(node: Node | None) -> Requirement:
    if node is None:
        return Requirement()
    texts = node.texts()
    with node.blamed():
        return Requirement.parse(texts if isinstance(texts, str) else ", ".join(texts))


def _command(node: Node | None) -> tuple[str, ...]:
    if node is None:
        return ()
    try:
        words = word_list(node) if node.kind == "list" else tuple(shlex.split(one_line(node)))
    except ValueError:
        raise node.error("this command has an unclosed quote.", "close it.") from None
    if not words or any(word in _SHELL_SIGNS or word.startswith(("$", "`")) for word in words):
        raise node.error(
            "this must be one program and its arguments: no shell runs it.",
            "write it like `llvm-config --cflags`, or put the rest in a script of the project's.",
        )
    return words
