"""Turns Bazel's compiles into commands that clang can run in the workspace."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bzconf.base import process
from bzconf.base.paths import EDITOR_FLAGS, LOCAL
from bzconf.base.textfile import read_system_file
from bzconf.editors.actions import Compile, Graph
from bzconf.machine.host import Host
from bzconf.toolchain import search, standards

# Only Bazel's execution root has these two folders.
_BAZELS_PATH = re.compile(r"^(-I|-isystem|-iquote|-B|--?[\w-]+=|)(?=(bazel-out|external)/)")
_PREPROCESSOR = ("-D", "-U", "-I", "-isystem", "-iquote", "-include")
_ONLY_GCC = ("-fno-canonical-system-headers",)


def entries(graph: Graph, workspace: Path, host: Host) -> list[dict[str, Any]]:
    """One for each source file."""
    commands: dict[str, list[str]] = {}
    for compile_action in graph.compiles:
        words = [
            _anchored(word, graph.exec_root)
            for word in _command(compile_action, graph.exec_root, workspace)
        ]
        if "-c" in words[:-1]:
            commands.setdefault(words[words.index("-c") + 1], words)
    unknown = _unknown_to_clang(host, [word for words in commands.values() for word in words])
    return [
        {
            "directory": str(workspace),
            "file": source,
            "arguments": [
                *(word for word in words if word not in unknown),
                "-Wno-unknown-warning-option",
            ],
        }
        for source, words in sorted(commands.items())
    ]


def _command(action: Compile, exec_root: Path, workspace: Path) -> list[str]:
    def read(name: str) -> str:
        return read_system_file((exec_root if name.startswith("bazel-out/") else workspace) / name)

    if action.mnemonic == "CppCompile":
        words, compiler = list(action.arguments), action.arguments[0]
    else:
        script, compiler, flags_file, _, *rest = action.arguments
        own = json.loads(read(str(Path(script).with_name(EDITOR_FLAGS))))
        toolchains, _, users = read(flags_file).partition("\n--\n")
        # As the script does: the toolchain's standard may be older than the GPU's headers need.
        kept = [w for w in toolchains.splitlines() if standards.named_by(w) not in ("11", "14")]
        words = [
            *own,
            *kept,
            *users.splitlines(),
            *_in_clangs_terms(rest, is_nvcc="nvcc" in script),
        ]
    if declared := re.match(rf"{re.escape(LOCAL)}/\w+(?=/root/)", compiler):
        words += json.loads(read(f"{declared[0]}/{EDITOR_FLAGS}"))  # An environment's headers.
    found, rest_of = [], iter(words)
    for word in rest_of:
        if word == "-MF":  # An editor must not write Bazel's list of headers.
            next(rest_of)
        elif word.startswith("@"):  # A library's flags.
            found += shlex.split(read(word[1:]))
        elif word != "-MD":
            found.append(word)
    return found


def _in_clangs_terms(words: Sequence[str], *, is_nvcc: bool) -> Iterator[str]:
    """Of nvcc's flags, only those that bear on what a source means."""
    rest = iter(words)
    for word in rest:
        name, _, value = word.partition("=")
        if not is_nvcc or standards.named_by(word):
            yield word
        elif name in ("-Xcompiler", "--compiler-options"):
            yield from re.split("[, ]", value or next(rest, ""))
        elif word in ("-c", "-o", *_PREPROCESSOR):
            yield from (word, next(rest, ""))
        elif word.startswith(_PREPROCESSOR):
            yield word


def _anchored(word: str, exec_root: Path) -> str:
    """Other repositories are linked into the execution root only for the build that needs them."""
    match = _BAZELS_PATH.match(word)
    if not match:
        return word
    base = exec_root if match[2] == "bazel-out" else exec_root.parents[1]
    return f"{match[1]}{base}/{word[match.end() :]}"


def _unknown_to_clang(host: Host, words: Sequence[str]) -> set[str]:
    """gcc's own flags, each of which clangd would report as an error in every file."""
    doubtful = sorted({w for w in words if w.startswith(("-f", "-m")) and "random-seed" not in w})
    clangs = [path for path in search.candidates(host) if "clang" in Path(path).name]
    said = process.run([clangs[-1], "-###", "-xc++", "-c", "-", *doubtful]).stderr if clangs else ""
    return {*_ONLY_GCC, *re.findall(r"unknown argument:? '(.*?)'", said)}
