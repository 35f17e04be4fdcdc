"""What MODULE.bazel and WORKSPACE say: the modules in use, and what registers a toolchain."""

import ast
import codecs
import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bzconf.base.errors import Impossible, Malformed
from bzconf.base.paths import WORKSPACE_FILES
from bzconf.base.textfile import MEGABYTE, read_bytes
from bzconf.base.version import Version

NEEDED = {"platforms": "1.0.0", "rules_cc": "0.2.14"}


class Call(NamedTuple):
    """A call in one of these files, with those of its arguments that are literal text."""

    function: str  # With its object, as in `llvm.toolchain`.
    positional: tuple[str, ...]
    named: Mapping[str, str]
    place: str


class Modules(NamedTuple):
    """Each tuple has a file's calls, or is None if there is no such file or Bazel ignores it."""

    bzlmod: tuple[Call, ...] | None = None
    legacy: tuple[Call, ...] | None = None
    local_modules: tuple[Call, ...] = ()  # The calls of dependencies in folders of this machine.
    paths: tuple[Path, ...] = ()

    def dependency(self, name: str) -> Call | None:
        """The `bazel_dep` of a module."""
        for call in self.bzlmod or ():
            if call.function == "bazel_dep" and call.named.get("name") == name:
                return call
        return None

    @property
    def version(self) -> str | None:
        """The workspace's own, from `module()`."""
        calls = [call for call in self.bzlmod or () if call.function == "module"]
        return calls[0].named.get("version") if calls else None

    def repo(self, name: str) -> str:
        """The name under which the workspace sees a module."""
        call = self.dependency(name)
        return call.named.get("repo_name") or name if call else name

    @property
    def repos(self) -> dict[str, str]:
        return {name: self.repo(name) for name in NEEDED}

    @property
    def missing_lines(self) -> list[str]:
        return [
            f'bazel_dep(name = "{name}", version = "{version}")'
            for name, version in NEEDED.items()
            if not self.dependency(name)
        ]

    def toolchain_calls(self) -> list[Call]:
        """The calls that may register a C++ toolchain or a platform. Only Bazel can tell."""
        found = []
        for call in (*(self.bzlmod or ()), *self.local_modules):
            brings_one = call.function == "bazel_dep" and "toolchain" in call.named.get("name", "")
            if brings_one or call.function.startswith("register_"):
                found.append(call)
        for call in self.legacy or ():
            # A call with no `name` is a macro's, which can do anything.
            is_macro = "name" not in call.named and call.function not in ("load", "workspace")
            if "toolchain" in call.function or (is_macro and "." not in call.function):
                found.append(call)
        return found

    def in_force(
        self, bazel: Version | None, bzlmod: bool | None, legacy: bool | None
    ) -> "Modules":
        """Only the files that this Bazel reads, given its `--enable_*` flags."""
        major = bazel.major if bazel else 7
        use_bzlmod = self.bzlmod is not None and (major >= 7 if bzlmod is None else bzlmod)
        use_legacy = (
            self.legacy is not None and major < 9 and (major < 8 if legacy is None else legacy)
        )
        if major < 7 and self.legacy is None:
            raise Impossible(
                f"Bazel {bazel} needs a WORKSPACE file.",
                "add an empty one, or use Bazel 7 or later.",
            )
        if not use_legacy and self.missing_lines:
            raise Impossible(
                "MODULE.bazel lacks a dependency that the generated package loads:",
                f"add the {'lines' if len(self.missing_lines) > 1 else 'line'} above, "
                "or run `bzconf init`.",
                details=self.missing_lines,
            )
        return self._replace(
            bzlmod=self.bzlmod if use_bzlmod else None,
            legacy=self.legacy if use_legacy else None,
            local_modules=self.local_modules if use_bzlmod else (),
        )


def read(workspace: Path, unwritten: Mapping[str, bytes] = {}) -> Modules:
    """`unwritten` stands in for the files of those names."""
    module, *legacy_files = paths = [workspace / n for n in ("MODULE.bazel", *WORKSPACE_FILES)]
    bzlmod = legacy = None
    local_modules: list[Call] = []
    if module.name in unwritten or module.is_file():
        bzlmod = _calls(module, workspace, unwritten.get(module.name))
        for call in bzlmod:  # The list grows as included files are read.
            if call.function == "include" and call.positional:
                included = workspace / call.positional[0].lstrip("/:").replace(":", "/")
                if included not in paths:
                    paths.append(included)
                    bzlmod += _calls(included, workspace)
            elif call.function == "local_path_override" and "path" in call.named:
                paths.append(other := workspace / call.named["path"] / "MODULE.bazel")
                is_usual = call.named.get("module_name") in NEEDED
                if other.is_file() and not is_usual:
                    local_modules += _calls(other, workspace)
    if file := next((path for path in legacy_files if path.is_file()), None):
        legacy = tuple(_calls(file, workspace))
    elif "WORKSPACE" in unwritten:
        legacy = ()
    return Modules(
        None if bzlmod is None else tuple(bzlmod), legacy, tuple(local_modules), tuple(paths)
    )


def _calls(path: Path, workspace: Path, content: bytes | None = None) -> list[Call]:
    name = os.path.relpath(path, workspace)
    data = read_bytes(path, name, MEGABYTE) if content is None else content
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Malformed(
            f"{name}:1: this starts with a byte order mark, which Bazel rejects.",
            "save it as UTF-8 with no byte order mark.",
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Starlark's syntax is a subset of Python's, and Bazel takes any byte in a comment.
            tree = ast.parse(data.decode(errors="replace"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or 1
        raise Malformed(f"{name}:{line}: this is not valid Starlark.", "correct it.") from None
    calls = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            function = re.sub(r"\(.*\)", "", ast.unparse(node.func))
            positional = tuple(filter(None, map(_text, node.args)))
            named = {k.arg or "": _text(k.value) for k in node.keywords}
            calls.append(Call(function, positional, named, f"{name}:{node.lineno}"))
    return calls


def _text(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
