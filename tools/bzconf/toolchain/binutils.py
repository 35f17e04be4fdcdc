"""The programs and libraries that a compiler needs beside itself.

A compiler seeks its assembler and linker on PATH, which may be another by the time of the build.
So bzconf notes the folder of each one that it proves, and writes it into the flags.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bzconf.base.triple import Triple
from bzconf.machine.host import Host
from bzconf.toolchain.compiler import Compiler

LINKERS = ("lld", "mold", "bfd", "gold")  # Best first. binutils has deprecated gold.


class Linker(NamedTuple):
    """`folder` is None where the compiler finds it with no help from PATH."""

    name: str
    folder: str | None = None


class Binutils(NamedTuple):
    linkers: tuple[Linker, ...] = ()
    assembler_folder: str | None = None
    archiver: str | None = None
    library_dirs: tuple[str, ...] = ()
    run_path: str | None = None  # Where its C++ library is, if the loader would not find that.
    forced_folder: str | None = None  # Where Bazel has it take a linker from, ahead of its own.


def find(host: Host, compiler: Compiler, env: Mapping[str, str]) -> Binutils:
    if compiler.registered or compiler.triple.os != "linux":
        return Binutils()
    listing = host.ask([compiler.path, *compiler.own_flags, "-print-search-dirs"], env=env).stdout
    programs, libraries = (_listed(listing, kind) for kind in ("programs", "libraries"))
    beside = os.path.dirname(compiler.path)
    if host.environment:  # None of PATH's programs may take part.
        own = [name for name in LINKERS if name == "bfd" or _first(host, [beside], f"ld.{name}")]
        linkers = tuple(map(Linker, own))
        return Binutils(linkers, None, host.environment.toolchain.tool("ar"), libraries)
    if compiler.cross:  # PATH's programs are this machine's, so only its own will do.
        own = [name for name in LINKERS if name == "bfd" or _first(host, programs, f"ld.{name}")]
        return Binutils(tuple(map(Linker, own)), library_dirs=libraries)
    assembler = None
    if compiler.family == "gcc" and not _first(host, programs, "as"):
        assembler = host.which("as")
    # Bazel has the compiler look in its own folder too, unless it calls it through an alias.
    linker_dirs = programs if compiler.has_awkward_path else (beside, *programs)
    return Binutils(
        _linkers(host, linker_dirs),
        assembler and os.path.dirname(assembler),
        _archiver(host, (*programs, beside)),
        libraries,
        _run_path(host, libraries, compiler.triple),
        _forced_folder(host, compiler, linker_dirs, env),
    )


def _listed(listing: str, kind: str) -> tuple[str, ...]:
    match = re.search(f"^{kind}: =?(.*)", listing, re.MULTILINE)
    folders = match[1].split(os.pathsep) if match else []
    return tuple(dict.fromkeys(os.path.realpath(folder) for folder in folders if folder))


def _first(host: Host, folders: Sequence[str], name: str) -> str | None:
    paths = [os.path.join(folder, name) for folder in folders]
    host.cache.watch(paths)
    return next(filter(os.path.isfile, paths), None)


def _linkers(host: Host, own_folders: Sequence[str]) -> tuple[Linker, ...]:
    found = []
    for name in LINKERS:
        if _first(host, own_folders, f"ld.{name}"):
            found.append(Linker(name))
        elif path := host.which(f"ld.{name}"):
            host.cache.watch([path])
            found.append(Linker(name, os.path.dirname(path)))
    return tuple(found)


def _forced_folder(
    host: Host, compiler: Compiler, own_folders: Sequence[str], env: Mapping[str, str]
) -> str | None:
    """Where a compiler finds neither lld nor gold, Bazel adds the folder of PATH's `ld`.

    That matters only if it hides another linker of the same name.
    """
    folder = os.path.dirname(host.which("ld") or "/usr/bin/ld")
    hides = False
    for name in LINKERS:
        meant = _first(host, own_folders, f"ld.{name}") or host.which(f"ld.{name}")
        forced = _first(host, [folder], f"ld.{name}")
        hides = hides or bool(meant and forced and not os.path.samefile(meant, forced))
    if not hides:
        return None
    link = [compiler.path, "-shared", "-xc", os.devnull, "-o", os.devnull]
    for name in ("gold", "lld"):
        if host.ask([*link, f"-fuse-ld={name}"], env=env).ok:
            return None
    return folder


def _archiver(host: Host, own_folders: Sequence[str]) -> str | None:
    stated = host.variable("AR")
    found = (stated and host.which(stated)) or host.which("ar")
    return found or _first(host, own_folders, "ar") or _first(host, own_folders, "llvm-ar")


def _run_path(host: Host, library_dirs: Sequence[str], triple: Triple) -> str | None:
    library = _first(host, library_dirs, "libstdc++.so")
    folder = os.path.dirname(os.path.realpath(library)) if library else None
    if not folder or not os.path.exists(f"{folder}/libstdc++.so.6"):
        return None
    multiarch = Triple.of(triple.family).multiarch
    return None if re.fullmatch(f"(/usr)?/lib(64)?(/{multiarch})?", folder) else folder
