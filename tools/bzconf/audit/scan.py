"""Which functions of an ELF file use which CPU extensions."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from bzconf.audit.elf import DISPATCHER_SECTION, VARIANT_SECTION, Elf, Function
from bzconf.base.errors import Impossible

# Beside features, a disassembler reports these two.
ASKS_CPU = "asks the CPU"
UNDECODED = "data, or instructions that it does not know"
UNKNOWN = "unknown instructions"  # It stands for a feature, which no machine is known to have.

_DISASSEMBLERS = {"x86_64": "bzconf.audit.x86", "aarch64": "bzconf.audit.aarch64"}
# A compiler uses these only in a function that it compiles for them as a whole. The others
# also turn up as inline assembly, behind a check within the function.
_WHOLE_FUNCTION = ("avx", "fma", "sve", "apx")


class Use(NamedTuple):
    """`always` marks a function that runs with no branch on the way; `doubtful` may be data."""

    feature: str
    function: str
    member: str
    always: bool
    doubtful: bool
    readable: str = ""  # The function's name, demangled.
    level: str = ""  # That of the variant that it is in, if it is in one.


class Step(NamedTuple):
    """One instruction. Its places are offsets in its function."""

    features: frozenset[str]
    successors: tuple[int, ...] = ()
    jumps_by_table: bool = False


class Scan(NamedTuple):
    uses: list[Use]
    asks_cpu: bool


def can_scan(family: str) -> bool:
    return family in _DISASSEMBLERS


def _disassembler(family: str) -> ModuleType:
    try:
        return importlib.import_module(_DISASSEMBLERS[family])
    except ModuleNotFoundError as error:
        package = str(error.name).replace("_", "-")
        raise Impossible(
            f"reading {family} code needs {package}, which has no wheel for this machine.",
            f"audit on an x86-64 machine, or build it from source: pipx inject bzconf {package}",
        ) from None


def _features(disassembler: ModuleType, function: Function) -> tuple[set[str], set[str]]:
    """Those of its instructions, and those of bytes that may be data."""
    listed = disassembler.features(function.code)
    if not function.known:
        return set(), listed - {UNDECODED}
    if UNDECODED not in listed:
        return listed, set()
    if not function.section:  # A whole segment, which may start with data.
        return set(), listed - {UNDECODED}
    # Hand-written assembly may keep a table among its code, but no path leads into that.
    reached, jumps_by_table = _follow(disassembler.step, function.code)
    first = disassembler.first_undecoded(function.code)
    if reached & {UNKNOWN, "apx"}:  # What follows such an instruction is decoded out of step.
        return reached, listed & {ASKS_CPU}
    if jumps_by_table and first != UNKNOWN:
        return reached | {first}, listed - {UNDECODED}
    return reached, listed - {UNDECODED} | ({first} if jumps_by_table else set())


def _follow(step: Callable[[bytes, int], Step], code: bytes) -> tuple[set[str], bool]:
    """The features on the paths from a function's start, and whether it has paths beyond those."""
    features, jumps_by_table = set[str](), False
    seen, pending = set[int](), [0]
    while pending:
        offset = pending.pop()
        if 0 <= offset < len(code) and offset not in seen:
            seen.add(offset)
            found = step(code, offset)
            features |= found.features
            jumps_by_table |= found.jumps_by_table
            pending += found.successors
    return features, jumps_by_table


def scan(elf: Elf, member: str) -> Scan:
    disassembler = _disassembler(elf.family)
    asks_cpu, found = elf.asks_cpu, []
    functions: dict[int, Function] = {}
    for function in elf.functions():
        functions[function.address] = function
        sure, unsure = _features(disassembler, function)
        asks_cpu |= ASKS_CPU in sure | unsure and function.section != DISPATCHER_SECTION
        found += [(name, function, name not in sure) for name in (sure | unsure) - {ASKS_CPU}]
    always, pending = set(), list(elf.starts()) if elf.linked else []
    while pending:
        if (address := pending.pop()) in functions and address not in always:
            always.add(address)
            pending += disassembler.first_calls(functions[address].code, address)
    uses, levels = [], elf.variant_levels()
    for name, function, doubtful in found:
        level = function.section.removeprefix(VARIANT_SECTION)
        if name in levels.get(level, ()):  # The dispatcher checks for it.
            continue
        is_always = function.address in always and name.startswith(_WHOLE_FUNCTION)
        use = Use(name, function.name, member, is_always, doubtful)
        uses.append(use._replace(level=level) if level in levels else use)
    return Scan(uses, asks_cpu)
