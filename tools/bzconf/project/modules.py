"""The Bazel modules on which a workspace depends, read from MODULE.bazel or WORKSPACE."""

import ast
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bzconf.errors import Impossible, Malformed
from bzconf.model.version import Version
from bzconf.textfile import read_text
from bzconf.workspace import WORKSPACE_FILES

NEEDED = {"platforms": "1.0.0", "rules_cc": "0.2.14"}


class Modules(NamedTuple):
    """Each dict gives the name under which the workspace sees a dependency."""

    bzlmod: dict[str, str] | None  # None if there is no such file.
    legacy: dict[str, str] | None
    paths: tuple[Path, ...] = ()

    def repo(self, name: str) -> str:
        return (self.bzlmod or {}).get(name, name)

    @property
    def missing_lines(self) -> list[str]:
        return [
            f'bazel_dep(name = "{name}", version = "{version}")'
            for name, version in NEEDED.items()
            if name not in (self.bzlmod or {})
        ]

    def in_force(
        self, bazel: Version | None, bzlmod: bool | None, legacy: bool | None
    ) -> dict[str, str]:
        """The dependencies that this Bazel sees, given its `--enable_*` flags."""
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
        return ((self.legacy or {}) if use_legacy else {}) | (
            (self.bzlmod or {}) if use_bzlmod else {}
        )


def read(workspace: Path) -> Modules:
    paths = [workspace / name for name in ("MODULE.bazel", *WORKSPACE_FILES)]
    bzlmod = legacy = None
    if paths[0].is_file():
        bzlmod, pending = {}, [paths[0]]
        while pending:
            for function, arguments in _calls(pending.pop(), workspace):
                included = workspace / arguments.get("", "").lstrip("/:").replace(":", "/")
                if function == "include" and included not in paths:
                    paths.append(included)
                    pending.append(included)
                elif function == "bazel_dep" and "name" in arguments:
                    bzlmod[arguments["name"]] = arguments.get("repo_name") or arguments["name"]
    if file := next((path for path in paths[1:3] if path.is_file()), None):
        legacy = {}
        for function, arguments in _calls(file, workspace):
            repo, _, label = arguments.get("", "").lstrip("@").partition("//")
            if function == "load" and label == "cuda:repositories.bzl":
                legacy["rules_cuda"] = repo
            elif function != "workspace" and "name" in arguments:
                legacy[arguments["name"]] = arguments["name"]
    return Modules(bzlmod, legacy, tuple(paths))


def _calls(path: Path, workspace: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each call, with its literal text arguments; the first positional one has the key ""."""
    name = str(path.relative_to(workspace))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(read_text(path, name))  # Starlark's syntax is a subset of Python's.
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or 1
        raise Malformed(f"{name}:{line}: this is not valid Starlark.", "correct it.") from None
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            nodes = [("", node) for node in call.args[:1]]
            nodes += [(keyword.arg or "", keyword.value) for keyword in call.keywords]
            yield (
                call.func.id,
                {
                    key: node.value
                    for key, node in nodes
                    if isinstance(node, ast.Constant) and isinstance(node.value, str)
                },
            )
