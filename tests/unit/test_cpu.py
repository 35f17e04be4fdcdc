import pytest
from hypothesis import given
from hypothesis import strategies as st

from bzconf.machine import cpu_detection as cpu
from bzconf.machine.cpu import X86_FEATURES, settings_of
from bzconf.machine.host import Host
from machines import X86, cpuinfo

pytestmark = pytest.mark.quick

APPLE_SILICON = """hw.optional.arm.FEAT_LSE: 1
hw.optional.arm.FEAT_BF16: 0
hw.optional.neon: 1
hw.optional.arm64: 1
machdep.cpu.brand_string: Apple M1
"""
INTEL_MAC = """machdep.cpu.brand_string: Intel Core i7
machdep.cpu.features: FPU SSE2 SSE3 SSSE3 FMA CX16 SSE4.1 SSE4.2 MOVBE POPCNT XSAVE AVX1.0 F16C
machdep.cpu.leaf7_features: BMI1 AVX2 BMI2
machdep.cpu.extfeatures: EM64T LAHF LZCNT
"""


@pytest.mark.parametrize(
    ("text", "family", "level", "settings"),
    [
        (cpuinfo("core2"), "x86_64", "baseline", ""),
        (cpuinfo("pentium"), "x86_64", "x86-64-v2", "sse4_2"),
        (cpuinfo("ivybridge"), "x86_64", "avx", "sse4_2 avx"),
        (cpuinfo("masked"), "x86_64", "avx", "sse4_2 avx fma"),
        (cpuinfo("skylake"), "x86_64", "avx512", "sse4_2 avx avx2 fma avx512"),
        (cpuinfo("skylake", "haswell"), "x86_64", "avx2", "sse4_2 avx avx2 fma"),
        (
            cpuinfo("haswell").replace(" xsave ", "\n  xsave "),
            "x86_64",
            "avx2",
            "sse4_2 avx avx2 fma",
        ),
        (f"Architecture: x86_64\n  Flags:   {X86['ivybridge']}\n", "x86_64", "avx", "sse4_2 avx"),
        (cpuinfo("a72"), "aarch64", "baseline", "neon"),
        (cpuinfo("v1"), "aarch64", "armv8.2-a", "neon dotprod fp16 bf16 i8mm sve"),
        (cpuinfo("graviton3", "n1"), "aarch64", "armv8.2-a", "neon dotprod fp16"),
        (cpuinfo("graviton4"), "aarch64", "armv9-a", "neon dotprod fp16 bf16 i8mm sve sve2"),
        (cpuinfo("sve2-alone"), "aarch64", "armv8.4-a", "neon dotprod fp16 bf16 i8mm"),
        (cpuinfo("rv64gcv"), "riscv64", "baseline", "rvv"),
        (cpuinfo("rv64gcv", "rv64gc"), "riscv64", "baseline", ""),
        (cpuinfo("draft-v"), "riscv64", "baseline", ""),
        ("isa : rv64i2p1_m2p0_a2p1_f2p2_d2p2_c2p0_v1p0_zicsr2p0\n", "riscv64", "baseline", "rvv"),
        ("processor : 0\ncpu : POWER9, altivec supported\n", "ppc64le", "baseline", ""),
        (APPLE_SILICON, "aarch64", "baseline", "neon"),
        (INTEL_MAC, "x86_64", "avx2", "sse4_2 avx avx2 fma"),
    ],
)
def test_a_cpu_is_judged_by_the_features_of_all_its_cores(text, family, level, settings):
    found = cpu.parse(text)
    assert (found.family, found.level.name) == (family, level)
    assert settings_of(found.usable) == settings.split()


def test_macos_is_asked_through_sysctl(ws):
    ws.script("usr/sbin/sysctl", f"echo '{APPLE_SILICON}'")
    found = cpu.detect(Host(ws.env, root=ws.bin, system="macos"))
    assert (found.model, found.features) == ("Apple M1", {"asimd", "atomics"})


@given(st.lists(st.sets(st.sampled_from(list(X86_FEATURES)), max_size=4), min_size=1, max_size=4))
def test_a_feature_is_usable_if_every_core_has_it_and_all_that_it_needs(masked):
    cores = [set(X86_FEATURES) - lacking for lacking in masked]
    usable = cpu.parse("".join(f"flags : sse2 {' '.join(core)}\n\n" for core in cores)).usable
    common = set.intersection(*cores)

    def is_usable(name):
        return name in common and all(map(is_usable, X86_FEATURES[name].needs.split()))

    assert usable and usable == set(filter(is_usable, X86_FEATURES))


@given(
    st.lists(
        st.sampled_from(
            ["flags", "cpu", "Features", ":", "\n", " ", "POWER", "9", "avx", "isa:rv64"]
        )
        | st.text()
    )
)
def test_any_text_describes_a_known_family_or_nothing(pieces):
    found = cpu.parse("".join(pieces))
    assert found is None or found.family in ("x86_64", "aarch64", "ppc64le", "riscv64")
