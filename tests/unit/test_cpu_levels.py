"""Levels with extensions, the levels of Arm and RISC-V, and what `native` tunes for."""

import dataclasses
import re
import subprocess
from pathlib import Path

import pytest

from bzconf.base.errors import Impossible, Malformed
from bzconf.base.triple import Triple
from bzconf.base.version import Version
from bzconf.features.cpu import names, spelling, tuning
from bzconf.features.cpu import target as targets
from bzconf.machine import cpu_levels
from bzconf.machine.cpu import SETTINGS, X86_FEATURES, macros_of, settings_for, settings_of
from bzconf.machine.cpu_detection import parse
from bzconf.machine.machine import Machine
from devenv import dispatch_tables as dispatch
from machines import cpuinfo
from planning import request_for

REQUEST = request_for()


def machine(text):
    return Machine("m", "linux", parse(text))


def target(word, *cpus):
    request = request_for(cpu=names.canonical(word)) if word else REQUEST
    fleet = tuple(machine(cpuinfo(cpu)) for cpu in cpus)
    return targets.choose(dataclasses.replace(request, fleet=fleet))


def compiler_for(family, name):
    if name == "gcc":
        return REQUEST.compilers.named("gcc" if family == "x86_64" else f"{family}-linux-gnu-gcc")
    return REQUEST.compilers.at(REQUEST.compilers.named(name).path, Triple.of(family))


def announced(compiler, flags):
    """The features whose macros the compiler defines."""
    command = [compiler.path, *compiler.own_flags, *flags, "-dM", "-E", "-xc", "/dev/null"]
    macros = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    family = compiler.triple.family
    return frozenset(name for name, macro in macros_of(family).items() if macro in macros)


@pytest.mark.parametrize(
    ("cpus", "name"),
    [
        ("a72", "baseline"),
        ("n1", "armv8.2-a+fp16+dotprod"),
        ("graviton3", "armv8.4-a+bf16+i8mm+sve"),
        ("graviton4", "armv9-a+bf16+i8mm"),
        ("graviton4 graviton3", "armv8.4-a+bf16+i8mm+sve"),
        ("graviton4 a64fx", "armv8.2-a+sve"),
        ("n1 a64fx", "armv8.2-a+fp16"),
        ("graviton4 a72", "baseline"),
        ("rv64gcv", "baseline+v"),
        ("rv64gcv rv64gc", "baseline"),
    ],
)
@pytest.mark.quick
def test_a_fleet_gets_its_common_level_and_settings_under_a_name_that_cpu_takes(cpus, name):
    automatic = target("", *cpus.split())
    assert automatic.name == name
    assert target(name, *cpus.split()).features == automatic.features


@pytest.mark.parametrize("cc", ["gcc", "clang-14", "clang-19"])
@pytest.mark.parametrize("family", ["aarch64", "riscv64"])
def test_each_setting_matches_exactly_when_the_compiler_gets_its_feature(family, cc):
    compiler = compiler_for(family, cc)
    words = [word for word in cpu_levels.levels(family) if word != "baseline"]
    words += [f"{family}+{word}" for word in ("crc+aes", "i8mm+sve") if family == "aarch64"]
    words += ["riscv64", "riscv64+zbb+v+zba"] if family == "riscv64" else []
    seen = set()
    for word in words:
        spelled = spelling.spell(target(word), compiler)
        got = announced(compiler, spelled.flags)
        assert settings_of(got) == settings_of(spelled.target.features), word
        assert got <= spelled.target.features, word
        seen.update(settings_of(got))
    assert seen >= set(settings_for(family))


@pytest.mark.parametrize("cc", ["gcc", "clang-14"])
@pytest.mark.parametrize(
    ("word", "further"),
    [
        ("avx2+aes+pclmul", "aes pclmulqdq"),
        ("x86-64-v2+PCLMULQDQ", "pclmulqdq"),
        ("haswell+aes", "aes"),
        ("avx2+vaes", "aes vaes"),
        ("avx512+avx512_vnni", "avx512_vnni"),
    ],
)
def test_extensions_add_to_a_level_themselves_and_what_they_need(cc, word, further):
    compiler = REQUEST.compilers.named(cc)
    plain, extended = (
        announced(compiler, spelling.spell(target(text), compiler).flags)
        for text in (word.partition("+")[0], word)
    )
    assert extended == plain | set(further.split()) == target(word).features


@pytest.mark.parametrize(
    ("word", "cpus", "error", "words"),
    [
        ("avx2+aez", "", Malformed, "'aez' is not an extension of x86_64. did you mean aes?"),
        ("avx2+sve", "", Malformed, "not an extension of x86_64"),
        ("avx2+", "", Malformed, "'' is not an extension"),
        ("baseline+sve", "haswell", Malformed, "not an extension of x86_64"),
        ("native+aes", "", Malformed, "takes no extensions"),
        ("fastest", "", Malformed, "use one of auto, native, baseline, x86-64-v2, avx, avx2"),
        ("a64", "", Malformed, "use one of auto"),
        ("haswel", "", Malformed, "did you mean haswell?"),
        ("armv8.3-a", "", Malformed, "did you mean armv8"),
        ("avx2+sha", "haswell", Impossible, "it lacks sha"),
        ("armv9-a", "graviton3", Impossible, "which gives armv8.4-a+bf16+i8mm+sve"),
        ("rvv", "draft-v", Impossible, "it lacks v"),
        ("", "no-floats", Impossible, "lacks d, f, so it is below RV64GC"),
    ],
)
@pytest.mark.quick
def test_a_level_that_is_wrong_or_too_high_is_refused(word, cpus, error, words):
    with pytest.raises(error) as caught:
        target(word, *cpus.split())
    assert words in f"{caught.value.cause} {caught.value.fix}"


def test_an_old_compiler_lowers_an_automatic_level_but_never_a_stated_one():
    old = dataclasses.replace(compiler_for("aarch64", "gcc"), version=Version((9, 4)))
    assert spelling.spell(target("", "graviton4"), old).target.name == "armv8.4-a+sve"
    assert spelling.spell(target("armv9-a"), old).flags[0].startswith("-march=armv9-a+")
    assert (
        "-mavxifma" in spelling.spell(target("avx2+avxifma"), compiler_for("x86_64", "gcc")).flags
    )


@pytest.mark.quick
def test_msvc_refuses_an_extension():
    msvc = dataclasses.replace(compiler_for("x86_64", "gcc"), family="msvc", cl=True)
    with pytest.raises(Impossible, match="cannot turn aes on"):
        spelling.spell(target("avx2+aes"), msvc)


def x86(vendor, name):
    return f"vendor_id : {vendor}\nflags : sse2 {' '.join(names.features(name))}\n"


@pytest.mark.parametrize(
    ("described", "name", "problem"),
    [
        ([x86("AuthenticAMD", "zen2")], "znver2", ""),
        ([x86("GenuineIntel", "cascadelake")], "cascadelake", ""),
        ([x86("AuthenticAMD", "zen4")], "znver3", "does not know zen4"),
        ([x86("Nobody", "zen2")], None, "does not recognise the CPU"),
        ([cpuinfo("graviton3")], "neoverse-v1", ""),
        ([cpuinfo("graviton3"), cpuinfo("n1")], None, "different CPUs"),
        ([cpuinfo("graviton3", "n1")], None, "does not recognise the CPU"),
    ],
)
def test_native_tunes_for_the_cpu_or_says_why_not(described, name, problem):
    fleet = [machine(text) for text in described]
    family = fleet[0].cpu.family
    compiler = (
        REQUEST.compilers.named("gcc-11") if family == "x86_64" else compiler_for(family, "gcc")
    )
    chosen = tuning.choose(fleet, compiler, [], is_local=False)
    assert (
        chosen.name == name and problem in chosen.problem and bool(problem) == bool(chosen.problem)
    )
    if name:
        assert announced(compiler, [f"-mtune={name}"]) == announced(compiler, [])


def test_the_dispatcher_reads_the_bits_that_gcc_and_linux_define(gcc_14):
    folder = subprocess.check_output([gcc_14, "-print-file-name=include"], text=True).strip()
    cpuid = dict(re.findall(r"bit_(\w+)\s+\(1u? << (\d+)\)", Path(folder, "cpuid.h").read_text()))
    cpuid = {name.lower().replace("_", ""): int(bit) for name, bit in cpuid.items()}
    cpuid |= {"cx16": cpuid["cmpxchg16b"], "sahf": cpuid["lahflm"]}
    tables = dispatch.tables()
    assert {f.option: f.place[-1] for f in tables["x86_64"].features} == {
        f.option: cpuid[re.sub("[.-]", "", f.option)] for f in X86_FEATURES.values()
    }
    header = Path("/usr/aarch64-linux-gnu/include/asm/hwcap.h").read_text()
    found = re.findall(r"HWCAP(2?)_(\w+)\s+\(1 << (\d+)\)", header)
    hwcap = {name.lower(): int(bit) + 32 * bool(second) for second, name, bit in found}
    assert dispatch.HWCAP.items() <= hwcap.items()
    for family, table in tables.items():
        checked = {feature.name for feature in table.features}
        assert len(checked) <= 64  # A set of them is one word in the dispatcher.
        assert checked >= set().union(*table.levels.values(), *table.extensions.values())
        assert checked >= set().union(*(SETTINGS[name] for name in settings_for(family)))
