"""Cross builds for the levels of Arm and RISC-V, whose programs run under qemu."""

import pytest

from machines import describe

MACROS = {
    "dotprod": "__ARM_FEATURE_DOTPROD",
    "fp16": "__ARM_FEATURE_FP16_VECTOR_ARITHMETIC",
    "bf16": "__ARM_FEATURE_BF16_VECTOR_ARITHMETIC",
    "i8mm": "__ARM_FEATURE_MATMUL_INT8",
    "sve": "__ARM_FEATURE_SVE",
    "sve2": "__ARM_FEATURE_SVE2",
    "riscv64": "__riscv",
    "rvv": "__riscv_v",
}
FILES = {
    "BUILD": """
load("@rules_cc//cc:defs.bzl", "cc_binary")
cc_binary(name = "probe", srcs = ["probe.c"], copts = ["-O3"], deps = ["//third_party/bzconf/cc:config_h"])
genrule(name = "tool", outs = ["tool.txt"], tools = [":probe"], cmd = "$(location :probe) > $@")
""",
    "probe.c": '#include <stdio.h>\n#include "bzconf/config.h"\n'
    + "#ifdef __riscv\n#define BZCONF_RISCV64\n#endif\n"
    + "".join(
        f"#if defined({macro}) != defined(BZCONF_{name.upper()})\n#error {name}\n#endif\n"
        for name, macro in MACROS.items()
    )
    + """
signed char bytes[256];
int total;
int main(int count, char** words) {
  int sum = 0;
  for (int i = 0; i < 256 * count; ++i) sum += bytes[i] * bytes[i];
  __atomic_fetch_add(&total, sum, __ATOMIC_SEQ_CST);
"""
    + "".join(f'#ifdef {macro}\nputs("{name}");\n#endif\n' for name, macro in MACROS.items())
    + "return total; }\n",
}


@pytest.fixture
def probe(bws):
    bws.write(FILES)
    bws.offer("baseline")
    bws.env["BZCONF_CUDA"] = "0"
    return bws


def emulate(ws, family, cpu, code=0):
    qemu = (f"qemu-{family}", "-L", f"/usr/{family}-linux-gnu", "-cpu", cpu)
    return ws.run(*qemu, "bazel-bin/probe", code=code).stdout.split()


def test_an_arm_fleet_gets_all_that_it_has_and_audit_agrees_with_qemu(probe):
    for name, cpu, settings in (
        ("n1", "neoverse-n1", "dotprod fp16"),
        ("graviton4", "max", "dotprod fp16 bf16 i8mm sve sve2"),
    ):
        node = describe(probe, name)
        plan = probe.plan("--machine", node)
        probe.bazel("build", "//:probe", "//:tool")
        assert emulate(probe, "aarch64", cpu) == plan["cpu"]["features"][1:] == settings.split()
        assert probe.read("bazel-bin/tool.txt") == ""
        probe.bzconf("audit", "bazel-bin/probe", "--strict", "--machine", node)
        emulate(probe, "aarch64", "cortex-a72", code=-4)  # SIGILL
        probe.bzconf("audit", "bazel-bin/probe", "--machine", describe(probe, "a72"), code=3)
    probe.bazel("build", "//:probe", "--config=baseline")
    assert emulate(probe, "aarch64", "cortex-a72") == []


def test_risc_v_is_cross_built_with_vectors_only_where_they_are_asked_for(probe):
    probe.write(
        {
            "rv/BUILD": 'genrule(name = "rv", outs = ["o"], cmd = select({"//third_party/bzconf:riscv64": ">$@"}))'
        }
    )
    assert "riscv64" in probe.plan("--cpu=riscv64")["settings"]
    probe.bazel("build", "//:probe", "//:tool", "//rv")
    assert emulate(probe, "riscv64", "sifive-u54") == ["riscv64"]
    node = describe(probe, "rv64gcv")
    probe.bzconf("audit", "bazel-bin/probe", "--machine", node)
    assert probe.plan("--cpu=auto", "--machine", node)["cpu"]["flags"] == ["-march=rv64gcv"]
    probe.bazel("build", "//:probe")
    assert emulate(probe, "riscv64", "rv64,v=true") == ["riscv64", "rvv"]


def test_a_projects_own_names_shadow_the_newer_settings(probe):
    options = (
        "{fp16: {type: bool}, bf16: {choices: [fast, exact]}, half: {default: true, when: fp16}}"
    )
    probe.append("bzconf.yaml", f"options: {options}\n")
    plan = probe.plan("--cpu=armv8.2-a+fp16+bf16+dotprod")
    assert not {"fp16", "half"} & set(plan["settings"]) and "dotprod" in plan["settings"]
    probe.bazel("build", "//third_party/bzconf/cc:_config_h")
    header = probe.read("bazel-bin/third_party/bzconf/cc/include/bzconf/config.h").splitlines()
    expected = ['#define BZCONF_BF16 "fast"', "#define BZCONF_BF16_FAST 1"]
    assert [line for line in header if "16" in line] == expected


def test_native_says_what_it_tunes_for(cpu_ws):
    cpu_ws.offer("none")
    said = cpu_ws.bzconf("--cpu=native", "--machine", describe(cpu_ws, "n1")).stdout
    assert "tuned for neoverse-n1" in said
    assert "--copt=-mtune=neoverse-n1" in cpu_ws.read(".bzconf/bazelrc")
    said = cpu_ws.bzconf("--machine", describe(cpu_ws, "a64fx")).stdout
    assert "tuned for no CPU in particular: bzconf does not recognise the CPU" in " ".join(
        said.split()
    )
