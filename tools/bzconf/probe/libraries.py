"""cuDNN, NCCL and TensorRT, with the versions that their headers state."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from bzconf.model.tools import Library, Toolkit
from bzconf.model.version import Version
from bzconf.probe.cuda import python_sites
from bzconf.probe.host import Host
from bzconf.textfile import read_system_file


class Kind(NamedTuple):
    title: str
    header: str
    header_glob: str
    version_glob: str
    macros: str  # A pattern for the start of the version macros' names.
    stem: str
    version_call: str  # A C++ expression that needs the library to link.


KINDS = {
    "cudnn": Kind(
        "cuDNN", "cudnn.h", "cudnn*.h", "cudnn_version*.h", "CUDNN", "cudnn", "cudnnGetVersion()"
    ),
    "nccl": Kind("NCCL", "nccl.h", "nccl*", "nccl*.h", "NCCL", "nccl", "ncclGetVersion(nullptr)"),
    "tensorrt": Kind(
        "TensorRT",
        "NvInfer.h",
        "Nv*.h",
        "NvInferVersion*.h",
        "(?:NV_TENSORRT|TRT)",
        "nvinfer",
        "getInferLibVersion()",
    ),
}
_INCLUDE = ("include", "include/*-linux-gnu", "targets/*/include")
_LIB = ("lib64", "lib", "lib/*-linux-gnu", "targets/*/lib")


def search(host: Host, name: str, toolkit: Toolkit | None) -> Library | None:
    """The library beside the toolkit, or else on the system."""
    roots = []
    if toolkit:
        root = Path(toolkit.root)
        roots += [root, root.parent / name, root.parent.parent / "comm_libs" / root.name / name]
    roots += [*host.conda_prefixes(), *(site / "nvidia" / name for site in python_sites(host))]
    roots += [host.root / "usr/local", host.root / "usr"]
    return next(filter(None, (at(host, name, root) for root in roots)), None)


def at(host: Host, name: str, root: Path) -> Library | None:
    kind = KINDS[name]
    for header in (path for sub in _INCLUDE for path in host.glob(f"{sub}/{kind.header}", root)):
        folder = header.parent
        version = _version(kind, host.glob(kind.version_glob, folder))
        if not version:
            continue
        pattern = f"lib{kind.stem}.so.{version.major}"
        for shared in (path for sub in _LIB for path in host.glob(f"{sub}/{pattern}", root)):
            headers = map(os.fspath, host.glob(kind.header_glob, folder))
            return Library(name, version, tuple(headers), str(shared))
    return None


def _version(kind: Kind, headers: list[Path]) -> Version | None:
    text = "\n".join(map(read_system_file, headers))
    parts = [
        re.search(rf"#\s*define\s+{kind.macros}_{part}\w*\s+(\d+)", text)
        for part in ("MAJOR", "MINOR", "PATCH")
    ]
    return Version(int(part[1]) for part in parts if part) if parts[0] else None


def everywhere(host: Host, toolkits: Iterable[Toolkit]) -> list[Library]:
    """What `search` gives for each library, with each toolkit and with none."""
    found = (search(host, name, toolkit) for toolkit in (*toolkits, None) for name in KINDS)
    return list(dict.fromkeys(filter(None, found)))
