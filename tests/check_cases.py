"""Checks of every kind, each with its true answer for gcc and clang on x86-64 Linux with glibc."""

import json

C = {"language": "c"}
GNU = {"flag": "-D_GNU_SOURCE", "language": "c"}
ARM_ASSEMBLY = 'void unused(void) { __asm__("add x0, x0, x1"); }'

CASES = {
    "undeclared": ({"compiles": 'int main(void) { return puts(""); }', **C}, False),
    "no_builtin": ({"compiles": "int f(void) { return __builtin_nope(); }", **C}, False),
    "no_attribute": ({"compiles": "__attribute__((nope)) int x;"}, False),
    "ignored_attribute": ({"compiles": "__attribute__((packed)) void f(void) {}", **C}, False),
    "unlinked": ({"compiles": "int nowhere(); int f() { return nowhere(); }"}, False),
    "arm_assembly": ({"compiles": ARM_ASSEMBLY}, False),
    "sloppy": ({"compiles": "/* main() */ int f(void) { int unused; return 0; }", **C}, True),
    "stub": ({"symbol": "revoke", "header": "unistd.h"}, False),
    "stub_function": ({"function": "revoke", **C}, False),
    "flag_of_c": ({"flag": "-Wmissing-prototypes", **C}, True),
    "other_standard": ({"flag": "-std=c11"}, False),
    "silencing": ({"flag": "-Wno-frame-larger-than"}, True),
    "no_silencing": ({"flag": "-Wno-such-thing"}, False),
    "linker_flag": ({"flag": ["-Wl,--as-needed"]}, True),
    "no_linker_flag": ({"flag": ["-Wl,--no-such-thing"]}, False),
    "by_flag": ({"symbol": "pipe2", "header": "unistd.h", **GNU}, True),
    "size_by_flag": ({"sizeof": "off64_t", **GNU}, 8),
    "by_define": ({"symbol": "pipe2", "header": "unistd.h", "defines": "_GNU_SOURCE", **C}, True),
    "without_define": ({"symbol": "pipe2", "header": "unistd.h", **C}, False),
    "beside_it": ({"symbol": "pipe", "header": "unistd.h", **C}, True),
    "constant_beside_it": ({"symbol": "ssize_t", "header": "unistd.h", **C}, False),
    "if_present": ({"symbol": "EINTR", "header-if-present": ["no/such.h", "errno.h"]}, True),
    "function": ({"function": "getpid", **C}, True),
    "no_function": ({"function": "getpid_and_more", **C}, False),
    "in_zlib": ({"function": "zlibVersion", "library-if-needed": ["absent", "z"], **C}, True),
    "in_libc": ({"function": "getppid", "library-if-needed": ["absent"], **C}, True),
    "type": ({"type": "ssize_t", **C}, True),
    "variable": ({"type": "stdin", **C}, False),
    "incomplete": ({"type": "struct nope", **C}, False),
    "member": ({"member": "struct stat.st_mtim.tv_nsec", **C}, True),
    "no_member": ({"member": "struct stat.st_flags", **C}, False),
    "alignment": ({"alignof": "max_align_t"}, 16),
    "path_max": ({"value": "PATH_MAX", "header": "limits.h", **C}, 4096),
    "zero": ({"value": "SEEK_SET"}, 0),
    "negative": ({"value": "EOF"}, -1),
    "least": ({"value": "INT64_MIN", **C}, -(2**63)),
    "greatest": ({"value": "UINT64_MAX"}, 2**64 - 1),
    "no_integer": ({"value": "1.5", **C}, False),
    "no_constant": ({"value": "getpid()", **C}, False),
    "not_windows": ({"header": "stdio.h", "when": "!windows"}, True),
    "not_linux": ({"header": "stdio.h", "when": {"not": "linux"}}, False),
    "all_of": ({"when": ["!stub", "type", {"any": ["freebsd", "linux"]}]}, True),
    "any_of": ({"when": {"any": ["stub", "big_endian", "!all_of"]}}, False),
    "little_endian": ({"when": "!big_endian"}, True),
}
ANSWERS = {name: answer for name, (_, answer) in CASES.items()}
PROJECT = "checks: " + json.dumps({name: check for name, (check, _) in CASES.items()}) + "\n"
# None of these may change an answer.
AWKWARD_FLAGS = (
    "build -c opt --copt=-flto --linkopt=-flto --copt=-w --copt=-Werror=unused-variable\n"
)
