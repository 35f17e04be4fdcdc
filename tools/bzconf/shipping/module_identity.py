"""The name and the version that `module()` gives in MODULE.bazel."""

import ast
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bzconf.base.errors import Impossible
from bzconf.base.textfile import MEGABYTE, read_bytes

# The registry's mark for a new release of its own files, with upstream's source unchanged.
REGISTRY_SUFFIX = re.compile(r"\.bcr\.(\d+)$")
_METHODS = ("format", "join", "lower", "removeprefix", "removesuffix", "replace", "split", "strip")


class _NotConstant(Exception):
    pass


def name(folder: Path) -> str:
    return _argument(folder, "name")


def version(folder: Path) -> str:
    """Empty if the module states none."""
    return _argument(folder, "version")


def _argument(folder: Path, key: str) -> str:
    path = folder / "MODULE.bazel"
    if not path.is_file():
        return ""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            file = ast.parse(read_bytes(path, str(path), MEGABYTE).decode(errors="replace"))
        except SyntaxError as error:
            raise _unreadable(path, error.lineno or 1, key) from None
    variables = {}
    for statement in file.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=variable)], value=value):
                variables[variable] = value
            case ast.Expr(value=ast.Call(func=ast.Name(id="module"), keywords=keywords)):
                stated = [one for one in keywords if one.arg in (key, None)]
                try:
                    return str(_value(stated[0].value, variables) + "") if stated else ""
                except (_NotConstant, LookupError, TypeError, ValueError, RecursionError):
                    raise _unreadable(path, statement.lineno, key) from None
    return ""


def _value(node: ast.expr, variables: Mapping[str, ast.expr]) -> Any:
    """Starlark and Python agree on these expressions."""

    def of(inner: ast.expr) -> Any:
        return _value(inner, variables)

    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=variable):
            return of(variables[variable])
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return tuple(map(of, items))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return of(left) + of(right)
        case ast.BinOp(left=left, op=ast.Mod(), right=right):
            return of(left) % of(right)
        case ast.Subscript(value=value, slice=index):
            return of(value)[of(index)]
        case ast.Call(func=ast.Name(id="str"), args=[value]):
            return str(of(value))
        case ast.Call(func=ast.Attribute(value=text, attr=method)) if method in _METHODS:
            named = {one.arg or "": of(one.value) for one in node.keywords}
            return getattr(str, method)(of(text), *map(of, node.args), **named)
    raise _NotConstant


def _unreadable(path: Path, line: int, key: str) -> Impossible:
    return Impossible(
        f"{path}:{line}: bzconf cannot work out the module's {key}.",
        "write it as text, or as a variable that holds text.",
    )
