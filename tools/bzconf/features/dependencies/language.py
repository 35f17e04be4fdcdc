"""What dependencies ask of all the C++ in a build: a standard, and libstdc++'s older ABI."""

from collections.abc import Iterator
from typing import NamedTuple

from bzconf.engine.records import Line
from bzconf.engine.selection import Selection
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.from_flags import ABI_MACRO
from bzconf.toolchain import standards

_BAZELS_OLDEST_DEFAULT = "14"


class Dialect(NamedTuple):
    """Each value has beside it the name of the dependency that asks for it."""

    standard: str | None = None
    standard_for: str = ""
    old_abi_for: str = ""

    def having(self, name: str, dependency: Dependency, selection: Selection) -> "Dialect":
        """Raised to what `dependency` needs beyond the flags in force."""
        raised, current = self, self.standard or standard_in_force(selection)
        if dependency.standard and standards.is_older(current, dependency.standard):
            raised = raised._replace(standard=dependency.standard, standard_for=name)
        if dependency.cxx11_abi == "0" and not _abi_in_force(selection):
            raised = raised._replace(old_abi_for=self.old_abi_for or name)
        return raised

    def lines(self, selection: Selection) -> Iterator[Line]:
        if self.standard:
            flag = standards.flag(self.standard, selection.compiler)
            yield _line(flag, f"needs C++{self.standard}", self.standard_for)
        if self.old_abi_for:
            yield _line(f"-D{ABI_MACRO}=0", "has libstdc++'s older ABI", self.old_abi_for)


def standard_in_force(selection: Selection) -> str:
    stated = standards.in_force(selection.flags)
    return stated[1] if stated else _BAZELS_OLDEST_DEFAULT


def _line(flag: str, reason: str, name: str) -> Line:
    flags = (f"--cxxopt={flag}", f"--host_cxxopt={flag}")
    return Line(flags, f"{name} {reason}.", name, source=f"the dependency {name}")


def _abi_in_force(selection: Selection) -> tuple[str, str] | None:
    """The macro's value, and the flag that gives it."""
    for flag, word in reversed(selection.flags.passed_by("copt", "cxxopt")):
        if word.startswith(f"-D{ABI_MACRO}="):
            return word.partition("=")[2], flag.cited
    return None


def config_for(dependency: Dependency, selection: Selection) -> tuple[str, ...] | NotFound:
    """The Bazel flags to add to its proof; or why the flags in force rule it out."""
    abi, needed = _abi_in_force(selection), Dialect().having("", dependency, selection)
    if abi and dependency.cxx11_abi not in (None, abi[0]):
        return NotFound(f"has {ABI_MACRO}={dependency.cxx11_abi}, against {abi[1]}")
    if selection.default and any(needed):
        return NotFound("needs other C++ flags than the default compiler's dependencies do")
    theirs = standards.in_force(selection.request.given)
    if needed.standard and theirs:
        return NotFound(f"needs C++{needed.standard}, and {theirs[0].cited} gives C++{theirs[1]}")
    return tuple(line.flags[0] for line in needed.lines(selection))
