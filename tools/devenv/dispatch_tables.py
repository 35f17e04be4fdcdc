"""The tables from which cpu_dispatch_library's rule and its run-time check are written."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import jinja2

from bzconf.base.render import starlark
from bzconf.machine import cpu_levels
from bzconf.machine.cpu import ARM_FEATURES, X86_FEATURES

# The bit by which CPUID reports each feature, under its leaf, subleaf and register.
CPUID = {
    (1, 0, "ECX"): "pni:0 pclmulqdq:1 ssse3:9 fma:12 cx16:13 sse4_1:19 sse4_2:20 movbe:22 "
    "popcnt:23 aes:25 xsave:26 avx:28 f16c:29 rdrand:30",
    (7, 0, "EBX"): "fsgsbase:0 bmi1:3 avx2:5 bmi2:8 avx512f:16 avx512dq:17 rdseed:18 adx:19 "
    "avx512ifma:21 clflushopt:23 clwb:24 avx512pf:26 avx512er:27 avx512cd:28 sha_ni:29 "
    "avx512bw:30 avx512vl:31",
    (7, 0, "ECX"): "avx512vbmi:1 avx512_vbmi2:6 gfni:8 vaes:9 vpclmulqdq:10 avx512_vnni:11 "
    "avx512_bitalg:12 avx512_vpopcntdq:14 rdpid:22",
    (7, 0, "EDX"): "amx_bf16:22 avx512_fp16:23 amx_tile:24 amx_int8:25",
    (7, 1, "EAX"): "avx_vnni:4 avx512_bf16:5 avx_ifma:23",
    (7, 1, "EDX"): "avx_vnni_int8:4",
    (0xD, 1, "EAX"): "xsaveopt:0 xsavec:1",
    (0x80000001, 0, "ECX"): "lahf_lm:0 abm:5 sse4a:6 3dnowprefetch:8 xop:11 fma4:16 tbm:21",
}
# The bit by which Linux reports each feature, where AT_HWCAP2's count from 32. The features that
# count for most in the choice of a variant come last.
HWCAP = {
    "aes": 3,
    "sha2": 6,
    "crc32": 7,
    "atomics": 8,
    "asimdrdm": 12,
    "dcpop": 16,
    "asimdhp": 10,
    "asimddp": 20,
    "jscvt": 13,
    "fcma": 14,
    "lrcpc": 15,
    "ilrcpc": 26,
    "flagm": 27,
    "sb": 29,
    "dcpodp": 32,
    "flagm2": 39,
    "frint": 40,
    "bf16": 46,
    "i8mm": 45,
    "sve": 22,
    "sve2": 33,
}
# These count for more than any other x86 feature, and the last for most.
_X86_VECTORS = (
    *("pni", "ssse3", "sse4_1", "sse4_2", "avx", "fma", "avx2"),
    *("avx512f", "avx512cd", "avx512dq", "avx512vl", "avx512bw"),
)


class Feature(NamedTuple):
    """`option` is the compilers' name, if it has one. `place` is where the system reports it."""

    name: str
    option: str
    place: tuple[object, ...]


class Family(NamedTuple):
    """Of two variants, the better one has the last of `features` that the other lacks."""

    features: list[Feature]
    levels: dict[str, frozenset[str]]
    extensions: dict[str, frozenset[str]]

    def words(self, names: frozenset[str]) -> str:
        return " ".join(feature.name for feature in self.features if feature.name in names)

    def mask(self, names: Collection[str]) -> str:
        """A bit for each feature, by its place in the list."""
        bits = (1 << n for n, feature in enumerate(self.features) if feature.name in names)
        return hex(sum(bits))


def _family(family: str, features: list[Feature]) -> Family:
    return Family(features, cpu_levels.levels(family), cpu_levels.extensions(family))


def tables() -> dict[str, Family]:
    places = {}
    for (leaf, subleaf, register), bits in CPUID.items():
        for entry in bits.split():
            name, bit = entry.split(":")
            places[name] = (hex(leaf), subleaf, register, int(bit))
    ranked = [*(name for name in X86_FEATURES if name not in _X86_VECTORS), *_X86_VECTORS]
    x86 = [Feature(name, X86_FEATURES[name].option, places[name]) for name in ranked]
    arm = [
        Feature(name, ARM_FEATURES[name].option if name in ARM_FEATURES else "", (bit,))
        for name, bit in HWCAP.items()
    ]
    return {"x86_64": _family("x86_64", x86), "aarch64": _family("aarch64", arm)}


def files() -> dict[str, str]:
    """The text of each table's file, by its path in the repository."""
    every_level = [word for family in cpu_levels.FAMILIES for word in cpu_levels.levels(family)]
    values = {
        "dispatch": tables(),
        "all_levels": list(dict.fromkeys(every_level)),
        "skipped_levels": list(cpu_levels.levels("riscv64")),
        "skipped_extensions": list(cpu_levels.extensions("riscv64")),
    }
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.filters["starlark"] = starlark
    folder = "tools/bzconf/features/dispatch/package/rules/dispatch"
    return {
        f"{folder}/{name}": environment.get_template(f"{name}.j2").render(values)
        for name in ("cpu_tables.bzl", "dispatch_tables.inc")
    }
