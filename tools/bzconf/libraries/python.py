"""Finds the chosen Python's headers, and its packages', by asking that Python."""

import json
import os
from pathlib import Path
from typing import Any

from bzconf.base.process import Completed
from bzconf.base.triple import family_of
from bzconf.base.version import Version
from bzconf.libraries import from_flags, linking, usage
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.search import Found, Search
from bzconf.machine.host import Host

_PROBE = str(Path(__file__).with_name("python_probe.py"))
_OUR_ENVIRONMENT = ".bzconf-venv"
_VARIABLES = (
    *("HOME", "PYTHONPATH", "PYTHONHOME", "PYTHONNOUSERSITE", "PYTHONUSERBASE"),
    *("PYENV_ROOT", "PYENV_VERSION"),
)
_SECONDS = 300  # A framework's first import from a network disk can take minutes.


def choose(host: Host, stated: str) -> str | NotFound:
    """The stated Python, or else the active environment's, or else PATH's."""
    if os.path.isabs(stated) and os.path.isdir(stated):
        found = _first_in(host, _program_folders(host, Path(stated)))
        return found or NotFound(f"there is no Python in {stated}")
    if stated:
        file = host.program_names(stated)[0]
        host.cache.watch([file])
        path = file if os.path.dirname(stated) else host.which(stated)
        return path if path and os.path.isfile(path) else NotFound(f"there is no program {stated}")
    prefixes = [*host.folders("VIRTUAL_ENV"), *host.conda_prefixes()[:1]]
    folders = [folder for prefix in prefixes for folder in _program_folders(host, prefix)]
    folders = [f for f in (*folders, *host.folders()) if f.parent.name != _OUR_ENVIRONMENT]
    return _first_in(host, folders) or NotFound(f"there is no {_names(host)[0]} on PATH")


def _program_folders(host: Host, prefix: Path) -> list[Path]:
    return [prefix / "Scripts", prefix] if host.os == "windows" else [prefix / "bin"]


def _names(host: Host) -> tuple[str, ...]:
    """On Windows, `python3` is usually a stub that opens the Microsoft Store."""
    return ("python.exe",) if host.os == "windows" else ("python3", "python")


def _first_in(host: Host, folders: list[Path]) -> str | None:
    for folder in folders:
        for name in _names(host):
            for found in host.glob(name, folder):
                return str(found)
    return None


def ask(host: Host, stated: str, package: str = "") -> dict[str, Any] | NotFound:
    """What the chosen Python says of itself or of a package, until its environment changes."""
    program = choose(host, stated)
    if isinstance(program, NotFound):
        return program
    itself = _run(host, [program, _PROBE], [".python-version"])
    if isinstance(itself, NotFound) or not package:
        return itself
    said = _run(host, [program, _PROBE, package], [folder for folder in itself["path"] if folder])
    if isinstance(said, dict) and "problem" in said:
        return NotFound(f"{package} {said['problem']} in {program}")
    return said


def _run(host: Host, argv: list[str], watched: list[str]) -> dict[str, Any] | NotFound:
    def read(result: Completed) -> dict[str, Any]:
        last = result.stdout.rstrip().rpartition("\n")[2]
        return json.loads(last) if result.ok and last.startswith("{") else {}

    def files(result: Completed) -> list[str]:
        said = read(result)
        return [
            *map(os.path.abspath, watched),
            *(said[k] for k in ("file", "executable") if said.get(k)),
        ]

    env = host.tool_env | {name: value for name in _VARIABLES if (value := host.variable(name))}
    # A version manager's shim chooses its Python by the current folder.
    result = host.ask(argv, files, env, _SECONDS, share="shims" not in argv[0])
    return read(result) or NotFound(f"{argv[0]} fails as a Python: {result.complaint}")


def find_python(search: Search, *, embed: bool = False) -> Found:
    """A program that embeds Python links libpython. An extension does so only on Windows."""
    said = _for_target(search)
    if isinstance(said, NotFound):
        yield said
        return
    program, version = said["executable"], Version.find(said["version"])
    if not (folders := _header_folders(search, said)):
        yield NotFound(f"{program} has no Python.h in {said['include_dirs'][0]}")
        return
    libs = _import_library(search, said)
    if embed and not libs:
        library = linking.find(search, said["library"], list(filter(None, said["library_dirs"])))
        libs = [library or f"-l{said['library']}"]
        if libs[0].endswith(
            ".a"
        ):  # The extensions that it loads take its symbols from the program.
            libs += [*said["system_libs"].split(), "-rdynamic"]
    files = (f"{folders[0]}/patchlevel.h",)
    base = Dependency("Python", version, "python", program, program=program, files=files)
    yield from_flags.build(search, base, [f"-I{folder}" for folder in folders], libs)


def find_package(search: Search, name: str) -> Found:
    python = _for_target(search)
    if isinstance(python, NotFound):
        yield python
        return
    said = ask(search.host, search.python, name)
    if isinstance(said, NotFound):
        yield said
        return
    home = os.path.dirname(said["file"])
    if search.prefix and not Path(home).is_relative_to(search.prefix):
        yield NotFound(f"the chosen Python has it in {home}; choose another with --python")
        return
    base = Dependency(name, Version.find(said["version"]), "python", home, files=(said["file"],))
    if name == "nanobind":  # It comes as source code.
        base = base._replace(source="#include <nb_combined.cpp>\n")
    cflags = [*said["cflags"], *(f"-I{folder}" for folder in _header_folders(search, python))]
    for number, flag in enumerate(said.get("nvcc_flags", ())):
        cflags.append(f"-D{usage.FOR_NVCC}{number}={flag}")
    yield from_flags.build(search, base, cflags, said["libs"] + _import_library(search, python))


def _import_library(search: Search, said: dict[str, Any]) -> list[str]:
    if not search.compiler.is_for_windows:
        return []
    return [f"-L{said['library_dirs'][0]}", f"-l{said['library']}"]


def _for_target(search: Search) -> dict[str, Any] | NotFound:
    said, family = ask(search.host, search.python), search.compiler.triple.family
    if isinstance(said, dict) and family_of(said["machine"]) != family:
        return NotFound(f"{said['executable']} is for {said['machine']}, not for {family}")
    return said


def _header_folders(search: Search, said: dict[str, Any]) -> list[str]:
    folders = filter(None, said["include_dirs"])
    return [folder for folder in folders if search.host.glob("Python.h", Path(folder))][:1]
