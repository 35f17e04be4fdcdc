"""The `config_setting`s of the generated package, as conditions.

Bazel lets one setting win over another only if its conditions are a superset of the other's,
so a setting is built `within` the one that it specialises.
"""

from typing import NamedTuple

from bzconf.workspace import PACKAGE

FLAGS = f"//{PACKAGE}/flags"
# Starlark flags leak into tool builds and `--copt` does not, so each CPU setting needs both.
TARGET_MARKER = "-DBZCONF_TARGET"
MIN_SM = (50, 60, 70, 75, 80, 86, 89, 90, 100, 120)


class Setting(NamedTuple):
    name: str
    flags: tuple[tuple[str, str], ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    constraints: tuple[str, ...] = ()

    def within(self, outer: "Setting | None") -> "Setting":
        if not outer:
            return self
        return Setting(
            self.name,
            tuple(dict.fromkeys(outer.flags + self.flags)),
            tuple(dict.fromkeys(outer.values + self.values)),
            tuple(dict.fromkeys(outer.constraints + self.constraints)),
        )


def switch(name: str, flag: str | None = None) -> Setting:
    """A setting that matches when a Boolean flag is on. Private flags start with `_`."""
    return Setting(name, flags=((flag or f"_{name}", "true"),))


def _chain(outer: Setting, *names: str) -> list[Setting]:
    return [outer := switch(name).within(outer) for name in names]


def _builtin() -> dict[str, list[Setting]]:
    aarch64 = Setting("aarch64", constraints=("cpu:aarch64",))
    target = Setting("", values=(("copt", TARGET_MARKER),))
    sse4_2, avx, avx2 = _chain(target, "sse4_2", "avx", "avx2")
    fma = switch("fma").within(avx)
    cuda = switch("cuda")
    return {
        "Compilation mode": [
            Setting("debug", values=(("compilation_mode", "dbg"),)),
            Setting("optimized", values=(("compilation_mode", "opt"),)),
        ],
        "Operating system": [
            Setting(name, constraints=(f"os:{name}",)) for name in ("linux", "macos", "windows")
        ],
        "CPU family": [
            Setting("x86_64", constraints=("cpu:x86_64",)),
            Setting("arm", constraints=("cpu:arm",)),
            aarch64,
        ],
        "Compiler": [Setting(name, (("_compiler", name),)) for name in ("gcc", "clang", "msvc")],
        "Vector instructions. Tools are built for the baseline, which on AArch64 has NEON": [
            sse4_2,
            avx,
            avx2,
            fma,
            switch("avx512").within(avx2).within(fma),
            aarch64._replace(name="neon"),
            switch("sve").within(target).within(aarch64),
        ],
        "CUDA": [
            cuda,
            *(
                Setting(f"cuda_{name}", (("_cuda_compiler", name),)).within(cuda)
                for name in ("nvcc", "clang")
            ),
        ],
        "Every CUDA architecture that is built is at least N": _chain(
            cuda, *(f"cuda_min_sm_{number}" for number in MIN_SM)
        ),
        "Linking": [switch("monolithic")],
    }


GROUPS = _builtin()
BUILTIN = {setting.name: setting for group in GROUPS.values() for setting in group}
