"""What a step of a proof did on Windows, in the terms that the prover knows from Linux."""

import re
import signal

from bzconf.base.process import Completed

# MSVC's compiler and linker warn in any language, but always with these codes.
_IGNORED_FLAG = re.compile(
    r"\b(D9002|D9027|LNK4044)\b"
    r"|warning: (unknown argument ignored|ignoring (unknown argument|invalid /arch))"
)
_ILLEGAL_INSTRUCTION = 0xC000001D
_DLL_NOT_FOUND = 0xC0000135


def translated(result: Completed) -> Completed:
    """An ignored flag counts as a failure, since the build would not be the one asked for."""
    if result.code == _ILLEGAL_INSTRUCTION:
        return result._replace(code=-signal.SIGILL)
    if result.code == _DLL_NOT_FOUND:
        return result._replace(stderr="error: a DLL that the program needs is not on PATH")
    for line in f"{result.stderr}\n{result.stdout}".splitlines() if result.ok else ():
        if _IGNORED_FLAG.search(line):
            return Completed(1, "", line)
    return result
