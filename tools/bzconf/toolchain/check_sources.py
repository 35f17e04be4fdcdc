"""The sources and flags of a check. bzconf's proofs and the build's own checks compile the same."""

import os
import re
from collections.abc import Sequence

from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program
from bzconf.toolchain.sources import quiet
from bzconf.workspace.project.model import Check

# A type or a number may come from these without a `header`, as it may in Autoconf.
_USUAL_HEADERS = (
    *("stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h"),
    *("sys/types.h", "sys/stat.h", "unistd.h"),
)
# Nothing can be run in a cross build, so a number is read from the error that the last line causes.
# That names four arrays. Each is one longer than the sign, or than 22 bits of the magnitude.
_NUMBER_QUESTION = """#define BZCONF_ABS(x) ((x) < 0 ? 0 - (unsigned long long)(x) : (unsigned long long)(x))
#define BZCONF_BITS(x, n) (int)((BZCONF_ABS(x) >> n) % 4194304 + 1)
enum {{ bzconf_a = (({0}) < 0) + 1, bzconf_b = BZCONF_BITS(({0}), 44),
  bzconf_c = BZCONF_BITS(({0}), 22), bzconf_d = BZCONF_BITS(({0}), 0) }};
void (*bzconf_n)(char (*)[bzconf_a], char (*)[bzconf_b], char (*)[bzconf_c], char (*)[bzconf_d]) = 0.5;
"""  # noqa: E501
_NUMBER_ANSWER = re.compile(", ?".join([r"char ?\(\*\) ?\[(\d+)\]"] * 4))
_FOR_THE_LINKER = ("-f", "-pthread", "--coverage", "-stdlib=", "-Wl,")


def start(check: Check) -> str:
    """The macros, the headers and the project's own code, ahead of what the check asks."""
    text = ""
    for name, sign, value in (define.partition("=") for define in check.defines):
        text += f"#undef {name}\n#define {name} {value if sign else 1}\n"
    for name in check.headers_if_present:
        text += _include_if_present(name)
    text += "".join(f"#include <{name}>\n" for name in check.headers)
    text += f"{check.snippet}\n" if check.snippet else ""
    if check.type or check.member or check.sizeof or check.alignof or check.value:
        text += "".join(map(_include_if_present, _USUAL_HEADERS))
    elif _only_links(check):
        text += "#include <limits.h>\n"  # It brings glibc's list of stubs.
    return text


def _include_if_present(name: str) -> str:
    return f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n"


def _only_links(check: Check) -> bool:
    """With no header to declare a name, only the linker can tell."""
    if check.headers or check.snippet:
        return False
    return bool(check.function or (check.symbol and not check.headers_if_present))


def question(check: Check, number: int = 0, *, by_address: bool = True) -> str:
    """Declarations that compile only if the check holds. Each `number` has names of its own."""
    text, is_cxx = "", check.language == "c++"
    if check.type:  # The cast refuses a variable of that name.
        size = f"sizeof({check.type})" + f" + sizeof(({check.type}*)0)" * ("[" not in check.type)
        text += f"typedef char bzconf_type{number}[{size} ? 1 : 1];\n"
    if check.member:
        owner, _, member = check.member.partition(".")
        text += f"void bzconf_member{number}({owner}* p) {{ (void)p->{member}; }}\n"
    if check.is_number:
        text += f"enum {{ bzconf_number{number} = ({_expression(check)}) % 1 }};\n"
    if not (name := check.symbol or check.function):
        return text
    if "::" not in name:  # glibc links some functions that always fail.
        text += f"#if defined __stub_{name} || defined __stub___{name}\n"
        text += f"#error {name} is only a stub\n#endif\n"
    if _only_links(check):
        text += f"#undef {name}\n" + 'extern "C" ' * is_cxx + f"char {name}(void);\n"
    use = f"using ::{name};" if is_cxx else f"(void){name};"
    if by_address:
        use = f"if (n) return ((volatile int*)&{name})[n];"
    return f"{text}int bzconf_use{number}(int n) {{\n#ifndef {name}\n{use}\n#endif\nreturn n;\n}}\n"


def main(uses: Sequence[int]) -> str:
    """An optimised link would drop a function that nothing calls, and its reference with it."""
    calls = " + ".join(f"bzconf_use{number}(n)" for number in uses) or "1"
    return f"int main(int n, char** words) {{ (void)words; return n > 1 ? {calls} : 0; }}\n"


def endings(check: Check) -> list[str]:
    """What follows the start. The first that compiles is the one that counts.

    Taking a symbol's address makes it link, but a constant or an overloaded name has none.
    """
    code = re.sub(r'(?s)/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"', " ", check.snippet or "")
    has_main = re.search(r"\bmain\s*\(", code)
    last = "" if has_main else main([0] if check.symbol or check.function else [])
    may_lack_address = check.symbol or (check.function and check.language == "c++")
    ways = (True, False) if may_lack_address and not _only_links(check) else (True,)
    return [question(check, by_address=by_address) + last for by_address in ways]


def _expression(check: Check) -> str:
    if check.alignof:
        return f"{'alignof' if check.language == 'c++' else '_Alignof'}({check.alignof})"
    return f"sizeof({check.sizeof})" if check.sizeof else check.value or ""


def number_ending(check: Check) -> str:
    return _NUMBER_QUESTION.format(_expression(check))


def number_in(compiler_output: str) -> int | None:
    if not (match := _NUMBER_ANSWER.search(compiler_output)):
        return None
    is_negative, high, middle, low = (int(length) - 1 for length in match.groups())
    magnitude = (high << 44) + (middle << 22) + low
    return -magnitude if is_negative else magnitude


def compile_flags(check: Check) -> list[str]:
    return [flag for flag in check.flags if not flag.startswith("-Wl,")]


def link_flags(check: Check) -> list[str]:
    return [flag for flag in check.flags if flag.startswith(_FOR_THE_LINKER)]


def strict_flags(check: Check, compiler: Compiler) -> list[str]:
    """For the project's own code. A compiler only warns of much that it does not know."""
    if compiler.cl:
        return ["/WX-", "/we4013", "/we5030"]
    of_c = ["-Werror=implicit-function-declaration"] if check.language == "c" else []
    # Under LTO, assembly in a function that nothing calls would never reach the assembler.
    return ["-fno-lto", "-Wno-error", "-Wno-all", "-Werror=attributes", *of_c]


def program(
    check: Check, text: str, compiler: Compiler, more_folders: Sequence[str] = ()
) -> Program:
    """`text`, with warnings off. `more_folders` have a library's headers."""
    folders = [*compiler.include_dirs, *more_folders]
    headers = [*check.headers, *check.headers_if_present]
    headers += re.findall(r'#\s*include\s*[<"]([^>"]+)', check.snippet or "")
    is_cxx = check.language == "c++"
    return Program(
        quiet("check.cc" if is_cxx else "check.c", text),
        copts=(compiler.no_warnings, *compile_flags(check)),
        link=check.links,
        depends_on=tuple(os.path.join(folder, name) for folder in folders for name in headers),
        is_traced=True,
        asks_of_language=is_cxx and bool(check.snippet or headers or check.type or check.value),
    )


def programs(check: Check, compiler: Compiler, more_folders: Sequence[str] = ()) -> list[Program]:
    """For a library. Each is tried only if the last does not compile."""
    found = [program(check, start(check) + one, compiler, more_folders) for one in endings(check)]
    if not check.flags:
        return found
    # clang only warns of a flag that it does not know.
    copts = (compiler.warnings_as_errors, *compile_flags(check))
    return [one._replace(copts=copts) for one in found]
