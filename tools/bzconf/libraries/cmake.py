"""Finds a CMake package by asking CMake how it would build a program that uses it."""

import json
import os
import re
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bzconf.base import process
from bzconf.base.render import render
from bzconf.base.textfile import read_system_file
from bzconf.base.version import Version
from bzconf.libraries import from_flags
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.search import Found, Search, listed
from bzconf.toolchain.program import check_for_shortage

_SECONDS = 120
_MOST_INSTALLS = 4
SYSTEM_PREFIXES = ("/usr/local", "/usr", "/opt")


class _Answer(NamedTuple):
    problem: str = ""  # Empty if the package was found.
    folder: str = ""  # Of its config file, if it has one.
    version: str = ""
    cflags: Sequence[str] = ()
    libs: Sequence[str] = ()
    files: Sequence[str] = ()
    c_flags: Sequence[str] | None = None  # If C was asked about too.
    is_broken: bool = False


def find(
    search: Search, name: str, targets: Sequence[str] = (), components: Sequence[str] = ()
) -> Found:
    """Each install of the package. With no `targets`, it is the one that is named like it."""
    tool = search.host.which("cmake")
    if not tool:
        yield NotFound(
            f"cmake is not installed, so no CMake package {name} was sought", missing_tool="cmake"
        )
        return
    passed_over: list[str] = []
    while len(passed_over) < _MOST_INSTALLS:
        settings = {"NAME": name, "TARGETS": targets, "COMPONENTS": components, "SKIP": passed_over}
        settings["STATIC"] = "ON" if search.static else "OFF"
        answer = _cached(search, tool, name, _arguments(search, settings))
        if not answer.problem:
            version, files = Version.find(answer.version), tuple(answer.files)
            # One of CMake's own modules has no folder of the package's.
            paths = [word.removeprefix("-I") for word in (*answer.libs, *answer.cflags)]
            place = answer.folder or next(filter(os.path.isabs, paths), "")
            base = Dependency(name, version, "cmake", place, files=files)
            yield from_flags.build(search, base, answer.cflags, answer.libs, answer.c_flags)
        elif answer.folder or not passed_over:
            yield NotFound(answer.problem, answer.is_broken)
        if not answer.folder or answer.folder in passed_over:
            return
        passed_over.append(answer.folder)


def _arguments(search: Search, ours: dict[str, Any]) -> list[str]:
    compiler = search.compiler
    settings = {f"BZCONF_{name}": value for name, value in ours.items()}
    settings["BZCONF_ONLY_IN"] = search.prefixes() if search.prefix else []
    settings["CMAKE_PREFIX_PATH"] = [*search.prefixes(), *search.folders("CMAKE_PREFIX_PATH")]
    if not compiler.registered:  # That one may work only inside a Bazel build.
        settings |= {f"CMAKE_{language}_COMPILER": compiler.path for language in ("C", "CXX")}
    if compiler.cross:
        settings |= {"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": compiler.triple.family}
        settings |= {f"CMAKE_{x}_COMPILER_TARGET": compiler.triple.multiarch for x in ("C", "CXX")}
    arguments = [] if search.host.which("make") or not search.host.which("ninja") else ["-GNinja"]
    for name, value in settings.items():
        text = value if isinstance(value, str) else ";".join(map(str, value))
        arguments.append(f"-D{name}={text}")
    return arguments


def _cached(search: Search, tool: str, name: str, arguments: list[str]) -> _Answer:
    host = search.host
    env = dict(host.tool_env)
    for variable in (f"{name}_ROOT", f"{name}_DIR", f"{name.upper()}_ROOT", "PKG_CONFIG_PATH"):
        if value := host.variable(variable):
            env[variable] = value
    key = ("cmake", tool, arguments, env)
    if known := host.cache.get(key):
        return _Answer(*known)
    # A new install changes one of these folders.
    prefixes = [*search.prefixes(), *map(Path, () if search.prefix else SYSTEM_PREFIXES)]
    bases = [base for p in prefixes for base in (p, p / "share", *search.library_dirs(p))]
    watched = [tool, *search.compiler.files, *map(str, [*bases, *(b / "cmake" for b in bases)])]
    host.cache.watch(watched)
    answer = _asked_in_full(tool, arguments, env)
    if answer.problem == "absent":
        answer = _Answer(f"CMake has no package {name} below {listed(prefixes)}")
    elif answer.problem:
        answer = answer._replace(
            problem=f"CMake cannot use {name}: {answer.problem}", is_broken=True
        )
    host.cache.put(
        key, answer, [*watched, *answer.files, *filter(None, [answer.folder])], share=True
    )
    return answer


def _asked_in_full(tool: str, arguments: list[str], env: dict[str, str]) -> _Answer:
    """The first question is the quickest. What the package's files say may call for another."""

    def ask(languages: str, build_type: str) -> _Answer:
        settings = [f"-DBZCONF_LANGUAGES={languages}", f"-DCMAKE_BUILD_TYPE={build_type}"]
        return _ask(tool, [*arguments, *settings], env)

    languages, answer = "CXX", ask("CXX", "Release")
    text = "".join(read_system_file(Path(file)) for file in answer.files)
    if re.search("language|enable", answer.problem) or "$<COMPILE_LANG" in text:
        languages, answer = "C;CXX", ask("C;CXX", "Release")
    # A package may give its libraries only to the build type that it was built with.
    for build_type in dict.fromkeys(re.findall(r"\$<CONFIG:(\w+)", text)):
        if not answer.problem and not any(re.match("/|-l", word) for word in answer.libs):
            answer = ask(languages, build_type)
    return answer


def _ask(tool: str, arguments: list[str], env: dict[str, str]) -> _Answer:
    with tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
        Path(folder, "CMakeLists.txt").write_text(render("libraries/templates/CMakeLists.txt"))
        Path(folder, "main.cc").touch()
        Path(folder, "part.c").touch()
        api = Path(folder, "out/.cmake/api/v1")
        (api / "query").mkdir(parents=True)
        for question in ("codemodel-v2", "cmakeFiles-v1"):
            (api / "query" / question).touch()
        argv = [tool, "-S", ".", "-B", "out", "-Wno-dev", "--no-warn-unused-cli", *arguments]
        result = process.run(argv, env=env, cwd=folder, timeout=_SECONDS)
        check_for_shortage(result, os.path.dirname(folder))
        said = dict(re.findall(r"(?m)^(\w+)=(.*)", read_system_file(Path(folder, "out/said"))))
        config = said.get("config", "")
        answer = _Answer(said.get("problem", ""), os.path.dirname(config), said.get("version", ""))
        if not result.ok and not answer.problem:
            error = re.search(
                r"CMake Error.*?:\s(.*?)(\n\n\n|\nCall Stack|\Z)", result.stderr, re.DOTALL
            )
            answer = answer._replace(
                problem=" ".join((error[1] if error else result.complaint).split())[:400]
            )
        return answer if answer.problem else _with_flags(answer, api / "reply")


def _with_flags(answer: _Answer, reply: Path) -> _Answer:
    """Read CMake's file API, in which every generator expression and inner need is worked out."""

    def read(pattern: str) -> Any:
        return json.loads(next(reply.glob(pattern)).read_bytes())

    target = read("target-bzconf_probe-*")
    flags = {}
    for group in target["compileGroups"]:
        words = [f"-I{folder['path']}" for folder in group.get("includes", [])]
        words += [f"-D{macro['define']}" for macro in group.get("defines", [])]
        for part in group.get("compileCommandFragments", []):
            words += shlex.split(part["fragment"].replace("$$", "$"))
        flags[group["language"]] = words
    libs = []
    for part in target["link"].get("commandFragments", []):
        libs += shlex.split(part["fragment"].replace("$$", "$").replace("\\$", "$"))
    inputs = read("cmakeFiles-*")["inputs"]
    files = [file["path"] for file in inputs if file.get("isExternal") and not file.get("isCMake")]
    return answer._replace(cflags=flags["CXX"], c_flags=flags.get("C"), libs=libs, files=files)
