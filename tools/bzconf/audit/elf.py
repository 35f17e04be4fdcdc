"""An ELF file's code, cut into functions, and what it needs of the system."""

import bisect
import os
import re
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from bzconf.audit.members import Unreadable
from bzconf.base import elf
from bzconf.machine import cpu_levels

# cpu_dispatch_library puts each variant's code, and its own checks of the CPU, in these sections.
VARIANT_SECTION, DISPATCHER_SECTION = "bzconf.cpu.", "bzconf.dispatch"
_FUNCTION, _INDIRECT_FUNCTION, _EXECUTABLE = 2, 10, 4
_IRELATIVE = (37, 1032)  # On x86-64 and AArch64.
_ISA_NEEDED = 0xC0008002
# Names by which a program learns what the CPU has, perhaps from another library.
_ASKS_CPU = re.compile(
    rb"__cpu_model|__cpu_features|cpu_?info_|cpuid|cpu_supports|cpu_have|cpu_features|getauxval"
    rb"|_rtld_global_ro|OPENSSL_ia32cap"
)


class Function(NamedTuple):
    """`known` is false for bytes between functions, which may be data."""

    name: str
    address: int
    code: bytes
    known: bool = True
    section: str = ""


class _Symbol(NamedTuple):
    name: str
    section: int
    address: int
    size: int


class Elf:
    def __init__(self, stream: BinaryIO) -> None:
        self._elf = elf.parse(stream)
        self._sections = list(self._elf.iter_sections())
        self._segments = list(self._elf.iter_segments())
        ends = [
            s["sh_offset"] + s["sh_size"] for s in self._sections if s["sh_type"] != "SHT_NOBITS"
        ]
        ends += [segment["p_offset"] + segment["p_filesz"] for segment in self._segments]
        if max(ends, default=0) > stream.seek(0, os.SEEK_END):
            raise Unreadable("a truncated ELF file")
        self.family = elf.family_of(self._elf)
        self.shared = elf.describe(self._elf)
        self.linked = self._elf["e_type"] != "ET_REL"
        self.asks_cpu = False  # It has an indirect function, or a symbol that checks the CPU.
        self._symbols: list[_Symbol] = []
        if self._elf.elfclass == 64 and self._elf.little_endian:
            self._read_symbols()

    def _of_type(self, *kinds: str) -> list[Any]:
        return [section for section in self._sections if section["sh_type"] in kinds]

    def section(self, name: str) -> Any:
        return next((section for section in self._sections if section.name == name), None)

    @property
    def lack_of_code(self) -> str | None:
        """What the file is, if the code that it stands for is elsewhere or yet to be made."""
        executable = [s for s in self._sections if s["sh_flags"] & _EXECUTABLE and s["sh_size"]]
        names = [section.name for section in self._sections]
        if executable and all(section["sh_type"] == "SHT_NOBITS" for section in executable):
            return "debug information alone, which holds no machine code"
        if not executable and any(name.endswith(".dwo") for name in names):
            return "split debug information, which holds no machine code"
        if not executable and any(name.startswith(".gnu.lto_") for name in names):
            return "gcc's intermediate code (-flto), which holds no machine code yet"
        return None

    def _read_symbols(self) -> None:
        # The dispatcher's check guards its variants, and says nothing of any other code.
        dispatchers_own = b"__getauxval" if self.section(DISPATCHER_SECTION) else None
        # Unpacked in bulk: the reader's own objects take a minute for a large library.
        for table in self._of_type("SHT_SYMTAB", "SHT_DYNSYM"):
            names = self._sections[table["sh_link"]].data()
            for start, info, _, index, address, size in struct.iter_unpack("<IBBHQQ", table.data()):
                name = names[start : names.find(b"\0", start)]
                if index and info & 15 in (_FUNCTION, _INDIRECT_FUNCTION):
                    self._symbols.append(
                        _Symbol(name.decode(errors="replace"), index, address, size)
                    )
                if info & 15 == _INDIRECT_FUNCTION:
                    self.asks_cpu = True
                elif not index and _ASKS_CPU.search(name):
                    self.asks_cpu |= name.partition(b"@")[0] != dispatchers_own
        for table in self._of_type("SHT_RELA") if self.linked else ():
            kinds = {kind for _, kind, _, _ in struct.iter_unpack("<QIIq", table.data())}
            self.asks_cpu |= bool(kinds.intersection(_IRELATIVE))

    def starts(self) -> set[int]:
        """The functions that run whenever the file is run or imported."""
        return {
            s.address for s in self._symbols if s.name == "main" or s.name.startswith("PyInit_")
        }

    def variant_levels(self) -> dict[str, frozenset[str]]:
        """The levels of cpu_dispatch_library's variants, with the features that each one needs."""
        found = {}
        for section in self._sections:
            if section.name.startswith(VARIANT_SECTION):
                level = section.name.removeprefix(VARIANT_SECTION)
                if features := cpu_levels.parse(self.family, level):
                    found[level] = features
        return found

    def functions(self) -> Iterator[Function]:
        by_section: dict[int, dict[int, tuple[int, str]]] = {}
        for symbol in self._symbols:
            if symbol.size:
                by_section.setdefault(symbol.section, {}).setdefault(
                    symbol.address, (symbol.size, symbol.name)
                )
        unwound = sorted(self._unwound_ranges())
        for index, base, code in self._code():
            low, high = (bisect.bisect(unwound, (edge, 0)) for edge in (base, base + len(code)))
            ranges = {start: (size, "") for start, size in unwound[low:high]} | by_section.get(
                index, {}
            )
            position, section = base, self._sections[index].name if index >= 0 else ""
            for start, (size, name) in [*sorted(ranges.items()), (base + len(code), (0, ""))]:
                if start - position >= 64 or (
                    start > position and not ranges
                ):  # More than padding.
                    gap = code[position - base : start - base]
                    yield Function(
                        f"0x{position:x}", position, gap, known=not ranges, section=section
                    )
                if start + size > position and size:
                    body = code[start - base : start - base + size]
                    yield Function(name or f"0x{start:x}", start, body, section=section)
                position = max(position, start + size)

    def _code(self) -> Iterator[tuple[int, int, bytes]]:
        for index, section in enumerate(self._sections):
            if section["sh_flags"] & _EXECUTABLE and section["sh_type"] == "SHT_PROGBITS":
                yield index, section["sh_addr"], section.data()
        for segment in self._segments if not self._sections else ():
            if segment["p_type"] == "PT_LOAD" and segment["p_flags"] & 1:
                yield -1, segment["p_vaddr"], segment.data()

    def _unwound_ranges(self) -> Iterator[tuple[int, int]]:
        """The extent of each function in the unwind table, which `strip` leaves in place."""
        index, frames = self.section(".eh_frame_hdr"), self.section(".eh_frame")
        if not index or not frames or index["sh_type"] == "SHT_NOBITS":
            return
        table, data, base = index.data(), frames.data(), index["sh_addr"]
        if table[:4] == b"\x01\x1b\x03\x3b":  # The 32-bit encodings that every linker writes.
            (count,) = struct.unpack_from("<I", table, 8)
            for start, entry in struct.iter_unpack("<ii", table[12 : 12 + 8 * count]):
                yield (
                    base + start,
                    struct.unpack_from("<I", data, base + entry - frames["sh_addr"] + 12)[0],
                )

    def level_needed(self) -> int:
        """The x86-64 level, 1 to 4, below which the dynamic loader refuses the file; or 0."""
        note = self.section(".note.gnu.property")
        data = note.data() if note and self.family == "x86_64" else b""
        position = data.find(struct.pack("<II", _ISA_NEEDED, 4))
        return min(data[position + 8].bit_length(), 4) if position >= 0 else 0
