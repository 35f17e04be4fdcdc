"""The CUDA code in a file, as cuobjdump lists it."""

import os
import re
import struct
import tempfile
from pathlib import Path
from typing import NamedTuple

from bzconf.audit.members import Unreadable
from bzconf.base import process
from bzconf.base.version import Version
from bzconf.features.cuda import toolkits
from bzconf.features.cuda.arch import Archs, CudaArch
from bzconf.features.hip import arch
from bzconf.machine.host import Host

SECTIONS = (".nv_fatbin", "__nv_relfatbin")
_SECONDS = 300
HIP_SECTION = ".hip_fatbin"
_PLAIN, _COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
_HIP_ALIGNMENT = 4096
_HIP_ENTRY = struct.Struct(
    "<QQQ"
)  # The offset and the size of its code, and the length of its name.


class GpuCode(NamedTuple):
    archs: Archs
    toolkit: Version | None  # The release that built it, where the code says.


def find_cuobjdump(host: Host) -> str | None:
    roots = [Path(host.env[name]) for name in ("CUDA_HOME", "CUDA_PATH") if host.env.get(name)]
    roots += [root for site in host.python_sites() for root in host.glob("nvidia/cu*", site)]
    folders = [
        *(root / "bin" for root in roots),
        *(nvcc.parent for nvcc in toolkits.candidates(host)),
    ]
    beside = (str(tool) for folder in folders for tool in host.glob("cuobjdump", folder))
    return host.which("cuobjdump") or next(beside, None)


def read(cuobjdump: str, path: Path) -> GpuCode:
    file = os.path.abspath(path)
    listing = process.run([cuobjdump, "--all-fatbin", "-lelf", "-lptx", file], timeout=_SECONDS)
    if not listing.ok:
        raise Unreadable(f"beyond {cuobjdump}, which says: {listing.complaint}")
    sass, ptx = (
        filter(
            None,
            map(CudaArch.parse, re.findall(rf"sm_(\w+)\.{kind}$", listing.stdout, re.MULTILINE)),
        )
        for kind in ("cubin", "ptx")
    )
    return GpuCode(Archs.of(sass, ptx), _toolkit(cuobjdump, file, listing.stdout))


def _toolkit(cuobjdump: str, file: str, listing: str) -> Version | None:
    """From the first binary code, or else the first PTX: dumping them all takes minutes."""
    with tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
        kind = "ELF" if "ELF file" in listing else "PTX"
        for name in re.findall(rf"^{kind} file +\d+: (.+)", listing, re.MULTILINE)[:1]:
            extract = [cuobjdump, "--all-fatbin", f"-x{kind.lower()}", name, file]
            process.run(extract, timeout=_SECONDS, cwd=folder)
        text = "".join(
            process.run([cuobjdump, "-elf", str(path)], timeout=_SECONDS).stdout
            if kind == "ELF"
            else path.read_text(errors="replace")
            for path in Path(folder).iterdir()
        )
    if release := re.search(r"toolkit ?= ?(\d\d)\.?(\d)", text):
        return Version(map(int, release.groups()))
    if isa := re.search(r"^\.version (\d+)\.(\d+)", text, re.MULTILINE):
        major, minor = map(int, isa.groups())
        # PTX 8.4 came with CUDA 12.4. CUDA 12.6 brought none, so 8.8 came with 12.9.
        return Version((major + 4, minor + (major == 8 and minor > 5)))
    return None


class HipCode(NamedTuple):
    archs: frozenset[str] = frozenset()
    has_compressed: bool = False  # A compressed bundle does not show what it is for.

    def with_section(self, data: bytes) -> "HipCode":
        """Add a section, which holds a bundle for each source file."""
        archs, has_compressed = set(self.archs), self.has_compressed
        for start in range(0, len(data), _HIP_ALIGNMENT):
            has_compressed |= data.startswith(_COMPRESSED, start)
            if data.startswith(_PLAIN, start):
                names = _hip_entries(data, start)
                archs.update(name.partition("--")[2] for name in names if "amdhsa--" in name)
        return HipCode(frozenset(archs), has_compressed)

    def runs_on(self, gpu: str) -> bool:
        return any(arch.runs_on(own, gpu) for own in self.archs)


def _hip_entries(data: bytes, start: int) -> list[str]:
    """The names of the entries of the bundle that begins at `start`."""
    (count,) = struct.unpack_from("<Q", data, start + len(_PLAIN))
    position, names = start + len(_PLAIN) + 8, []
    for _ in range(count):
        _, _, length = _HIP_ENTRY.unpack_from(data, position)
        position += _HIP_ENTRY.size + length
        names.append(data[position - length : position].decode())
    return names
