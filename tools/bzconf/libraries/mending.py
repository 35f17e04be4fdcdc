"""Adds what a library's description left out, where a failed proof shows what that is."""

import os
import re
from collections.abc import Callable

from bzconf.base import elf
from bzconf.libraries import from_flags, linking
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.search import Search
from bzconf.toolchain.program import Verdict

# It gives the library as changed, or None if it has nothing more to offer.
Mend = Callable[[Search, Dependency, Verdict], Dependency | None]

# As the loader says it, and as bfd does, which looks for such a library while it links.
_NOT_LOADED = re.compile(r"(?:shared libraries|warning): (\S+)(?:: cannot open|, needed by )")
_NOT_DIRECTLY = re.compile(r"Never use <([\w.]+)> directly; include <([\w.]+)> instead")
_MOST_ROUNDS = 5  # Each round adds the needs of the archives that the last one added.
_OF_THE_TOOLCHAIN = re.compile(r"(ld-linux.*|ld64|c|stdc\+\+|gcc_s)")


def with_missing_folder(search: Search, found: Dependency, verdict: Verdict) -> Dependency | None:
    """On a cluster, a library often finds those that it needs through LD_LIBRARY_PATH alone."""
    missing = _NOT_LOADED.search(verdict.output)
    if not missing:
        return None
    for folder in map(str, search.host.folders("LD_LIBRARY_PATH")):
        flags = linking.run_path_flags([folder])
        search.host.cache.watch([f"{folder}/{missing[1]}"])
        if flags and folder not in found.linkopts and os.path.exists(f"{folder}/{missing[1]}"):
            return found._replace(
                linkopts=(*found.linkopts, *flags), run_path=(*found.run_path, folder)
            )
    return None


def with_pic(search: Search, found: Dependency, verdict: Verdict) -> Dependency | None:
    """A header may demand -fPIC, which Bazel leaves out of an optimised program. Qt 5's do."""
    is_demanded = verdict.stage == "compile" and "-fPIC" in verdict.message
    if not is_demanded or "-fPIC" in found.copts:
        return None
    return found._replace(copts=(*found.copts, "-fPIC"))


def with_whole_intrinsics(search: Search, found: Dependency, verdict: Verdict) -> Dependency | None:
    """A library may include a part of the compiler's intrinsics that this compiler gives only
    with the rest. Abseil's hash maps do.
    """
    refused = _NOT_DIRECTLY.search(verdict.message)
    if not refused or refused[1] in found.stand_ins:
        return None
    part, whole = refused.groups()
    text = f"#include <{whole}>\n#include_next <{part}>\n"
    return found._replace(stand_ins={**found.stand_ins, part: text})


def with_needs_of_archive(search: Search, found: Dependency, verdict: Verdict) -> Dependency | None:
    """An archive does not say what it needs, but the shared library beside it does."""
    if verdict.stage != "link" or "undefined" not in verdict.output:
        return None
    if found.linkopts.count("-Wl,--start-group") >= _MOST_ROUNDS:
        return None
    linked, more = set(map(linking.stem, found.libraries)), []
    for archive in (path for path in found.libraries if path.endswith(".a")):
        folders = [os.path.dirname(archive), *linking.usual_folders(search)]
        for soname in elf.read(archive.removesuffix(".a") + ".so").needed:
            name = linking.stem(soname)
            is_named = f"-l{name}" in found.linkopts or f"-l:{soname}" in found.linkopts
            if name in linked or is_named or _OF_THE_TOOLCHAIN.fullmatch(name):
                continue
            linked.add(name)
            is_installed = linking.find(search, name, folders)
            more += [f"-L{folders[0]}", f"-l{name}" if is_installed else f"-l:{soname}"]
    settled = linking.settle(search, [found.libraries[0], *more]) if more else None
    if not settled or isinstance(settled, NotFound):
        return None
    # The shared library lists its needs in any order, and archives may need each other.
    group = ("-Wl,--start-group", *settled.linkopts[1:], "-Wl,--end-group")
    mended = found._replace(
        linkopts=(*found.linkopts, *group),
        libraries=tuple(dict.fromkeys([*found.libraries, *settled.files])),
        run_path=tuple(dict.fromkeys([*found.run_path, *settled.run_path])),
    )
    return from_flags.with_digest(search.host, mended, settled.files)
