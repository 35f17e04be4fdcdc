"""Writes the flags that a user gave or exported, and holds the C++ standard to the project's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bzconf.base.errors import Impossible, Malformed
from bzconf.base.paths import PROJECT_FILE
from bzconf.engine.feature import Choice, Planner
from bzconf.engine.records import Decision, Line, Row, each
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.flags.declaration import DECLARATION
from bzconf.toolchain import standards
from bzconf.toolchain.program import Verdict
from bzconf.toolchain.sources import refuse_if
from bzconf.toolchain.variables import SHAPING_VARIABLES
from bzconf.workspace.project.model import STANDARDS


def expect_standard(cxx: str | None) -> str:
    """A compiler may ignore a standard that it lacks. Drafts have dates of their own."""
    if not cxx or cxx == STANDARDS[0]:
        return ""
    before = STANDARDS[STANDARDS.index(cxx) - 1]
    too_old = f"__cplusplus < 20{before}12L && !defined(_MSC_VER)"
    return refuse_if(too_old, f"the compiler does not give C++{cxx}")


@dataclass(frozen=True)
class FlagsChoice(Choice):
    def assertions(self, selection: Selection) -> str:
        return expect_standard(selection.request.project.cxx)

    def refusal(self, selection: Selection, verdict: Verdict) -> Impossible:
        return Impossible(
            f"{selection.compiler} cannot compile C++{selection.request.project.cxx}, "
            "which the project requires.",
            "install a newer compiler.",
            details=[verdict.message],
            option="cc",
        )

    def lines(self, selection: Selection) -> Iterator[Line]:
        request = selection.request
        if cxx := request.project.cxx:
            flag = standards.flag(cxx, selection.compiler)
            names = (
                ["host_cxxopt"] if standards.in_force(request.given) else ["cxxopt", "host_cxxopt"]
            )
            flags = tuple(f"--{name}={flag}" for name in names)
            yield Line(flags, f"The project needs C++{cxx}.", "cxx")
        for line in _given_lines(request):
            if not line.flags[0].startswith("--repo_env=BAZEL_LINKOPTS="):  # The compiler has it.
                yield line

    def decisions(self, selection: Selection) -> Iterator[Decision]:
        request = selection.request
        if theirs := standards.in_force(request.given):
            yield Decision("cxx", theirs[1], theirs[0].line.place)
        else:
            yield Decision("cxx", request.project.cxx or "Bazel's default", PROJECT_FILE)

    def summary(self, selection: Selection) -> Iterator[Row]:
        if theirs := standards.in_force(selection.request.given):
            yield Row("Standard", [f"C++{theirs[1]}, as the flags in force ask"])

    def to_json(self, selection: Selection) -> dict[str, Any]:
        theirs = standards.in_force(selection.request.given)
        return {"cxx": theirs[1] if theirs else selection.request.project.cxx}


def _given_lines(request: Request) -> Iterator[Line]:
    in_files = request.flags_with([])
    for name in SHAPING_VARIABLES:
        value = request.host.variable(name)
        if value is not None and not in_files.variable(name):
            reason = f"{name} was exported. This keeps it for a build in any other shell."
            flags = (f"--repo_env={name}={value}",)
            yield Line(flags, reason, "cc", source=f"the variable {name}")
    for option in DECLARATION.options:
        if words := request.answers.words(option.name):
            source = request.answers[option.name].source
            yield Line(each(option.name, words), "Extra flags.", option.name, source=source)


def _check_word(word: str, option: str, note: str) -> None:
    """Refuse the flags that pass a proof, but that would go wrong in Bazel."""
    if word in ("-march=native", "-mcpu=native", "-mtune=native"):
        raise Impossible(
            f"{word}{note} hides the CPU from select() and from Bazel's caches.",
            "pass --cpu native, which names each feature.",
            option=option,
        )
    if word.startswith("@"):
        raise Malformed(
            f"{word}{note} names a file that Bazel would not track.",
            f"pass each flag with a --{option} of its own.",
            option=option,
        )


class FlagsPlanner(Planner):
    def given_lines(self, request: Request) -> Iterator[Line]:
        for option in DECLARATION.options:
            for word in request.answers.words(option.name):
                _check_word(word, option.name, request.answers.source_note(option.name))
        return _given_lines(request)

    def candidates(self, trial: Trial) -> Sequence[Choice]:
        cxx, theirs = trial.request.project.cxx, standards.in_force(trial.request.given)
        if cxx and theirs and standards.is_older(theirs[1], cxx):
            raise Impossible(
                f"{theirs[0].cited} gives C++{theirs[1]}, and {PROJECT_FILE} requires C++{cxx}.",
                "remove that flag, or raise its standard.",
            )
        return [FlagsChoice()]


PLANNER = FlagsPlanner()
