"""`bzconf init`: the files that a workspace lacks, as its sources and the answers suggest."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf import features
from bzconf.answers import resolve
from bzconf.answers.answers import Preset
from bzconf.answers.resolve import Inputs
from bzconf.base.errors import Malformed
from bzconf.base.paths import ANSWERS, PACKAGE, PROJECT_FILE
from bzconf.base.textfile import read_system_file
from bzconf.emit import starter
from bzconf.machine.host import Host
from bzconf.state import saved, transaction
from bzconf.state.files import Files
from bzconf.workspace import bazel_version
from bzconf.workspace.project import loader
from bzconf.workspace.project.model import Header

_ENDINGS = {".cu": "cuda", ".cuh": "cuda", ".hip": "hip"}
_MENTIONS = {
    "cuda": r"\b(cuda_(library|binary|test)|(if|requires)_cuda|rules_cuda)\b|bzconf(/cc)?:cu",
    "hip": r"\b(hip_(library|binary|test)|(if|requires)_hip)\b|bzconf(/cc)?:hip",
    "dispatch": r"\bcpu_dispatch_library\b",
}
_STARLARK = re.compile(r"BUILD|.*\.(bazel|bzl)")
_SOURCE = re.compile(r".*\.(c|cc|cpp|cxx|h|hh|hpp|hxx|cu|cuh|hip|inc)")


class _Survey(NamedTuple):
    uses: set[str]
    has_default_header: bool  # Some source includes bzconf/config.h.


def missing_files(
    inputs: Inputs,
    words: Sequence[str],
    confirm: Callable[[list[str]], list[str]],
    *,
    with_hook: bool,
) -> Files:
    """`words` are those of `--uses`. Without any, `confirm` gets the features that look likely."""
    root, builtins = inputs.workspace, features.builtins()
    uses = loader.read_uses(words, builtins.optional)
    if os.path.lexists(root / PROJECT_FILE):
        project = loader.load(root, builtins)
        header = project.header
        if words and set(uses) != set(builtins.optional) - project.unused:
            raise Malformed(
                f"{PROJECT_FILE} exists, and init never changes it.",
                f"write `uses: [{', '.join(uses)}]` in it.",
            )
    else:
        seen = _survey(root)
        header = Header() if seen.has_default_header else starter.header_for(root)
        likely = seen.uses | _asked_for(inputs)
        uses = uses if words else confirm([name for name in builtins.optional if name in likely])
    bazel = bazel_version.detect(Host(inputs.env), root)
    return starter.files(root, bazel.version, uses, header, with_hook=with_hook)


def write(root: Path, added: Files) -> None:
    root.mkdir(parents=True, exist_ok=True)
    with transaction.locked(root):
        transaction.commit(root, added)


def _asked_for(inputs: Inputs) -> set[str]:
    """The features that a flag, a variable or a saved answer turns to."""
    options = features.builtins().options
    before = saved.read(inputs.workspace, ANSWERS, fresh=inputs.fresh)
    answers = resolve.resolve(options, inputs, before, Preset({}), {})
    return {
        name
        for name, declaration in features.declarations().items()
        if any(answers[o.key].value and answers.asked_for(o.key) for o in declaration.options)
    }


def _survey(workspace: Path) -> _Survey:
    uses, has_default_header = set(), False
    for path in _files(workspace):
        if path.suffix in _ENDINGS:
            uses.add(_ENDINGS[path.suffix])
        if _STARLARK.fullmatch(path.name):
            text = re.sub("#.*", "", read_system_file(path))
            uses.update(name for name, pattern in _MENTIONS.items() if re.search(pattern, text))
        elif _SOURCE.fullmatch(path.name) and not has_default_header:
            has_default_header = "bzconf/config.h" in read_system_file(path)
    return _Survey(uses, has_default_header)


def _files(workspace: Path) -> Iterator[Path]:
    """Links to folders, such as Bazel's own, are not followed."""
    for folder, inner, names in os.walk(workspace):
        inner[:] = [
            name for name in inner if name[0] != "." and Path(folder, name) != workspace / PACKAGE
        ]
        yield from (Path(folder, name) for name in names)
