"""Holds bzconf's verdict on real libraries against real Bazel builds, beside CMake and Meson."""

import re
import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import yaml

from devenv import packages
from devenv.bazel import bazel
from devenv.bench import table
from devenv.workspace import Workspace, scratch

_ALL = "all-in-one"
_LEAST_SHARE = 0.95


class Library(NamedTuple):
    name: str
    headers: list[str]
    use: str
    debian: str = ""
    conda: str = ""

    @property
    def function(self) -> str:
        return "use_" + re.sub(r"\W", "_", self.name)


class Outcome(NamedTuple):
    """Each but the last is a set of names."""

    accepted: set[str]
    failed: set[str]  # Accepted, but its program does not build and pass in every mode.
    runs_as_one: bool


def catalogue() -> list[Library]:
    entries = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    return [Library(name, **fields) for name, fields in entries.items()]


def judge(workspace: Workspace, libraries: list[Library], prefix: Path | None = None) -> Outcome:
    """With `prefix` as the active conda environment, a library from elsewhere does not count."""
    entries = "".join(f"  {library.name}: {{required: false}}\n" for library in libraries)
    workspace.write({"bzconf.yaml": f"uses: []\ndependencies:\n{entries}"})
    plan = workspace.plan("--offer=opt", **({"CONDA_PREFIX": str(prefix)} if prefix else {}))
    accepted = []
    for library in libraries:
        places = plan["locations"][library.name]
        place = places["library_dir"] or places["include_dir"] or "/"
        is_elsewhere = prefix and library.conda and not Path(place).is_relative_to(prefix)
        if plan["dependencies"][library.name]["found"] and not is_elsewhere:
            accepted.append(library)
    _write_programs(workspace, accepted)
    failed = {library.name for library in accepted} | {_ALL}
    passed = set(failed)
    for config in ([], ["--config=opt"]):
        done = workspace.bazel("test", "--keep_going", *config, "//...", code=None)
        passed &= set(re.findall(r"(?m)^//:(\S+) .*PASSED", done.stdout))
        if done.returncode:
            print(done.stdout, done.stderr, file=sys.stderr)
    names = {library.name for library in accepted}
    return Outcome(names, names - passed, _ALL in passed)


def _write_programs(workspace: Workspace, libraries: list[Library]) -> None:
    build = 'load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")\n'
    for library in libraries:
        includes = "".join(f"#include <{header}>\n" for header in library.headers)
        name = library.function
        workspace.write({f"{name}.cc": f"{includes}bool {name}() {{\n{library.use}}}\n"})
        deps = [f"//third_party/bzconf/deps:{library.name}"]
        build += f"cc_library(name = {name!r}, srcs = ['{name}.cc'], deps = {deps})\n"
    for name, used in {**{one.name: [one] for one in libraries}, _ALL: libraries}.items():
        functions = [library.function for library in used]
        declarations = "".join(f"bool {function}();\n" for function in functions)
        calls = " && ".join(["true", *(f"{function}()" for function in functions)])
        workspace.write({f"{name}.cc": f"{declarations}int main() {{ return !({calls}); }}\n"})
        build += f"cc_test(name = {name!r}, srcs = ['{name}.cc'], deps = {functions}, "
        build += "linkstatic = True)\n"
    workspace.write({"BUILD": build})


def found_by_cmake(workspace: Workspace, names: Collection[str], env: dict[str, str]) -> set[str]:
    """One build folder serves them all, so that the compilers are examined once."""
    project = "cmake_minimum_required(VERSION 3.20)\nproject(peer C CXX)\n"
    workspace.write({"peer/CMakeLists.txt": project + "find_package(${NAME} REQUIRED)\n"})
    command = ("cmake", "-S", "peer", "-B", workspace.home / "cmake")
    return {
        name
        for name in names
        if not workspace.run(*command, f"-DNAME={name}", code=None, **env).returncode
    }


def found_by_meson(workspace: Workspace, names: Collection[str], env: dict[str, str]) -> set[str]:
    calls = "".join(
        f"message('peer {name}', dependency('{name}', required: false).found())\n" for name in names
    )
    workspace.write({"peer/meson.build": f"project('peer', 'c', 'cpp')\n{calls}"})
    meson = (sys.executable, "-m", "mesonbuild.mesonmain", "setup")
    env = env | {"PYTHONPATH": str(packages.meson())}
    said = workspace.run(*meson, workspace.home / "meson", "peer", code=0, **env).stdout
    return set(re.findall(r"peer (\S+) true", said))


def run() -> bool:
    everything = catalogue()
    of_debian = [library for library in everything if library.debian]
    of_conda = [library for library in everything if library.conda]
    packages.debian([library.debian for library in of_debian])
    environment = packages.conda("survey", sorted(library.conda for library in of_conda))
    rows = (("Debian 12", of_debian, None), ("conda-forge", of_conda, environment))
    table.heading(
        *("Libraries of", "Tried", "CMake finds", "Meson finds", "Either finds", "bzconf finds"),
        *("Of the peers'", "False accepts", "All in one binary", "Result"),
    )
    remarks, is_met = [], True
    with scratch(bazel(7)) as workspace:
        for title, libraries, prefix in rows:
            workspace.reset()
            outcome, names = judge(workspace, libraries, prefix), [one.name for one in libraries]
            env = {"CMAKE_PREFIX_PATH": str(prefix)} if prefix else {}
            if prefix:
                env["PKG_CONFIG_PATH"] = f"{prefix}/lib/pkgconfig:{prefix}/share/pkgconfig"
            cmake, meson = (
                peer(workspace, names, env) for peer in (found_by_cmake, found_by_meson)
            )
            either = cmake | meson
            share = len(outcome.accepted & either) / len(either)
            is_right = share >= _LEAST_SHARE and not outcome.failed and outcome.runs_as_one
            table.row(
                *(title, len(names), len(cmake), len(meson), len(either), len(outcome.accepted)),
                *(f"{share:.0%}", len(outcome.failed), "runs" if outcome.runs_as_one else "fails"),
                table.verdict(is_right),
            )
            is_met = is_met and is_right
            remarks += [f"{title}: {name} is a false accept." for name in sorted(outcome.failed)]
            for name in sorted(set(names) - outcome.accepted):
                said = workspace.bzconf("explain", name, CONDA_PREFIX=str(prefix or "")).stdout
                remarks.append(f"{title}: {' '.join(said.split())}")
    print("", *remarks, sep="\n")
    return is_met
