"""Which of a header's variables the variants of a cpu_dispatch_library share with the program.

EVERY_DISPATCH_CASE=1 runs all of the generated cases in every mode, in place of a sample.
"""

import os
import re

import pytest

import dispatch_programs as generated
from dispatch_programs import ALL_CASES, LANES, PROGRAMS

EVERY_CASE = bool(os.environ.get("EVERY_DISPATCH_CASE"))
MODES = {
    "fastbuild": (),
    "opt": ("-c", "opt"),
    "dbg": ("-c", "dbg"),
    "lto": ("-c", "opt", "--copt=-flto", "--linkopt=-flto"),
}
BUILDS = [("gcc", "fastbuild"), ("clang-19", "opt")]
if EVERY_CASE:
    BUILDS = [(cc, mode) for cc in ("gcc", "clang-19") for mode in MODES]


def configure(ws, cc="gcc"):
    ws.write({"bzconf.yaml": "uses: [dispatch]"})
    ws.bzconf("--cpu=baseline", f"--cc={cc}", "--offer=none")


def on(ws, cpu, program):
    return ws.run("qemu-x86_64", "-cpu", cpu, f"bazel-bin/{program}").stdout


@pytest.mark.parametrize(("cc", "mode"), BUILDS)
def test_generated_programs_share_what_the_rule_says(bws, cc, mode):
    cases = generated.sample(f"{cc} {mode}", len(ALL_CASES) if EVERY_CASE else 40)
    if (cc, mode) == ("clang-19", "lto"):  # The next test has the templates that it refuses.
        cases = [c for c in cases if c.storage != "variable_template" or c.users == "every_level"]
    refused = generated.sample(f"{cc} {mode}", len(ALL_CASES) if EVERY_CASE else 12, refused=True)
    bws.write(generated.files("good", cases) | generated.files("bad", refused))
    configure(bws, cc)

    bws.bazel("build", "//good:all", *MODES[mode])
    for program in PROGRAMS:
        for cpu in LANES:
            assert generated.mistakes(cases, cpu, on(bws, cpu, f"good/{program}")) == []

    said = bws.bazel("build", "//bad:kernel", *MODES[mode], code=1).stderr
    named = re.findall(r"(?m)^//bad:kernel: [^`]*`(\w+)::.*Fix: ", said)
    assert set(named) == {case.name for case in refused}


def test_clangs_lto_may_not_leave_a_shared_variable_uninitialised(bws):
    bws.write(generated.files("bad", [generated.Case("map", "variable_template", "baseline")]))
    configure(bws, "clang-19")
    said = bws.bazel("build", "//bad:kernel", *MODES["lto"], code=1).stderr
    assert "::it<3>` cannot be shared under clang's LTO: avx2 does not use it" in said


def package(name, header, kernel, main, **attributes):
    """A kernel that returns the value of an expression, and a program that prints it with another."""
    listed = "".join(f", {key} = {value}" for key, value in attributes.items())
    return {
        f"{name}/BUILD": generated.LOADS
        + 'cpu_dispatch_library(name = "kernel", srcs = ["kernel.cc"], hdrs = ["it.h"], '
        f'copts = COPTS, functions = ["kernel"], levels = ["avx2"]{listed})\n'
        'cc_binary(name = "main", srcs = ["main.cc"], copts = COPTS, deps = [":kernel"])',
        f"{name}/it.h": "#ifdef __AVX2__\n#define LANES 8\n#else\n#define LANES 4\n#endif\n"
        f'extern "C" int kernel();\n{header}\n',
        f"{name}/kernel.cc": f'#include "it.h"\nint kernel() {{\n{kernel}\n}}\n',
        f"{name}/main.cc": '#include <cstdio>\n#include "it.h"\n'
        f'int main() {{ int first = kernel(); std::printf("%d %d", first, int({main})); }}\n',
    }


COUNT = "inline int count = 0;"
BY_LEVEL = """
#include <cstdlib>
inline int Lanes() {
#ifdef __AVX2__
  if (std::getenv("NARROW")) return 2;
#endif
  return 4;
}
inline int lanes = Lanes();
"""
IN_LAMBDA = "inline int& Count() { return []() -> int& { static int n = LANES; return n; }(); }"


def only_for_avx2(statement):
    return f"#ifdef __AVX2__\n{statement}\n#endif\nreturn 0;"


def test_the_attributes_decide_what_the_rule_cannot_or_should_not(bws):
    packages = {
        "own": package("own", COUNT, "return ++count;", "count", private_variables=["count"]),
        "settled": package(
            "settled", BY_LEVEL, "return ++lanes;", "lanes", shared_variables=["lanes"]
        ),
        "noted": package("noted", "inline int n = LANES;", "return ++n;", "n"),
        "absent": package(
            "absent", f"#ifdef __AVX2__\n{COUNT}\n#endif", only_for_avx2("return ++count;"), "0"
        ),
        "doubt": package("doubt", BY_LEVEL, "return ++lanes;", "lanes"),
        "nameless": package("nameless", IN_LAMBDA, only_for_avx2("return Count();"), "Count()"),
        "differs": package(
            "differs", "inline int a[LANES];", "return ++a[0];", "a[0]", shared_variables=["a"]
        ),
    }
    for files in packages.values():
        bws.write(files)
    configure(bws)
    said = bws.bazel("build", "-k", *(f"//{name}:main" for name in packages), code=1).stderr
    for name, printed in {"own": "1 0", "settled": "5 5", "noted": "9 4", "absent": "1 0"}.items():
        assert on(bws, "Haswell", f"{name}/main") == printed, name
    assert "//noted:kernel: each variant has its own `n`" in said
    assert "//doubt:kernel: cannot tell whether `lanes` depends on the level" in said
    assert (
        "//nameless:kernel: cannot tell whether `Count()::{lambda()#1}::operator()() const::n`"
        in said
    )
    assert "//differs:kernel: `a` cannot be shared: its size" in said
