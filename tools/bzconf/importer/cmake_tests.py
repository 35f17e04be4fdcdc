"""CMake's `check_*` commands and `try_compile`, as checks."""

import re
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base.textfile import read_system_file
from bzconf.importer import entries
from bzconf.importer.c_text import Pruner
from bzconf.importer.entries import Command, Headers
from bzconf.importer.findings import Entry

# What each command's arguments are, in order. Libraries copy the last two from one another.
SIGNATURES = {
    "check_include_file": "header variable",
    "check_include_file_cxx": "header variable",
    "check_include_files": "header variable",
    "check_symbol_exists": "symbol headers variable",
    "check_cxx_symbol_exists": "symbol headers variable",
    "check_function_exists": "function variable",
    "check_library_exists": "library function location variable",
    "check_type_size": "sizeof variable",
    "check_struct_has_member": "owner member headers variable",
    "check_c_source_compiles": "compiles variable",
    "check_cxx_source_compiles": "compiles variable",
    "check_source_compiles": "language compiles variable",
    "check_c_compiler_flag": "flag variable",
    "check_cxx_compiler_flag": "flag variable",
    "check_compiler_flag": "language flag variable",
    "check_linker_flag": "language flag variable",
    "check_prototype_definition": "name prototype result headers variable",
    "check_function_exists_glibc": "function variable",
}
_KEYWORD = re.compile("[A-Z]+(_[A-Z]+)+")
_DECLARES_A_VARIABLE = re.compile(
    r"int main ?\((?:void)?\) ?\{ ([\w ]+) (\w+); \(void\) ?\2; return 0; \}"
)
_GATHERED = 4  # A list with more of the headers that were found is one that upstream has gathered.


class Call(NamedTuple):
    variable: str
    entries: list[Entry]
    is_number: bool = False


def split(text: str) -> list[str]:
    return [word for word in text.split(";") if word]


def command_of(arguments: Sequence[str]) -> Command:
    """From the arguments of `try_compile`."""
    words, section = [], ""
    for item in (item for argument in arguments[1:] for item in split(argument)):
        word = item
        if setting := re.fullmatch(
            r"(?s)-D(COMPILE_DEFINITIONS|\w+_(DIRECTORIES|LIBRARIES))(:\w+)?=(.*)", word
        ):
            section, word = setting[1], setting[4]
        elif _KEYWORD.fullmatch(word):
            section = word
            continue
        if section == "LINK_LIBRARIES" and word:
            words.append(word if word.startswith(("-", "/")) else f"-l{word}")
        elif section == "INCLUDE_DIRECTORIES":
            words.append(f"-I{word}")
        elif section == "COMPILE_DEFINITIONS":
            words += re.findall(r'(?:"[^"]*"|\S)+', word)
    return Command.of(words)


class Translator:
    """`own` are the names in upstream's templates. `top` holds its source and its build."""

    def __init__(self, own: Collection[str], top: Path) -> None:
        self._own, self._top = set(own), top
        self._headers: dict[str, str] = {}  # Each that upstream has looked for, by its variable.
        self.written: dict[str, str] = {}  # The sources that it has written, by their paths.

    def call(
        self, name: str, arguments: Sequence[str], command: Command, extra_headers: str
    ) -> Call | None:
        """`extra_headers` is the value of CMAKE_EXTRA_INCLUDE_FILES."""
        keys = SIGNATURES[name].split()
        if keys[1] == "headers" and len(arguments) > 3:  # A list that is not in quotes.
            arguments = [arguments[0], ";".join(arguments[1:-1]), arguments[-1]]
        if len(arguments) < len(keys):
            return None
        given = dict(zip(keys, arguments, strict=False))
        variable = given["variable"]
        is_cxx = "_cxx" in name or "CXX" in (given.get("language"), *arguments[len(keys) :])
        defines = [d for d in command.defines if d != variable and "CHECK_FUNCTION_EXISTS" not in d]
        command = command._replace(language="c++" if is_cxx else "c", defines=tuple(defines))
        headers = self._split(
            split(given.get("headers", extra_headers if "sizeof" in given else ""))
        )
        if "symbol" in given and not any(headers):  # The compiler itself must declare it.
            headers = Headers(("stddef.h",))
        self._own.add(variable)
        if "header" in given and (names := split(given["header"])):
            headers = self._split(names[:-1], is_gathered=True)
            self._headers[variable] = names[-1]
            found = entries.entries(
                {}, command, headers._replace(required=(*headers.required, names[-1]))
            )
        elif "flag" in given:
            flags = shlex.split(given["flag"].replace(";", " ").replace("LINKER:", "-Wl,"))
            found = [{"flag": flags, "language": command.language}]
        elif "library" in given:
            linked = command_of(["", "LINK_LIBRARIES", given["library"]]).libraries
            found = entries.in_library(given["function"], linked[0], command) if linked else []
        elif "compiles" in given:
            found = self._of_source(given["compiles"], command)
        elif "prototype" in given:
            body = f"{given['prototype']} {{ return {given['result']}; }}\n"
            found = entries.entries({"compiles": body, "symbol": given["name"]}, command, headers)
        elif "member" in given:
            member = f"{given['owner']}.{given['member']}"
            found = entries.entries({"member": member}, command, headers)
        else:
            found = entries.entries({keys[0]: given[keys[0]]}, command, headers)
            if own := self._own_headers(headers.required, command):
                found = entries.entries({keys[0]: given[keys[0]], "compiles": own}, command)
        return Call(variable, found, "sizeof" in given)

    def try_compile(self, arguments: Sequence[str]) -> Call | None:
        paths = [word for word in arguments[1:5] if re.search(r"\.(c|cc|cpp|cxx)$", word)]
        if len(paths) != 1:
            return None
        command, path = command_of(arguments), Path(paths[0])
        command = command._replace(
            language="c" if path.suffix == ".c" else "c++",
            folders=(str(path.parent), *command.folders),
        )
        self._own.add(arguments[0])
        text = self.written.get(paths[0]) or read_system_file(path)
        # One file may hold many tests, each under a macro of its own.
        tests = re.findall(r"(?m)^#\s*if(?:def\s+| .*defined\s*\()(\w*HAVE_\w+)", text)
        return Call(arguments[0], self._of_source(text, command, tests) if text else [])

    def _split(self, names: Sequence[str], *, is_gathered: bool = False) -> Headers:
        """Those that upstream includes only because it has found them may be absent elsewhere."""
        sought = list(self._headers.values())
        count = next((n for n, name in enumerate(names) if name not in sought), len(names))
        if sum(name in sought for name in names) > _GATHERED:
            others = [n for n in sought if entries.is_of_system(n) and not n.startswith("linux/")]
            return Headers(
                (), tuple(names), tuple(dict.fromkeys(n for n in others if n not in names))
            )
        return (
            Headers(tuple(names[count:]), tuple(names[:count]))
            if is_gathered
            else Headers(tuple(names))
        )

    def _pruner(self, command: Command, more: Collection[str] = ()) -> Pruner:
        defined = {d.partition("=")[0]: d.partition("=")[2] or "1" for d in command.defines}
        own = {name for name in (*self._own, *more) if re.match("[A-Z]", name)}
        folders = [Path(f) for f in command.folders if Path(f).is_relative_to(self._top)]
        return Pruner(
            own, {n: v for n, v in defined.items() if n[0] != "_"}, self._headers, folders
        )

    def _own_headers(self, names: Sequence[str], command: Command) -> str:
        """The text of these headers, if one is upstream's own."""
        lines = "".join(f"#include <{name}>\n" for name in names)
        text = self._pruner(command).pruned(lines)
        return "" if text == lines else text

    def _of_source(self, text: str, command: Command, more: Collection[str] = ()) -> list[Entry]:
        text = self._pruner(command, more).pruned(text)
        first = re.match(r"(\s*#\s*include\s*<[^>]+>\n)*", text)
        headers = self._split(re.findall("<([^>]+)>", first[0] if first else ""))
        if first and headers.if_present:
            text = self._pruner(command).pruned(text[first.end() :])
        words = set(re.findall(r"\w+", text))
        own = {*self._own, *more} - words
        defines = [d for d in command.defines if d[0] == "_" or d.partition("=")[0] not in own]
        command = command._replace(defines=tuple(defines))
        headers = headers._replace(required=())
        as_written = entries.entries({"compiles": text}, command, headers)
        if variable := _DECLARES_A_VARIABLE.fullmatch(" ".join(text.split())):
            return [*entries.entries({"type": variable[1]}, command, headers)[:1], *as_written]
        return as_written
