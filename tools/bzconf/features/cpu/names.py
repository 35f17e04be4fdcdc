"""The words that `--cpu` takes. The names of CPUs, and their features, come from archspec."""

import functools
from typing import Any

from bzconf.base.errors import Malformed, suggest
from bzconf.base.triple import FAMILY_NAMES
from bzconf.machine.cpu import LEVEL_NAMES, linux_names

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
}
# Some models of these CPUs lack the feature, so compilers leave it off.
_NOT_USED = {
    **dict.fromkeys(
        ("westmere", "sandybridge", "ivybridge", "haswell", "broadwell", "mic_knl"), "aes"
    ),
    "icelake": "clwb",
}


def canonical(text: str) -> str:
    word = text.lower().removeprefix("-march=").replace("_", "-")
    if word in FAMILY_NAMES:
        return FAMILY_NAMES[word]
    if word == "native" or word in LEVEL_NAMES:
        return word
    if word in _named():
        return text.lower().removeprefix("-march=")
    raise Malformed(
        f"{text[:60]!r} is not a CPU level, name or family.",
        suggest(word, {"auto", "native", *LEVEL_NAMES, *FAMILY_NAMES, *_named()}),
    )


def lookup(name: str) -> Any:
    """archspec's record of a CPU, or None for any other word."""
    word = name.replace("_", "-")
    return None if word in (*LEVEL_NAMES, *FAMILY_NAMES, "native") else _named()[word]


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
