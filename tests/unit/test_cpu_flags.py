"""Each spelling of a CPU, held against what a real compiler makes of it."""

import dataclasses
import subprocess

import archspec.cpu
import pytest

from bzconf.base.errors import Impossible
from bzconf.features.cpu import assertions, names, spelling
from bzconf.features.cpu import target as targets
from bzconf.machine.cpu import X86_FEATURES, macros_of
from bzconf.machine.cpu_detection import parse
from bzconf.machine.machine import Machine
from machines import X86, cpuinfo
from planning import compiles, request_for

REQUEST = request_for()


def target(word, *described):
    fleet = tuple(Machine("m", "linux", parse(text)) for text in described)
    return targets.choose(dataclasses.replace(request_for(cpu=word), fleet=fleet))


def proved(chosen, compiler):
    spelled = spelling.spell(chosen, compiler)
    verdict = compiles(
        REQUEST, compiler, spelled.flags, assertions.of_target(spelled.target, compiler)
    )
    assert verdict.ok, (chosen.name, spelled.flags, verdict.message)
    return spelled.flags


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("gcc-11", "x86_64"),
        ("clang-14", "x86_64"),
        ("clang-19", "x86_64"),
        ("aarch64-linux-gnu-gcc", "aarch64"),
    ],
)
def test_every_named_cpu_compiles_with_the_macros_that_its_settings_promise(name, family):
    compiler = REQUEST.compilers.named(name)
    words = [n for n, known in archspec.cpu.TARGETS.items() if known.family.name == family]
    assert len(words) > 15
    for word in words:
        assert proved(target(names.canonical(word)), compiler)


def turned_on(compiler, flags):
    """The x86 extensions that the compiler's own macros announce."""
    command = [compiler.path, *flags, "-dM", "-E", "-xc", "/dev/null"]
    macros = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    defined = macros.replace("__AMXT", "__AMX_T").replace("__AMXI", "__AMX_I")  # In clang 14.
    defined = defined.replace("__AMXB", "__AMX_B").split()
    return {name for name, macro in macros_of("x86_64").items() if macro in defined}


def test_a_named_cpu_needs_exactly_what_the_compiler_turns_on(gcc_14):
    compiler = REQUEST.compilers.named(str(gcc_14))
    words = [n for n, known in archspec.cpu.TARGETS.items() if known.family.name == "x86_64"]
    for word in words:
        spelled = spelling.spell(target(names.canonical(word)), compiler)
        assert turned_on(compiler, spelled.flags) == spelled.target.features, word


@pytest.mark.parametrize(
    ("word", "masked"),
    [("mic_knl", "avx512er"), ("znver3", "sha_ni"), ("sapphirerapids", "avx512_fp16")],
)
@pytest.mark.quick
def test_a_named_cpu_is_refused_for_a_machine_that_lacks_one_of_its_extensions(word, masked):
    flags = " ".join(name for name in X86_FEATURES if name != masked)
    with pytest.raises(Impossible, match=f"it lacks {X86_FEATURES[masked].option}"):
        target(word, f"flags : sse2 {flags}\n")


@pytest.mark.quick
def test_a_haswell_without_aes_runs_haswell_code():
    assert target("haswell", cpuinfo("haswell").replace(" aes ", " ")).level.name == "avx2"


def test_a_cpu_that_is_newer_than_the_compiler_is_written_in_full():
    assert proved(target("znver3"), REQUEST.compilers.named("gcc-11")) == ("-march=znver3",)
    flags = proved(target("zen4"), REQUEST.compilers.named("gcc-11"))
    assert flags[0] == "-march=x86-64-v4" and "-mavx512vnni" in flags


@pytest.mark.quick
def test_native_leaves_out_what_a_hypervisor_has_made_unusable():
    flags = proved(target("native", cpuinfo("masked")), REQUEST.compilers.named("gcc"))
    assert "-mfma" in flags and not [flag for flag in flags if "avx2" in flag or "avx512" in flag]


@pytest.mark.parametrize("name", ["gcc-11", "gcc-12", "clang-14", "clang-19"])
def test_native_is_the_nearest_name_with_exactly_the_machines_features(name):
    compiler = REQUEST.compilers.named(name)
    described = [cpuinfo(cpu) for cpu in X86]
    described += [f"flags : sse2 {' '.join(names.features(cpu))}\n" for cpu in names.x86_cpus()]
    for text in described:
        spelled = spelling.spell(target("native", text), compiler)
        assert turned_on(compiler, spelled.flags) == spelled.target.features, (text, spelled.flags)
    flags = spelling.spell(target("native", cpuinfo("haswell")), compiler).flags
    assert flags == ("-march=haswell", "-mtune=haswell", "-maes")


def test_native_on_aarch64_is_one_flag():
    flags = proved(
        target("native", cpuinfo("v1")), REQUEST.compilers.named("aarch64-linux-gnu-gcc")
    )
    assert flags == ("-march=armv8.2-a+crc+lse+aes+sha2+fp16+dotprod+bf16+i8mm+sve",)


def test_power_is_named_by_its_generation():
    clang = REQUEST.compilers.named("clang-19")
    spelled = spelling.spell(target("native", "cpu : POWER10\n", "cpu : POWER9\n"), clang)
    assert spelled.flags == ("-mcpu=power9",)
    assert compiles(REQUEST, clang, ["--target=powerpc64le-linux-gnu", *spelled.flags]).ok
    assert spelling.llvm(spelled.target, spelled.flags, "linux") == {
        "triple": "powerpc64le-unknown-linux-gnu",
        "cpu": "pwr9",
        "features": "",
    }
