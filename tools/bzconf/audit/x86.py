"""The x86-64 extensions that a function uses."""

import functools
import operator
import re
from collections.abc import Iterator
from typing import Any

from iced_x86 import Code, CpuidFeature, Decoder, FlowControl, Instruction

from bzconf.audit.scan import ASKS_CPU, UNDECODED, UNKNOWN, Step
from bzconf.machine.cpu import X86_FEATURES

_RENAMED = {
    "SSE3": "pni",
    "CMPXCHG16B": "cx16",
    "LZCNT": "abm",
    "SHA": "sha_ni",
    "AVX512_IFMA": "avx512ifma",
    "AVX512_VBMI": "avx512vbmi",
    "D3NOW": "3dnow",
    "D3NOWEXT": "3dnowext",
    "MONITORX": "mwaitx",
}
# Compilers have these too, though bzconf builds for none of them by itself.
_OTHERS = """3dnow 3dnowext amx_complex amx_fp16 avx512_4fmaps avx512_4vnniw avx512_vp2intersect
    avx_ne_convert avx_vnni_int16 clzero cmpccxadd enqcmd movdir64b movdiri mwaitx rao_int rdpru rtm
    serialize sha512 sm3 sm4 tsxldtrk uintr waitpkg"""
_FEATURES = {
    getattr(CpuidFeature, name): feature
    for name in dir(CpuidFeature)
    if (feature := _RENAMED.get(name, name.lower())) in {*X86_FEATURES, *_OTHERS.split()}
}
_SPECIAL: dict[object, frozenset[str]] = {
    Code.INVALID: frozenset({UNDECODED}),
    Code.CPUID: frozenset({ASKS_CPU}),
    Code.XGETBV: frozenset({ASKS_CPU}),
    # Compilers emit this for every CPU, since an old one runs it as BSF.
    **dict.fromkeys((Code.TZCNT_R16_RM16, Code.TZCNT_R32_RM32, Code.TZCNT_R64_RM64), frozenset()),
}
# The decoder does not know APX. After any older prefixes, it is REX2; or EVEX with the opcode
# map 4, or with the once reserved bit that selects the upper 16 registers.
_APX = re.compile(
    rb"[\x26\x2e\x36\x3e\x64-\x67\xf0\xf2\xf3]*(?:\xd5|\x62[%s])"
    % re.escape(bytes(byte for byte in range(256) if byte & 7 == 4 or byte & 8))
)
_LONGEST = 15
_ENDS = (FlowControl.RETURN, FlowControl.EXCEPTION, FlowControl.INDIRECT_BRANCH)
_code_of = operator.attrgetter("code")


@functools.cache
def _needs(code: Any) -> frozenset[str]:
    if code in _SPECIAL:
        return _SPECIAL[code]
    instruction = Instruction()
    instruction.code = code
    return frozenset(_FEATURES[f] for f in instruction.cpuid_features() if f in _FEATURES)


def features(code: bytes) -> set[str]:
    return set().union(*map(_needs, set(map(_code_of, Decoder(64, code)))))


def _undecoded_at(code: bytes, offset: int) -> str:
    return "apx" if _APX.match(code, offset) else UNKNOWN


def first_undecoded(code: bytes) -> str:
    """The feature that the first such bytes would need, if they are an instruction."""
    return _undecoded_at(code, next(one.ip for one in Decoder(64, code) if one.is_invalid))


def step(code: bytes, offset: int) -> Step:
    rest = code[offset : offset + _LONGEST].ljust(_LONGEST, b"\0")  # A symbol may end too soon.
    instruction = Decoder(64, rest, ip=offset).decode()
    if instruction.is_invalid:
        return Step(frozenset({_undecoded_at(code, offset)}))
    flow, needs = instruction.flow_control, _needs(instruction.code)
    if flow in _ENDS or instruction.code in (Code.INT3, Code.HLT):
        return Step(needs, (), flow == FlowControl.INDIRECT_BRANCH)
    if flow == FlowControl.UNCONDITIONAL_BRANCH:
        return Step(needs, (instruction.near_branch_target,))
    if flow == FlowControl.CONDITIONAL_BRANCH:
        return Step(needs, (instruction.near_branch_target, instruction.next_ip))
    return Step(needs, (instruction.next_ip,))


def first_calls(code: bytes, address: int) -> Iterator[int]:
    """The functions that are called before the first branch."""
    for instruction in Decoder(64, code, ip=address):
        flow = instruction.flow_control
        if flow in (FlowControl.CALL, FlowControl.UNCONDITIONAL_BRANCH):
            yield instruction.near_branch_target
        if flow not in (FlowControl.NEXT, FlowControl.CALL, FlowControl.INDIRECT_CALL):
            return
