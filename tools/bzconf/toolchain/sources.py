"""The sources that proofs compile."""

from bzconf.toolchain.program import ASSERTION

C = "int from_c(void);\nint from_c(void) { return 0; }\n"

# Needs the C++ runtime, each sanitizer's runtime, and an assembler for the CPU's instructions.
CXX = """
struct Base { virtual ~Base() {} virtual float scale(float x) const { return x * x + x; } };
int call(int (*function)(Base*), Base* base) { return function(base); }
int use(Base* base) { return static_cast<int>(base->scale(0)); }
int main() { Base* base = new Base; int result = call(use, base); delete base; return result; }
"""
# Needs the library that belongs to the headers: libc++ and libstdc++ name this differently.
LIBRARY = """
#include <cstdlib>
#include <new>
#include <utility>
#ifdef _LIBCPP_VERSION
#include <string>
void grow(std::string* text) { text->append(9, 'x'); }
#endif
"""


def quiet(name: str, text: str) -> dict[str, str]:
    """`text` as a system header, so that a user's `-Werror` judges their code and not ours."""
    pragma = "#ifdef __GNUC__\n#pragma GCC system_header\n#endif\n"
    return {name: f'#include "{name}.h"\n', f"{name}.h": pragma + text}


def refuse_if(condition: str, message: str) -> str:
    """Source text that fails to compile, with `message`, where `condition` holds."""
    return f'#if {condition}\n#error "{ASSERTION}{message}"\n#endif\n'
