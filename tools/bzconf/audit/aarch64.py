"""The AArch64 extensions that a function uses."""

import array
import itertools
import re
from collections.abc import Iterator

import capstone

from bzconf.audit.scan import ASKS_CPU

# On SVE's registers, these instructions are SVE2's. Those that end in b or t take half the lanes.
_SVE2 = (
    r"(?:[su](?:abal|abdl|addl|addw|subl|subw|mlal|mlsl|mull|shll)|sq(?:dmlal|dmlsl|dmull)"
    r"|r?(?:add|sub)hn|(?:[su]q)?r?shru?n|[su]qxtu?n|adcl|sbcl|pmull|fml[as]l|eor[bt])[bt]"
    r"|(?:sadd|ssub|sqdmla|sqdmls)l(?:bt|tb)|[su]r?hadd|[su]hsubr?|[su]adalp|[su]aba|[su]r?sra"
    r"|(?:f|[su])(?:max|min)p|f?addp|f(?:max|min)nmp|n?bsl(?:[12]n)?|bcax|eor3|xar|s[lr]i|tbx"
    r"|n?match|hist(?:cnt|seg)|while(?:ge|gt|hi|hs|rw|wr)|(?:sq)?cadd|cmla|cdot|sqr?dmulh"
    r"|sqrd(?:cmla|mla|mls)h|sq(?:abs|neg)|[su]q?r?shl[ru]?|[su]rshr|pmul|fcvt(?:lt|nt|x|xnt)|flogb"
)
# The first that matches an instruction's text names its extension.
_FORMS = re.compile(
    rf"(?P<sve2>(?:{_SVE2}) [zp]\d)"
    r"|(?P<sve>.*\b[zp]\d+\b|(?:cnt|inc|dec)[bhwd] |addvl|addpl|rdvl)"
    r"|(?P<atomics>cas|swp|(?:ld|st)(?:add|clr|eor|set|[su]max|[su]min))"
    r"|(?P<crc32>crc32)|(?P<aes>aes)|(?P<sha2>sha256)|(?P<bf16>bf(?:dot|mmla|mlal|cvt))"
    r"|(?P<i8mm>(?:s|u|us)mmla|usdot|sudot)|(?P<asimddp>[su]dot)|(?P<asimdrdm>sqrdml[as]h)"
    r"|(?P<ilrcpc>ldapur|stlur)|(?P<lrcpc>ldapr)|(?P<jscvt>fjcvtzs)|(?P<fcma>fcmla|fcadd)"
    r"|(?P<frint>frint(?:32|64))|(?P<flagm>cfinv|rmif|setf(?:8|16))"
    r"|(?P<asimdhp>f(?!cvt)\w+ (?:v\d+\.[48]h|h\d))|(?P<identify>mrs \w+, (?:midr|id_aa64))"
)
# How libgcc's and compiler-rt's atomic helpers start: `ldrb w16, [x16, ...]` reads whether the
# CPU has LSE, and `cbz w16` skips its instruction if not.
_LOADS_FLAG, _LOAD_MASK = 0x39400210, 0xFFC003FF
_SKIPS, _SKIP_MASK = 0x34000010, 0xFF00001F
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
    found = {_special[word] for word in words if word in _special}
    return set() if found == {"atomics"} and _is_atomic_helper(code) else found


def _is_atomic_helper(code: bytes) -> bool:
    start = array.array("I", code[:16]) if 16 <= len(code) <= 128 else ()
    return any(
        load & _LOAD_MASK == _LOADS_FLAG and branch & _SKIP_MASK == _SKIPS
        for load, branch in itertools.pairwise(start)
    )


def first_calls(code: bytes, address: int) -> Iterator[int]:
    """The functions that are called before the first branch."""
    for _, _, mnemonic, operands in _DISASSEMBLER.disasm_lite(code[:4096], address):
        if mnemonic in ("bl", "b"):
            yield int(operands.lstrip("#"), 0)
        if re.fullmatch(r"b|b\..*|br|ret.*|[ct]bn?z", mnemonic):
            return
