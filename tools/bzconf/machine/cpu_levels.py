"""A level with extensions, such as `avx2+aes+pclmul`, as text and as a set of features."""

from collections.abc import Iterable

from bzconf.machine.cpu import (
    ARM_FEATURES,
    ARM_LEVELS,
    LEVEL_NAMES,
    RISCV_FEATURES,
    SETTINGS,
    X86_FEATURES,
    level_of,
    settings_for,
)

FAMILIES = ("x86_64", "aarch64", "riscv64")
# Arm defines these from Armv8.2 on, and gcc refuses their intrinsics under an older `-march`.
_FROM_ARMV8_2 = frozenset({"asimdhp", "asimddp", "bf16", "i8mm", "sve", "sve2"})


def with_needs(family: str, names: Iterable[str]) -> frozenset[str]:
    """These features, and all that they cannot do without."""
    found = set(names)
    if family == "x86_64":
        for name in reversed(X86_FEATURES):
            if name in found:
                found.update(X86_FEATURES[name].needs.split())
    elif family == "aarch64":
        for name in reversed(ARM_FEATURES):
            if name in found:
                found.update(ARM_FEATURES[name].needs.split())
        if found & _FROM_ARMV8_2:
            found |= ARM_LEVELS[1].features
    return frozenset(found)


def _options(family: str) -> dict[str, str]:
    """The compilers' name for each feature that may follow a `+`."""
    if family == "x86_64":
        return {name: feature.option for name, feature in X86_FEATURES.items()}
    if family == "aarch64":
        return {name: feature.option for name, feature in ARM_FEATURES.items()}
    return {name: name for name in RISCV_FEATURES} if family == "riscv64" else {}


def normal(word: str) -> str:
    return word.lower().replace("_", "-")


def extensions(family: str) -> dict[str, frozenset[str]]:
    """What each word after a `+` stands for. The compilers' names and Linux's both do."""
    found = {}
    for name, option in _options(family).items():
        found[normal(option)] = found[normal(name)] = with_needs(family, [name])
    if family == "riscv64":
        found["rvv"] = found["v"]
    return found


def levels(family: str) -> dict[str, frozenset[str]]:
    """What each word ahead of the first `+` stands for."""
    found = {"baseline": frozenset[str]()}
    if family == "x86_64":
        return found | {name: level.features for name, level in LEVEL_NAMES.items()}
    if family == "aarch64":
        found["armv8-a"] = frozenset()
        found |= {level.name: level.features for level in ARM_LEVELS}
    # Features are optional within these families' levels, so each setting is a level too.
    for name in settings_for(family):
        found[name] = with_needs(family, SETTINGS[name])
    return found


def family_of_level(word: str) -> str | None:
    """The one family that has a level of this name."""
    having = [family for family in FAMILIES if word in levels(family)]
    return having[0] if len(having) == 1 else None


def parse(family: str, text: str) -> frozenset[str] | None:
    """The features beyond the baseline, or None if `family` has no such level."""
    first, *rest = normal(text).split("+")
    known_levels, known_extensions = levels(family), extensions(family)
    if first not in known_levels or any(word not in known_extensions for word in rest):
        return None
    return known_levels[first].union(*(known_extensions[word] for word in rest))


def name_of(family: str, features: frozenset[str]) -> str:
    """The highest level within `features`, and each extension that nothing else implies."""
    level, options = level_of(family, features), _options(family)
    further = [name for name in options if name in features - level.features]
    implied = set[str]()
    for name in further:
        implied |= with_needs(family, [name]) - {name}
    return "+".join([level.name, *(options[name] for name in further if name not in implied)])
