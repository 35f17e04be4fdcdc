"""The sources and flags of a check. bzconf's proofs and the build's own checks compile the same."""

import re

from bzconf.workspace.project.model import Check

# Nothing can be run in a cross build, so a size is read from the error that this line causes.
_SIZE_QUESTION = "char (*bzconf_size)[sizeof({})] = 0.5;\n"
_SIZE_ANSWER = re.compile(r"\(\*\) *\[(\d+)\]")
_USUAL_TYPES = """#include <stddef.h>
#include <stdint.h>
#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
#include <sys/types.h>
#endif
"""


def sources(check: Check) -> list[str]:
    """The first of them that compiles is the one that counts.

    Taking a symbol's address makes it link, but a constant or an overloaded name has none.
    """
    ways = (True, False) if check.symbol else (True,)
    return [_source(check, by_address=by_address) for by_address in ways]


def flags(check: Check) -> list[str]:
    """gcc says nothing of an unknown `-Wno-x`, so `-Wx` is tried in its place."""
    return [re.sub("^-Wno-(?!error)", "-W", flag) for flag in check.flags]


def size_source(check: Check) -> str:
    return _declarations(check) + _SIZE_QUESTION.format(check.sizeof)


def size_in(compiler_output: str) -> int | None:
    match = _SIZE_ANSWER.search(compiler_output)
    return int(match[1]) if match else None


def _declarations(check: Check) -> str:
    text = "".join(f"#include <{name}>\n" for name in check.headers) + f"{check.snippet or ''}\n"
    return text + _USUAL_TYPES if check.sizeof else text


def _source(check: Check, *, by_address: bool) -> str:
    text, symbol, is_cxx = _declarations(check), check.symbol, check.language == "c++"
    if check.sizeof:
        text += f"typedef char bzconf_sized[sizeof({check.sizeof})];\n"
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
