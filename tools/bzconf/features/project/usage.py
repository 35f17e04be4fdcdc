"""The small programs by which a check, or a dependency, is proved."""

import os
import re
from collections.abc import Iterator

from bzconf.dependencies.dependency import Dependency
from bzconf.toolchain import sources
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program
from bzconf.workspace.project.model import Check


def programs(check: Check, library: Dependency, compiler: Compiler) -> Iterator[Program]:
    """Taking a symbol's address makes it link, but a constant or an overloaded name has none."""
    copts = [compiler.no_warnings]
    if check.flags:  # gcc says nothing of an unknown `-Wno-x`, and clang only warns.
        copts = [re.sub("^-Wno-(?!error)", "-W", flag) for flag in check.flags]
        copts.append(compiler.warnings_as_errors)
    folders = [*compiler.include_dirs, *library.include_dirs]
    headers = [*check.headers, *re.findall(r'#\s*include\s*[<"]([^>"]+)', check.snippet or "")]
    is_cxx = check.language == "c++"
    for by_address in (True, False) if check.symbol else (True,):
        text = _source(check, by_address=by_address)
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
    body = (
        "(void)words; return n > 1 ? bzconf_use(n) : 0;" if symbol else "(void)words; return n > 1;"
    )
    return f"{text}int main(int n, char** words) {{ {body} }}\n"
