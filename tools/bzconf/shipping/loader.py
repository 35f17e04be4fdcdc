"""What a built binary loads: the libraries that it needs, and those that they open by name."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bzconf.audit import libraries
from bzconf.base import elf, process
from bzconf.base.errors import Impossible
from bzconf.base.triple import family_of
from bzconf.machine.host import Host
from bzconf.shipping import prerequisites
from bzconf.shipping.targets import Build

Loaded = Mapping[str, str | None]

# The loader prefers these folders on a CPU that is new enough. glibc 2.37 kept only the first.
_FOR_NEWER_CPUS = re.compile(
    r"/glibc-hwcaps/[^/]+(?=/[^/]+$)"
    r"|(/tls)?(/(haswell|xeon_phi|avx512_1|atomics))+(/x86_64)?(?=/[^/]+$)"
)
# The sonames that a library opens, by its own. `{0}` is its major version, and `{cuda}` CUDA's.
_OPENS = {
    r"libcudnn(?:_\w+)?\.so\.(\d+)": r"libcudnn_\w+\.so\.{0}|lib(cublasLt|nvrtc)\.so\.{cuda}",
    r"libnvrtc\.so\.(\d+)": r"libnvrtc-builtins\.so\.{0}\.\d+",
    r"libcupti\.so\.(\d+)": r"libnvperf_(host|target)\.so",
    r"libnvinfer\.so\.(\d+)": r"libnvinfer_builder_resource\w*\.so\.{0}[.\d]*",
    r"libmkl_(?:rt|core)\.so\.(\d+)": (
        r"libmkl_(core|def|mc\d*|avx\w*|vml_\w+|intel_(i?lp64|thread)|gnu_thread|sequential)"
        r"\.so\.{0}|libiomp5\.so"
    ),
    r"libtbb\.so\.(\d+)": r"libtbbmalloc\.so\.\d+",
}
# These seek their plugins and their helper programs at a path that is fixed when they are built.
_TIED_TO_THEIR_PREFIX = {"libopen-pal.so": "Open MPI", "libflexiblas.so": "FlexiBLAS"}


def loaded_by(source: str, build: Build, host: Host) -> Loaded:
    """As on the oldest CPU: a library's build for newer ones never stands for it."""
    loaded = dict(_ask(source, build, host))
    for name, path in list(loaded.items()):
        general = _FOR_NEWER_CPUS.sub("", path or "")
        if path and general != path and os.path.exists(build.path(general)):
            loaded = {**loaded_by(build.path(general), build, host), **loaded, name: general}
    return loaded


def is_for_newer_cpus(path: str) -> bool:
    return "/glibc-hwcaps/" in path


def _ask(source: str, build: Build, host: Host) -> Loaded:
    family = build.configured.plan["cpu"]["family"]
    if family == family_of(os.uname().machine):
        return libraries.loaded_here(Path(source), host, cwd=build.exec_root)
    with prerequisites.importing():
        from auditwheel.lddtree import ldd  # It imitates the loader of any CPU family.

    compiler, triple = build.configured.plan["cc"]["path"], f"{family}-linux-gnu"
    libc = process.run([compiler, "-print-file-name=libc.so.6"]).stdout.strip()
    folders = [f"/usr/{triple}/lib", f"/usr/lib/{triple}", os.path.dirname(libc)]
    found = ldd(Path(source), ldpaths={"conf": folders, "env": [], "interp": []}).libraries
    return {name: library.path and str(library.path) for name, library in found.items()}


def opened_by(name: str, path: str, plan: Mapping[str, Any]) -> dict[str, str]:
    """The files that the library `name` at `path` may open, by the names that it asks for."""
    for opener, opened in _OPENS.items():
        if match := re.fullmatch(opener, name):
            cuda = plan["cuda"]["version"].partition(".")[0] if plan.get("cuda") else r"\d+"
            return _matching(re.compile(opened.format(match[1], cuda=cuda)), _folders(path, plan))
    return {}


def refuse_to_copy(name: str) -> None:
    for start, title in _TIED_TO_THEIR_PREFIX.items():
        if name.startswith(start):
            raise Impossible(
                f"a copy of {name} would not work, since {title} opens its plugins from the "
                "place where it was installed.",
                "ship without copies, for machines that have it: with no --bundle, or as a wheel "
                "for the system's own library and with no `glibc`.",
            )


def _folders(path: str, plan: Mapping[str, Any]) -> list[Path]:
    home = os.path.dirname(os.path.realpath(path))
    run_path = elf.read(path).run_path_from(home)
    toolkit = [f"{plan['cuda']['path']}/{lib}" for lib in ("lib64", "lib") if plan.get("cuda")]
    return [Path(folder) for folder in (home, os.path.dirname(path), *run_path, *toolkit)]


def _matching(pattern: re.Pattern[str], folders: list[Path]) -> dict[str, str]:
    found: dict[str, str] = {}
    for file in (file for folder in folders for file in sorted(folder.glob("lib*"))):
        if pattern.fullmatch(file.name) and file.exists():
            found.setdefault(file.name, str(file))
    return found
