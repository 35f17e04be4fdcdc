"""Holds the compiler and the libraries to the glibc of `--glibc`, or of the oldest machine."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from bzconf.answers import wishes
from bzconf.base.errors import Impossible
from bzconf.base.version import Version
from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Contribution, Decision, Line, Row
from bzconf.engine.request import Request, Trial
from bzconf.engine.selection import Choice, Selection
from bzconf.environment import advice
from bzconf.features.glibc import libraries
from bzconf.libraries import cxx_runtime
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
    # The shared libstdc++ that a library brings along, by the library's name.
    brought: Mapping[str, str] = field(default_factory=dict)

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
        checked = self._with_libraries(selection)
        self._refuse_newer_glibc(selection)
        return checked

    def prove_configs(self, selection: Selection, trial: Trial) -> Choice:
        """A check may find its library only under a config."""
        return self._with_libraries(selection)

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

    def _refuse_newer_glibc(self, selection: Selection) -> None:
        """The project's code may call any function of the compiler's glibc, unlike the proof's."""
        is_newer = f"__GLIBC_MINOR__ > {self.provided['glibc'][1]}"
        text = "#include <features.h>\n" + sources.refuse_if(is_newer, "this glibc is too new")
        if not selection.prove(Program(sources.quiet("main.cc", text), ("-w",), link=False)).ok:
            raise Impossible(
                f"{selection.compiler} cannot build for {self}: its own glibc is newer, "
                "and a program that called one of the newer functions would not start.",
                self._how_to_get_a_compiler(selection),
                option="cc",
            )

    def _with_libraries(self, selection: Selection) -> Choice:
        brought = {}
        for name, library in (x for p in selection.parts_of_both_compilers for x in p.libraries):
            loaded = libraries.loaded_with(library)
            for fault in libraries.too_new(loaded, self.provided):
                raise Impossible(
                    f"{name} would not load on {self}: {fault}.",
                    f"{_how_to_name(name, selection.request)}, or raise --glibc.",
                )
            if cxx_runtime.SONAME in loaded:
                brought[name] = loaded[cxx_runtime.SONAME]
        return replace(self, brought=brought)

    def _how_to_get_a_compiler(self, selection: Selection) -> str:
        family = selection.compiler.triple.family
        platform = _CONDA_PLATFORMS.get(family, family)
        sysroots = [Version(one) for one in _SYSROOTS if one <= self.provided["glibc"]]
        if not sysroots:
            return "name a compiler whose own glibc is that old with --cc, or raise --glibc."
        fix = (
            "get one with `conda create -n old-glibc -c conda-forge "
            f"gxx_linux-{platform}=14 sysroot_linux-{platform}={sysroots[-1]}`, and activate it."
        )
        fix = advice.with_line(selection.request.host, fix, "glibc", str(sysroots[-1]))
        if selection.request.answers.stated("glibc"):
            return fix
        here = selection.request.facts.machine.glibc
        return f"{fix} If the binaries run in a newer container there, pass --glibc {here}."

    def contribute(self, selection: Selection) -> Contribution:
        glibc = self.provided["glibc"]
        reason = f"The compiler's libstdc++ is newer than that of a system with glibc {glibc}."
        linking = tuple(self._linking())
        return Contribution(
            lines=[Line(_STATIC_LIBSTDCXX, reason, "glibc")] if self.is_static else [],
            decisions=[Decision("glibc", str(glibc), self.source, linking)],
            warnings=self.warnings,
            summary=[Row("glibc", [f"binaries start on {glibc} or later", *linking])],
            json={"glibc": {kind: str(version) for kind, version in self.provided.items()}},
        )

    def _linking(self) -> Iterator[str]:
        for name, path in self.brought.items():
            yield f"what uses {name} loads {path}, which must go with it"
        if self.is_static and self.brought:
            yield "all else has a static libstdc++"
        elif self.is_static:
            yield "libstdc++ is linked statically"

    def __str__(self) -> str:
        return f"glibc {self.provided['glibc']} (from {self.source})"


def _how_to_name(name: str, request: Request) -> str:
    if wishes.option_for(name).key in request.answers.options:
        return f"name an older build of it with --with {name}=PREFIX"
    if f"{name}-path" in request.answers.options:
        return f"name an older build of it with --{name}-path"
    return "put the prefix of an older build of it first in CMAKE_PREFIX_PATH"


def _provided_by(machine: Machine) -> dict[str, Version]:
    assert machine.glibc
    provided = symbol_versions.of_system_with(machine.glibc)
    return {kind: getattr(machine, kind) or usual for kind, usual in provided.items()}


def choices(trial: Trial) -> list[Choice]:
    """What `--glibc` states must be met, or else what the oldest machine has."""
    request, here = trial.request, trial.request.facts.machine
    stated = Version.find(request.answers.text("glibc"))
    if stated and here.os != "linux":
        raise Impossible(
            f"--glibc{request.answers.source_note('glibc')} works on Linux only.",
            "pass --glibc auto.",
            option="glibc",
        )
    older = [m for m in request.fleet if m.glibc and here.glibc and m.glibc < here.glibc]
    if stated:
        warnings = tuple(
            f"{machine.name} has glibc {machine.glibc}, older than the {stated} that --glibc names."
            for machine in older
            if machine.glibc and machine.glibc < stated
        )
        provided = symbol_versions.of_system_with(stated)
        return [GlibcChoice(provided, request.answers["glibc"].source, warnings)]
    if not older:
        return [*only(lambda selection: Contribution(json={"glibc": None}))(trial)]
    each = list(map(_provided_by, older))
    least = {kind: min(one[kind] for one in each) for kind in each[0]}
    return [GlibcChoice(least, min(older, key=lambda m: m.glibc or ()).name)]


FEATURE = Feature(choices)
