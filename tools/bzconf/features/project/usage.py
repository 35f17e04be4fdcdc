"""The small programs by which a check, or a dependency, is proved."""

import os
import re
from collections.abc import Iterator

from bzconf.dependencies.dependency import Dependency
from bzconf.features.project import check_sources
from bzconf.toolchain import sources
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program
from bzconf.workspace.project.model import Check


def programs(check: Check, library: Dependency, compiler: Compiler) -> Iterator[Program]:
    copts = [compiler.no_warnings]
    if check.flags:  # clang only warns of a flag that it does not know.
        copts = [*check_sources.flags(check), compiler.warnings_as_errors]
    folders = [*compiler.include_dirs, *library.include_dirs]
    headers = [*check.headers, *re.findall(r'#\s*include\s*[<"]([^>"]+)', check.snippet or "")]
    is_cxx = check.language == "c++"
    for text in check_sources.sources(check):
        program = Program(
            sources.quiet("check.cc" if is_cxx else "check.c", text),
            copts=tuple(copts),
            link=bool(check.links or check.symbol),
            runs=check.links and not check.snippet,  # A project's own code is never run.
            depends_on=tuple(os.path.join(folder, name) for folder in folders for name in headers),
            is_traced=True,
            asks_of_language=is_cxx and bool(check.snippet or check.headers),
        )
        yield library.added_to(program)
