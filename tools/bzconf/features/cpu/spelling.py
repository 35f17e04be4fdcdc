"""A CPU target in a compiler's spelling, and in LLVM's."""

import contextlib
import warnings
from collections.abc import Sequence
from typing import NamedTuple

from bzconf.base.triple import Triple
from bzconf.features.cpu import names
from bzconf.features.cpu.target import CpuTarget
from bzconf.machine.cpu import ARM_FEATURES, LEVELS, X86_FEATURES, level_of, usable_x86
from bzconf.toolchain.compiler import Compiler

_CL_LEVELS = {
    "baseline": "SSE2",
    "x86-64-v2": "SSE4.2",
    "avx": "AVX",
    "avx2": "AVX2",
    "avx512": "AVX512",
}
_LEVELS_SINCE = {"gcc": 11, "clang": 12}  # `-march=x86-64-v2` and up.


class CpuFlags(NamedTuple):
    """`target` has only the features that these flags really turn on."""

    target: CpuTarget
    base: tuple[str, ...]
    explicit: frozenset[str] = frozenset()  # x86 features with an `-m` or `-mno-` of their own.
    tune: str | None = None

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
            *self.base,
            *([f"-mtune={tune}"] if tune else []),
            *(f"-mno-{f.option}" for name, f in X86_FEATURES.items() if name in named - on),
            *(f"-m{f.option}" for name, f in X86_FEATURES.items() if name in named & on),
        )


def spell(
    target: CpuTarget, compiler: Compiler, others: Sequence[Compiler] = (), *, local: bool = False
) -> CpuFlags:
    """Flags for `compiler`, in words that `others` know too. `local` allows tuning for this CPU."""
    if compiler.cl:
        if target.family != "x86_64":
            return CpuFlags(target._replace(features=target.features & {"asimd"}), ())
        level = target.level
        return CpuFlags(
            target._replace(features=level.features), (f"/arch:{_CL_LEVELS[level.name]}",)
        )
    if target.family == "x86_64":
        return _x86(target, compiler, [compiler, *others], local)
    if target.family == "aarch64":
        return _arm(target, compiler)
    if target.family == "ppc64le":
        return CpuFlags(target, (f"-mcpu={_power(target)}",))
    return CpuFlags(target, ())


def _x86(target: CpuTarget, compiler: Compiler, everyone: list[Compiler], local: bool) -> CpuFlags:
    if target.kind == "named" and (march := _march(target.name, compiler)):
        return CpuFlags(target, (march,))
    target = known_to(target, [compiler])
    tunes = {c.tune for c in everyone} - {"x86-64"}
    tune = tunes.pop() if local and target.kind == "native" and len(tunes) == 1 else None
    if target.kind == "native" and (nearest := _by_nearest_name(target, everyone)):
        return nearest._replace(tune=tune or nearest.tune)
    base = LEVELS[0]
    if all(c.version.major >= _LEVELS_SINCE[c.family] + c.apple for c in everyone):
        base = next(level for level in LEVELS if level.march == target.level.march)
    return CpuFlags(target, (f"-march={base.march}",), target.features - base.features, tune)


def _by_nearest_name(target: CpuTarget, everyone: list[Compiler]) -> CpuFlags | None:
    """The CPU of the same level that differs least, and those differences."""
    features = {name: usable_x86(names.features(name)) for name in names.x86_cpus()}
    alike = [name for name in features if level_of(features[name]) == target.level]
    for name in sorted(alike, key=lambda name: len(features[name] ^ target.features)):
        explicit = features[name] ^ target.features
        options = {X86_FEATURES[feature].option for feature in explicit}
        marches = {_march(name, compiler) for compiler in everyone}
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
    kept = set(target.level.features)
    for name in target.features:
        if all(X86_FEATURES[name].option in compiler.known_features for compiler in compilers):
            kept.add(name)
    return target._replace(features=usable_x86(kept))


def _march(name: str, compiler: Compiler) -> str | None:
    """`-march=NAME`, unless the CPU is newer than the compiler."""
    family = "apple-clang" if compiler.apple else compiler.family
    with contextlib.suppress(ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        flags = names.lookup(name).optimization_flags(family, str(compiler.version)).split()
        newest = names.lookup(name).optimization_flags(family, "999").split()
        if flags and flags == newest:
            return str(flags[0])
    return None


def _arm(target: CpuTarget, compiler: Compiler) -> CpuFlags:
    """One `-march` says it all, so that the last one wins."""
    if compiler.apple or compiler.triple.os == "macos":  # Every Mac has the M1's features.
        return CpuFlags(
            target._replace(features=target.features - {"sve", "sve2"}), ("-mcpu=apple-m1",)
        )
    newer = {
        n for n, f in ARM_FEATURES.items() if getattr(f, compiler.family) > compiler.version.major
    }
    features = target.features - newer
    v8_1 = {"crc32", "atomics", "asimdrdm"}
    base = "8.2" if v8_1 | {"dcpop"} <= features else "8.1" if v8_1 <= features else "8"
    extensions = "".join(f"+{f.option}" for name, f in ARM_FEATURES.items() if name in features)
    return CpuFlags(target._replace(features=features), (f"-march=armv{base}-a{extensions}",))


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
    elif family == "ppc64le":
        name = _power(target).replace("power", "pwr")
    return {
        "triple": str(Triple.of(family, system)),
        "cpu": name,
        "features": ",".join(f"+{feature}" for feature in features),
    }
