"""The compiler as a feature: the engine chooses it, and this writes and reports it."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import partial

from bzconf.answers.answers import Answer, Origin
from bzconf.answers.asker import Suggestion
from bzconf.answers.option import Option
from bzconf.base import system
from bzconf.base.errors import Impossible
from bzconf.base.paths import LOCK_FILE, PROJECT_FILE
from bzconf.engine import compilers
from bzconf.engine.feature import Feature, Question, only
from bzconf.engine.records import Contribution, Decision, Line, Row
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.features.compiler import cross, declared, lines, windows
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.program import Verdict
from bzconf.toolchain.sources import refuse_if
from bzconf.toolchain.toolchain import Toolchain

_IDENTITY = {
    "gcc": "defined(__clang__) || __GNUC__ != {0}",
    "clang": "__clang_major__ != {0}",
    "msvc": "defined(__clang__) || _MSC_VER / 100 != {0}",
}


def configure(selection: Selection) -> Contribution:
    compiler, linker = selection.compiler, selection.toolchain.linker
    title = f"{compiler}{f', linking with {linker.name}' if linker else ''}"
    flags = lines.compiler_flags(selection)
    is_another = _IDENTITY[compiler.family].format(compiler.version.major)
    source = "the toolchain that Bazel resolves" if compiler.registered else ""
    short_title = "" if compiler.registered else f"{compiler.family} {compiler.version}"
    environment, place = selection.request.host.environment, "system"
    if environment:  # Its path means nothing to people, and is no answer for --cc.
        place = "locked" if environment.is_locked else str(environment.prefix)
        title, short_title = title.replace(f" ({compiler.path})", ""), ""
    described = {
        "path": compiler.path,
        "family": compiler.family,
        "version": str(compiler.version),
        "linker": linker and linker.name,
    }
    return Contribution(
        lines=[Line(tuple(flags), f"Compile with {title}.", "cc"), *_further_lines(selection)],
        compiler_flags=[*flags, *lines.link_variable(selection)],
        packages=list(_packages(selection)),
        assertions=refuse_if(
            is_another, f"Bazel runs another compiler than this {compiler.family}"
        ),
        refusal=partial(_refusal, selection),
        settings=(*compiler.triple.settings, compiler.family),
        tool_paths=list(_tool_paths(selection)),
        watched=list(_watched(selection)),
        follows=[r"--extra_toolchains=.*", r"--(repo|action)_env=(CC|BAZEL_\w+OPTS)(=.*)?"],
        warnings=list(_warnings(selection)),
        decisions=[
            Decision("environment", place, is_minor=not environment),
            Decision("cc", str(compiler), source),
            *([Decision("linker", linker.name)] if linker else []),
        ],
        summary=[Row("Compiler", [title, _origin(selection)])],
        json={"cc": described, "environment": place},
        found={"cc": (compiler.family if environment else compiler.path, short_title)},
    )


def _refusal(selection: Selection, verdict: Verdict) -> Impossible:
    answers, linker = selection.request.answers, selection.toolchain.linker
    if verdict.stage == "link" and linker and answers.stated("linker"):
        return Impossible(
            f"{selection.compiler} cannot link with {linker.name}{answers.source_note('linker')}.",
            f"install {linker.name}, or pass --linker auto.",
            details=[verdict.message],
            option="linker",
        )
    needs = system.advice(
        "binutils and the C and C++ libraries",
        macos="Xcode's command line tools",
        windows="its linker and libraries, and MSVC needs a Windows SDK",
    )
    fix = f"repair it (it needs {needs}), or choose another."
    if verdict.stage == "archive":
        fix = "install binutils, which has ar."
    elif re.search("Read-only file system|Permission denied", verdict.output):
        fix = "name the compiler that it wraps: Bazel's sandbox lets no tool keep a cache."
    elif selection.compiler.registered:
        fix = "repair the workspace's toolchain."
    return Impossible(
        f"{selection.compiler}{answers.source_note('cc')} cannot {verdict.action} "
        "a simple program.",
        fix,
        details=[verdict.message],
        option="cc",
    )


def _further_lines(selection: Selection) -> Iterator[Line]:
    if variable := lines.link_variable(selection):
        theirs = selection.request.given.variable("BAZEL_LINKOPTS")
        source = theirs.line.place if theirs else ""
        yield Line(tuple(variable), "What every link gets first.", "cc", source=source)
    if selection.tools:
        family = selection.compiler.triple.family
        reason = f"Cross-build for {family}, into an output folder of its own."
        yield Line(tuple(cross.flags(selection)), reason, "cpu")


def _toolchains(selection: Selection) -> list[Toolchain]:
    return [toolchain for toolchain in (selection.toolchain, selection.tools) if toolchain]


def _packages(selection: Selection) -> Iterator[MachinePackage]:
    if environment := selection.request.host.environment:
        yield declared.package(environment.toolchain, selection.toolchain, selection.request)
        return
    for toolchain in _toolchains(selection):
        if alias := lines.alias_package(toolchain.compiler):
            yield alias
        yield from lines.folder_aliases(toolchain).values()
    if selection.compiler.is_for_windows and not selection.compiler.registered:
        yield from filter(None, [windows.package(selection.compiler, selection.request)])
    if selection.tools:
        yield cross.package(selection)


def _tool_paths(selection: Selection) -> Iterator[str]:
    for toolchain in _toolchains(selection):
        compiler, binutils = toolchain.compiler, toolchain.binutils
        if not compiler.registered:
            yield compiler.path
            yield lines.path_for_bazel(compiler, selection.request)
        linker_folder = toolchain.linker and toolchain.linker.folder
        paths = (binutils.archiver, binutils.assembler_folder, binutils.run_path, linker_folder)
        yield from filter(None, paths)


def _watched(selection: Selection) -> Iterator[str]:
    for toolchain in _toolchains(selection):
        compiler = toolchain.compiler
        yield from compiler.files if compiler.registered else compiler.programs
    if (environment := selection.request.host.environment) and environment.is_locked:
        yield LOCK_FILE
    if selection.request.answers.asked_for("cc"):  # A new module could put another in its place.
        yield from map(str, selection.request.modules.paths)


def _warnings(selection: Selection) -> Iterator[str]:
    request, compiler = selection.request, selection.compiler
    if request.answers.text("environment") == "locked" and not request.host.environment:
        yield f"the saved answer `environment: locked` is kept for later: {PROJECT_FILE} has none."
    stated = request.answers["cc"]
    if compiler.registered and stated.value and not compilers.is_meant(request, compiler, stated):
        yield (
            f"{stated.value} (from {stated.source}) is not used: "
            f"the workspace's own toolchain has {compiler}."
        )
    if not compiler.registered and "++" in os.path.basename(compiler.path):
        yield f"{compiler} (from {stated.source}) compiles C files as C++."


def _origin(selection: Selection) -> str:
    if environment := selection.request.host.environment:
        return f"from {environment}"
    if selection.compiler.registered:
        return "from the workspace's own toolchain"
    return "as the workspace's own flags ask" if "cc" in selection.request.rc_answers else ""


def rc_answers(request: Request) -> Mapping[str, Answer]:
    found, given = {}, request.given
    flag = given.variable("CC")
    if flag and (name := given.value_of(flag)):
        found["cc"] = Answer(name, Origin.RC_FILE, flag.line.place)
    if request.host.os == "windows" and (answer := windows.rc_answer(request)):
        found["cc"] = answer
    for flag, word in given.passed_by("linkopt"):
        if word.startswith(("-fuse-ld=", "--ld-path=")):
            name = os.path.basename(word.partition("=")[2]).removeprefix("ld.")
            found["linker"] = Answer(name, Origin.RC_FILE, flag.line.place)
    return found


def question(option: Option, request: Request, outlook: Selection | None) -> Question | None:
    working, cpu_family = request.compilers.working(), request.machines[0].cpu.family
    if request.registered or len([compiler for compiler in working if not compiler.cross]) < 2:
        return None
    usable = [c for c in compilers.rank(working) if not compilers.objection(c, cpu_family, request)]
    return Question([Suggestion(c.path, f"{c.family} {c.version}") for c in usable])


FEATURE = Feature(only(configure), rc_answers=rc_answers, question=question)
