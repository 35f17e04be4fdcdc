"""Writes the flags that a user gave or exported, and holds the C++ standard to the project's."""

from collections.abc import Iterator
from functools import partial

from bzconf.base.errors import Impossible, Malformed
from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Contribution, Decision, Line, Row, each
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.environment import advice
from bzconf.features.flags.declaration import DECLARATION
from bzconf.toolchain import standards
from bzconf.toolchain.program import Verdict
from bzconf.toolchain.variables import SHAPING_VARIABLES


def configure(selection: Selection) -> Contribution:
    request = selection.request
    cxx, theirs = request.project.cxx, standards.in_force(request.given)
    asker = request.project.who_requires("cxx")
    if cxx and theirs and standards.is_older(theirs[1], cxx):
        raise Impossible(
            f"{theirs[0].cited} gives C++{theirs[1]}, and {asker} requires C++{cxx}.",
            "remove that flag, or raise its standard.",
        )
    lines = []
    if cxx:
        flag = standards.flag(cxx, selection.compiler)
        names = ["host_cxxopt"] if theirs else ["cxxopt", "host_cxxopt"]
        flags = tuple(f"--{name}={flag}" for name in names)
        lines.append(Line(flags, f"The project needs C++{cxx}.", "cxx"))
    lines += _oldest_macos(request)
    for line in _given_lines(request):
        # The compiler feature writes this variable.
        if not line.flags[0].startswith("--repo_env=BAZEL_LINKOPTS="):
            lines.append(line)
    standard, source = (theirs[1], theirs[0].line.place) if theirs else (cxx, asker)
    return Contribution(
        lines=lines,
        assertions=standards.assertion(cxx),
        refusal=partial(_refusal, selection),
        decisions=[Decision("cxx", standard or "Bazel's default", source)],
        summary=[Row("Standard", [f"C++{standard}, as the flags in force ask"])] if theirs else [],
        json={"cxx": standard},
    )


def _oldest_macos(request: Request) -> list[Line]:
    """Left alone, Bazel builds for its SDK's version, or with no Xcode for macOS 10.11."""
    host, given = request.host, request.given
    if host.os != "macos":
        return []
    tool = host.which("sw_vers")
    here = host.ask([tool, "-productVersion"]).stdout.strip().partition(".")[0] if tool else ""
    versions = {
        "macos_minimum_os": host.variable("MACOSX_DEPLOYMENT_TARGET") or (here and f"{here}.0"),
        "host_macos_minimum_os": here and f"{here}.0",
    }
    flags = tuple(f"--{name}={v}" for name, v in versions.items() if v and not given.last(name))
    return [Line(flags, "The oldest macOS that binaries start on.", "cc")] if flags else []


def _refusal(selection: Selection, verdict: Verdict) -> Impossible:
    host, compiler = selection.request.host, selection.compiler
    return Impossible(
        f"{compiler} cannot compile C++{selection.request.project.cxx}, "
        "which the project requires.",
        advice.for_newer(host, "install a newer compiler.", compiler.family, compiler.version),
        details=[verdict.message],
        option="cc",
    )


def _given_lines(request: Request) -> Iterator[Line]:
    for name in SHAPING_VARIABLES if request.host.os != "windows" else ():
        value = request.host.variable(name)
        if value is not None and not request.flags_with([]).variable(name):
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


def given_lines(request: Request) -> Iterator[Line]:
    for option in DECLARATION.options:
        for word in request.answers.words(option.name):
            _check_word(word, option.name, request.answers.source_note(option.name))
    return _given_lines(request)


FEATURE = Feature(only(configure), given_lines=given_lines)
