"""Runs upstream's CMake with its trace on."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from bzconf.base.errors import Impossible
from bzconf.base.textfile import read_system_file
from bzconf.importer import cmake_trace, templates, trees
from bzconf.importer.findings import Filled, Findings
from bzconf.importer.templates import Template
from bzconf.importer.trees import Branch

NAME = "CMake"
_WATCH = Path(__file__).parent / "static/watch.cmake"


def is_top(folder: Path) -> bool:
    path = folder / "CMakeLists.txt"
    return path.is_file() and bool(re.search(rb"(?im)^[ \t]*project[ \t]*\(", path.read_bytes()))


def mentions(top: Path, template: Path) -> bool:
    name = re.compile(rf'[\s("/]{re.escape(template.name)}')
    folders = [folder for folder in template.parents if folder.is_relative_to(top)]
    return any(name.search(read_system_file(folder / "CMakeLists.txt")) for folder in folders)


def command(
    source: Path, build: Path, paths: Sequence[Path], env: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """What to run in `build`, and its variables. `paths` are those of the templates."""
    trace = ["--trace-expand", "--trace-format=json-v1", f"--trace-redirect={build}/trace.json"]
    argv = ["cmake", "-S", str(source), "-B", str(build), *trace]
    argv.append(f"-DCMAKE_PROJECT_INCLUDE_BEFORE={_WATCH.as_posix()}")
    return argv, {**env, "BZCONF_TEMPLATES": "".join(f"<{path.as_posix()}>" for path in paths)}


def read(source: Path, build: Path, paths: Mapping[Path, Template], findings: Findings) -> None:
    own = {name for template in paths.values() for name in template.names("cmake")}
    follower = cmake_trace.Follower(source.parent, build, own, findings)
    follower.follow(cmake_trace.read_events(build / "trace.json"))
    for path, template in paths.items():
        if not (call := follower.configured.get(path.as_posix())):
            raise Impossible(
                f"upstream's CMake files did not fill {template.path}.",
                "name a template that they pass to configure_file, "
                "or turn on the part that has it with --upstream-arg=-DNAME=ON.",
            )
        syntax = "cmake@" if call.is_at_only else "cmake"
        output = call.output / path.name if call.output.is_dir() else call.output
        names = list(template.names(syntax))
        # `configure_file` makes SIZE_CODE from SIZE, as check_type_size does.
        sizes = [n.removesuffix("_CODE") for n in names if f"HAVE_{n[:-5]}" in call.trees]
        names = [n[:-5] if n.endswith("_CODE") and n[:-5] in sizes else n for n in names]
        values = {name: call.values.get(name) or None for name in names}
        found = {
            name: trees.mapped(tree, lambda leaf: leaf or None)
            for name in names
            if isinstance(tree := call.trees.get(name), Branch)
        }
        header = templates.decoded(output.read_bytes())
        findings.filled.append(Filled(template, syntax, header, output.name, values, found))
