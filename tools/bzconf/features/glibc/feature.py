"""Holds the compiler and the dependencies to the glibc of `--glibc`, or of the oldest machine."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from bzconf.base.errors import Impossible
from bzconf.base.version import Version
from bzconf.dependencies import cxx_runtime, elf
from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Contribution, Decision, Line, Row
from bzconf.engine.request import Trial
from bzconf.engine.selection import Choice, Selection
from bzconf.machine.machine import Machine
from bzconf.toolchain import sources, symbol_versions
from bzconf.toolchain.program import Program
from bzconf.toolchain.symbol_versions import Versions

# Everyday C++, with the parts of both libraries that have gained symbol versions over the years.
_SOURCE = """
#include <cmath>
#include <condition_variable>
#include <exception>
#include <iostream>
#include <mutex>
#include <sstream>
#include <thread>
#include <vector>
#include <sys/stat.h>
int main(int count, char** words) {
  std::mutex mutex;
  std::condition_variable changed;
  std::unique_lock<std::mutex> lock(mutex);
  if (count > 9) changed.wait(lock);
  std::vector<double> numbers(count, std::pow(1.5, count) + std::exp(count) + std::log(count));
  std::ostringstream text;
  std::thread([&] { text << std::fmod(numbers[0], count) << std::hypot(count, 2.5); }).join();
  struct stat status;
  std::cout << text.str() << stat(words[0], &status) << !std::current_exception();
}
"""
_PROGRAM = Program(sources.quiet("main.cc", _SOURCE), ("-w",), ("-pthread",), lists_versions=True)
_STATIC_LIBSTDCXX = (
    # It is hidden, or its symbols would mix with those of the system's copy in the same process.
    *("--linkopt=-l:libstdc++.a", "--linkopt=-Wl,--exclude-libs,libstdc++.a", "--linkopt=-pthread"),
    "--dynamic_mode=off",  # Each library of a test would have a copy of its own.
)
_SYSROOTS = ((2, 17), (2, 28), (2, 34))  # Those that conda-forge has.
_CONDA_PLATFORMS = {"x86_64": "64"}


@dataclass(frozen=True)
class GlibcChoice(Choice):
    provided: Versions
    source: str
    warnings: tuple[str, ...] = ()
    is_static: bool = False  # libstdc++ is linked into each binary.

    def fit(self, selection: Selection) -> Choice:
        """The compiler is judged here already, which spares a loser the dependencies' proofs."""
        fitted = replace(self, is_static=self._has_newer_libstdcxx(selection))
        verdict = selection.having("glibc", fitted).prove(_PROGRAM)
        fitted._refuse_compiler(selection, verdict.versions)
        return fitted

    def prove(self, selection: Selection, trial: Trial) -> Choice:
        verdict = selection.prove(_PROGRAM)
        if not verdict.ok or not verdict.versions:
            raise Impossible(
                f"{selection.compiler} cannot {verdict.action or 'link'} a program for {self}.",
                self._how_to_get_a_compiler(selection),
                details=[verdict.message or "The program needs no symbol of glibc's at all."],
                option="cc",
            )
        self._refuse_compiler(selection, verdict.versions)
        for name, path in _libraries(selection):
            self._refuse_library(name, path)
        return self

    def _has_newer_libstdcxx(self, selection: Selection) -> bool:
        """The file libstdc++.so.6.0.N provides GLIBCXX_3.4.N."""
        for folder in selection.toolchain.binutils.library_dirs:
            if os.path.exists(path := os.path.join(folder, "libstdc++.so")):
                return cxx_runtime.release(path)[2:] > self.provided["glibcxx"][2:]
        return False

    def _refuse_compiler(self, selection: Selection, needed: Mapping[str, str]) -> None:
        if too_new := symbol_versions.beyond(symbol_versions.parsed(needed), self.provided):
            raise Impossible(
                f"{selection.compiler} cannot build for {self}: its programs need {too_new}.",
                self._how_to_get_a_compiler(selection),
                option="cc",
            )

    def _refuse_library(self, name: str, path: str) -> None:
        neighbours = elf.needs_beside(path)
        for file in (path, *neighbours.values()):
            if os.path.basename(file).startswith(("libstdc++.", "libgcc_s.")) or elf.is_libc(
                os.path.basename(file)
            ):
                continue
            needed = symbol_versions.needed_by(file)
            if cxx_runtime.SONAME in neighbours and not file.startswith(("/usr/lib", "/lib")):
                needed = {
                    kind: needed[kind] for kind in needed if kind == "glibc"
                }  # It has its own.
            if too_new := symbol_versions.beyond(needed, self.provided):
                raise Impossible(
                    f"the dependency {name} would not load on {self}: {file} needs {too_new}.",
                    f"name an older build of it with --with {name}=PREFIX, or raise --glibc.",
                )

    def _how_to_get_a_compiler(self, selection: Selection) -> str:
        family = selection.compiler.triple.family
        platform = _CONDA_PLATFORMS.get(family, family)
        sysroots = [Version(one) for one in _SYSROOTS if one <= self.provided["glibc"]]
        if not sysroots:
            return "name a compiler whose own glibc is that old with --cc, or raise --glibc."
        return (
            "get one with `conda create -n old-glibc -c conda-forge "
            f"gxx_linux-{platform}=14 sysroot_linux-{platform}={sysroots[-1]}`, and activate it."
        )

    def contribute(self, selection: Selection) -> Contribution:
        glibc = self.provided["glibc"]
        reason = f"The compiler's libstdc++ is newer than that of a system with glibc {glibc}."
        linking = "libstdc++ is linked statically" if self.is_static else ""
        return Contribution(
            lines=[Line(_STATIC_LIBSTDCXX, reason, "glibc")] if self.is_static else [],
            decisions=[Decision("glibc", str(glibc), self.source, (linking,) if linking else ())],
            warnings=self.warnings,
            summary=[Row("glibc", [f"binaries start on {glibc} or later", linking])],
            json={"glibc": {kind: str(version) for kind, version in self.provided.items()}},
        )

    def __str__(self) -> str:
        return f"glibc {self.provided['glibc']} (from {self.source})"


def _libraries(selection: Selection) -> Iterator[tuple[str, str]]:
    """The shared libraries of each dependency that is in force, with its name."""
    part = selection.parts["project"]
    shared = [path for path in dict.fromkeys(part.tool_paths) if ".so" in os.path.basename(path)]
    for name, location in part.json["locations"].items():
        for path in shared:
            if os.path.dirname(path) == location["library_dir"] and os.path.isfile(path):
                yield name, path


def _provided_by(machine: Machine) -> dict[str, Version]:
    assert machine.glibc
    provided = symbol_versions.of_system_with(machine.glibc)
    return {kind: getattr(machine, kind) or usual for kind, usual in provided.items()}


def choices(trial: Trial) -> list[Choice]:
    """What `--glibc` states must be met. A machine's glibc is met if some compiler can."""
    request, here = trial.request, trial.request.facts.machine
    stated = Version.find(request.answers.text("glibc"))
    if stated and here.os != "linux":
        raise Impossible(
            f"--glibc{request.answers.source_note('glibc')} works on Linux only.",
            "pass --glibc auto.",
            option="glibc",
        )
    older = [m for m in request.fleet if m.glibc and here.glibc and m.glibc < here.glibc]
    warnings = [
        f"{machine.name} has glibc {machine.glibc}, older than the {here.glibc} here; "
        f"check the binaries with `bzconf audit`, or require it with --glibc {machine.glibc}."
        for machine in older
        if not stated or (machine.glibc and machine.glibc < stated)
    ]
    if stated:
        provided = symbol_versions.of_system_with(stated)
        return [GlibcChoice(provided, request.answers["glibc"].source, tuple(warnings))]
    unmet = only(lambda selection: Contribution(warnings=warnings, json={"glibc": None}))(trial)
    if not older:
        return [*unmet]
    each = list(map(_provided_by, older))
    least = {kind: min(one[kind] for one in each) for kind in each[0]}
    return [GlibcChoice(least, min(older, key=lambda m: m.glibc or ()).name), *unmet]


FEATURE = Feature(choices)
