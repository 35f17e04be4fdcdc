"""The `config_setting`s of the generated package, as conditions.

Bazel lets one setting win over another only if its conditions are a superset of the other's,
so a setting is built `within` the one that it specialises.
"""

from typing import NamedTuple

from bzconf.base.paths import PACKAGE

FLAGS = f"//{PACKAGE}/flags"
NOT_FOUND = f"{FLAGS}:_not_found"  # An incompatible target, for a library that is absent.
SYSTEMS = ("linux", "macos", "windows", "freebsd")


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


def chain(outer: Setting, *names: str) -> list[Setting]:
    """Switches of which each implies the one before."""
    settings = []
    for name in names:
        outer = switch(name).within(outer)
        settings.append(outer)
    return settings


def flag(name: str, value: object, repo: str = "") -> str:
    """The Bazel flag that sets one of the generated package's flags, or one of a module's."""
    return f"--{repo}{FLAGS}:{name}={str(value).lower() if isinstance(value, bool) else value}"


def is_generated(flag: str) -> bool:
    """Whether a flag, or its name, is of the generated package or of a module's."""
    return f"{FLAGS}:" in flag.partition("=")[0]
