"""A CPU target in a compiler's spelling, and in LLVM's."""

import contextlib
import warnings
from collections.abc import Sequence
from typing import NamedTuple

from bzconf.model import cpu_names
from bzconf.model.cpu import ARM_FEATURES, LEVELS, X86_FEATURES, usable_x86
from bzconf.model.tools import Compiler
from bzconf.plan.cpu import CpuTarget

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
    explicit: frozenset[str] = frozenset()  # x86 features that get an `-m` of their own.
    tune: str | None = None

    @property
    def flags(self) -> tuple[str, ...]:
        return self.overriding(())

    @property
    def expected(self) -> frozenset[str] | None:
        """The features that a proof must see; None where the compiler's default stands."""
        return self.target.features if self.base else None

    def overriding(self, others: Sequence["CpuFlags"]) -> tuple[str, ...]:
        """Flags that win over any of `others` before them.

        `-mX` and `-mno-X` outlast a later `-march`, for X and for all that it needs or is needed
        by. So each feature that any of them has is named, on or off.
        """
        spelled_out = (o.target.features for o in others if o.explicit or o.target.kind != "named")
        named = self.explicit.union(*(spelled_out if any(o.explicit for o in others) else ()))
        on = self.target.features
        tune = self.tune or ("generic" if any(other.tune for other in others) else None)
        return (
            *self.base,
            *([f"-mtune={tune}"] if tune else []),
            *(f"-mno-{f.option}" for name, f in X86_FEATURES.items() if name in named - on),
            *(f"-m{f.option}" for name, f in X86_FEATURES.items() if name in named & on),
        )


def spell(
    target: CpuTarget, compiler: Compiler, peers: Sequence[Compiler] = (), *, local: bool = False
) -> CpuFlags:
    """Flags for `compiler`, in words that `peers` know too. `local` allows tuning for this CPU."""
    if compiler.cl:
        if target.family != "x86_64":
            return CpuFlags(target._replace(features=target.features & {"asimd"}), ())
        level = target.level
        return CpuFlags(
            target._replace(features=level.features), (f"/arch:{_CL_LEVELS[level.name]}",)
        )
    if target.family == "x86_64":
        return _x86(target, compiler, [compiler, *peers], local)
    if target.family == "aarch64":
        return _arm(target, compiler)
    if target.family == "ppc64le":
        return CpuFlags(target, (f"-mcpu={_power(target)}",))
    return CpuFlags(target, ())


def _x86(target: CpuTarget, compiler: Compiler, everyone: list[Compiler], local: bool) -> CpuFlags:
    if target.kind == "named" and (march := _march(target.name, compiler)):
        return CpuFlags(target, (march,))
    level = target.level
    known = (
        name for name in target.features if X86_FEATURES[name].option in compiler.known_features
    )
    features = usable_x86({*known, *level.features})
    has_levels = all(c.version.major >= _LEVELS_SINCE[c.family] + c.apple for c in everyone)
    base = (
        next(known for known in LEVELS if known.march == level.march) if has_levels else LEVELS[0]
    )
    tunes = {c.tune for c in everyone}
    tune = tunes.pop() if local and target.kind == "native" and len(tunes) == 1 else None
    return CpuFlags(
        target._replace(features=features),
        (f"-march={base.march}",),
        features - base.features,
        None if tune == "x86-64" else tune,
    )


def known_to(target: CpuTarget, peers: Sequence[Compiler]) -> CpuTarget:
    """`target` without the x86 extensions that one of `peers` has no flag for."""
    if target.family != "x86_64":
        return target
    kept = {
        n for n in target.features if all(X86_FEATURES[n].option in c.known_features for c in peers)
    }
    return target._replace(features=usable_x86(kept | target.level.features))


def _march(name: str, compiler: Compiler) -> str | None:
    """`-march=NAME`, unless the CPU is newer than the compiler."""
    family = "apple-clang" if compiler.apple else compiler.family
    with contextlib.suppress(ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        flags = cpu_names.lookup(name).optimization_flags(family, str(compiler.version)).split()
        newest = cpu_names.lookup(name).optimization_flags(family, "999").split()
        if flags and flags == newest:
            return str(flags[0])
    return None


def _arm(target: CpuTarget, compiler: Compiler) -> CpuFlags:
    """One `-march` says it all, so that the last one wins."""
    if compiler.apple or compiler.os == "macos":  # Every Mac has the M1's features.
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


def llvm(cpu: CpuFlags, system: str) -> dict[str, str]:
    """The triple, CPU and features that an ahead-of-time compiler such as tfcompile takes."""
    family, on = cpu.target.family, cpu.target.features
    machine = (
        "arm64" if (family, system) == ("aarch64", "macos") else family.replace("ppc", "powerpc")
    )
    platform = {"macos": "apple-darwin", "windows": "pc-windows-msvc"}.get(
        system, "unknown-linux-gnu"
    )
    name, features = "generic", []
    if family == "x86_64":
        march = cpu.base[0].removeprefix("-march=")
        name = cpu.target.level.march if march.startswith("/") else march
        features = [f.option for key, f in X86_FEATURES.items() if key in on]
    elif family == "aarch64":
        name = "apple-m1" if system == "macos" else "generic"
        features = ["neon", *(f.llvm for key, f in ARM_FEATURES.items() if key in on)]
    elif family == "ppc64le":
        name = _power(cpu.target).replace("power", "pwr")
    return {
        "triple": f"{machine}-{platform}",
        "cpu": name,
        "features": ",".join(f"+{f}" for f in features),
    }
