"""The words that `--cpu` takes. The names of CPUs, and their features, come from archspec."""

import contextlib
import functools
import os
import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bzconf.base.errors import Malformed, suggest
from bzconf.base.triple import FAMILY_NAMES
from bzconf.machine import cpu_levels
from bzconf.machine.cpu import ARM_LEVELS, levels_of, linux_names, macros_of

if TYPE_CHECKING:
    from bzconf.machine.host import Host
    from bzconf.toolchain.compiler import Compiler

# archspec lists what tells CPUs apart, which is not all that `-march=NAME` turns on. These add to
# a CPU and to its descendants.
_ALSO_USED = {
    "nocona": "cx16",
    "core2": "lahf_lm",
    "sandybridge": "xsaveopt",
    "ivybridge": "fsgsbase",
    "broadwell": "3dnowprefetch",
    "sapphirerapids": "avx512_fp16 avx_vnni",
    "k10": "pni sse4a popcnt abm lahf_lm 3dnowprefetch",
    "bulldozer": "3dnowprefetch",
    "steamroller": "xsaveopt",
    "excavator": "rdrand",
    "zen": "adx sha_ni rdrand 3dnowprefetch",
    "zen2": "rdpid",
    "armv8.1a": "crc32 atomics asimdrdm",
    "armv8.2a": " ".join(ARM_LEVELS[1].features),
    "armv8.4a": " ".join(ARM_LEVELS[2].features),
    "armv8.6a": "bf16 i8mm",
    "armv9.0a": " ".join(ARM_LEVELS[3].features),
}
# Some models of these CPUs lack the feature, so compilers leave it off.
_NOT_USED = {
    **dict.fromkeys(
        ("westmere", "sandybridge", "ivybridge", "haswell", "broadwell", "mic_knl"), "aes"
    ),
    "icelake": "clwb",
}
_ARM_IMPLEMENTERS = {
    "0x41": "ARM",
    "0x43": "Cavium",
    "0x46": "Fujitsu",
    "0x4e": "Nvidia",
    "0x61": "Apple",
    "0xc0": "Ampere",
}


def canonical(text: str) -> str:
    """A level, a CPU or a family, and after it any extensions, each behind a `+`."""
    first, *extensions = text.lower().removeprefix("-march=").split("+")
    if extensions and first in ("auto", "native"):
        raise Malformed(
            f"{first} takes no extensions, since it follows the machine.",
            "put them after a level, as in avx2+aes+pclmul.",
        )
    first = _canonical_first(first, text)
    extensions = list(dict.fromkeys(map(cpu_levels.normal, extensions)))
    if extensions:
        family = family_named(first)
        check_extensions([family] if family else cpu_levels.FAMILIES, extensions)
    return "+".join([first, *extensions])


def _canonical_first(first: str, text: str) -> str:
    word = cpu_levels.normal(first)
    if word in FAMILY_NAMES:
        return FAMILY_NAMES[word]
    if word == "native" or word in _level_names():
        return word
    if word in _named():
        return first
    if re.fullmatch(r"[a-z][a-z0-9.-]{5,30}", first) and not _is_slip(word):
        return first  # A compiler may know it.
    raise unknown(text)


def unknown(text: str) -> Malformed:
    word = cpu_levels.normal(text.lower().removeprefix("-march=").partition("+")[0])
    return Malformed(f"{text[:60]!r} is not a CPU level, name or family.", _correction(word))


def _is_slip(word: str) -> bool:
    """Whether it is nearly a known word. One that differs in its number may be a later CPU."""
    import difflib

    known = ["native", *_level_names(), *FAMILY_NAMES, *_named()]
    is_later = re.sub(r"\d", "", word) in {re.sub(r"\d", "", name) for name in _named()}
    return not is_later and bool(difflib.get_close_matches(word, known, cutoff=0.85))


def is_unlisted(word: str) -> bool:
    """Whether a canonical word is one that only a compiler can know."""
    is_general = word in FAMILY_NAMES or cpu_levels.normal(word) in (*_level_names(), "native")
    return not is_general and not lookup(word)


def as_compiler_knows(name: str, compiler: "Compiler", host: "Host") -> frozenset[str] | None:
    """The features that a compiler turns on for a CPU, or None if it does not know the name."""
    family = compiler.triple.family
    flag = f"-march={name}" if family == "x86_64" else f"-mcpu={name}"
    said = host.ask([compiler.path, *compiler.own_flags, flag, "-dM", "-E", "-xc", os.devnull])
    macros = set(said.stdout.split())
    found = frozenset(feature for feature, macro in macros_of(family).items() if macro in macros)
    return found if said.ok else None


def _correction(word: str) -> str:
    """This machine's family comes first. Another's name is offered only for a slip in typing it."""
    import difflib
    import platform

    family = FAMILY_NAMES.get(platform.machine().lower(), "")
    usual = ["auto", "native", *(level.name for level in levels_of(family))]
    own = [name for name, cpu in _named().items() if cpu.family.name == family]
    everything = [*usual, *_level_names(), *FAMILY_NAMES, *_named()]
    for known, likeness in ((usual, 0.7), (everything, 0.8), ([*usual, *own], 0.6)):
        if nearest := difflib.get_close_matches(word, known, n=1, cutoff=likeness):
            return f"did you mean {nearest[0]}?"
    return f"use one of {', '.join(usual)}, or the name of a CPU or a family."


def check_extensions(families: Sequence[str], words: Sequence[str]) -> None:
    known = {word for family in families for word in cpu_levels.extensions(family)}
    for word in words:
        if word not in known:
            whose = families[0] if len(families) == 1 else "any CPU family"
            raise Malformed(f"{word[:60]!r} is not an extension of {whose}.", suggest(word, known))


def _level_names() -> set[str]:
    return {name for family in cpu_levels.FAMILIES for name in cpu_levels.levels(family)}


def family_named(word: str) -> str | None:
    """The family of a canonical word. `baseline` and `native` have none of their own."""
    if word in FAMILY_NAMES:
        return FAMILY_NAMES[word]
    cpu = lookup(word)
    return cpu.family.name if cpu else cpu_levels.family_of_level(word)


def lookup(name: str) -> Any:
    """archspec's record of a CPU, or None for any other word."""
    word = cpu_levels.normal(name)
    return None if word in (*_level_names(), *FAMILY_NAMES, "native") else _named().get(word)


def arm_core(implementer: str, part: str) -> str | None:
    """The name of the design that Linux reports by these two numbers."""
    vendor = _ARM_IMPLEMENTERS.get(implementer.lower())
    for cpu in _named().values():
        if cpu.vendor == vendor and part and cpu.cpu_part == part.lower():
            return str(cpu.name)
    return None


def x86_cpus() -> list[str]:
    """The names of real x86-64 CPUs, as opposed to levels."""
    known = {cpu.name: cpu for cpu in _named().values()}
    del known["mic_knl"]  # Compilers disagree on it, and the newest have dropped it.
    return [
        name
        for name, cpu in known.items()
        if cpu.family.name == "x86_64" and cpu.vendor != "generic"
    ]


def features(name: str) -> frozenset[str]:
    """What code built for a named CPU may use. POWER's generations count as features."""
    cpu = lookup(name)
    lineage = {member.name.removesuffix("le") for member in (cpu, *cpu.ancestors)}
    found = lineage | linux_names(cpu.features)
    found.update(*(_ALSO_USED.get(member, "").split() for member in lineage))
    found |= {"pni"} if "ssse3" in found else set()
    found |= {"xsave"} if "avx" in found else set()
    return frozenset(found - {_NOT_USED.get(cpu.name, "")})


def flag_for(name: str, compiler: "Compiler") -> str | None:
    """`-march=NAME`, or `-mcpu=NAME` on Arm, unless the CPU is newer than the compiler."""
    family = "apple-clang" if compiler.apple else compiler.family
    with contextlib.suppress(ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        flags = lookup(name).optimization_flags(family, str(compiler.version)).split()
        newest = lookup(name).optimization_flags(family, "999").split()
        if flags and flags == newest:
            return str(flags[0])
    return None


@functools.cache
def _named() -> dict[str, Any]:
    """By archspec's name, and by the compilers' own (`znver3`, `icelake-server`)."""
    import archspec.cpu

    known = {
        name.replace("_", "-"): target
        for name, target in archspec.cpu.TARGETS.items()
        if target.family.name in ("x86_64", "aarch64", "ppc64le")
    }
    for target in list(known.values()):
        for entry in target.compilers.get("gcc", []):
            if entry["versions"].endswith(":") and "name" in entry:
                known.setdefault(entry["name"], target)
    return known | {"icelake-server": known["icelake"]}
