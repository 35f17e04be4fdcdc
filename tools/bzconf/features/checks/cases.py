"""A check as it is put to a compiler: its case, its program and its result."""

from typing import NamedTuple

from bzconf.engine.selection import Selection
from bzconf.libraries.dependency import Dependency
from bzconf.toolchain import check_sources
from bzconf.toolchain.program import Program, Verdict
from bzconf.workspace.project import conditions
from bzconf.workspace.project.model import Check

SKIPPED = "skipped"  # The stage of a check that no config can bring into force.


class Case(NamedTuple):
    """A check, and the Bazel flags that follow those in force."""

    check: Check
    config: tuple[str, ...] = ()
    has_passed: bool = False  # On its own, with the default's compiler and flags.


class CheckResult(NamedTuple):
    """`value` says whether the check passed, or is the number that it measured.

    It is None where only the build can answer.
    """

    value: bool | int | None
    why_not: str = ""
    stage: str = ""  # Where it failed.
    library: str = ""  # The one of `library-if-needed` that it needs.

    @property
    def passed(self) -> bool:
        return self.value is not None and self.value is not False

    @property
    def was_asked(self) -> bool:
        """Whether a compiler gave this answer."""
        return self.value is not None and self.stage != SKIPPED

    @property
    def spelled(self) -> str:
        """As the generated package takes it."""
        if self.library:
            return f"-l{self.library}"
        return "" if self.value is None else str(self.value).lower()


def own_text(check: Check) -> str:
    """What the check asks, without its headers."""
    asked = (check.snippet, check.symbol, check.type, check.sizeof, check.alignof, check.value)
    return " ".join(filter(None, asked))


def libraries_for(selection: Selection, check: Check) -> list[Dependency]:
    """The libraries that a check's `when` needs, which it is compiled and linked with."""
    names = list(conditions.implied_by(check.when))
    provided = selection.provided.under_setting if names else {}
    return [provided[name] for name in names if name in provided]


def program_of(selection: Selection, case: Case, text: str) -> Program:
    libraries = libraries_for(selection, case.check)
    folders = [folder for library in libraries for folder in library.include_dirs]
    program = check_sources.program(case.check, text, selection.compiler, folders)
    if program.link and not selection.compiler.cl:
        program = program._replace(linkopts=tuple(check_sources.link_flags(case.check)))
    for library in libraries:
        program = library.added_to(program)
    return program._replace(config=case.config)


def failed(verdict: Verdict) -> CheckResult:
    return CheckResult(False, f"it does not {verdict.action}: {verdict.message}", verdict.stage)
