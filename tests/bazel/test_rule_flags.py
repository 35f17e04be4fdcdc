"""The same attributes mean the same in cc_library, and in each rule that stands for one."""

import pytest

from sampling import beyond_ci

BUILD = r"""
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//third_party/bzconf:defs.bzl", "cuda_binary", "cuda_library", "hip_library")
load(":own.bzl", "dispatch", "variables")
variables(name = "variables")
RULES = {"cc": cc_library, "cu": cuda_library, "hip": hip_library, "cpp": dispatch}
[rule(
    name = ending,
    srcs = ["says." + ending],
    additional_compiler_inputs = ["forced.h"],
    copts = ["-DSPLIT=1 -D APART=2", "$(FLAGS)", "-include $(location forced.h)", "-DUNDONE", "-UUNDONE",
             '''-DAWKWARD='"a,b $$HOME `c` \\\\ é"' ''', "-DPAIR=1,2"],
    defines = ['''SHARED='"$(WORD) s"' ''', "OVERRIDDEN=1"],
    linkopts = ["-Wl,--defsym=one=says -Wl,--defsym=$(WORD)=says"],
    local_defines = ['''QUOTED='"a"' ''', r'ESCAPED=\"b\"', 'BARE="c"', "MODE=$(COMPILATION_MODE)", "DOLLAR='$$(x)'"],
    toolchains = [":variables"],
) for ending, rule in RULES.items()]
[cc_binary(name = "with_" + ending, srcs = ["main.c"], deps = [ending]) for ending in RULES]
cuda_library(name = "two_words", srcs = ["says.cu"], local_defines = ["A B"], tags = ["manual"])
"""
OWN = """load("//third_party/bzconf:defs.bzl", "cpu_dispatch_library")
def dispatch(**attributes):
    cpu_dispatch_library(functions = ["says"], levels = ["avx2"], **attributes)
variables = rule(lambda ctx: [
    platform_common.TemplateVariableInfo({"WORD": "word", "FLAGS": "-DFIRST=3 -DSECOND=4"}),
])
"""
SOURCE = """#define SPELL(...) #__VA_ARGS__
#define TEXT(...) SPELL(__VA_ARGS__)
extern "C" const char* says() {
  return TEXT(SPLIT APART FIRST SECOND FORCED UNDONE PAIR OVERRIDDEN QUOTED ESCAPED BARE MODE DOLLAR) " " SHARED " " AWKWARD;
}
"""
MAIN = """#include <stdio.h>
const char *says(void), *one(void), *word(void);
int main(void) { return one() != word() || fputs(says(), stdout) < 0; }
"""
SAID = '1 2 3 4 5 UNDONE 1,2 6 "a" "b" c fastbuild $(x) word s a,b $HOME `c` \\ é'
ENDINGS = ("cc", "cu", "hip", "cpp")


@pytest.mark.parametrize("flavour", ["7", beyond_ci("8")])
def test_flags_are_expanded_split_unquoted_and_ordered_as_in_cc_library(
    with_bazel, cuda_13, flavour
):
    ws = with_bazel(flavour)
    ws.write({"BUILD": BUILD, "own.bzl": OWN, "main.c": MAIN})
    ws.write({"forced.h": "#define FORCED 5\n"} | {f"says.{e}": SOURCE for e in ENDINGS})
    ws.offer("none")
    ws.bzconf("--cuda-path", cuda_13, "--hip-path=/usr", "--cpu=baseline")
    ws.bazel("build", "//:all", "--copt=-UOVERRIDDEN", "--copt=-DOVERRIDDEN=6")
    said = {ending: ws.run(f"bazel-bin/with_{ending}").stdout for ending in ENDINGS}
    assert said == dict.fromkeys(ENDINGS, SAID)
    assert "which is 2 words" in ws.bazel("build", "//:two_words", code=1).stderr
    ws.append("BUILD", 'cuda_binary(name = "lost", srcs = ["says.cu"], cxxopts = ["-DA"])\n')
    assert "would reach no source" in ws.bazel("build", "//:lost", code=1).stderr
