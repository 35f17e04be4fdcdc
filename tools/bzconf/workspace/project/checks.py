"""Reads the `checks` section."""

import re
from pathlib import Path

from bzconf.answers.option import Option
from bzconf.base.yamlfile import Node
from bzconf.workspace.project import keys, names
from bzconf.workspace.project.model import Check
from bzconf.workspace.project.options import boolean, name_of, one_line, one_of, word_list

# These go into C source and command lines, so each must be what its key says and no more.
_FORMS = {
    "header": (r"[\w./+-]+", "sys/mman.h"),
    "symbol": (r"[A-Za-z_]\w*(::[A-Za-z_]\w*)*", "deflate"),
    "library": (r"\w[\w.+-]*", "z"),
    "pkg-config": (r"\w[\w.+-]*( (>=|<=|=|>|<) [\w.]+)?", "zlib >= 1.2"),
}
_FLAGS = Option("flag", "words", "")


def read_check(key: Node, body: Node) -> Check:
    name, fields = name_of(key, "a check").replace("-", "_"), body.fields(keys.CHECK)
    if not fields.keys() & {*_FORMS, "flag", "compiles", "sizeof"}:
        raise key.error(
            f"{name} checks nothing.",
            "give header, symbol, library, flag, pkg-config, compiles or sizeof.",
        )
    check = read_usage(name, fields)
    has_runtime = check.flags and check.symbol and name not in names.LIBRARIES  # As OpenMP has.
    return check._replace(
        sizeof=one_line(fields.get("sizeof")) or None,
        required=boolean(fields.get("required"), False),
        when=one_line(fields.get("when")) or None,
        help=one_line(fields.get("help")),
        links=bool(check.libraries or check.package or has_runtime),
    )


def read_usage(name: str, fields: dict[str, Node]) -> Check:
    """The keys that say what to compile and link."""
    package = re.sub(r" ?([<>=]+) ?", r" \1 ", one_line(fields.get("pkg-config")))
    words = {
        "header": tuple(word.strip('<>"') for word in word_list(fields.get("header"))),
        "symbol": tuple(filter(None, [one_line(fields.get("symbol")).removesuffix("()")])),
        "library": tuple(word.removeprefix("-l") for word in word_list(fields.get("library"))),
        "pkg-config": tuple(filter(None, [package])),
    }
    for field, (form, example) in _FORMS.items():
        for word in words[field]:
            if not re.fullmatch(form, word, re.ASCII):
                raise fields[field].error(
                    f"{word[:60]!r} is not a {field} name.", f"write it like {example}."
                )
    flags = None
    if "flag" in fields:
        with fields["flag"].blamed():
            flags = _FLAGS.parse(fields["flag"].texts(), Path())
    return Check(
        name,
        headers=words["header"],
        symbol=next(iter(words["symbol"]), None),
        libraries=words["library"],
        flags=flags if isinstance(flags, tuple) else (),
        package=package or None,
        snippet=fields["compiles"].text() if "compiles" in fields else None,
        language=one_of(fields.get("language"), ("c", "c++"), "c++"),
    )
