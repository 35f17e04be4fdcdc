"""An editable install after a one-line edit, beside scikit-build-core's of the same sources."""

import itertools
import sys
from pathlib import Path

from devenv import cache, wheelhouse
from devenv.bazel import bazel
from devenv.bench import table, timing
from devenv.workspace import Workspace, scratch

_PARTS = 12
_PART = """#include <map>
#include <sstream>
#include <string>
int Part{0}() {{
  std::map<std::string, int> counts{{{{"a", {0}}}}};
  std::ostringstream text;
  text << counts["a"];
  return text.str().size();
}}
"""
_MODULE = """#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "core"};
PyMODINIT_FUNC PyInit_core() { return PyModule_Create(&module); }
"""
_PYPROJECT = """[build-system]
requires = ["{}"]
build-backend = "{}"
[project]
name = "core"
version = "1"
"""
_OURS = {
    "pyproject.toml": _PYPROJECT.format("bzconf", "bzconf.backend")
    + '[tool.bzconf]\ntargets = {"." = ["//:core"]}',
    "bzconf.yaml": "uses: []\ndependencies: [python]",
    "BUILD": 'load("//third_party/bzconf:defs.bzl", "python_extension")\n'
    'python_extension(name = "core", srcs = glob(["*.cc"]))',
}
_THEIRS = {
    "pyproject.toml": _PYPROJECT.format("scikit-build-core", "scikit_build_core.build"),
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(core CXX)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB sources *.cc)
Python_add_library(core MODULE ${sources})
install(TARGETS core DESTINATION .)
""",
}
_RIVAL = "scikit-build-core==1.2.1"


def _download(folder: Path) -> None:
    cache.run(sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, _RIVAL)


def _reinstall(workspace: Workspace, files: dict[str, str], *arguments: str) -> timing.Step:
    """Sets a project and an environment up, and gives the step that edits it and installs it."""
    workspace.write({f"part{n}.cc": _PART.format(n) for n in range(_PARTS)})
    workspace.write({"core.cc": _MODULE, **files})
    workspace.env |= {"PYTHONPATH": "", "PYTHONPYCACHEPREFIX": ""}
    workspace.run(sys.executable, "-m", "venv", venv := workspace.home / "venv")
    pip = (venv / "bin/pip", "install", "--disable-pip-version-check", *arguments)
    workspace.run(*pip, "bzconf[shipping]", _RIVAL)
    numbers = itertools.count(100)

    def edit() -> None:
        workspace.write({"part0.cc": _PART.format(0).replace('", 0', f'", {next(numbers)}')})

    return timing.timed(workspace, *pip, "--editable", ".", before=edit)


def run() -> bool:
    table.heading("Editable reinstall", "bzconf (s)", "scikit-build-core (s)", "Ratio", "Result")
    results = []
    for title, flags in (("pip", ()), ("pip --no-build-isolation", ("--no-build-isolation",))):
        with scratch(bazel(7)) as ours, scratch() as usual, scratch() as tuned:
            (ours.folder / "wheels").mkdir()
            folders = [wheelhouse.of_bzconf(ours.folder / "wheels"), wheelhouse.of_requirements()]
            folders.append(cache.once("scikit-build-core", _RIVAL, _download))
            offline = ("--no-index", *(f"--find-links={folder}" for folder in folders), *flags)
            kept = _THEIRS["pyproject.toml"] + '[tool.scikit-build]\nbuild-dir = "build"'
            seconds, *theirs = timing.medians(
                _reinstall(ours, _OURS, *offline),
                _reinstall(usual, _THEIRS, *offline),
                _reinstall(tuned, _THEIRS | {"pyproject.toml": kept}, *offline),
            )
        for how, other in zip(("by default", "with a `build-dir`"), theirs, strict=True):
            results.append(seconds <= other)
            cells = (f"{seconds:.2f}", f"{other:.2f} {how}", f"{seconds / other:.2f}")
            table.row(f"`{title}`", *cells, table.verdict(results[-1]))
    return all(results)
