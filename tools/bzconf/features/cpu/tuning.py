"""The CPU that `native` names in `-mtune`, which sets the scheduling and adds no instruction."""

from collections.abc import Sequence
from typing import NamedTuple

from bzconf.engine.selection import Selection
from bzconf.features.cpu import names
from bzconf.machine.cpu import Cpu, level_of, usable_x86
from bzconf.machine.machine import Machine
from bzconf.toolchain import sources
from bzconf.toolchain.compiler import Compiler
from bzconf.toolchain.program import Program

_NO_CPU = (None, "generic", "x86-64")  # What a compiler says of a CPU that it does not know.


class Tuning(NamedTuple):
    """`problem` says why `name` is missing, or is that of another CPU."""

    name: str | None = None
    problem: str = ""


def choose(
    machines: Sequence[Machine], compiler: Compiler, others: Sequence[Compiler], *, is_local: bool
) -> Tuning:
    """`others` get the same flags through their configs, so they must know the name too."""
    family, everyone = machines[0].cpu.family, [compiler, *others]
    if compiler.cl or family == "ppc64le" or (family, machines[0].os) == ("aarch64", "macos"):
        return Tuning()  # MSVC cannot tune, and the other two have their CPU in `-mcpu`.
    models = {_model(machine.cpu) for machine in machines}
    if len(models) > 1:
        return Tuning(problem="the machines have different CPUs")
    model = models.pop()
    unaware = [c for c in everyone if model and not _name_in(model, [c])]
    recognised = _as_recognised(everyone) if is_local else None
    if recognised and not unaware:
        return Tuning(recognised)
    if not model:
        who = _title(compiler) if is_local and family == "x86_64" else "bzconf"
        return Tuning(problem=f"{who} does not recognise the CPU")
    if not unaware:
        return Tuning(_name_in(model, everyone))
    whose = "" if unaware[0] is compiler else f", of --config={unaware[0].family},"
    nearest = recognised or (_forerunner(model, everyone) if family == "x86_64" else None)
    return Tuning(nearest, f"{_title(unaware[0])}{whose} does not know {model}")


def proved(selection: Selection, tuning: Tuning) -> Tuning:
    """Arm's cores are added to compilers in minor releases, which archspec tracks only roughly."""
    compiler = selection.compiler
    if tuning.name and compiler.triple.family == "aarch64":
        program = Program(sources.quiet("main.cc", ""), (f"-mtune={tuning.name}",), link=False)
        if not selection.prove(program).ok:
            return Tuning(problem=f"{_title(compiler)} does not know {tuning.name}")
    return tuning


def _title(compiler: Compiler) -> str:
    return f"{compiler.family} {compiler.version}"


def _as_recognised(compilers: Sequence[Compiler]) -> str | None:
    """The name that these compilers all give this machine's CPU."""
    said = {compiler.tune for compiler in compilers}
    name = said.pop()
    return None if said or name in _NO_CPU else name


def _model(cpu: Cpu) -> str | None:
    """archspec's name. On x86-64 that is the vendor's CPU whose features differ least."""
    if cpu.family == "aarch64":
        return names.arm_core(cpu.vendor, cpu.part)
    if cpu.family != "x86_64":
        return None
    differences = {}
    for name in names.x86_cpus():
        features = usable_x86(names.features(name))
        if names.lookup(name).vendor == cpu.vendor and level_of("x86_64", features) == cpu.level:
            differences[name] = len(features ^ cpu.usable)
    return min(differences, key=lambda name: differences[name], default=None)


def _name_in(model: str, compilers: Sequence[Compiler]) -> str | None:
    """The name that these compilers all have for `model`."""
    flags = {names.flag_for(model, compiler) for compiler in compilers}
    flag = flags.pop()
    if not flag or flags or flag.startswith("-march=armv"):  # That is a level, and no CPU.
        return None
    return flag.partition("=")[2]


def _forerunner(model: str, compilers: Sequence[Compiler]) -> str | None:
    """The vendor's latest CPU before `model` that these compilers know."""
    cpu = names.lookup(model)
    for older in sorted(cpu.ancestors, key=lambda older: -len(older.ancestors)):
        if older.vendor == cpu.vendor and (name := _name_in(older.name, compilers)):
            return name
    return None
