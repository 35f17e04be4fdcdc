"""CPU families, features and portable levels. Features have the names that Linux gives them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

# Linux's names for what macOS, Windows and archspec call otherwise.
_RENAMED = {
    "sse3": "pni",
    "sse4.1": "sse4_1",
    "sse4.2": "sse4_2",
    "avx1.0": "avx",
    "lzcnt": "abm",
    "lahf": "lahf_lm",
    "sha": "sha_ni",
    "prefetchw": "3dnowprefetch",
}


def linux_names(features: Iterable[str]) -> frozenset[str]:
    return frozenset(_RENAMED.get(name, name) for name in features)


class X86Feature(NamedTuple):
    """`option` is the name after `-m` and LLVM's name. Turning it on turns `needs` on."""

    option: str
    needs: str = ""


# Extensions that gcc and clang spell alike. Each comes after what it needs.
X86_FEATURES = {
    "pni": X86Feature("sse3"),
    "ssse3": X86Feature("ssse3", "pni"),
    "sse4_1": X86Feature("sse4.1", "ssse3"),
    "sse4_2": X86Feature("sse4.2", "sse4_1"),
    "sse4a": X86Feature("sse4a", "pni"),
    "popcnt": X86Feature("popcnt"),
    "cx16": X86Feature("cx16"),
    "lahf_lm": X86Feature("sahf"),
    "xsave": X86Feature("xsave"),
    "avx": X86Feature("avx", "sse4_2 xsave"),
    "avx2": X86Feature("avx2", "avx"),
    "fma": X86Feature("fma", "avx"),
    "f16c": X86Feature("f16c", "avx"),
    "bmi1": X86Feature("bmi"),
    "bmi2": X86Feature("bmi2"),
    "abm": X86Feature("lzcnt"),
    "movbe": X86Feature("movbe"),
    "fma4": X86Feature("fma4", "avx sse4a"),
    "xop": X86Feature("xop", "fma4"),
    "tbm": X86Feature("tbm"),
    "aes": X86Feature("aes"),
    "pclmulqdq": X86Feature("pclmul"),
    "sha_ni": X86Feature("sha"),
    "adx": X86Feature("adx"),
    "rdrand": X86Feature("rdrnd"),
    "rdseed": X86Feature("rdseed"),
    "rdpid": X86Feature("rdpid"),
    "fsgsbase": X86Feature("fsgsbase"),
    "3dnowprefetch": X86Feature("prfchw"),
    "clflushopt": X86Feature("clflushopt"),
    "clwb": X86Feature("clwb"),
    "xsaveopt": X86Feature("xsaveopt", "xsave"),
    "xsavec": X86Feature("xsavec", "xsave"),
    "gfni": X86Feature("gfni"),
    "vaes": X86Feature("vaes", "avx2 aes"),
    "vpclmulqdq": X86Feature("vpclmulqdq", "avx pclmulqdq"),
    "avx_vnni": X86Feature("avxvnni", "avx2"),
    "avx_ifma": X86Feature("avxifma", "avx2"),
    "avx_vnni_int8": X86Feature("avxvnniint8", "avx2"),
    "avx512f": X86Feature("avx512f", "avx2 fma f16c"),
    "avx512cd": X86Feature("avx512cd", "avx512f"),
    "avx512er": X86Feature("avx512er", "avx512f"),
    "avx512pf": X86Feature("avx512pf", "avx512f"),
    "avx512bw": X86Feature("avx512bw", "avx512f"),
    "avx512dq": X86Feature("avx512dq", "avx512f"),
    "avx512vl": X86Feature("avx512vl", "avx512f"),
    "avx512ifma": X86Feature("avx512ifma", "avx512f"),
    "avx512vbmi": X86Feature("avx512vbmi", "avx512bw"),
    "avx512_vbmi2": X86Feature("avx512vbmi2", "avx512bw"),
    "avx512_vnni": X86Feature("avx512vnni", "avx512f"),
    "avx512_bitalg": X86Feature("avx512bitalg", "avx512bw"),
    "avx512_vpopcntdq": X86Feature("avx512vpopcntdq", "avx512f"),
    "avx512_bf16": X86Feature("avx512bf16", "avx512bw"),
    "avx512_fp16": X86Feature("avx512fp16", "avx512bw avx512dq avx512vl"),
    "amx_tile": X86Feature("amx-tile"),
    "amx_int8": X86Feature("amx-int8", "amx_tile"),
    "amx_bf16": X86Feature("amx-bf16", "amx_tile"),
}


class ArmFeature(NamedTuple):
    """`option` is the name after `+` in `-march`, from these compiler versions on."""

    option: str
    llvm: str
    gcc: int
    clang: int
    macro: str
    needs: str = ""


# Each comes after what it needs.
ARM_FEATURES = {
    "crc32": ArmFeature("crc", "crc", 5, 5, "CRC32"),
    "atomics": ArmFeature("lse", "lse", 6, 5, "ATOMICS"),
    "aes": ArmFeature("aes", "aes", 8, 8, "AES"),
    "sha2": ArmFeature("sha2", "sha2", 8, 8, "SHA2"),
    "asimdhp": ArmFeature("fp16", "fullfp16", 7, 5, "FP16_VECTOR_ARITHMETIC"),
    "asimddp": ArmFeature("dotprod", "dotprod", 8, 6, "DOTPROD"),
    "bf16": ArmFeature("bf16", "bf16", 10, 11, "BF16_VECTOR_ARITHMETIC"),
    "i8mm": ArmFeature("i8mm", "i8mm", 10, 11, "MATMUL_INT8"),
    "sve": ArmFeature("sve", "sve", 8, 5, "SVE", "asimdhp"),
    "sve2": ArmFeature("sve2", "sve2", 10, 9, "SVE2", "sve"),
}
# RISC-V's extensions beyond RV64GC, in the order that `-march` wants them, with the first gcc and
# clang that have each.
RISCV_FEATURES = {
    "v": {"gcc": 12, "clang": 14},
    "zba": {"gcc": 12, "clang": 14},
    "zbb": {"gcc": 12, "clang": 14},
    "zbc": {"gcc": 12, "clang": 14},
    "zbs": {"gcc": 12, "clang": 14},
}
RV64GC = frozenset("imafdc")


class Level(NamedTuple):
    """A portable level: `march` plus the features that it lacks."""

    name: str
    march: str
    features: frozenset[str]


_V2 = frozenset({"pni", "ssse3", "sse4_1", "sse4_2", "popcnt", "cx16", "lahf_lm"})
_AVX = _V2 | {"xsave", "avx"}
_V3 = _AVX | {"avx2", "fma", "f16c", "bmi1", "bmi2", "abm", "movbe"}
_AVX512 = frozenset({"avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"})

LEVELS = (
    Level("baseline", "x86-64", frozenset()),
    Level("x86-64-v2", "x86-64-v2", _V2),
    Level("avx", "x86-64-v2", _AVX),  # Not `sandybridge`: Bulldozer lacks its XSAVEOPT.
    Level("avx2", "x86-64-v3", _V3),
    Level("avx512", "x86-64-v4", _V3 | _AVX512),
)
LEVEL_NAMES = {level.name: level for level in LEVELS} | {
    "x86-64-v1": LEVELS[0],
    "sse4.2": LEVELS[1],
    "sse4-2": LEVELS[1],
    "x86-64-v3": LEVELS[3],
    "x86-64-v4": LEVELS[4],
    "avx-512": LEVELS[4],
}

# Of what Arm demands of each version, these are the parts that add instructions for programs.
# Pointer authentication is not among them: kernels hide it, and compilers use it only if asked.
_V8_2 = frozenset({"crc32", "atomics", "asimdrdm", "dcpop"})
_V8_4 = _V8_2 | {"jscvt", "fcma", "lrcpc", "ilrcpc", "flagm", "asimddp"}
_V9 = _V8_4 | {"sb", "flagm2", "frint", "dcpodp", "asimdhp", "sve", "sve2"}

ARM_LEVELS = (
    Level("baseline", "armv8-a", frozenset()),
    Level("armv8.2-a", "armv8.2-a", _V8_2),
    Level("armv8.4-a", "armv8.4-a", _V8_4),
    Level("armv9-a", "armv9-a", _V9),
)

# Each CPU setting of the generated package, with the features that it stands for.
SETTINGS = {
    "sse4_2": frozenset({"sse4_2"}),
    "avx": frozenset({"avx"}),
    "avx2": frozenset({"avx2"}),
    "fma": frozenset({"fma"}),
    "avx512": _AVX512,
    "neon": frozenset({"asimd"}),
    "dotprod": frozenset({"asimddp"}),
    "fp16": frozenset({"asimdhp"}),
    "bf16": frozenset({"bf16"}),
    "i8mm": frozenset({"i8mm"}),
    "sve": frozenset({"sve"}),
    "sve2": frozenset({"sve2"}),
    "rvv": frozenset({"v"}),
}
_ARM_LEVEL_MACROS = {"asimdrdm": "QRDMX", "jscvt": "JCVT", "fcma": "COMPLEX", "frint": "FRINT"}
_IRREGULAR_MACROS = {"cx16": "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16", "lahf_lm": "__LAHF_SAHF__"}
# A pattern for the macros and built-in functions that come and go with a CPU's level.
MACROS_OF_LEVELS = (
    "__(S?SSE[34]|AVX|FMA|F16C|BMI|LZCNT|POPCNT|MOVBE|XSAVE|CRC32|AES|PCLMUL|SHA|GFNI|VAES|ADX|RDRND"
    "|RDSEED|AMX|BIGGEST_ALIGNMENT|GCC_HAVE_SYNC_COMPARE_AND_SWAP_16|builtin_ia32"
    "|ARM_FEATURE|ARM_ARCH|riscv_|POWER[0-9])|FP_FAST_FMA"
)


def macros_of(family: str) -> dict[str, str]:
    """The macro by which gcc and clang announce each feature."""
    if family == "x86_64":
        options = {name: feature.option.upper() for name, feature in X86_FEATURES.items()}
        regular = {n: f"__{o.replace('.', '_').replace('-', '_')}__" for n, o in options.items()}
        return regular | _IRREGULAR_MACROS
    if family == "aarch64":
        endings = {name: f.macro for name, f in ARM_FEATURES.items()} | _ARM_LEVEL_MACROS
        return {"asimd": "__ARM_NEON"} | {n: f"__ARM_FEATURE_{e}" for n, e in endings.items()}
    if family == "riscv64":
        return {name: f"__riscv_{name}" for name in RISCV_FEATURES}
    return {f"power{n}": f"_ARCH_PWR{n}" for n in (8, 9, 10, 11)} if family == "ppc64le" else {}


def settings_of(features: frozenset[str]) -> list[str]:
    return [name for name, needed in SETTINGS.items() if needed <= features]


def _table(family: str) -> Mapping[str, object]:
    tables: dict[str, Mapping[str, object]] = {
        "x86_64": X86_FEATURES,
        "aarch64": ARM_FEATURES,
        "riscv64": RISCV_FEATURES,
    }
    return tables.get(family, {})


def settings_for(family: str) -> list[str]:
    """The settings that one CPU of this family has, and another lacks."""
    return [name for name, needed in SETTINGS.items() if needed <= set(_table(family))]


def levels_of(family: str) -> tuple[Level, ...]:
    """Lowest first."""
    only_baseline = (Level("baseline", "", frozenset()),)
    return {"x86_64": LEVELS, "aarch64": ARM_LEVELS}.get(family, only_baseline)


def level_of(family: str, features: frozenset[str]) -> Level:
    """The highest level that `features` has in full."""
    return [level for level in levels_of(family) if level.features <= features][-1]


def option_names(family: str, features: Iterable[str]) -> list[str]:
    """Features as compilers name them."""
    table = _table(family)
    return [getattr(table.get(name), "option", name) for name in sorted(features)]


def usable_x86(features: Iterable[str]) -> frozenset[str]:
    """The extensions that a compiler may use: a hypervisor can mask what another one needs."""
    present, usable = set(features), set[str]()
    for name, feature in X86_FEATURES.items():
        if name in present and usable.issuperset(feature.needs.split()):
            usable.add(name)
    return frozenset(usable)


def usable_arm(features: Iterable[str]) -> frozenset[str]:
    """Likewise. A virtual machine may list SVE2, for one, although it has no SVE."""
    usable = set(features)
    for name, feature in ARM_FEATURES.items():
        if not usable.issuperset(feature.needs.split()):
            usable.discard(name)
    return frozenset(usable)


class Cpu(NamedTuple):
    """A real CPU. `features` holds what every core has."""

    family: str
    model: str
    features: frozenset[str]
    vendor: str = ""  # Such as `GenuineIntel`, or an Arm implementer's number.
    part: str = ""  # On Arm, the number of the cores' design, if they are all alike.

    @property
    def usable(self) -> frozenset[str]:
        if self.family == "x86_64":
            return usable_x86(self.features)
        return usable_arm(self.features) if self.family == "aarch64" else self.features

    @property
    def level(self) -> Level:
        return level_of(self.family, self.usable)
