"""The x86-64 extensions that a function uses."""

import functools
import operator
from collections.abc import Iterator
from typing import Any

from iced_x86 import Code, CpuidFeature, Decoder, FlowControl, Instruction

from bzconf.audit.scan import ASKS_CPU, DATA
from bzconf.machine.cpu import X86_FEATURES

_RENAMED = {
    "SSE3": "pni",
    "CMPXCHG16B": "cx16",
    "LZCNT": "abm",
    "SHA": "sha_ni",
    "AVX512_IFMA": "avx512ifma",
    "AVX512_VBMI": "avx512vbmi",
}
_FEATURES = {
    getattr(CpuidFeature, name): feature
    for name in dir(CpuidFeature)
    if (feature := _RENAMED.get(name, name.lower())) in X86_FEATURES
}
_SPECIAL: dict[object, frozenset[str]] = {
    Code.INVALID: frozenset({DATA}),
    Code.CPUID: frozenset({ASKS_CPU}),
    Code.XGETBV: frozenset({ASKS_CPU}),
    # Compilers emit this for every CPU, since an old one runs it as BSF.
    **dict.fromkeys((Code.TZCNT_R16_RM16, Code.TZCNT_R32_RM32, Code.TZCNT_R64_RM64), frozenset()),
}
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


def first_calls(code: bytes, address: int) -> Iterator[int]:
    """The functions that are called before the first branch."""
    for instruction in Decoder(64, code, ip=address):
        flow = instruction.flow_control
        if flow in (FlowControl.CALL, FlowControl.UNCONDITIONAL_BRANCH):
            yield instruction.near_branch_target
        if flow not in (FlowControl.NEXT, FlowControl.CALL, FlowControl.INDIRECT_CALL):
            return
