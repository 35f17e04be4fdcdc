"""Reads the sections `checks`, `have` and `check-defaults`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from bzconf.answers.option import Option
from bzconf.base.yamlfile import Node
from bzconf.workspace.project import conditions, keys, names
from bzconf.workspace.project.model import RUNTIME_FLAG, Check, Need
from bzconf.workspace.project.options import boolean, name_of, one_line, one_of, word_list

_HEADER, _LIBRARY = (r"[\w./+-]+", "sys/mman.h"), (r"\w[\w.+-]*", "z")
# These go into C source and command lines, so each must be what its key says and no more.
_FORMS = {
    "header": _HEADER,
    "header-if-present": _HEADER,
    "symbol": (r"[A-Za-z_]\w*(::[A-Za-z_]\w*)*", "deflate"),
    "function": (r"[A-Za-z_]\w*", "strlcat"),
    "member": (r"[A-Za-z_][\w :<>,]*(\.[A-Za-z_]\w*)+", "struct stat.st_mtim"),
    "library": _LIBRARY,
    "library-if-needed": _LIBRARY,
    "pkg-config": (r"\w[\w.+-]*( (>=|<=|=|>|<) [\w.]+)?", "zlib >= 1.2"),
    "defines": (r"[A-Za-z_]\w*(=(.*[^\\])?)?", "_GNU_SOURCE or _XOPEN_SOURCE=600"),
    "macro": (r"[A-Za-z_]\w{0,127}", "HAVE_MMAP"),
}
_NUMBERS = ("sizeof", "alignof", "value")
_QUESTIONS = (
    *("header", "symbol", "function", "type", "member", "library", "flag", "pkg-config"),
    *("compiles", *_NUMBERS),
)
# Each pair would leave it open which of the two is meant.
_RIVALS = (("symbol", "function"), _NUMBERS, ("library", "library-if-needed"))
_FLAGS = Option("flag", "words", "")


def read_sections(sections: Mapping[str, Node]) -> Iterator[tuple[Node, Check | Need]]:
    """Each check, with the node to blame for it."""
    defaults = sections["check-defaults"].fields(keys.CHECK_DEFAULTS)
    for kind, listed in sections["have"].fields(keys.HAVE).items():
        field, start = keys.HAVE_KINDS[kind]
        for entry in _entries(listed, has_spaces=kind not in ("headers", "functions")):
            name = start + autoconf_name(entry.text().strip('<>"').removesuffix("()")).lower()
            yield from ((entry, one) for one in _read(name, defaults | {field: entry}))
    for key, body in sections["checks"].pairs():
        name, fields = name_of(key, "a check").replace("-", "_"), body.fields(keys.CHECK)
        if fields.keys() & set(_QUESTIONS):
            fields = defaults | fields
        elif "when" not in fields or len(fields) < len(body.pairs()):  # A `when` may stand alone.
            raise key.error(f"{name} checks nothing.", f"give one of {', '.join(_QUESTIONS)}.")
        yield from ((key, one) for one in _read(name, fields))


def autoconf_name(text: str) -> str:
    """`void *` is VOID_P, and `sys/mman.h` is SYS_MMAN_H."""
    return re.sub("[^A-Z0-9]", "_", text.upper().replace("*", "P"))


def _entries(node: Node, *, has_spaces: bool) -> Iterator[Node]:
    """A list's items. One text will do too, with commas between them."""
    for item in node.items():
        text = one_line(item)
        for entry in re.split("," if has_spaces else "[, ]", text) if node is item else [text]:
            if entry.strip():
                yield Node(item.file, item.line, entry.strip())


def _read(name: str, fields: dict[str, Node]) -> list[Check | Need]:
    """A check that gives a library is a dependency. A number that needs one is asked after it."""
    for rivals in _RIVALS:
        if len(given := [field for field in rivals if field in fields]) > 1:
            raise fields[given[1]].error(
                f"{name} has both `{given[0]}` and `{given[1]}`.", "make two checks of it."
            )
    check = read_usage(name, fields)._replace(
        required=boolean(fields.get("required"), False),
        when=conditions.read(fields.get("when")),
        help=one_line(fields.get("help")),
        macro="".join(_words(fields, "macro")),
    )
    if check.libraries_if_needed and (check.package or not check.links):
        raise fields["library-if-needed"].error(
            f"{name} cannot have `library-if-needed`.",
            "give it a function, a symbol or `compiles`, and no pkg-config.",
        )
    numbers = {field: one_line(fields.get(field)) or None for field in _NUMBERS}
    whole = check._replace(
        sizeof=numbers["sizeof"], alignof=numbers["alignof"], value=numbers["value"]
    )
    has_runtime = check.symbol and any(map(RUNTIME_FLAG.fullmatch, check.flags))  # As OpenMP has.
    if check.libraries_if_needed or name in names.LIBRARIES:
        has_runtime = False
    if not (check.libraries or check.package or has_runtime):
        return [whole]
    need = Need(
        name, check, check_name=name, required=check.required, when=check.when, help=check.help
    )
    if not whole.is_number:
        return [need]
    need = need._replace(check_name=f"{name}_library", usage=check._replace(macro=""))
    return [need, whole._replace(libraries=(), package=None, when=need.setting)]


def read_usage(name: str, fields: dict[str, Node]) -> Check:
    """The keys that say what to compile and link."""
    flags = None
    if "flag" in fields:
        with fields["flag"].blamed():
            flags = _FLAGS.parse(fields["flag"].texts(), Path())
    return Check(
        name,
        headers=_words(fields, "header"),
        headers_if_present=_words(fields, "header-if-present"),
        defines=_words(fields, "defines"),
        symbol="".join(_words(fields, "symbol")) or None,
        function="".join(_words(fields, "function")) or None,
        type=one_line(fields.get("type")) or None,
        member="".join(_words(fields, "member")) or None,
        libraries=_words(fields, "library"),
        libraries_if_needed=_words(fields, "library-if-needed"),
        flags=flags if isinstance(flags, tuple) else (),
        package="".join(_words(fields, "pkg-config")) or None,
        snippet=fields["compiles"].text() if "compiles" in fields else None,
        language=one_of(fields.get("language"), ("c", "c++"), "c++"),
    )


def _words(fields: Mapping[str, Node], field: str) -> tuple[str, ...]:
    """The values of a key that has a fixed form, without the signs that people put around them."""
    node = fields.get(field)
    if field.startswith("header"):
        words = [word.strip('<>"') for word in word_list(node)]
    elif field.startswith("library"):
        words = [word.removeprefix("-l") for word in word_list(node)]
    elif field == "defines":
        words = [word.removeprefix("-D") for word in word_list(node)]
    elif field == "pkg-config":
        words = list(filter(None, [re.sub(r" ?([<>=]+) ?", r" \1 ", one_line(node))]))
    else:
        words = list(filter(None, [one_line(node).removesuffix("()")]))
    form, example = _FORMS[field]
    for word in words:
        if not re.fullmatch(form, word, re.ASCII):
            noun = field.partition("-if-")[0].replace("defines", "macro")
            raise fields[field].error(
                f"{word[:60]!r} is not a {noun} name.", f"write it like {example}."
            )
    return tuple(words)
