"""C++ text that compiles only where the compiler, and its assembler, have a CPU's features."""

from collections.abc import Iterable

from bzconf.engine.selection import Selection
from bzconf.features.cpu.target import CpuTarget
from bzconf.machine.cpu import SETTINGS, macros_of
from bzconf.toolchain import sources
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program

_WITH_SETTINGS = frozenset().union(*SETTINGS.values())
_MSVC_ANNOUNCES = ("avx", "avx2", "avx512f")  # It defines no macro for SSE4.2, FMA or NEON.
_FAMILY_MACROS = {
    "x86_64": ("__x86_64__", "_M_X64"),
    "aarch64": ("__aarch64__", "_M_ARM64"),
    "riscv64": ("__riscv",),
}
# One instruction of each extension that is newer than x86-64-v3. An old assembler lacks these.
_INSTRUCTIONS = {
    "sha_ni": "sha1msg1 %xmm0, %xmm1",
    "adx": "adcx %eax, %ecx",
    "rdseed": "rdseed %eax",
    "rdpid": "rdpid %rax",
    "clflushopt": "clflushopt (%rax)",
    "clwb": "clwb (%rax)",
    "xsavec": "xsavec (%rax)",
    "gfni": "gf2p8mulb %xmm0, %xmm1",
    "vaes": "vaesenc %ymm0, %ymm1, %ymm2",
    "vpclmulqdq": "vpclmulqdq $0, %ymm0, %ymm1, %ymm2",
    "avx_vnni": "{vex} vpdpbusd %ymm0, %ymm1, %ymm2",
    "avx_ifma": "{vex} vpmadd52luq %ymm0, %ymm1, %ymm2",
    "avx_vnni_int8": "vpdpbssd %ymm0, %ymm1, %ymm2",
    "avx512f": "vpaddd %zmm0, %zmm1, %zmm2",
    "avx512cd": "vplzcntd %zmm0, %zmm1",
    "avx512bw": "vpaddb %zmm0, %zmm1, %zmm2",
    "avx512dq": "vpmullq %zmm0, %zmm1, %zmm2",
    "avx512vl": "vpabsq %ymm0, %ymm1",
    "avx512ifma": "vpmadd52luq %zmm0, %zmm1, %zmm2",
    "avx512vbmi": "vpermb %zmm0, %zmm1, %zmm2",
    "avx512_vbmi2": "vpcompressb %zmm0, %zmm1",
    "avx512_vnni": "vpdpbusd %zmm0, %zmm1, %zmm2",
    "avx512_bitalg": "vpopcntb %zmm0, %zmm1",
    "avx512_vpopcntdq": "vpopcntd %zmm0, %zmm1",
    "avx512_bf16": "vdpbf16ps %zmm0, %zmm1, %zmm2",
    "avx512_fp16": "vaddph %zmm0, %zmm1, %zmm2",
    "amx_tile": "tilerelease",
    "amx_int8": "tdpbssd %tmm0, %tmm1, %tmm2",
    "amx_bf16": "tdpbf16ps %tmm0, %tmm1, %tmm2",
}


def of_target(target: CpuTarget, compiler: Compiler) -> str:
    """The compiler's macros must agree with the settings, and its assembler must keep up."""
    text = ""
    if macros := _FAMILY_MACROS.get(target.family):
        is_other = " && ".join(f"!defined({macro})" for macro in macros)
        text += sources.refuse_if(is_other, f"the compiler does not build for {target.family}")
    for name, macro in macros_of(target.family).items():
        if name in _WITH_SETTINGS and (compiler.family != "msvc" or name in _MSVC_ANNOUNCES):
            differs = f"{'!' if name in target.features else ''}defined({macro})"
            message = f"the flags in force change {macro}, so select() would disagree with the code"
            text += sources.refuse_if(differs, message)
    return text + (_assembly(target.features) if compiler.family == "gcc" else "")


def _assembly(features: Iterable[str]) -> str:
    """A function that is never called. `{a|}` leaves it empty under -masm=intel."""
    statements = ""
    for name in sorted(set(features).intersection(_INSTRUCTIONS)):
        escaped = "".join(f"%{sign}" if sign in "%{}" else sign for sign in _INSTRUCTIONS[name])
        statements += f'__asm__ volatile("{{{escaped}|}}" :);\n'
    return (
        f"__attribute__((used)) static void extensions() {{\n{statements}}}\n" if statements else ""
    )


def beyond_assembler(selection: Selection, features: frozenset[str]) -> frozenset[str]:
    """Those of `features` that gcc would use, and its assembler does not know."""

    def program(names: Iterable[str]) -> Program:
        return Program(sources.quiet("main.cc", _assembly(names)), ("-fno-lto",), link=False)

    suspects = sorted(features.intersection(_INSTRUCTIONS))
    if selection.compiler.family != "gcc" or not suspects:
        return frozenset()
    if not selection.prove(program(suspects)).is_assertion:
        return frozenset()
    verdicts = selection.prove_all([program([name]) for name in suspects])
    return frozenset(
        name for name, verdict in zip(suspects, verdicts, strict=True) if not verdict.ok
    )
