"""Follows CMake's trace, and works out how each variable depends on upstream's tests."""

import functools
import json
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base.textfile import read_system_file
from bzconf.importer import cmake_conditions, cmake_files, cmake_tests, trees
from bzconf.importer.cmake_files import Command
from bzconf.importer.cmake_tests import SIGNATURES, Call
from bzconf.importer.entries import Command as CompilerCommand
from bzconf.importer.findings import Findings, Test
from bzconf.importer.templates import is_true_for_cmake
from bzconf.importer.trees import Branch, Number, Tree, choose, setting

_WINDOWS, _MACOS, _MSVC, _CLANG = map(setting, ("windows", "macos", "msvc", "clang"))
_COMPILER = choose(_MSVC, "MSVC", choose(_CLANG, "Clang", "GNU"))
_UNIX = choose(_MACOS, "Darwin", choose(setting("freebsd"), "FreeBSD", "Linux"))
_OF_PLATFORM: Mapping[str, Tree] = {
    "WIN32": choose(_WINDOWS, "1", ""),
    "UNIX": choose(_WINDOWS, "", "1"),
    "APPLE": choose(_WINDOWS, "", choose(_MACOS, "1", "")),
    "MSVC": choose(_MSVC, "1", ""),
    "CMAKE_SYSTEM_NAME": choose(_WINDOWS, "Windows", _UNIX),
    "CMAKE_SYSTEM_PROCESSOR": choose(
        setting("x86_64"), "x86_64", choose(setting("aarch64"), "aarch64", "unknown")
    ),
    "CMAKE_C_COMPILER_ID": _COMPILER,
    "CMAKE_CXX_COMPILER_ID": _COMPILER,
}
_REFERENCE = re.compile(r"\$\{(\w+)\}")


class Event(NamedTuple):
    name: str
    arguments: list[str]
    file: str
    line: int
    depth: int


class Configured(NamedTuple):
    """A call of `configure_file` for one of the templates."""

    output: Path
    is_at_only: bool
    values: dict[str, str]
    trees: dict[str, Tree]


def read_events(path: Path) -> list[Event]:
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        records = [json.loads(line) for line in file][1:]
    return [
        Event(r["cmd"].lower(), r["args"], r["file"], r["line"], r.get("global_frame", r["frame"]))
        for r in records
    ]


class Follower:
    """`top` holds upstream's source and its build, and `own` are the names in its templates."""

    def __init__(self, top: Path, build: Path, own: Collection[str], findings: Findings) -> None:
        self.configured: dict[str, Configured] = {}
        self._top, self._findings = top, findings
        self._translator = cmake_tests.Translator(own, top)
        self._read = functools.cache(lambda path: cmake_files.read(Path(path)))
        cache = re.findall(
            r"(?m)^([^#/\s][^:\n]*):(\w+)=(.*)", read_system_file(build / "CMakeCache.txt")
        )
        self._cache = {name: value for name, _, value in cache}
        self._values: dict[str, Tree] = {n: v for n, kind, v in cache if kind != "INTERNAL"}
        self._last_values: dict[str, str] = {}
        self._dumping: dict[str, str] = {}  # The values of the template that is being filled.
        self._tested: dict[str, int] = {}  # The order of the test that sets each variable.
        self._parameters: dict[str, list[str]] = {}  # Of upstream's own macros and functions.
        self._conditions: dict[Command, list[Tree]] = {}  # Under which each branch runs.
        self._last_command = CompilerCommand()
        pointer = findings.add("sizeof_void_p", Test([{"sizeof": "void *", "language": "c"}]))
        self._values["CMAKE_SIZEOF_VOID_P"] = choose(pointer, Number(pointer.question), "")
        self._tested["CMAKE_SIZEOF_VOID_P"] = pointer.question.order
        self._reader = cmake_conditions.Reader(self._variable, self._compare)

    def follow(self, events: Sequence[Event]) -> None:
        dumped = [e.arguments for e in events if e.arguments[:1] == ["bzconf_variable"]]
        self._last_values = {arguments[1]: arguments[2] for arguments in dumped}
        paths: dict[int, Tree] = {}  # Under which the last command of each depth runs.
        test_depth = 0  # The commands below a `check_*` are its own affair.
        for at, event in enumerate(events):
            is_in_test = 0 < test_depth < event.depth
            test_depth = test_depth if is_in_test else 0
            command = self._command(event)
            path = paths.get(event.depth - 1, True)
            for block, branch in command.within if command else ():
                path = trees.both(path, self._conditions.get(block, [True] * (branch + 1))[branch])
            paths[event.depth] = path = True if path is False else path
            if event.name in SIGNATURES and (not is_in_test or "include_file" in event.name):
                test_depth = test_depth or event.depth
                self._check(events, at, path)
            elif is_in_test:
                continue
            elif event.name == "if" and command:
                self._branch(command, events, at, path)
            else:
                self._run(event, command, path)

    def _command(self, event: Event) -> Command | None:
        """As upstream wrote it. CMake's own files are not read."""
        if not event.file.startswith(str(self._top)):
            return None
        command = self._read(event.file).get(event.line)
        return command if command and command.name == event.name else None

    def _variable(self, name: str) -> Tree:
        return _OF_PLATFORM.get(name, self._values.get(name, self._last_values.get(name)))

    def _compare(self, number: Number, comparison: str) -> Tree:
        test = self._findings.tests[number.of]
        sizes = [entry for entry in test.entries if "compiles" not in entry]
        arrays = [
            e | {"sizeof": f"char[sizeof({e['sizeof']}) {comparison} ? 1 : -1]"} for e in sizes
        ]
        return self._findings.add(f"{number.of.name}_fits", Test(arrays)) if arrays else False

    def _assign(self, name: str, value: Tree, path: Tree) -> None:
        tree = choose(path, value, self._values.get(name, ""))
        is_kept = trees.is_manageable(tree)
        self._values[name] = tree if is_kept else value if trees.is_manageable(value) else ""

    def _run(self, event: Event, command: Command | None, path: Tree) -> None:
        name, *rest = event.arguments or [""]
        if event.name == "set" and name == "bzconf_template":
            is_at_only = "@ONLY" in rest[2].split(";")
            self.configured[rest[0]] = Configured(Path(rest[1]), is_at_only, {}, dict(self._values))
            self.configured[rest[0]].trees.update(_OF_PLATFORM)
            self._dumping = self.configured[rest[0]].values
        elif event.name == "set" and name == "bzconf_variable":
            self._dumping[rest[0]] = rest[1]
        elif event.name == "set" and name == "bzconf_source":
            self._translator.written[rest[0]] = rest[1]
        elif event.name == "file" and name in ("WRITE", "APPEND") and rest:
            written = self._translator.written
            written[rest[0]] = written.get(rest[0], "") * (name == "APPEND") + "".join(rest[1:])
        elif event.name in ("set", "unset") and command:
            self._set(name, rest, command.arguments[1:], path)
        elif event.name == "set" and name not in self._tested and "CACHE" not in rest:
            self._values[name] = ";".join(word for word in rest if word != "PARENT_SCOPE")
        elif event.name == "list" and name == "APPEND" and rest:
            before = self._here(rest[0])
            self._values[rest[0]] = ";".join(filter(None, [before, *rest[1:]]))
        elif event.name == "test_big_endian":
            self._assign(name, choose(setting("big_endian"), "1", "0"), path)
            self._tested[name] = -1
        elif event.name in ("macro", "function") and command:
            self._parameters[name.lower()] = rest
        elif event.name in self._parameters:
            self._values.update(zip(self._parameters[event.name], event.arguments, strict=False))
        elif event.name == "try_compile" and command:
            self._record(self._translator.try_compile(event.arguments), path, has_run=True)

    def _here(self, name: str) -> str:
        """The value on this machine, as far as that is plain."""
        value = self._values.get(name)
        return value if isinstance(value, str) else ""

    def _set(self, name: str, words: Sequence[str], written: Sequence[str], path: Tree) -> None:
        """`words` have their variables expanded, and `written` have not."""
        if "CACHE" in words:
            # A wrapper of a test stores its answer again. Any other entry may have been given.
            asked = [question.order for question in trees.questions(path)]
            is_stored = name in self._tested and self._tested[name] > max([-1, *asked])
            if is_stored or (name in self._values and not {"INTERNAL", "FORCE"} & set(words)):
                return
        count = next((n for n, w in enumerate(words) if w in ("CACHE", "PARENT_SCOPE")), len(words))
        value: Tree = ";".join(filter(None, words[:count]))
        copied = _REFERENCE.fullmatch(written[0]) if count == 1 and written else None
        if copied and isinstance(self._variable(copied[1]), Branch):
            value = self._variable(copied[1])
        self._assign(name, value, True if name.startswith("CMAKE_") else path)

    def _check(self, events: Sequence[Event], at: int, path: Tree) -> None:
        event, end = events[at], at + 1
        while end < len(events) and events[end].depth > event.depth:
            end += 1
        tries = [inner.arguments for inner in events[at:end] if inner.name == "try_compile"]
        if not tries:  # CMake has answered it before.
            return
        command, extra = cmake_tests.command_of(tries[-1]), self._here("CMAKE_EXTRA_INCLUDE_FILES")
        if "flag" not in event.name:
            self._last_command = command._replace(
                defines=tuple(d for d in command.defines if d[0] == "_")
            )
        self._record(
            self._translator.call(event.name, event.arguments, command, extra), path, has_run=True
        )

    def _record(self, call: Call | None, path: Tree, *, has_run: bool) -> None:
        if not call or not call.entries:
            return
        name, answer = call.variable, None
        if has_run and name not in self._tested and name in self._cache:
            said = self._cache[name]
            answer = int(said) if call.is_number and said.isdecimal() else is_true_for_cmake(said)
        passes = self._findings.add(name, Test(call.entries, path, answer))
        results: dict[str, Tree] = {name: "1"}
        if call.is_number:
            results = {name: Number(passes.question), f"HAVE_{name}": "TRUE"}
        for variable, result in results.items():
            if has_run:
                self._tested[variable] = passes.question.order
            # The test passes only where it runs, and any earlier answer stands elsewhere.
            earlier = choose(path, "", self._values.get(variable, ""))
            self._values[variable] = choose(
                passes, result, earlier if trees.is_manageable(earlier) else ""
            )

    def _branch(self, block: Command, events: Sequence[Event], at: int, path: Tree) -> None:
        """Notes the condition of each branch, and reads those that another machine would run."""
        taken, expanded, depth = None, {}, events[at].depth
        heads = [head for head, _ in block.branches]
        for event in (events[n] for n in range(at, len(events))):
            command = self._command(event) if event.depth == depth else None
            if not command or command not in heads or command in expanded:
                taken = dict(command.within).get(block) if command else None
                break
            expanded[command] = event.arguments
        self._conditions[block] = conditions = self._branch_conditions(block, expanded, taken)
        ran = [] if taken is None else block.branches[taken][1]
        for number, (_, commands) in enumerate(block.branches):
            if number != taken:
                others = [one for one in commands if not self._is_tested_in(one, ran)]
                self._imagine(others, trees.both(path, conditions[number]))

    def _is_tested_in(self, command: Command, others: Sequence[Command]) -> bool:
        """Two branches may make one test in two ways. The way that ran then stands for both."""
        alike = [other.arguments[-1:] for other in others if other.name == command.name]
        return command.name in SIGNATURES and command.arguments[-1:] in alike

    def _expanded(self, word: str) -> str:
        """With the variables that are the same on every machine."""

        def plain(match: re.Match[str]) -> str:
            value = self._variable(match[1])
            return value if isinstance(value, str) and "${" not in value else match[0]

        return type(word)(_REFERENCE.sub(plain, _REFERENCE.sub(plain, word)))

    def _branch_conditions(
        self, block: Command, expanded: Mapping[Command, Sequence[str]], taken: int | None
    ) -> list[Tree]:
        found: list[Tree] = []
        rest: Tree = True
        for number, (head, _) in enumerate(block.branches):
            words = list(map(self._expanded, head.arguments))
            for at, word in enumerate(expanded.get(head, ())[: len(words)]):
                reference = _REFERENCE.fullmatch(words[at])
                if not (reference and isinstance(self._variable(reference[1]), Branch)):
                    words[at] = type(words[at])(word)
            holds = True if head.name == "else" else self._reader.read(words)
            if head.name != "else" and not isinstance(holds, Branch) and head in expanded:
                holds = number == taken  # CMake knows better.
            found.append(trees.both(rest, holds or False))
            rest = trees.both(rest, trees.opposite(holds))
        return found

    def _imagine(self, commands: Sequence[Command], path: Tree) -> None:
        """Of a branch that did not run, takes what can be read without running it."""
        for command in commands if isinstance(path, Branch) and trees.is_manageable(path) else ():
            name, *rest = words = list(map(self._expanded, command.arguments)) or [""]
            is_literal = not any("${" in word for word in words)
            if command.name == "if":
                conditions = self._branch_conditions(command, {}, None)
                for condition, (_, inner) in zip(conditions, command.branches, strict=True):
                    self._imagine(inner, trees.both(path, condition))
            elif command.name == "set" and not name.startswith("CMAKE_") and "${" not in name:
                copied = _REFERENCE.fullmatch(rest[0]) if len(rest) == 1 else None
                if is_literal:
                    self._set(name, rest, rest, path)
                elif copied:
                    self._assign(name, self._variable(copied[1]) or "", path)
            elif command.name in SIGNATURES and is_literal:
                call = self._translator.call(command.name, words, self._last_command, "")
                if call and call.variable not in self._tested:
                    self._record(call, path, has_run=False)
