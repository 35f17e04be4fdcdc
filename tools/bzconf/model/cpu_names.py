"""The words that `--cpu` takes. The names of CPUs, and their features, come from archspec."""

import functools
from typing import Any

from bzconf.errors import Malformed, suggest
from bzconf.model.cpu import FAMILY_NAMES, LEVEL_NAMES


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
