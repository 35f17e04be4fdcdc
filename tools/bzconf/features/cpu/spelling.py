"""A CPU target in a compiler's spelling, and in LLVM's."""

from collections.abc import Sequence
from typing import NamedTuple

from bzconf.base.errors import Impossible
from bzconf.base.triple import Triple
from bzconf.features.cpu import names
from bzconf.features.cpu import target as targets
from bzconf.features.cpu.target import CpuTarget
from bzconf.machine.cpu import (
    ARM_FEATURES,
    ARM_LEVELS,
    LEVELS,
    RISCV_FEATURES,
    X86_FEATURES,
    level_of,
    usable_arm,
    usable_x86,
)
from bzconf.toolchain.compiler import Compiler

_CL_LEVELS = {"x86-64-v2": "SSE4.2", "avx": "AVX", "avx2": "AVX2", "avx512": "AVX512"}
_MSVC_HAS_SSE4_SINCE = (19, 40)
_LEVELS_SINCE = {"gcc": 11, "clang": 12}  # `-march=x86-64-v2` and up.
_ARM_LEVELS_SINCE = {
    "armv8.2-a": {"gcc": 7, "clang": 5},
    "armv8.4-a": {"gcc": 8, "clang": 7},
    "armv9-a": {"gcc": 12, "clang": 14},
}


class CpuFlags(NamedTuple):
    """`target` has only the features that these flags really turn on."""

    target: CpuTarget
    base: tuple[str, ...]
    explicit: frozenset[str] = frozenset()  # x86 features with an `-m` or `-mno-` of their own.
    tune: str | None = None
    undo: tuple[str, ...] = ()  # Where `base` is empty: what cancels the `base` of another level.

    @property
    def flags(self) -> tuple[str, ...]:
        return self.overriding(())

    def overriding(
        self, others: Sequence["CpuFlags"], untouched: frozenset[str] = frozenset()
    ) -> tuple[str, ...]:
        """Flags that win over any of `others` before them, and say nothing of `untouched`.

        `-mX` and `-mno-X` outlast a later `-march`, and each only cancels the other. So every
        feature that one of `others` names is named here too.
        """
        named = self.explicit.union(*(other.explicit for other in others)) - untouched
        on = self.target.features
        tune = self.tune or ("generic" if any(other.tune for other in others) else None)
        return (
            *(self.base or (self.undo if others else ())),
            *([f"-mtune={tune}"] if tune else []),
            *(f"-mno-{f.option}" for name, f in X86_FEATURES.items() if name in named - on),
            *(f"-m{f.option}" for name, f in X86_FEATURES.items() if name in named & on),
        )


def spell(
    target: CpuTarget, compiler: Compiler, others: Sequence[Compiler] = (), tune: str | None = None
) -> CpuFlags:
    """Flags for `compiler`, in words that `others` know too."""
    spelled = _spell(target, compiler, [compiler, *others], tune)
    if missing := target.required - spelled.target.features:
        raise Impossible(
            f"{compiler} cannot build for {target.name}: "
            f"bzconf cannot turn {targets.listed(target.family, missing)} on in it.",
            "choose a --cpu without that, or another compiler.",
            option="cpu",
        )
    return spelled


def _spell(
    target: CpuTarget, compiler: Compiler, everyone: list[Compiler], tune: str | None
) -> CpuFlags:
    if compiler.cl:
        return _cl(target, compiler)
    if target.family == "x86_64":
        return _x86(target, compiler, everyone, tune)
    if target.family == "aarch64":
        is_mac = compiler.apple or compiler.triple.os == "macos"
        return _apple_silicon(target) if is_mac else _arm(target, everyone)._replace(tune=tune)
    if target.family == "riscv64":
        return _riscv(target, compiler)
    if target.family == "ppc64le":
        return CpuFlags(target, (f"-mcpu={_power(target)}",))
    return CpuFlags(target, ())


def _having_only(target: CpuTarget, features: frozenset[str]) -> CpuTarget:
    """`target` without what a compiler is too old for. An automatic level is renamed to match."""
    if target.kind == "level" and not target.required and features != target.features:
        return targets.of_features(target.family, features)
    return target._replace(features=features)


def _cl(target: CpuTarget, compiler: Compiler) -> CpuFlags:
    if target.family != "x86_64":
        return CpuFlags(_having_only(target, target.features & {"asimd"}), ())
    level, is_clang = target.level, compiler.family == "clang"
    # MSVC has no flag for an extension, and clang-cl takes clang's.
    further = target.required - level.features if is_clang else frozenset()
    if level.name == "x86-64-v2" and is_clang:  # It has no /arch for this level.
        further |= level.features - LEVELS[0].features
        level = LEVELS[0]
    elif level.name == "x86-64-v2" and compiler.version < _MSVC_HAS_SSE4_SINCE:
        target, level = _having_only(target, LEVELS[0].features), LEVELS[0]
    target = target._replace(features=level.features | further)
    if level.name in _CL_LEVELS:
        return CpuFlags(target, (f"/arch:{_CL_LEVELS[level.name]}",), further)
    # The baseline needs no flag. Only this one cancels an earlier /arch, and clang-cl warns of it.
    undo = ("/arch:SSE2", *(["-Wno-unused-command-line-argument"] if is_clang else []))
    return CpuFlags(target, (), further, undo=undo)


def _x86(
    target: CpuTarget, compiler: Compiler, everyone: list[Compiler], tune: str | None
) -> CpuFlags:
    if all(one.path in target.known_by for one in everyone):
        return CpuFlags(target, (f"-march={target.model}",), target.extras)
    if (
        target.kind == "named"
        and not target.known_by
        and (march := names.flag_for(target.model, compiler))
    ):
        return CpuFlags(target, (march,), target.extras)
    target = known_to(target, [compiler])
    if target.kind == "native" and (nearest := _by_nearest_name(target, everyone)):
        return nearest._replace(tune=tune or nearest.tune)
    base = LEVELS[0]
    if all(c.version.major >= _LEVELS_SINCE[c.family] + c.apple for c in everyone):
        base = next(level for level in LEVELS if level.march == target.level.march)
    return CpuFlags(target, (f"-march={base.march}",), target.features - base.features, tune)


def _by_nearest_name(target: CpuTarget, everyone: list[Compiler]) -> CpuFlags | None:
    """The CPU of the same level that differs least, and those differences."""
    features = {name: usable_x86(names.features(name)) for name in names.x86_cpus()}
    alike = [name for name in features if level_of("x86_64", features[name]) == target.level]
    for name in sorted(alike, key=lambda name: len(features[name] ^ target.features)):
        explicit = features[name] ^ target.features
        options = {X86_FEATURES[feature].option for feature in explicit}
        marches = {names.flag_for(name, compiler) for compiler in everyone}
        march = marches.pop()
        if march and not marches and all(options <= c.known_features for c in everyone):
            return CpuFlags(target, (march,), explicit, march.removeprefix("-march="))
    return None


def without_explicit_avx(spelled: CpuFlags) -> CpuFlags:
    """The AVX level as a config.

    `-mavx` would need a `-mno-avx` in `--config=baseline`, which would outlast the `-march` of
    any target. What Sandy Bridge has beyond this level is far less in demand.
    """
    if spelled.explicit != {"xsave", "avx"}:
        return spelled
    extra = frozenset({"pclmulqdq", "xsaveopt"})
    return CpuFlags(spelled.target, ("-march=sandybridge",), extra, "generic")


def known_to(target: CpuTarget, compilers: Sequence[Compiler]) -> CpuTarget:
    """`target` without the x86 extensions that one of `compilers` has no flag for."""
    if target.family != "x86_64":
        return target
    kept = set(target.level.features | target.required)
    for name in target.features:
        if all(X86_FEATURES[name].option in compiler.known_features for compiler in compilers):
            kept.add(name)
    return target._replace(features=usable_x86(kept))


def _apple_silicon(target: CpuTarget) -> CpuFlags:
    """No Mac has less than an M1, and none has SVE."""
    further = [name for name in ("bf16", "i8mm") if name in target.features]
    features = (target.features - {"sve", "sve2"}) | targets.EVERY_MAC
    flag = "+".join(["-mcpu=apple-m1", *further])
    floor = f"an Apple {'M2' if further else 'M1'} or a later CPU"
    return CpuFlags(target._replace(features=features, floor=floor), (flag,))


def _arm(target: CpuTarget, everyone: list[Compiler]) -> CpuFlags:
    """One `-march` says it all, so that the last one wins."""
    compiler = everyone[0]
    newer = {
        n for n, f in ARM_FEATURES.items() if getattr(f, compiler.family) > compiler.version.major
    }
    target = _having_only(target, usable_arm(target.features - newer) | target.required)
    march = "armv8.1-a" if {"crc32", "atomics", "asimdrdm"} <= target.features else "armv8-a"
    for level in ARM_LEVELS[1:]:
        is_known = all(_ARM_LEVELS_SINCE[level.name][c.family] <= c.version.major for c in everyone)
        if level.features <= target.required or (is_known and level.features <= target.features):
            march = level.march
    # Compilers differ on what a level implies: clang 14 leaves dot products out of Armv8.4.
    extensions = [f.option for name, f in ARM_FEATURES.items() if name in target.features]
    return CpuFlags(target, ("+".join([f"-march={march}", *extensions]),))


def _riscv(target: CpuTarget, compiler: Compiler) -> CpuFlags:
    newer = {
        name
        for name, since in RISCV_FEATURES.items()
        if since[compiler.family] > compiler.version.major
    }
    target = _having_only(target, (target.features - newer) | target.required)
    march = "rv64gc"
    for name in RISCV_FEATURES:
        if name in target.features:
            march += name if len(name) == 1 else f"_{name}"
    return CpuFlags(target, (f"-march={march}",))


def _power(target: CpuTarget) -> str:
    return max(target.features, key=lambda name: int(name.removeprefix("power")))


def llvm(target: CpuTarget, base: Sequence[str], system: str) -> dict[str, str]:
    """The triple, CPU and features that an ahead-of-time compiler such as tfcompile takes."""
    family, on = target.family, target.features
    name, features = "generic", []
    if family == "x86_64":
        is_named = target.kind == "named" and base and base[0].startswith("-march=")
        name = base[0].removeprefix("-march=") if is_named else target.level.march
        features = [f.option for key, f in X86_FEATURES.items() if key in on]
    elif family == "aarch64":
        name = "apple-m1" if system == "macos" else "generic"
        features = ["neon", *(f.llvm for key, f in ARM_FEATURES.items() if key in on)]
        if target.level != ARM_LEVELS[0]:
            features.append(target.level.march.removeprefix("arm").replace("-", ""))
    elif family == "riscv64":
        name = "generic-rv64"
        features = [*"mafdc", *(key for key in RISCV_FEATURES if key in on)]
    elif family == "ppc64le":
        name = _power(target).replace("power", "pwr")
    return {
        "triple": str(Triple.of(family, system)),
        "cpu": name,
        "features": ",".join(f"+{feature}" for feature in features),
    }
