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
_NO_MACRO = r"load|workspace|(new_)?(local|git)_repository|http_(archive|file)"


class Call(NamedTuple):
    """A call in one of these files, with those of its arguments that are literal text."""

    function: str  # With its object, as in `llvm.toolchain`.
    positional: tuple[str, ...]
    named: Mapping[str, str]
    place: str
    constants: Mapping[str, object] = {}  # The named arguments that are literals of any type.


class Modules(NamedTuple):
    """Each tuple has a file's calls, or is None if there is no such file or Bazel ignores it."""

    bzlmod: tuple[Call, ...] | None = None
    legacy: tuple[Call, ...] | None = None
    paths: tuple[Path, ...] = ()

    def dependency(self, name: str) -> Call | None:
        """The `bazel_dep` that makes a module visible."""
        for call in self.bzlmod or ():
            is_visible = call.constants.get("repo_name", "") is not None
            if call.function == "bazel_dep" and call.named.get("name") == name and is_visible:
                return call
        return None

    @property
    def name(self) -> str:
        """The workspace's own, from `module()`, or an empty text."""
        calls = [call for call in self.bzlmod or () if call.function == "module"]
        return calls[0].named.get("name", "") if calls else ""

    def refuse_dev_dependencies(self) -> None:
        """A module's consumers load its package too, and never get its `dev_dependency`."""
        for call in filter(None, map(self.dependency, NEEDED if self.name else ())):
            if call.constants.get("dev_dependency"):
                raise Impossible(
                    f"{call.place}: {call.named['name']} is a dev_dependency, so the generated "
                    "package would not load in a module that depends on this one.",
                    "remove `dev_dependency = True` from that line.",
                )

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

    @property
    def registration(self) -> Call | None:
        """A call by which the workspace itself registers a toolchain or a platform."""
        calls = (*(self.bzlmod or ()), *(self.legacy or ()))
        return next((call for call in calls if call.function.startswith("register_")), None)

    @property
    def may_register(self) -> bool:
        """Any other module may register a C++ toolchain, and so may any macro of a WORKSPACE."""
        named = [c.named.get("name") for c in self.bzlmod or () if c.function == "bazel_dep"]
        macros = [c for c in self.legacy or () if not re.fullmatch(_NO_MACRO, c.function)]
        return bool(self.registration or set(named) - set(NEEDED) or macros)

    def local_repositories(self, workspace: Path) -> dict[str, Path]:
        """The folder of each repository that is not fetched, by the name that labels have."""
        found = {}
        for call in (*(self.bzlmod or ()), *(self.legacy or ())):
            name = call.named.get("name") or self.repo(call.named.get("module_name", ""))
            if "local" in call.function and name and call.named.get("path"):
                found[name] = workspace / call.named["path"]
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
        )


def read(workspace: Path, unwritten: Mapping[str, bytes] = {}) -> Modules:
    """`unwritten` stands in for the files of those names."""
    module, *legacy_files = paths = [workspace / n for n in ("MODULE.bazel", *WORKSPACE_FILES)]
    bzlmod = legacy = None
    if module.name in unwritten or module.is_file():
        bzlmod = _calls(module, workspace, unwritten.get(module.name))
        for call in bzlmod:  # The list grows as included files are read.
            if call.function == "include" and call.positional:
                included = workspace / call.positional[0].lstrip("/:").replace(":", "/")
                if included not in paths:
                    paths.append(included)
                    bzlmod += _calls(included, workspace)
            elif call.function == "local_path_override" and "path" in call.named:
                paths.append(workspace / call.named["path"] / "MODULE.bazel")
    if file := next((path for path in legacy_files if path.is_file()), None):
        legacy = tuple(_calls(file, workspace))
    elif "WORKSPACE" in unwritten:
        legacy = ()
    return Modules(None if bzlmod is None else tuple(bzlmod), legacy, tuple(paths))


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
            constants = {
                k.arg or "": k.value.value
                for k in node.keywords
                if isinstance(k.value, ast.Constant)
            }
            calls.append(Call(function, positional, named, f"{name}:{node.lineno}", constants))
    return calls


def _text(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
