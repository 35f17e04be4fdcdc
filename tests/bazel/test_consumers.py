"""A library that uses bzconf, built where bzconf has never run."""

import libraries
from devenv import projects
from libraries import RULES, depend_on, library, macros

QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu")


def count(ws, *flags, qemu=()):
    """What examples/consumer prints."""
    ws.bazel("build", "//...", *flags)
    lines = ws.run(*qemu, "bazel-bin/count").stdout.splitlines()
    said = dict(line.split(": ") for line in lines)
    assert (said["total"], said["checksum"]) == ("477", "cbf43926")
    assert said["counter in the library"] == said["counter in the consumer"]
    return said | {"counter": said["counter in the library"]}


def add_cross_toolchain(ws):
    files = projects.toolchain("aarch64-linux-gnu-gcc")
    arm = '["@platforms//cpu:aarch64", "@platforms//os:linux"]'
    build = files["toolchain/BUILD"].replace("/usr/bin/", "/usr/bin/aarch64-linux-gnu-")
    build = build.replace(
        'toolchain = ":cc",', f'toolchain = ":cc", target_compatible_with = {arm},'
    )
    platform = f'platform(name = "arm", constraint_values = {arm})\n'
    ws.write(files | {"toolchain/BUILD": build + platform})
    (ws.root / "toolchain/cc.sh").chmod(0o755)
    return "--extra_toolchains=//toolchain", "--platforms=//toolchain:arm"


def test_the_example_builds_for_a_consumer_that_has_no_bzconf_and_no_python(bws):
    libraries.add_examples(bws)
    (bws.root / "bzconf.yaml").unlink()
    for name in ("bzconf", "python", "python3"):
        bws.script(name, "exit 127")
    said = count(bws)
    assert (said["counter"], said["zlib"], said["long"], said["cpuid"]) == (
        "72",
        "small",
        "8",
        "yes",
    )
    assert said["page"].isdecimal() and not said.keys() & {"avx2", "cuda"}

    assert "nobody has looked" in bws.bazel("build", "@tally//:gpu_sum", code=1).stderr

    said = count(bws, "--@tally//third_party/bzconf/flags:logging=false", "--copt=-mavx2")
    assert (said["counter"], said["avx2"]) == ("4", "yes")

    said = count(bws, *add_cross_toolchain(bws), qemu=(*QEMU, "max"))
    assert (said["kernel"], said["long"]) == ("sve", "8") and "cpuid" not in said


def test_the_example_gets_the_gpu_libraries_and_configs_of_a_consumer_that_lists_it(bws, cuda_13):
    libraries.add_examples(bws)
    bws.offer("nocuda", "baseline")
    plan = bws.plan("--cuda-path", cuda_13, "--cuda-archs=8.0", "--cpu=avx2")
    assert plan["modules"]["tally"]["checks"]["size_of_long"] == 8
    said = count(bws)
    assert (said["counter"], said["cuda"], said["avx2"]) == ("4", "yes", "yes")
    assert said["zlib"] == plan["modules"]["tally"]["dependencies"]["zlib"]["version"]
    assert b"sm_80" in (bws.root / "bazel-bin/count").read_bytes()
    switched = macros(bws, "@tally", "--config=nocuda", "--config=baseline")
    assert not switched.keys() & {"TALLY_CUDA", "TALLY_AVX2"}

    # This machine has no zlib for Arm.
    bws.offer("none")
    summary = bws.bzconf("--fresh", "--no-cuda", "--cpu=aarch64", "--set=tally.logging=yes").stdout
    assert "built from source, and was not proved" in " ".join(summary.split())
    said = count(bws, qemu=(*QEMU, "cortex-a72"))
    assert (said["counter"], said["zlib"], said["kernel"]) == ("72", "small", "baseline")
    assert "cpuid" not in said


CHECKS = r"""
options: {fast: {default: false}}
checks:
  header: {header: sys/mman.h}
  no_header: {header: no/such.h}
  function: {header: unistd.h, symbol: getpagesize, language: c}
  constant: {header: stdio.h, symbol: EOF}
  overloaded: {header: cmath, symbol: "std::abs"}
  undeclared: {symbol: getpid}
  unlinked: {compiles: "int nowhere(void);", symbol: nowhere}
  text: {compiles: "static_assert(sizeof(\"é'$`%s{}\\\\\") == 11, \"\");"}
  only_c: {compiles: "int class;", language: c}
  not_cxx: {compiles: "int class;"}
  flag: {flag: -Wshadow}
  no_flag: {flag: -Wno-such-thing}
  follows_copt: {compiles: "int x = FROM_COPT;"}
  size: {sizeof: "struct { char c[1234]; }", language: c}
  size_in_header: {sizeof: struct timespec, header: time.h}
  size_by_cpu: {sizeof: "char[__BIGGEST_ALIGNMENT__]"}
  no_size: {sizeof: no_such_t}
  after_yes: {header: stdio.h, when: header}
  after_no: {header: no/such.h, when: no_header, required: true}
  after_option: {header: stdio.h, when: fast}
  after_cpu: {header: stdio.h, when: avx2}
  after_clang: {header: stdio.h, when: clang}
  of_fallback: {header: ring.h, symbol: ring, when: have_ring, language: c}
  not_of_fallback: {header: ring.h, symbol: unwritten, when: have_ring, language: c}
dependencies:
  ring: {fallback: "@ring"}
"""
PASSING = """header function constant overloaded undeclared text only_c flag follows_copt after_yes
    after_cpu of_fallback have_ring sse4_2 avx avx2 fma"""
RING = {
    "BUILD": RULES + 'cc_library(name = "ring", srcs = ["ring.c"], hdrs = ["ring.h"], '
    'includes = ["."], visibility = ["//visibility:public"])',
    "ring.h": "int ring(void);\nint unwritten(void);\n",
    "ring.c": "int ring(void) { return 1; }\n",
}


def test_the_build_gives_each_check_the_answer_that_bzconf_gives(bws):
    library(bws, "ring", files=RING)
    library(bws, "lib", CHECKS, deps=libraries.bazel_dep("ring"))
    depend_on(bws, "lib")
    libraries.override(bws, "ring")
    bws.append(".bazelrc", "build --copt=-DFROM_COPT=1 --copt=-Wall --copt=-Werror\n")
    wanted = {f"LIB_{name.upper()}": "1" for name in PASSING.split()}
    wanted |= {"LIB_SIZE": "1234", "LIB_SIZE_IN_HEADER": "16", "LIB_SIZE_BY_CPU": "32"}
    assert macros(bws, "@lib", "--copt=-march=haswell") == wanted

    bws.write({"bzconf.yaml": "uses: []\nmodules: [lib]\ndefaults: {offer: [baseline]}\n"})
    found = bws.plan("--cpu=avx2")["modules"]["lib"]
    assert (found["checks"]["size"], found["checks"]["of_fallback"]) == (1234, None)
    assert found["dependencies"]["ring"] == {"found": True, "version": None, "via": "fallback"}
    assert macros(bws, "@lib") == wanted
    assert macros(bws, "@lib", "--config=baseline")["LIB_SIZE_BY_CPU"] == "16"


STRICT = """
options: {sdk: {type: string, required: true}, strict: {default: false}}
checks:
  have_mman: {header: sys/mman.h}
  have_moon: {header: moon.h, required: true, when: strict, help: install the moon.}
dependencies: {zlib: , maybe: {required: false}}
"""
USES = RULES + "".join(
    f'cc_library(name = "{name}", deps = ["//third_party/bzconf/deps:{name}"])\n'
    for name in ("zlib", "maybe")
)
SELECTS = """genrule(name = "mman", outs = ["mman.txt"], cmd = select({
    "//third_party/bzconf:have_mman": "false", "//conditions:default": "touch $@"}))
genrule(name = "sdk", outs = ["sdk.txt"], cmd = select({"//third_party/bzconf:sdk": "touch $@"}))
"""


def test_what_a_consumer_cannot_be_given_is_said_with_its_cause_and_its_fix(bws):
    library(bws, "lib", STRICT, files={"BUILD": USES + SELECTS})
    depend_on(bws, "lib")
    flags = "--@lib//third_party/bzconf/flags"
    said = bws.bazel("build", "--keep_going", "@lib//:all", code=1).stderr
    assert "The module lib requires the dependency zlib, which has no fallback" in said
    assert "list lib under `modules`" in said and f"pass {flags}:sdk=VALUE" in said
    assert "nobody has looked for that" in said and "only the build can answer" in said

    bws.bazel("build", "@lib//:sdk", f"{flags}:sdk=x")
    header = "@lib//third_party/bzconf/cc:_config_h"
    said = bws.bazel("build", header, f"{flags}:strict", code=1).stderr
    assert "required check have_moon of the module lib fails" in said
    assert "Fix: install the moon." in said and "moon.h: No such file" in said

    # A toolchain that builds nothing must not make every check false.
    said = bws.bazel(
        "build",
        "@lib//third_party/bzconf/checks:have_moon",
        f"{flags}:strict",
        "--copt=--no-such-flag",
        code=1,
    ).stderr
    assert "cannot build an empty program" in said
