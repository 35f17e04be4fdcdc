"""select() and the compiler's own macros agree, in target builds and in tool builds."""

import itertools

import pytest

from machines import describe
from sampling import beyond_ci

MACROS = {
    "sse4_2": "__SSE4_2__",
    "avx": "__AVX__",
    "avx2": "__AVX2__",
    "fma": "__FMA__",
    "avx512": "__AVX512F__",
}
LEVELS = {
    "baseline": [],
    "avx": ["sse4_2", "avx"],
    "avx_linux": ["sse4_2", "avx"],
    "avx2": ["sse4_2", "avx", "avx2", "fma"],
    "avx512": list(MACROS),
}
SELECTS = " + ".join(
    f'select({{"//third_party/bzconf:{s}": ["HAS_{s}=1"], "//conditions:default": ["HAS_{s}=0"]}})'
    for s in MACROS
)
FILES = {
    "BUILD": f"""
load("@rules_cc//cc:defs.bzl", "cc_binary")
cc_binary(name = "probe", srcs = ["probe.c"], local_defines = {SELECTS})
genrule(name = "tool", outs = ["tool.txt"], tools = [":probe"], cmd = "$(location :probe) > $@")
""",
    "probe.c": "".join(
        f"#if defined({macro}) != HAS_{s}\n#error select() and {macro} disagree\n#endif\n"
        for s, macro in MACROS.items()
    )
    + 'int puts(const char*);\nint main(void) { puts("<<"\n'
    + "".join(f'#ifdef {macro}\n" {s}"\n#endif\n' for s, macro in MACROS.items())
    + '#ifdef __AES__\n" aes"\n#endif\n" >>"); return 0; }\n',
}


def built_with(ws, *configs):
    """The features of the target build. It is read, not run: this CPU may lack them."""
    ws.bazel("build", "//:probe", "//:tool", *(f"--config={name}" for name in configs))
    assert ws.read("bazel-bin/tool.txt") == "<< >>\n"
    binary = (ws.root / "bazel-bin/probe").read_bytes()
    return binary.partition(b"<< ")[2].partition(b">>")[0].decode().split()


def expected(ws):
    cpu = ws.plan("detect")["cpu"]
    return {**LEVELS, "native": cpu["features"] + ["aes"] * ("aes" in cpu["flags"])}


def test_the_last_of_any_two_cpu_configs_wins(bws):
    bws.write(FILES)
    bws.bzconf("--no-cuda")
    features = expected(bws)
    for name in features:
        assert built_with(bws, name) == features[name], name
    for first, last in itertools.permutations(features, 2):
        assert built_with(bws, first, last) == features[last], (first, last)


@pytest.mark.parametrize("flavour", [beyond_ci("6"), beyond_ci("7-workspace"), "7"])
def test_native_is_written_in_full_and_configs_undo_it(with_bazel, flavour):
    ws = with_bazel(flavour)
    ws.write(FILES)
    ws.bzconf("--no-cuda", "--cpu", "native")
    features = expected(ws)
    assert "=native" not in ws.read(".bzconf/bazelrc")
    assert built_with(ws) == features["native"]
    for configs in (["baseline"], ["avx512", "avx"], ["baseline", "avx512"], ["clang", "avx2"]):
        assert built_with(ws, *configs) == features[configs[-1]], configs


def test_a_named_cpu_sets_the_settings_that_its_macros_imply(bws):
    bws.write(FILES)
    bws.bzconf("--no-cuda", "--cpu", "piledriver")
    assert built_with(bws) == ["sse4_2", "avx", "fma", "aes"]
    assert built_with(bws, "baseline") == []


def test_a_level_takes_extensions_and_a_config_takes_them_away(bws):
    bws.write(FILES)
    bws.offer("avx2")
    bws.bzconf("--no-cuda", "--cpu", "avx2+aes+pclmul")
    assert built_with(bws) == [*LEVELS["avx2"], "aes"]
    assert built_with(bws, "avx2") == LEVELS["avx2"]


@pytest.mark.parametrize(
    ("config", "cpu", "kernel"), [("avx", "SandyBridge", "avx"), ("baseline", "qemu64", "scalar")]
)
def test_binaries_run_on_the_oldest_cpu_of_their_level(bws, config, cpu, kernel):
    bws.add_examples()
    bws.bzconf("--no-cuda")
    bws.bazel("build", "//examples/simd:sum", f"--config={config}", "--config=opt")
    ran = bws.run("qemu-x86_64", "-cpu", cpu, "bazel-bin/examples/simd/sum")
    assert ran.stdout == f"{kernel} kernel: sum 2080\n"


def test_a_fleet_build_runs_on_its_oldest_machine_and_audit_agrees(bws):
    bws.add_examples()
    haswell, ivy = describe(bws, "haswell"), describe(bws, "ivybridge")
    binary = "bazel-bin/examples/simd/sum"
    bws.bzconf("--no-cuda", "--machine", haswell, "--machine", ivy)
    bws.bazel("build", "//examples/simd:sum")
    assert bws.run("qemu-x86_64", "-cpu", "IvyBridge", binary).stdout.startswith("avx kernel")
    bws.bzconf("audit", binary, "--machine", haswell, "--machine", ivy)

    bws.bazel("build", "//examples/simd:sum", "--config=avx2")
    bws.bzconf("audit", binary, "--machine", haswell)
    verdict = bws.bzconf("audit", binary, "--machine", ivy, code=3).stdout
    assert "avx2" in verdict and "Sum(int const*" in verdict
    bws.run("qemu-x86_64", "-cpu", "IvyBridge", binary, code=-4)  # SIGILL


@pytest.mark.parametrize(
    ("flavour", "cc"), [("6", "gcc"), beyond_ci("7", "gcc"), ("7", "clang-19")]
)
def test_a_cross_build_takes_the_neon_branch_and_its_tools_run_here(with_bazel, flavour, cc):
    ws = with_bazel(flavour)
    ws.add_examples()
    ws.write(FILES)
    plan = ws.plan("--no-cuda", "--cc", cc, "--machine", describe(ws, "a72"))
    assert plan["cpu"]["llvm"] == {
        "triple": "aarch64-unknown-linux-gnu",
        "cpu": "generic",
        "features": "+neon",
    }
    ws.bazel("build", "//...")
    ran = ws.run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "bazel-bin/examples/simd/sum")
    assert ran.stdout == "neon kernel: sum 2080\n"
    assert ws.read("bazel-bin/tool.txt") == "<< >>\n"
