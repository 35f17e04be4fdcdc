"""Which functions of an ELF file use which CPU extensions."""

import importlib
from types import ModuleType
from typing import NamedTuple

from bzconf.audit.elf import DISPATCHER_SECTION, VARIANT_SECTION, Elf, Function
from bzconf.base.errors import Impossible

# Beside features, a disassembler reports these two.
ASKS_CPU = "asks the CPU"
DATA = "not code"

_DISASSEMBLERS = {"x86_64": "bzconf.audit.x86", "aarch64": "bzconf.audit.aarch64"}
# A compiler uses these only in a function that it compiles for them as a whole. The others
# also turn up as inline assembly, behind a check within the function.
_WHOLE_FUNCTION = ("avx", "fma", "sve")


class Use(NamedTuple):
    """`always` marks a function that runs with no branch on the way; `doubtful` may be data."""

    feature: str
    function: str
    member: str
    always: bool
    doubtful: bool
    readable: str = ""  # The function's name, demangled.
    level: str = ""  # That of the variant that it is in, if it is in one.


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


def scan(elf: Elf, member: str) -> Scan:
    disassembler = _disassembler(elf.family)
    asks_cpu, found = elf.asks_cpu, []
    functions: dict[int, Function] = {}
    for function in elf.functions():
        functions[function.address] = function
        features = disassembler.features(function.code)
        doubtful = DATA in features or not function.known
        asks_cpu |= ASKS_CPU in features and function.section != DISPATCHER_SECTION
        found += [(feature, function, doubtful) for feature in features - {ASKS_CPU, DATA}]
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
