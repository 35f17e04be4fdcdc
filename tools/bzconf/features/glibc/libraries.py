"""What the libraries in force would load, and what that needs of the system."""

import os
from collections.abc import Iterator

from bzconf.base import elf
from bzconf.libraries import cxx_runtime
from bzconf.libraries.dependency import Dependency
from bzconf.libraries.linking import is_systems
from bzconf.toolchain import symbol_versions
from bzconf.toolchain.symbol_versions import Versions


def loaded_with(library: Dependency) -> dict[str, str]:
    """The shared libraries that it links, and those that they lead to, by each one's soname.

    Left out is what an old system has a copy of its own of: the C library, and the system's
    libstdc++ and libgcc.
    """
    found = dict(library.pinned_libraries)  # These are loaded ahead of all others.
    for path in (*library.libraries, *library.linkopts):
        if os.path.isabs(path) and ".so" in os.path.basename(path) and os.path.isfile(path):
            found.setdefault(elf.read(path).soname, path)
    pending = list(found.values())
    while pending:
        path = pending.pop()
        shared, home = elf.read(path), os.path.dirname(path)
        own = shared.run_path_from(home)
        for name in shared.needed:
            places = (os.path.join(folder, name) for folder in (*own, *library.run_path, home))
            if name not in found and (place := next(filter(os.path.isfile, places), None)):
                found[name] = os.path.normpath(place)
                pending.append(place)
    return {
        name: path
        for name, path in found.items()
        if name in library.pinned_libraries or not _is_on_every_system(name, path)
    }


def _is_on_every_system(name: str, path: str) -> bool:
    is_runtime = name.startswith(("libstdc++.", "libgcc_s."))
    return elf.is_libc(name) or (is_runtime and is_systems(os.path.dirname(os.path.realpath(path))))


def too_new(loaded: dict[str, str], provided: Versions) -> Iterator[str]:
    """What each of these files needs beyond `provided`. A libstdc++ among them serves the rest."""
    for path in loaded.values():
        needed = symbol_versions.needed_by(path)
        if cxx_runtime.SONAME in loaded:
            needed = {kind: version for kind, version in needed.items() if kind == "glibc"}
        if beyond := symbol_versions.beyond(needed, provided):
            yield f"{path} needs {beyond}"
