"""The programs that proofs compile."""

import re

from bzconf.model.cpu import MACROS
from bzconf.project.model import STANDARDS, Check

CPU_MISMATCH = "bzconf_cpu_mismatch"
_MSVC_MACROS = ("avx", "avx2", "avx512f")  # It defines none for SSE4.2, FMA or NEON.

C = "int from_c(void);\nint from_c(void) { return 0; }\n"

# Needs the C++ runtime, each sanitizer's runtime, and an assembler for the CPU's instructions.
CXX = """
struct Base { virtual ~Base() {} virtual float scale(float x) const { return x * x + x; } };
int call(int (*function)(Base*), Base* base) { return function(base); }
int use(Base* base) { return static_cast<int>(base->scale(0)); }
int main() { Base* base = new Base; int result = call(use, base); delete base; return result; }
"""
LIBRARY_HEADERS = "#include <cstdlib>\n#include <new>\n#include <utility>\n"
CUDA = """
__global__ void bzconf_fill(float* out) { out[threadIdx.x] = 1.0f; }
int main() { bzconf_fill<<<1, 1>>>(nullptr); return cudaDeviceSynchronize(); }
"""


def quiet(name: str, text: str) -> dict[str, str]:
    """`text` as a system header, so that a user's `-Werror` judges their code and not ours."""
    pragma = "#ifdef __GNUC__\n#pragma GCC system_header\n#endif\n"
    return {name: f'#include "{name}.h"\n', f"{name}.h": pragma + text}


def expect_features(features: frozenset[str] | None, family: str) -> str:
    """Fails unless the compiler's macros agree with the CPU settings. None expects nothing."""
    if features is None:
        return ""
    return "".join(
        f"#if{'n' if name in features else ''}def {macro}\n#error {CPU_MISMATCH} {macro}\n#endif\n"
        for name, macro in MACROS.items()
        if family != "msvc" or name in _MSVC_MACROS
    )


def expect_standard(cxx: str | None) -> str:
    """nvcc ignores a standard that its host lacks. Drafts have dates of their own."""
    if cxx in (None, STANDARDS[0]):
        return ""
    before = STANDARDS[STANDARDS.index(cxx or "") - 1]
    return (
        f"#if __cplusplus < 20{before}12L && !defined(_MSC_VER)\n"
        f"#error The compiler does not give C++{cxx}.\n#endif\n"
    )


def check(spec: Check, *, by_address: bool) -> str:
    """Taking a symbol's address makes it link; a constant or an overloaded name has none."""
    text = "".join(f"#include <{header}>\n" for header in spec.headers) + f"{spec.snippet or ''}\n"
    symbol, cxx = spec.symbol, spec.language == "c++"
    if symbol and not spec.headers and not spec.snippet:  # Only the linker can tell.
        text += ('extern "C" ' if cxx else "") + f"char {symbol}(void);\n"
    if symbol:
        use = f"using ::{symbol};" if cxx else f"(void){symbol};"
        use = f"if (n) return ((volatile int*)&{symbol})[n];" if by_address else use
        text += f"int bzconf_use(int n) {{\n#ifndef {symbol}\n{use}\n#endif\nreturn n;\n}}\n"
    return text if re.search(r"\bmain\s*\(", text) else f"{text}int main(void) {{ return 0; }}\n"
