"""The HIP code in a file, from the headers of clang's offload bundles. It needs no ROCm tool."""

import struct
from typing import NamedTuple

from bzconf.features.hip import arch

SECTION = ".hip_fatbin"
_PLAIN, _COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
_ALIGNMENT = 4096
_ENTRY = struct.Struct("<QQQ")  # The offset and the size of its code, and the length of its name.


class HipCode(NamedTuple):
    archs: frozenset[str] = frozenset()
    has_compressed: bool = False  # A compressed bundle does not show what it is for.

    def with_section(self, data: bytes) -> "HipCode":
        """Add a section, which holds a bundle for each source file."""
        archs, has_compressed = set(self.archs), self.has_compressed
        for start in range(0, len(data), _ALIGNMENT):
            has_compressed |= data.startswith(_COMPRESSED, start)
            if data.startswith(_PLAIN, start):
                names = _entries(data, start)
                archs.update(name.partition("--")[2] for name in names if "amdhsa--" in name)
        return HipCode(frozenset(archs), has_compressed)

    def runs_on(self, gpu: str) -> bool:
        return any(arch.runs_on(own, gpu) for own in self.archs)


def _entries(data: bytes, start: int) -> list[str]:
    """The names of the entries of the bundle that begins at `start`."""
    (count,) = struct.unpack_from("<Q", data, start + len(_PLAIN))
    position, names = start + len(_PLAIN) + 8, []
    for _ in range(count):
        _, _, length = _ENTRY.unpack_from(data, position)
        position += _ENTRY.size + length
        names.append(data[position - length : position].decode())
    return names
