"""The CPU's options, settings and configs."""

from bzconf.answers.option import Option
from bzconf.engine.declaration import Declaration, KnownFailure, PackagePart
from bzconf.features.cpu import names
from bzconf.machine.cpu import SETTINGS
from bzconf.workspace.settings import Setting, chain, switch

# Starlark flags leak into tool builds and `--copt` does not, so each CPU setting needs both.
TARGET_MARKER = "-DBZCONF_TARGET"
# The build's own level and extensions, above which cpu_dispatch_library adds its variants.
LEVEL_FLAG = "_cpu_level"

CPU = Option(
    "cpu",
    "string",
    "The CPU to build for: auto, native, baseline, avx, avx2, avx512, x86-64-v2 to v4, "
    "armv8.2-a, armv8.4-a, armv9-a, a CPU's name, or a family such as aarch64. Extensions may "
    "follow, as in avx2+aes+pclmul.",
    default_help="the highest portable level that the machine has, up to avx2",
    metavar="LEVEL",
    suggestions=("auto", "native", "baseline", "avx", "avx2", "avx512", "aarch64"),
    tidy=lambda text, _: names.canonical(text),
    question="CPU level",
    explanation="baseline runs on every CPU of this family; avx, avx2 and avx512 need those "
    "instructions; native uses all that this CPU has, and may run nowhere else.",
)
_MACHINE = Option(
    "machine",
    "paths",
    "Build for this machine: a `bzconf detect --json` snapshot, or a copy of /proc/cpuinfo.",
    default_help="this machine",
    metavar="FILE",
)

_AARCH64 = Setting("aarch64", constraints=("cpu:aarch64",))
_TARGET = Setting("", values=(("copt", TARGET_MARKER),))
_SSE4_2, _AVX, _AVX2 = chain(_TARGET, "sse4_2", "avx", "avx2")
_FMA = switch("fma").within(_AVX)
_RISCV64 = Setting("riscv64", constraints=("cpu:riscv64",))
_ARM_TARGET = _TARGET.within(_AARCH64)
_LEVELS = ("baseline", "avx", "avx2", "avx512", "native")
_OLDER_NAMES = ("avx_linux", "avx_win")


_SETTINGS = {
    "CPU family": [
        Setting("x86_64", constraints=("cpu:x86_64",)),
        Setting("arm", constraints=("cpu:arm",)),
        _AARCH64,
        _RISCV64,
        Setting("big_endian", (("_byte_order", "big"),)),
    ],
    "Vector instructions. Tools are built for the baseline, which on AArch64 has NEON": [
        *(_SSE4_2, _AVX, _AVX2, _FMA),
        switch("avx512").within(_AVX2).within(_FMA),
        _AARCH64._replace(name="neon"),
        *(switch(name).within(_ARM_TARGET) for name in ("dotprod", "fp16", "bf16", "i8mm")),
        *chain(_ARM_TARGET, "sve", "sve2"),
        switch("rvv").within(_TARGET).within(_RISCV64),
    ],
}

DECLARATION = Declaration(
    options=(CPU, _MACHINE),
    configs={
        **{name: {"cpu": name} for name in _LEVELS},
        **{name: {"cpu": "avx"} for name in _OLDER_NAMES},
    },
    package=PackagePart(_SETTINGS, macros=tuple(SETTINGS), string_flags=(LEVEL_FLAG,)),
    failures=(
        KnownFailure(
            "target specific option mismatch|requires target feature",
            "the code uses instructions that the chosen CPU level lacks.",
            "guard it with select() on //third_party/bzconf, or raise the level with "
            "`bzconf --cpu`.",
        ),
        KnownFailure(
            r"Illegal instruction|\(Exit 132\)",
            "a program that the build ran has instructions that this CPU lacks.",
            "lower the level with `bzconf --cpu`.",
        ),
    ),
)
