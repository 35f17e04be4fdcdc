"""The compiles in Bazel's action graph, with the generated files that they read."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bzconf import features
from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.paths import LOCAL, PACKAGE
from bzconf.base.render import render
from bzconf.bazel.events import Events
from bzconf.bazel.invoke import Invocation, invoke
from bzconf.state import files, transaction
from bzconf.state.files import File
from bzconf.workspace import modules

# Generated headers and sources, and nothing that needs a compiler.
_PREREQUISITES = "--output_groups=compilation_prerequisites_INTERNAL_"
_NOT_OURS = ("//.bzconf/", "@//.bzconf/", "@@//.bzconf/")
_FOLDER = f"{LOCAL}/editors"
_GROUP = "bzconf_header_commands"
_ENDING = ".header_commands.json"


class Compile(NamedTuple):
    mnemonic: str
    owner: str
    arguments: Sequence[str]
    is_for_tool: bool


class Graph(NamedTuple):
    compiles: list[Compile]
    exec_root: Path
    is_whole: bool  # False if a target could not be analysed, or a file not generated.


def read(
    bazel: str, workspace: Path, cwd: Path, targets: Sequence[str], flags: Sequence[str]
) -> Graph:
    """No flag is added that shapes a configuration, so Bazel keeps its analysis."""
    wanted = "set()"
    for target in targets:
        sign = "-" if target.startswith("-") else "+"
        wanted += f' {sign} "{target.removeprefix("-")}"'
    with tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
        answer, owners = Path(folder, "answer"), Path(folder, "owners")
        languages = "|".join(["Cpp", *(name.capitalize() for name in features.GPU_LANGUAGES)])
        query = f'mnemonic("({languages})Compile", deps({wanted}))'
        argv = [bazel, "aquery", "--keep_going", "--output=jsonproto", "--noinclude_artifacts"]
        with answer.open("wb") as file:  # It can be hundreds of megabytes.
            code, interrupted = process.run_in_foreground(
                [*argv, *flags, "--", query], cwd=cwd, stdout=file
            )
        if interrupted:
            raise KeyboardInterrupt
        compiles = _compiles(json.loads(answer.read_bytes() or "{}"))
        if code and not compiles:
            raise Impossible(
                f"Bazel failed on {' '.join(targets)}.", "correct what it reports above."
            )
        labels = dict.fromkeys([*targets, *(one.owner for one in compiles if not one.is_for_tool)])
        owners.write_text("".join(f"{label}\n" for label in labels), encoding="utf-8")
        arguments = [
            *flags,
            "--keep_going",
            _PREREQUISITES,
            *_install_aspect(workspace),
            "--show_result=0",
            f"--target_pattern_file={owners}",
        ]
        built = invoke(Invocation(bazel, "build", arguments, cwd, keep_stdout_clean=True))
    if built.interrupted:
        raise KeyboardInterrupt
    if not built.events.exec_root:
        raise Impossible("Bazel could not generate the headers.", "correct what it reports above.")
    compiles += [
        Compile("CppCompile", "", words, False) for words in _header_commands(built.events)
    ]
    if not compiles:
        raise Impossible(
            f"Bazel has nothing to compile for {' '.join(targets)}.",
            "name C++ targets that are not skipped.",
        )
    return Graph(compiles, Path(built.events.exec_root), not code and not built.exit_code)


def _compiles(graph: dict[str, Any]) -> list[Compile]:
    """Those for tools come last."""
    labels = {target["id"]: target["label"] for target in graph.get("targets", [])}
    for_tools = {one["id"] for one in graph.get("configuration", []) if one.get("isTool")}
    found = [
        Compile(
            a["mnemonic"], labels[a["targetId"]], a["arguments"], a["configurationId"] in for_tools
        )
        for a in graph.get("actions", [])
        if not labels[a["targetId"]].startswith(_NOT_OURS)
    ]
    return sorted(found, key=lambda one: one.is_for_tool)


def _install_aspect(workspace: Path) -> list[str]:
    """Gives the flags with which a build works the commands out. They shape no configuration."""
    names = {"local": LOCAL, "package": PACKAGE, "group": _GROUP, "ending": _ENDING}
    aspect = render("editors/templates/headers.bzl", **names, **modules.read(workspace).repos)
    wanted = {f"{_FOLDER}/BUILD": File(), f"{_FOLDER}/headers.bzl": File.of(aspect)}
    with transaction.locked(workspace):
        transaction.commit(workspace, files.changed(workspace, wanted))
    return [f"--aspects=//{_FOLDER}:headers.bzl%commands", f"--output_groups={_GROUP}"]


def _header_commands(events: Events) -> Iterator[list[str]]:
    for name, path in sorted(events.outputs.items()):
        if name.endswith(_ENDING):
            said = json.loads(path.read_bytes())
            for header in said["headers"]:
                yield [*said["arguments"], "-xc++-header", "-c", header]
