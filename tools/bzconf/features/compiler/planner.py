"""The compiler as a feature: the engine chooses it, and this writes and reports it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bzconf.answers.answers import Answer, Origin
from bzconf.answers.asker import Suggestion
from bzconf.answers.option import Option, Value
from bzconf.base.errors import Impossible
from bzconf.base.version import Version
from bzconf.engine import compilers
from bzconf.engine.feature import Choice, Planner
from bzconf.engine.records import Config, Decision, Line, Row
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.features.compiler import cross, lines
from bzconf.state.machine_package import MachinePackage
from bzconf.toolchain.program import Verdict
from bzconf.toolchain.sources import refuse_if

_IDENTITY = {
    "gcc": "defined(__clang__) || __GNUC__ != {0}",
    "clang": "__clang_major__ != {0}",
    "msvc": "defined(__clang__) || _MSC_VER / 100 != {0}",
}


@dataclass(frozen=True)
class CompilerChoice(Choice):
    def fit(self, trial: Trial, selection: Selection) -> Choice:
        compiler = selection.compiler
        rules_cc = trial.request.modules.dependency("rules_cc")
        version = Version.find(rules_cc.named.get("version", "")) if rules_cc else None
        is_clang_cl = compiler.cl and compiler.family == "clang" and not compiler.registered
        if is_clang_cl and version and (0, 0, 17) <= version <= (0, 2, 22):
            raise Impossible(
                f"rules_cc {version} fails under USE_CLANG_CL=1, by which Bazel takes {compiler}.",
                "use MSVC, or register rules_cc's own clang-cl toolchain with --extra_toolchains.",
                option="cc",
            )
        return self

    def assertions(self, selection: Selection) -> str:
        compiler = selection.compiler
        is_another = _IDENTITY[compiler.family].format(compiler.version.major)
        return refuse_if(is_another, f"Bazel runs another compiler than this {compiler.family}")

    def refusal(self, selection: Selection, verdict: Verdict) -> Impossible:
        answers, linker = selection.request.answers, selection.toolchain.linker
        if verdict.stage == "link" and linker and answers.stated("linker"):
            return Impossible(
                f"{selection.compiler} cannot link with {linker.name}"
                f"{answers.source_note('linker')}.",
                f"install {linker.name}, or pass --linker auto.",
                details=[verdict.message],
                option="linker",
            )
        fix = "repair it (it needs binutils and the C and C++ libraries), or choose another."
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

    def compiler_flags(self, selection: Selection) -> Iterable[str]:
        return [*lines.compiler_flags(selection), *lines.link_variable(selection)]

    def lines(self, selection: Selection) -> Iterator[Line]:
        flags = tuple(lines.compiler_flags(selection))
        yield Line(flags, f"Compile with {_title(selection)}.", "cc")
        if variable := lines.link_variable(selection):
            theirs = selection.request.given.variable("BAZEL_LINKOPTS")
            source = theirs.line.place if theirs else ""
            yield Line(tuple(variable), "What every link gets first.", "cc", source=source)
        if selection.tools:
            family = selection.compiler.triple.family
            reason = f"Cross-build for {family}, into an output folder of its own."
            yield Line(tuple(cross.flags(selection)), reason, "cpu")

    def configs(self, selection: Selection) -> Iterator[Config]:
        for one in filter(None, (selection, selection.alternative)):
            yield Config(one.compiler.family, "cc", one.compiler_flags, f"Use {one.compiler}.")

    def packages(self, selection: Selection) -> Iterator[MachinePackage]:
        for toolchain in selection.toolchains:
            if alias := lines.alias_package(toolchain.compiler):
                yield alias
            yield from lines.folder_aliases(toolchain).values()
        if selection.tools:
            yield cross.package(selection)

    def tool_paths(self, selection: Selection) -> Iterator[str]:
        for toolchain in selection.toolchains:
            compiler, binutils = toolchain.compiler, toolchain.binutils
            if not compiler.registered:
                yield compiler.path
                yield lines.path_for_bazel(compiler, selection.request)
            linker_folder = toolchain.linker and toolchain.linker.folder
            paths = (binutils.archiver, binutils.assembler_folder, binutils.run_path, linker_folder)
            yield from filter(None, paths)

    def settings(self, selection: Selection) -> Iterable[str]:
        return (selection.compiler.triple.os, selection.compiler.family)

    def warnings(self, selection: Selection) -> Iterator[str]:
        request, compiler = selection.request, selection.compiler
        stated = request.answers["cc"]
        if (
            compiler.registered
            and stated.value
            and not compilers.is_meant(request, compiler, stated)
        ):
            yield (
                f"{stated.value} (from {stated.source}) is not used: "
                f"the workspace's own toolchain has {compiler}."
            )
        if not compiler.registered and "++" in os.path.basename(compiler.path):
            yield f"{compiler} (from {stated.source}) compiles C files as C++."

    def decisions(self, selection: Selection) -> Iterator[Decision]:
        source = "the toolchain that Bazel resolves" if selection.compiler.registered else ""
        yield Decision("cc", str(selection.compiler), source)
        if linker := selection.toolchain.linker:
            yield Decision("linker", linker.name)

    def summary(self, selection: Selection) -> Iterator[Row]:
        origin = ""
        if selection.compiler.registered:
            origin = "from the workspace's own toolchain"
        elif "cc" in selection.request.rc_answers:
            origin = "as the workspace's own flags ask"
        yield Row("Compiler", [_title(selection), origin])

    def to_json(self, selection: Selection) -> dict[str, Any]:
        compiler, linker = selection.compiler, selection.toolchain.linker
        return {
            "cc": {
                "path": compiler.path,
                "family": compiler.family,
                "version": str(compiler.version),
                "linker": linker and linker.name,
            }
        }

    def found(self, selection: Selection) -> Mapping[str, tuple[Value, str]]:
        compiler = selection.compiler
        title = "" if compiler.registered else f"{compiler.family} {compiler.version}"
        return {"cc": (compiler.path, title)}


def _title(selection: Selection) -> str:
    linker = selection.toolchain.linker
    return f"{selection.compiler}{f', linking with {linker.name}' if linker else ''}"


class CompilerPlanner(Planner):
    def rc_answers(self, request: Request) -> Mapping[str, Answer]:
        found, given = {}, request.given
        flag = given.variable("CC")
        if flag and (name := given.value_of(flag)):
            found["cc"] = Answer(name, Origin.RC_FILE, flag.line.place)
        for flag, word in given.passed_by("linkopt"):
            if word.startswith(("-fuse-ld=", "--ld-path=")):
                name = os.path.basename(word.partition("=")[2]).removeprefix("ld.")
                found["linker"] = Answer(name, Origin.RC_FILE, flag.line.place)
        return found

    def candidates(self, trial: Trial) -> Sequence[Choice]:
        return [CompilerChoice()]

    def asks(self, option: Option, request: Request, outlook: Selection | None) -> bool:
        native = [compiler for compiler in request.compilers.working() if not compiler.cross]
        return len(native) > 1 and not request.registered

    def suggestions(self, option: Option, request: Request) -> Iterator[Suggestion]:
        for compiler in compilers.rank(request.compilers.working()):
            if not compilers.objection(compiler, request.machines[0].cpu.family, request):
                yield Suggestion(compiler.path, f"{compiler.family} {compiler.version}")


PLANNER = CompilerPlanner()
