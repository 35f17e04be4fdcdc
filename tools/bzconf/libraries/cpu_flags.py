"""Holds a library's own `-m` flags to the CPU that the build is for. They outlast any `-march`."""

import re
from collections.abc import Sequence

from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.resolve import Prove
from bzconf.machine import cpu_levels
from bzconf.machine.cpu import SETTINGS, levels_of, macros_of, option_names
from bzconf.toolchain import sources
from bzconf.toolchain.program import Program

_WITH_SETTINGS = frozenset[str]().union(*SETTINGS.values())


def announced(
    prove: Prove, family: str, cases: Sequence[tuple[tuple[str, ...], tuple[str, ...]]]
) -> list[frozenset[str]]:
    """The features that the compiler announces for each pair of a config and a library's flags.

    They come back in an error's message, which either prover can give.
    """
    pieces = "".join(f'#ifdef {m}\n" {name}"\n#endif\n' for name, m in macros_of(family).items())
    files = sources.quiet("main.cc", f'static_assert(false, "bzconf_features:"\n{pieces}" end");\n')
    programs = [
        Program(files, ("-std=c++14",), passed_copts=flags, link=False, config=config)
        for config, flags in cases
    ]
    answers = [re.search(r"bzconf_features:([\w ]*) end", v.output) for v in prove(programs)]
    return [frozenset(answer[1].split() if answer else ()) for answer in answers]


def objection(
    prove: Prove, family: str, found: Dependency, config: tuple[str, ...] = ()
) -> NotFound | None:
    """Why its flags do not fit the CPU of the flags in force, followed by `config`."""
    flags = [word for word in (*found.copts, *found.cxx_copts) if re.match("-m(?!llvm)", word)]
    if not flags:
        return None
    cases = [(config, ()), *((config, (flag,)) for flag in flags)]
    before, *each = announced(prove, family, cases)
    added = {
        flag: after - before for flag, after in zip(flags, each, strict=True) if after - before
    }
    if added:
        needed = before.union(*added.values())
        gained = ", ".join(option_names(family, needed - before))
        level = next((x.name for x in levels_of(family) if needed <= x.features), None)
        return NotFound(
            f"gives its users {' '.join(added)}, and the CPU of this build lacks {gained}",
            is_broken=True,
            fix=f"pass --cpu {level or cpu_levels.name_of(family, needed)}",
        )
    for flag, after in zip(flags, each, strict=True):
        if after and (lost := (before - after) & _WITH_SETTINGS):
            return NotFound(
                f"gives its users {flag}, so select() would disagree with the code",
                is_broken=True,
                fix=f"pass --cpu {cpu_levels.name_of(family, after - lost)}",
            )
    return None
