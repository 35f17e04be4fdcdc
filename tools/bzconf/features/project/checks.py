"""Runs a project's checks with the selection's compiler, and the flags in force."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from bzconf.base import process
from bzconf.dependencies import pkg_config
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.engine.selection import Selection
from bzconf.engine.trial import Trial
from bzconf.machine.host import Host
from bzconf.toolchain import sources
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program
from bzconf.workspace.project.model import Check


class CheckResult(NamedTuple):
    found: bool
    message: str = ""
    library: Dependency | None = None  # What a user of a checked library depends on.


def run(trial: Trial, selection: Selection, checks: Sequence[Check]) -> dict[str, CheckResult]:
    host, compiler = trial.request.host, selection.compiler
    results: dict[str, CheckResult] = {}
    pending: list[tuple[Check, Dependency]] = []
    libraries = process.parallel(lambda check: _library(host, check, compiler), checks)
    for check, library in zip(checks, libraries, strict=True):
        if isinstance(library, NotFound):
            results[check.name] = CheckResult(False, library.reason)
        else:
            pending.append((check, library))
    # Taking a symbol's address makes it link, but a constant or an overloaded name has none.
    for by_address in (True, False):
        programs = [_program(*pair, compiler, by_address=by_address) for pair in pending]
        verdicts = trial.prove_all(selection, programs)
        again = []
        for (check, library), verdict in zip(pending, verdicts, strict=True):
            usable = library if verdict.ok and check.links else None
            results[check.name] = CheckResult(verdict.ok, verdict.message, usable)
            if verdict.stage == "compile" and check.symbol:
                again.append((check, library))
        pending = again
    return {check.name: results[check.name] for check in checks}


def _library(host: Host, check: Check, compiler: Compiler) -> Dependency | NotFound:
    found = pkg_config.find(host, check.package) if check.package else Dependency("")
    if isinstance(found, NotFound):
        return found
    linkopts = (*found.linkopts, *map(compiler.library_flag, check.libraries))
    return found._replace(title=f"What the check {check.name} found", linkopts=linkopts)


def _program(check: Check, library: Dependency, compiler: Compiler, *, by_address: bool) -> Program:
    copts = [compiler.no_warnings]
    if check.flags:  # gcc says nothing of an unknown `-Wno-x`, and clang only warns.
        copts = [re.sub("^-Wno-(?!error)", "-W", flag) for flag in check.flags]
        copts.append(compiler.warnings_as_errors)
    folders = [*compiler.include_dirs, *library.links.values()]
    headers = [*check.headers, *re.findall(r'#\s*include\s*[<"]([^>"]+)', check.snippet or "")]
    is_cxx = check.language == "c++"
    program = Program(
        sources.quiet("check.cc" if is_cxx else "check.c", _source(check, by_address=by_address)),
        copts=tuple(copts),
        link=bool(check.links or check.symbol),
        depends_on=tuple(os.path.join(folder, header) for folder in folders for header in headers),
        asks_of_language=is_cxx and bool(check.snippet or check.headers),
    )
    return library.added_to(program)


def _source(check: Check, *, by_address: bool) -> str:
    text = "".join(f"#include <{name}>\n" for name in check.headers) + f"{check.snippet or ''}\n"
    symbol, is_cxx = check.symbol, check.language == "c++"
    if symbol and not check.headers and not check.snippet:  # Only the linker can tell.
        text += ('extern "C" ' if is_cxx else "") + f"char {symbol}(void);\n"
    if symbol:
        use = f"using ::{symbol};" if is_cxx else f"(void){symbol};"
        if by_address:
            use = f"if (n) return ((volatile int*)&{symbol})[n];"
        text += f"int bzconf_use(int n) {{\n#ifndef {symbol}\n{use}\n#endif\nreturn n;\n}}\n"
    if re.search(r"\bmain\s*\(", text):
        return text
    # An optimised link would drop a function that nothing calls, and its reference with it.
    body = "(void)words; return bzconf_use(n);" if symbol else "(void)words; return n;"
    return f"{text}int main(int n, char** words) {{ {body} }}\n"
