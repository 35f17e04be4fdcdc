"""The AArch64 extensions that a function uses."""

import array
import itertools
import re
from collections.abc import Iterator

import capstone

from bzconf.audit.scan import ASKS_CPU, UNDECODED, UNKNOWN, Step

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
    r"(?P<undecoded>\.byte)|(?P<sme>smst(?:art|op)|.*\bza\w*\b)"
    rf"|(?P<sve2>(?:{_SVE2}) [zp]\d)"
    r"|(?P<sve>.*\b[zp]\d+\b|(?:cnt|inc|dec)[bhwd] |addvl|addpl|rdvl)"
    r"|(?P<atomics>cas|swp|(?:ld|st)(?:add|clr|eor|set|[su]max|[su]min))"
    r"|(?P<crc32>crc32)|(?P<aes>aes)|(?P<sha2>sha256)|(?P<bf16>bf(?:dot|mmla|mlal|cvt))"
    r"|(?P<i8mm>(?:s|u|us)mmla|usdot|sudot)|(?P<asimddp>[su]dot)|(?P<asimdrdm>sqrdml[as]h)"
    r"|(?P<ilrcpc>ldapur|stlur)|(?P<lrcpc>ldapr)|(?P<jscvt>fjcvtzs)|(?P<fcma>fcmla|fcadd)"
    r"|(?P<frint>frint(?:32|64))|(?P<flagm>cfinv|rmif|setf(?:8|16))"
    r"|(?P<mops>(?:cpyf?|setg?)[pme]\w* \[)|(?P<sha3>eor3|bcax|rax1|xar)|(?P<sha512>sha512)"
    r"|(?P<sm3>sm3)|(?P<sm4>sm4)|(?P<asimdfhm>fml[as]l2? )"
    r"|(?P<paca>reta[ab]|b(?:l?r)a[ab]|ldra[ab])"
    r"|(?P<asimdhp>f(?!cvt)\w+ (?:v\d+\.[48]h|h\d))|(?P<identify>mrs \w+, (?:midr|id_aa64))"
)
# How libgcc's and compiler-rt's atomic helpers start: `ldrb w16, [x16, ...]` reads whether the
# CPU has LSE, and `cbz w16` skips its instruction if not.
_LOADS_FLAG, _LOAD_MASK = 0x39400210, 0xFFC003FF
_SKIPS, _SKIP_MASK = 0x34000010, 0xFF00001F
_DISASSEMBLER = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
_DISASSEMBLER.skipdata = True
_NAMES = {"identify": ASKS_CPU, "undecoded": UNDECODED}

_seen: set[int] = set()
_special: dict[int, str] = {}


def features(code: bytes) -> set[str]:
    """Instructions have one size, so each distinct one is disassembled only once."""
    words = set(array.array("I", code[: len(code) // 4 * 4]))
    new = [word for word in words - _seen if _may_be_special(word)]
    _seen.update(new)
    listing = _DISASSEMBLER.disasm_lite(array.array("I", new).tobytes(), 0) if new else ()
    for address, _, mnemonic, operands in listing:
        if form := _FORMS.match(f"{mnemonic} {operands}"):
            _special[new[address // 4]] = _NAMES.get(form.lastgroup or "", form.lastgroup or "")
    found = {_special[word] for word in words if word in _special}
    return set() if found == {"atomics"} and _is_atomic_helper(code) else found


def _may_be_special(word: int) -> bool:
    """Most distinct words are branches to a label or arithmetic on a constant, which are not."""
    is_system_or_by_register = 0xD5 <= word >> 24 <= 0xD7
    is_tag_or_extreme = word >> 23 & 0x3F == 0x23
    return word >> 27 & 3 != 2 or is_system_or_by_register or is_tag_or_extreme


def first_undecoded(code: bytes) -> str:
    return UNKNOWN


def step(code: bytes, offset: int) -> Step:
    word = code[offset : offset + 4]
    needs = frozenset(features(word))
    if UNDECODED in needs:
        return Step(frozenset({UNKNOWN}))
    _, _, mnemonic, operands = next(_DISASSEMBLER.disasm_lite(word, offset), (0, 0, "udf", ""))
    if re.fullmatch(r"ret\w*|br|bra[ab]z?|brk|udf|\.byte", mnemonic):
        return Step(needs, (), mnemonic != "brk" and mnemonic.startswith("br"))
    if re.fullmatch(r"b|bc?\..*|[ct]bn?z", mnemonic):
        target = int(operands.rpartition("#")[2], 0)
        return Step(needs, (target,) if mnemonic == "b" else (target, offset + 4))
    return Step(needs, (offset + 4,))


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
