"""Each spelling of a CPU, held against what a real compiler makes of it."""

import re
import subprocess

import archspec.cpu
import pytest

from bzconf.answers.builtin import OPTIONS
from bzconf.answers.sheet import Answer, Origin, Sheet
from bzconf.cache import Cache
from bzconf.errors import Impossible
from bzconf.model.cpu import X86_FEATURES
from bzconf.model.machine import Gpus, Machine
from bzconf.plan import cpu, cpu_flags
from bzconf.plan.records import BuildFlags
from bzconf.plan.request import Request
from bzconf.probe.cpu import parse
from bzconf.probe.host import Host
from bzconf.probe.prober import Prober
from bzconf.prove.prover import Prover
from bzconf.prove.runner import Runner
from machines import cpuinfo

ENV = {"PATH": "/usr/bin:/bin"}
PROBER = Prober(Host(ENV), None)
PROVER = Prover(Runner(Cache(), ENV, 2), {})


def target(word, *described):
    sheet = Sheet({o.name: o for o in OPTIONS}, {"cpu": Answer(word, Origin.FLAG, "--cpu")})
    fleet = tuple(Machine("m", "linux", parse(text), Gpus()) for text in described)
    return cpu.choose(Request(sheet, PROBER.facts(toolkits=False), fleet=fleet))


def proved(chosen, compiler):
    spelled = cpu_flags.spell(chosen, compiler)
    verdict = PROVER.variant(compiler, BuildFlags(spelled.flags), spelled.expected, link=False)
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
    compiler = PROBER.compiler(name)
    names = [n for n, known in archspec.cpu.TARGETS.items() if known.family.name == family]
    assert len(names) > 15
    for word in names:
        assert proved(target(OPTIONS[1].parse(word, None)), compiler)


def turned_on(compiler, flags):
    """The x86 extensions that the compiler's own macros announce."""
    command = [compiler.path, *flags, "-dM", "-E", "-xc", "/dev/null"]
    macros = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    irregular = {"cx16": "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16", "sahf": "__LAHF_SAHF__"}
    return {
        name
        for name, (option, _) in X86_FEATURES.items()
        if irregular.get(option, f"__{re.sub('[.-]', '_', option).upper()}__") in macros.split()
    }


def test_a_named_cpu_needs_exactly_what_the_compiler_turns_on(gcc_14):
    compiler = PROBER.compiler(str(gcc_14))
    names = [n for n, known in archspec.cpu.TARGETS.items() if known.family.name == "x86_64"]
    for word in names:
        spelled = cpu_flags.spell(target(OPTIONS[1].parse(word, None)), compiler)
        assert turned_on(compiler, spelled.flags) == spelled.target.features, word


@pytest.mark.parametrize(
    ("word", "masked"),
    [("mic_knl", "avx512er"), ("znver3", "sha_ni"), ("sapphirerapids", "avx512_fp16")],
)
def test_a_named_cpu_is_refused_for_a_machine_that_lacks_one_of_its_extensions(word, masked):
    flags = " ".join(name for name in X86_FEATURES if name != masked)
    with pytest.raises(Impossible, match=f"it lacks {X86_FEATURES[masked].option}"):
        target(word, f"flags : sse2 {flags}\n")


def test_a_haswell_without_aes_runs_haswell_code():
    assert target("haswell", cpuinfo("haswell").replace(" aes ", " ")).level.name == "avx2"


def test_a_cpu_that_is_newer_than_the_compiler_is_written_in_full():
    assert proved(target("znver3"), PROBER.compiler("gcc-11")) == ("-march=znver3",)
    flags = proved(target("zen4"), PROBER.compiler("gcc-11"))
    assert flags[0] == "-march=x86-64-v4" and "-mavx512vnni" in flags


def test_native_leaves_out_what_a_hypervisor_has_made_unusable():
    flags = proved(target("native", cpuinfo("masked")), PROBER.compiler("gcc"))
    assert "-mfma" in flags and not [flag for flag in flags if "avx2" in flag or "avx512" in flag]


def test_native_on_aarch64_is_one_flag():
    flags = proved(target("native", cpuinfo("v1")), PROBER.compiler("aarch64-linux-gnu-gcc"))
    assert flags == ("-march=armv8.2-a+crc+lse+aes+sha2+fp16+dotprod+bf16+i8mm+sve",)


def test_power_is_named_by_its_generation():
    clang = PROBER.compiler("clang-19")
    spelled = cpu_flags.spell(target("native", "cpu : POWER10\n", "cpu : POWER9\n"), clang)
    flags = BuildFlags(("--target=powerpc64le-linux-gnu", *spelled.flags))
    assert (
        spelled.flags == ("-mcpu=power9",)
        and PROVER.variant(clang, flags, frozenset(), link=False).ok
    )
    assert cpu_flags.llvm(spelled, "linux") == {
        "triple": "powerpc64le-unknown-linux-gnu",
        "cpu": "pwr9",
        "features": "",
    }
