"""Makes the source of one of upstream's tests stand on its own, and as short as it can be."""

import ast
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from bzconf.base.textfile import read_system_file

_COMMENT_OR_STRING = re.compile(
    r"""(?s)/\*.*?\*/|//[^\n]*|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
)
_DIRECTIVE = re.compile(r"\s*#\s*(\w*)\s*(.*)", re.DOTALL)
_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_MOST_DEPTH = 8


class Pruner:
    """Drops the branches that upstream's own macros rule out, and takes in its own headers.

    `own` are the macros that only upstream defines, and `defined` has the values of those that it
    has. `headers` gives the header that each of some macros stands for.
    """

    def __init__(
        self,
        own: Collection[str],
        defined: Mapping[str, str],
        headers: Mapping[str, str],
        folders: Sequence[Path] = (),
    ) -> None:
        self._own, self._defined = {*own, *defined}, dict(defined)
        self._headers, self._folders = headers, folders

    def pruned(self, text: str) -> str:
        lines = list(self._lines(text, 0, is_certain=True))
        while True:  # A macro that has served only to prune is of no more use.
            words = re.findall(r"\w+", "\n".join(lines))
            kept = [line for line in lines if not self._is_idle(line, words)]
            text = re.sub(
                r"(?m)^[ \t]*#[ \t]*if.*\n[ \t]*#[ \t]*endif.*\n", "", "\n".join([*kept, ""])
            )
            if text.splitlines() == lines:
                return textwrap.dedent(text)
            lines = text.splitlines()

    def _is_idle(self, line: str, words: list[str]) -> bool:
        match = re.match(r"\s*#\s*define\s+([A-Za-z]\w*)", line)
        return bool(match and match[1] in self._own and words.count(match[1]) == 1)

    def _lines(self, text: str, depth: int, *, is_certain: bool) -> Iterator[str]:
        text = _COMMENT_OR_STRING.sub(lambda match: match[1] or " ", text.replace("\\\n", ""))
        # For each open #if: whether its lines are kept, a branch is sure, and the #if is kept.
        groups: list[list[bool]] = []
        for line in filter(None, (line.rstrip().expandtabs(2) for line in text.splitlines())):
            match = _DIRECTIVE.fullmatch(line)
            verb, rest = match.groups() if match else ("", "")
            if verb in ("if", "ifdef", "ifndef"):
                groups.append([False, not all(group[0] for group in groups), False])
                rest = {"if": rest, "ifdef": f"defined {rest}", "ifndef": f"!defined {rest}"}[verb]
            if verb in ("if", "ifdef", "ifndef", "elif", "else") and groups:
                yield from self._branch(groups[-1], "1" if verb == "else" else rest, line)
            elif verb == "endif" and groups:
                yield from [line] if groups.pop()[2] else []
            elif all(group[0] for group in groups):
                is_sure = is_certain and not any(group[2] for group in groups)
                if verb == "include" and depth < _MOST_DEPTH and (path := self._find(rest)):
                    yield from self._lines(read_system_file(path), depth + 1, is_certain=is_sure)
                    continue
                if verb in ("define", "undef"):
                    self._note(verb, rest, is_sure=is_sure)
                yield line

    def _branch(self, group: list[bool], expression: str, line: str) -> Iterator[str]:
        _, is_over, is_kept = group
        live = self._with_headers(expression)
        holds = False if is_over else self._value(live)
        if holds is None:
            is_as_written = live == expression and is_kept == ("elif" in line.split("(")[0])
            yield line if is_as_written else f"#{'elif' if is_kept else 'if'} {live}"
        elif holds and is_kept:
            yield "#else"
        group[:] = [holds is not False, is_over or bool(holds), is_kept or holds is None]

    def _with_headers(self, expression: str) -> str:
        def asked(match: re.Match[str]) -> str:
            header = self._headers.get(match[1] or match[2] or match[3])
            return f"__has_include(<{header}>)" if header else match[0]

        return re.sub(rf"{_DEFINED.pattern}|(\w+)", asked, expression)

    def _value(self, expression: str) -> bool | None:
        """None unless upstream's macros settle it."""

        def known(match: re.Match[str]) -> str:
            name = match[1] or match[2] or match[3]
            if name not in self._own:
                return name if name in ("0", "1") else "unknown"
            value = self._defined.get(name, "0") if match[3] else str(int(name in self._defined))
            return value if value in ("0", "1") else "unknown"

        text = re.sub(r"__has_include\(<[^>]*>\)", "unknown", expression)
        text = re.sub(rf"{_DEFINED.pattern}|(\w+)", known, text)
        text = re.sub("!(?!=)", " not ", text).replace("&&", " and ").replace("||", " or ")
        try:
            return _truth(ast.parse(text.strip(), mode="eval").body)
        except SyntaxError:
            return None

    def _find(self, name: str) -> Path | None:
        paths = (folder / name.strip('<>" ') for folder in self._folders)
        return next((path for path in paths if path.is_file()), None)

    def _note(self, verb: str, rest: str, *, is_sure: bool) -> None:
        name = re.split(r"\W", rest)[0]
        self._defined.pop(name, None)
        if not is_sure:
            self._own.discard(name)
        elif verb == "define":
            self._own.add(name)
            self._defined[name] = rest.removeprefix(name).strip()


def _truth(node: ast.expr) -> bool | None:
    if isinstance(node, ast.Constant):
        return bool(node.value)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        inner = _truth(node.operand)
        return None if inner is None else not inner
    if isinstance(node, ast.BoolOp):
        answers, decisive = [_truth(value) for value in node.values], isinstance(node.op, ast.Or)
        return decisive if decisive in answers else None if None in answers else not decisive
    return None
