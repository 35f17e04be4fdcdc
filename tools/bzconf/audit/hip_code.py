"""The HIP code in a file, from the headers of clang's offload bundles. It needs no ROCm tool."""

import re
import struct
from typing import NamedTuple

from bzconf.features.hip import arch

SECTION = ".hip_fatbin"
_PLAIN, _COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
_ENTRY = struct.Struct("<QQQ")  # The offset and the size of its code, and the length of its name.
_PORTABLE = "amdgcnspirv"  # The runtime compiles this for whichever GPU it finds.


class HipCode(NamedTuple):
    archs: frozenset[str] = frozenset()
    has_compressed: bool = False  # A compressed bundle does not show what it is for.

    def with_section(self, data: bytes) -> "HipCode":
        """Add a section, which holds a bundle for each source file with padding between them."""
        archs, position = set(self.archs), 0
        magic = re.compile(_PLAIN + b"|" + _COMPRESSED)
        has_compressed = self.has_compressed
        while found := magic.search(data, position):
            if found[0] == _COMPRESSED:
                has_compressed, position = True, found.end()
            else:
                names, position = _bundle(data, found.start())
                archs.update(name.partition("--")[2] for name in names if "amdhsa--" in name)
        return HipCode(frozenset(archs), has_compressed)

    def runs_on(self, gpu: str) -> bool:
        return _PORTABLE in self.archs or any(arch.runs_on(own, gpu) for own in self.archs)


def _bundle(data: bytes, start: int) -> tuple[list[str], int]:
    """The names of a bundle's entries, and where it ends."""
    (count,) = struct.unpack_from("<Q", data, start + len(_PLAIN))
    position = end = start + len(_PLAIN) + 8
    names = []
    for _ in range(count):
        offset, size, length = _ENTRY.unpack_from(data, position)
        position += _ENTRY.size + length
        names.append(data[position - length : position].decode())
        end = max(end, position, start + offset + size)
    return names, end
