"""Turns the paths of an environment's libraries into inputs, which are the same for everybody."""

import functools
import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bzconf.base import elf
from bzconf.state.machine_package import MachinePackage, Site, of_inputs

# These open other libraries from their own folder while they run, so they must stay in it.
_OPENS_OTHERS = re.compile(r"lib(cudnn|nvrtc|cupti|nvinfer|mkl_|mpi|flexiblas).*\.so.*")


class DeclaredLinks(NamedTuple):
    linkopts: tuple[str, ...]
    loaded: dict[str, str]  # Shared libraries by their sonames. Bazel links and loads them.
    packages: tuple[MachinePackage, ...]  # With the other files that `linkopts` name.


def of(site: Site | None, linkopts: tuple[str, ...]) -> DeclaredLinks:
    if not site:
        return DeclaredLinks(linkopts, {}, ())
    files = [word for word in linkopts if site.holds(word) and os.path.isfile(word)]
    for file in files:  # A linker script names its neighbours by their paths.
        if _OPENS_OTHERS.fullmatch(os.path.basename(file)) or not elf.built_for(file):
            return DeclaredLinks(linkopts, {}, ())
    # The driver's stub is linked, and never loaded.
    unloaded = [file for file in files if file.endswith(".a") or "/stubs/" in file]
    links = {os.path.basename(file): file for file in unloaded}
    inputs = of_inputs("Libraries that are linked and not loaded", links, list(links), site)
    words, loaded = [], dict[str, str]()
    for word in without_run_path(linkopts, site.holds):
        if word in unloaded:
            words.append(f"-Wl,{inputs.folder}/{os.path.basename(word)}")
        elif word in files:
            _add_with_needs(word, loaded)
        else:
            words.append(word)
    return DeclaredLinks(tuple(words), loaded, (inputs,) if links else ())


def without_run_path(linkopts: Sequence[str], is_meant: Callable[[str], bool]) -> list[str]:
    """`linking.run_path_flags` writes each folder as the last of four words."""
    words: list[str] = []
    for word in linkopts:
        if words[-2:] in (["-rpath", "-Xlinker"], ["-rpath-link", "-Xlinker"]) and is_meant(word):
            del words[-3:]
        else:
            words.append(word)
    return words


_read = functools.cache(elf.read)


def _add_with_needs(path: str, loaded: dict[str, str]) -> None:
    """Its run path starts at a folder of Bazel's now, so all that it needs must be there too."""
    real = os.path.realpath(path)
    library, home = _read(real), os.path.dirname(real)
    if library.soname in loaded:
        return
    loaded[library.soname] = real
    folders = [home, *library.run_path_from(home)]
    for name in library.needed:
        paths = [os.path.join(folder, name) for folder in folders if not elf.is_libc(name)]
        for found in list(filter(os.path.exists, paths))[:1]:
            _add_with_needs(found, loaded)
