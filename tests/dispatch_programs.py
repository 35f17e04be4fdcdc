"""Seeded programs whose headers define variables, and what the manual says of each.

A case is a content, a way to store it, and the code that uses it. Every content has a `count`,
which the kernel adds to, and a `Value()`. That is `LANES` where it depends on the level, or else 7.
"""

import itertools
import random
from typing import NamedTuple

LANES = {"Nehalem": 4, "Haswell": 8}
_PRELUDE = """
#pragma once
#include <cstring>
#include <cwchar>
#include <map>
#include <string>
#include <vector>
#ifdef __AVX2__
#define LANES 8
#define TEXT "lanes: 8"
#define WIDE L"lanes: 8"
#define IOTA {1, 2, 3, 4, 5, 6, 7, 8}
#else
#define LANES 4
#define TEXT "lanes: 4"
#define WIDE L"lanes: 4"
#define IOTA {1, 2, 3, 4}
#endif
// The optimiser cannot see through this, so each read is of the real object.
template <class T> T* Real(T* pointer) { __asm__ volatile("" : "+r"(pointer) : : "memory"); return pointer; }
struct Seen { int value; const void* address; };
extern "C" Seen visit(int number);
"""


class Content(NamedTuple):
    members: str
    value: str
    before: str = ""
    depends_on_level: bool = False
    is_constant: bool = False
    holds_code: bool = False  # It starts with an address that leads to a function.
    needs_variant: bool = False  # It starts with an address that leads to a source file's state.
    is_doubtful: bool = False


_SEVEN = 'const std::string kSeven = "7 chars";'
_TABLE = "inline constexpr int kIota[] = IOTA;"
_OWN = {"depends_on_level": True}
_CONSTANT = {"is_constant": True}
CONTENTS = {
    "number": Content("int n = 7;", "n"),
    "zeros": Content("float a[64] = {};", "7 + a[63]"),
    "text": Content('const char* text = "7 chars";', "std::strlen(text)"),
    "vector": Content("std::vector<float> v = std::vector<float>(7, 1.5f);", "v.size()"),
    "map": Content('std::map<std::string, int> m = {{"key", 7}};', 'm.at("key")'),
    "function": Content(
        "int (*f)() = Seven;", "f()", "inline int Seven() { return 7; }", holds_code=True
    ),
    "virtual": Content(
        "virtual int Size() const { return kSeven.size(); }",
        "Real(this)->Size()",
        _SEVEN,
        holds_code=True,
        needs_variant=True,
    ),
    "static_address": Content(
        "const std::string* text = &kSeven;", "text->size()", _SEVEN, needs_variant=True
    ),
    "level_size": Content("int a[LANES] = IOTA;", "a[LANES - 1]", **_OWN),
    "level_alignment": Content("alignas(LANES * 16) char a[128] = {};", "LANES", **_OWN),
    "level_number": Content("int n = LANES;", "n", **_OWN),
    "level_text": Content("const char* text = TEXT;", "text[7] - '0'", **_OWN),
    "level_wide_text": Content("const wchar_t* text = WIDE;", "text[7] - L'0'", **_OWN),
    "level_table": Content("const int* table = kIota;", "table[LANES - 1]", _TABLE, **_OWN),
    "level_vector": Content(
        "std::vector<float> v = std::vector<float>(LANES);", "v.size()", **_OWN
    ),
    "level_string": Content("std::string text = TEXT;", "text[7] - '0'", **_OWN),
    "level_list": Content("std::vector<int> v = IOTA;", "v.back()", **_OWN),
    "level_float": Content(
        "std::vector<double> v = std::vector<double>(1, LANES + 0.5);", "v[0]", **_OWN
    ),
    "level_copy": Content(
        "std::vector<int> v = other;", "v.size()", "inline std::vector<int> other(LANES);", **_OWN
    ),
    "level_code": Content(
        "std::vector<int> v = Make();",
        "v.size()",
        "inline std::vector<int> Make() {\n  std::vector<int> v(4);\n"
        "#ifdef __AVX2__\n  v.resize(8);\n#endif\n  return v;\n}",
        is_doubtful=True,
    ),
    "copy_of_static": Content("std::string text = kSeven;", "text.size()", _SEVEN),
    "level_copy_of_static": Content(
        "std::string text = kText;",
        "text[7] - '0'",
        "const std::string kText = TEXT;",
        is_doubtful=True,
    ),
    "level_virtual_call": Content(
        "int n = Ask(Base());",
        "n",
        "struct Base { virtual int Lanes() const { return LANES; } };\n"
        "inline int Ask(const Base& base) { return Real(&base)->Lanes(); }",
        is_doubtful=True,
    ),
    "level_pointer_call": Content(
        "int n = Ask(Lanes);",
        "n",
        "inline int Lanes() { return LANES; }\n"
        "inline int Ask(int (*f)()) { return (*Real(&f))(); }",
        is_doubtful=True,
    ),
    "constant": Content("int n = 7;", "n", **_CONSTANT),
    "constant_text": Content('const char* text = "7 chars";', "std::strlen(text)", **_CONSTANT),
    "constant_level_size": Content("int a[LANES] = IOTA;", "a[LANES - 1]", **_CONSTANT, **_OWN),
    "constant_level_text": Content(
        "const char* text = TEXT;", "text[7] - '0'", **_CONSTANT, **_OWN
    ),
    "constant_level_function": Content(
        "int (*f)() = Lanes;", "f()", "inline int Lanes() { return LANES; }", **_CONSTANT, **_OWN
    ),
}
# The definition, and the expression that names the variable. TYPE may be constexpr.
STORAGES = {
    "inline": ("inline TYPE it{};", "it"),
    "in_function": ("inline auto& Get() { static TYPE it{}; return it; }", "Get()"),
    "in_overload": (
        "inline void Get() {}\n"
        "inline auto& Get(const std::string&, int (*)(int)) { static TYPE it{}; return it; }",
        'Get("", nullptr)',
    ),
    "in_method": (
        "struct Owner { auto& Get() const { static TYPE it{}; return it; } };",
        "Owner().Get()",
    ),
    "in_template": (
        "template <class> auto& Get() { static TYPE it{}; return it; }",
        "Get<float>()",
    ),
    "variable_template": ("template <int> inline TYPE it{};", "it<3>"),
    "private_member": (
        "class Owner { static inline TYPE it{}; public: static auto& Get() { return it; } };",
        "Owner::Get()",
    ),
    "thread_local": ("inline thread_local TYPE it{};", "it"),
    "thread_local_in_function": (
        "inline auto& Get() { thread_local TYPE it{}; return it; }",
        "Get()",
    ),
}
_AT_START_UP = ("inline", "variable_template", "private_member")
# The CPUs on which the kernel uses the variable. The main program always does.
USERS = {"every_level": ("Nehalem", "Haswell"), "avx2": ("Haswell",), "baseline": ("Nehalem",)}
_CONDITIONS = {"every_level": "1", "avx2": "defined __AVX2__", "baseline": "!defined __AVX2__"}


class Case(NamedTuple):
    content: str
    storage: str
    users: str

    @property
    def name(self):
        return "__".join(self)

    def is_possible(self):
        """Code at the top of a file that runs at start-up is there at every level, used or not."""
        content = CONTENTS[self.content]
        if content.is_constant and "thread_local" in self.storage:
            return False
        # In any program, clang initialises an inline variable ahead of the statics before it.
        if self.content == "copy_of_static" and self.storage in _AT_START_UP:
            return False
        return self.users == "every_level" or not content.is_doubtful

    def is_refused(self):
        content = CONTENTS[self.content]
        if content.needs_variant:
            return self.users != "every_level" or "thread_local" in self.storage
        return content.is_doubtful or (content.holds_code and self.users == "avx2")

    def expected(self, cpu):
        """The kernel's value, the main program's, and whether they saw one object, or None for either."""
        content = CONTENTS[self.content]
        own = 4 if content.depends_on_level else 7
        if cpu not in USERS[self.users]:
            return 0, own, False
        is_one_object = not content.depends_on_level
        if self.users == "baseline" and content.depends_on_level:
            is_one_object = None  # No other level uses it, so nothing disagrees.
        if content.is_constant and self.users == "avx2":
            is_one_object = False
        return LANES[cpu] if content.depends_on_level else 7, own, is_one_object


ALL_CASES = [
    case
    for case in map(Case._make, itertools.product(CONTENTS, STORAGES, USERS))
    if case.is_possible()
]


def sample(seed, count, *, refused=False):
    """Cases that build, or else that do not, with every content among them once `count` allows."""
    shuffled = [case for case in ALL_CASES if case.is_refused() == refused]
    random.Random(seed).shuffle(shuffled)
    one_of_each = list({case.content: case for case in shuffled}.values())
    return list(dict.fromkeys(one_of_each + shuffled))[:count]


def _definition(case):
    content = CONTENTS[case.content]
    storage, use = STORAGES[case.storage]
    variable = storage.replace("TYPE", "constexpr Type" if content.is_constant else "Type")
    return f"""
namespace {case.name} {{
{content.before}
struct Type {{
  {content.members}
  int count = 0;
  int Value() const {{ return {content.value}; }}
}};
{variable}
#define USE_{case.name} [] {{ using namespace {case.name}; return Real(&{use}); }}()
}}
"""


def files(folder, cases):
    """A package with a program for each order of linking. Each prints a line for each case."""
    visits, checks = [], []
    for number, case in enumerate(cases):
        use = f"USE_{case.name}"
        is_constant = CONTENTS[case.content].is_constant
        add = "" if is_constant else f"++{use}->count;"
        visit = f"if (number == {number}) {{ {add} return {{{use}->Value(), {use}}}; }}"
        visits.append(f"#if {_CONDITIONS[case.users]}\n  {visit}\n#endif")
        is_one = f"seen.address == {use}" + ("" if is_constant else f" && {use}->count == 1")
        checks.append(
            f"  before = {use}->Value();\n  seen = visit({number});\n"
            f'  std::printf("{case.name} %d %d %d\\n", seen.value, before, {is_one});'
        )
    sources = {
        "BUILD": LOADS + _BUILD,
        "variables.h": _PRELUDE + "".join(map(_definition, cases)),
        "kernel.cc": '#include "variables.h"\nSeen visit(int number) {\n'
        + "\n".join(visits)
        + "\n  return {};\n}\n",
        "main.cc": '#include <cstdio>\n#include "variables.h"\nint main() {\n  int before;\n  Seen seen;\n'
        + "\n".join(checks)
        + "\n}\n",
    }
    return {f"{folder}/{name}": text for name, text in sources.items()}


PROGRAMS = ("main_first", "kernel_first", "dynamic")
LOADS = """
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//third_party/bzconf:defs.bzl", "cpu_dispatch_library")
COPTS = ["-std=c++17"]
"""
_BUILD = """
cpu_dispatch_library(
    name = "kernel", srcs = ["kernel.cc", "variables.h"], copts = COPTS, functions = ["visit"],
    levels = ["avx2"], alwayslink = True,
)
cc_library(
    name = "main", srcs = ["main.cc", "variables.h"], copts = COPTS, linkstatic = True, alwayslink = True
)
cc_binary(name = "main_first", deps = [":main", ":kernel"])
cc_binary(name = "kernel_first", deps = [":kernel", ":main"])
cc_binary(name = "dynamic", deps = [":main", ":kernel"], linkstatic = False)
"""


def mistakes(cases, cpu, printed):
    """Each line that a program printed and should not have, with what was expected."""
    lines = printed.splitlines()
    assert [line.split()[0] for line in lines] == [case.name for case in cases]
    wrong = []
    for case, line in zip(cases, lines, strict=True):
        expected = case.expected(cpu)
        found = map(int, line.split()[1:])
        if any(want not in (None, got) for want, got in zip(expected, found, strict=True)):
            wrong.append(f"{line}, not {expected}")
    return wrong
