"""Which compilers are worth a proof, and in what order."""

from collections.abc import Iterable

from bzconf.model.tools import Compiler, Toolkit
from bzconf.plan.request import Request
from bzconf.workspace import PROJECT_FILE

FAMILIES = ("gcc", "clang", "msvc")


def rank(compilers: Iterable[Compiler], first_family: str | None = None) -> list[Compiler]:
    """PATH's default and its family first. Within a family: PATH's own, then the newest."""
    found = list(compilers)
    families = [first_family, *(compiler.family for compiler in found)]
    return sorted(
        found,
        key=lambda c: (families.index(c.family), not c.on_path, [-part for part in c.version]),
    )


def objection(compiler: Compiler, family: str, request: Request) -> str | None:
    """Why `compiler` cannot serve, as far as is known without a proof."""
    if (compiler.cpu_family, compiler.os) != (family, request.facts.machine.os):
        return f"it builds for {compiler.triple}, not for {family} {request.facts.machine.os}"
    requirement = request.project.requirement(compiler.family)
    if not requirement.allows(compiler.version):
        return f"{PROJECT_FILE} requires {compiler.family} {requirement}"
    return None


def host_limit(toolkit: Toolkit, compiler: Compiler) -> int | None:
    """The newest version that nvcc takes as its host, if `compiler` is past it."""
    newest = toolkit.newest_gcc if compiler.family == "gcc" else toolkit.newest_clang
    return newest if newest is not None and compiler.version.major > newest else None
