"""The AArch64 extensions that a function uses."""

import array
import re
from collections.abc import Iterator

import capstone

from bzconf.audit.scan import ASKS_CPU

# The first that matches an instruction's text names its extension.
_FORMS = re.compile(
    r"(?P<sve>.*\b[zp]\d+\b|(?:cnt|inc|dec)[bhwd] |addvl|addpl|rdvl)"
    r"|(?P<atomics>cas|swp|(?:ld|st)(?:add|clr|eor|set|[su]max|[su]min))"
    r"|(?P<crc32>crc32)|(?P<aes>aes)|(?P<sha2>sha256)|(?P<bf16>bf(?:dot|mmla|mlal|cvt))"
    r"|(?P<i8mm>(?:s|u|us)mmla|usdot|sudot)|(?P<asimddp>[su]dot)|(?P<asimdrdm>sqrdml[as]h)"
    r"|(?P<asimdhp>f(?!cvt)\w+ v\d+\.[48]h)|(?P<identify>mrs \w+, (?:midr|id_aa64))"
)
_DISASSEMBLER = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
_DISASSEMBLER.skipdata = True
_SYSTEM = 0xD5

_seen: set[int] = set()
_special: dict[int, str] = {}


def features(code: bytes) -> set[str]:
    """Instructions have one size, so each distinct one is disassembled only once."""
    words = set(array.array("I", code[: len(code) // 4 * 4]))
    # Branches and arithmetic on constants have no extensions, and most of the distinct words.
    new = [word for word in words - _seen if word >> 27 & 3 != 2 or word >> 24 == _SYSTEM]
    _seen.update(new)
    listing = _DISASSEMBLER.disasm_lite(array.array("I", new).tobytes(), 0) if new else ()
    for address, _, mnemonic, operands in listing:
        if form := _FORMS.match(f"{mnemonic} {operands}"):
            _special[new[address // 4]] = (form.lastgroup or "").replace("identify", ASKS_CPU)
    return {_special[word] for word in words if word in _special}


def first_calls(code: bytes, address: int) -> Iterator[int]:
    """The functions that are called before the first branch."""
    for _, _, mnemonic, operands in _DISASSEMBLER.disasm_lite(code[:4096], address):
        if mnemonic in ("bl", "b"):
            yield int(operands.lstrip("#"), 0)
        if re.fullmatch(r"b|b\..*|br|ret.*|[ct]bn?z", mnemonic):
            return
