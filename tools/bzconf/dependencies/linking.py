"""Linker flags that mean the same files whatever else is linked, and again at run time."""

import mmap
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.dependencies.dependency import NotFound
from bzconf.dependencies.search import Search

# The compiler's own must be linked, even if a prefix such as conda's holds another.
_RUNTIME = ("c", "m", "dl", "rt", "pthread", "util", "stdc++", "c++", "gcc", "gcc_s", "atomic")
_LOADER_SEARCHES = re.compile(r"(/usr)?/lib(64)?(/\w+-linux-gnu\w*)?|/usr/\w+-linux-gnu\w*/lib")
_ELF_MACHINES = {
    3: "x86",
    21: "ppc64le",
    22: "s390x",
    40: "arm",
    62: "x86_64",
    183: "aarch64",
    243: "riscv64",
}
# How the library itself was linked.
_NOT_PASSED_ON = re.compile(
    r"-O.*|-g|-[ID].*|-f(lto.*|fat-lto-objects)|-specs=.*"
    r"|-Wl,(-O\d|--(no-)?as-needed|--(en|dis)able-new-dtags|-Bsymbolic.*|-z,(relro|now))"
)


class Linked(NamedTuple):
    linkopts: tuple[str, ...]
    files: tuple[str, ...]


def settle(search: Search, libs: Sequence[str]) -> Linked | NotFound:
    """Replace `-L` and `-l` with paths: one library's folder must not supply another's file."""
    if search.compiler.cl:
        named = [search.compiler.library_flag(w[2:]) if w.startswith("-l") else w for w in libs]
        return Linked(tuple(word.replace("-L", "-LIBPATH:", 1) for word in named), ())
    words, folders, run_path = _sorted_out(libs)
    usual = [*search.toolchain.binutils.library_dirs, "/usr/local/lib", "/usr/local/lib64"]
    folders = [folder for folder in folders if not _LOADER_SEARCHES.fullmatch(folder)]
    linkopts, files, is_static = [], [], False
    for word in words:
        is_static = word == "-Wl,-Bstatic" or (is_static and word != "-Wl,-Bdynamic")
        file = word if os.path.isabs(word) else None
        if word.startswith("-l") and word[2:] not in _RUNTIME:
            file = find(search, word[2:], folders, static=is_static)
            linkopts.append(file or word)
            file = file or find(search, word[2:], usual, static=is_static)
        else:
            linkopts.append(word)
        files += [file] if file else []

    search.host.cache.watch(files)
    for file in dict.fromkeys(files):
        if not os.path.exists(file):
            return NotFound(f"{file} is missing")
        family = built_for(file)
        if family and family != search.compiler.triple.family:
            return NotFound(f"{file} is for {family}, not for {search.compiler.triple.family}")
        if not family and file in linkopts:  # A linker script, which may name its neighbours.
            linkopts.append(f"-L{os.path.dirname(file)}")
        if not file.endswith(".a") and "/gcc" not in os.path.dirname(file):
            run_path.append(os.path.dirname(file))
    return Linked(
        (*linkopts, *run_path_flags(run_path, search.compiler.triple.os)),
        tuple(dict.fromkeys(files)),
    )


def _sorted_out(libs: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """The other words, the `-L` folders, and the run path's folders."""
    words, folders, run_path = list[str](), list[str](), list[str]()
    rest = _with_joined_run_paths(libs)
    for word in rest:
        if word.startswith("-L"):
            folders.append(os.path.normpath(word[2:] or next(rest, ".")))
        elif match := re.fullmatch(r"-Wl,(?:--?rpath|-R)[,=]?(?!-link)(.+)", word):
            run_path += filter(None, match[1].split(":"))
        elif not _NOT_PASSED_ON.fullmatch(word):
            words.append(os.path.normpath(word) if os.path.isabs(word) else word)
    return words, folders, run_path


def _with_joined_run_paths(libs: Sequence[str]) -> Iterator[str]:
    words = iter(libs)
    for word in words:
        is_half = word in ("-Wl,-rpath", "-Wl,-R")
        yield f"-Wl,-rpath,{next(words, '').removeprefix('-Wl,')}" if is_half else word


def run_path_flags(folders: Sequence[str], system: str = "linux") -> list[str]:
    flags = []
    for folder in dict.fromkeys(map(os.path.normpath, folders)):
        if not _LOADER_SEARCHES.fullmatch(folder):
            flags += ["-Xlinker", "-rpath", "-Xlinker", folder]  # `-Wl,` would split at a comma.
    if flags and system == "linux":
        # The older kind of run path also serves for what those libraries need in their turn.
        flags.append("-Wl,--disable-new-dtags")
    return flags


def find(search: Search, name: str, folders: Sequence[str], *, static: bool = False) -> str | None:
    """The file that `-lNAME` stands for. A wheel has no link beside its `libNAME.so.1`."""
    names = [f"lib{name}.so", f"lib{name}.dylib", f"lib{name}.a", f"lib{name}.so.*"]
    if static or name.startswith(":"):
        names = [name[1:] if name.startswith(":") else f"lib{name}.a"]
    for folder in folders:
        for pattern in names:
            if "*" in pattern and _LOADER_SEARCHES.fullmatch(folder):
                continue  # There it means that the development package is not installed.
            for path in search.host.glob(pattern, Path(folder)):
                return str(path)
    return None


def built_for(path: str) -> str | None:
    """The CPU family of a shared library, or of an archive's first object."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        return None
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = re.search(rb"(?:\A|`\n)\x7fELF.(.).{12}(..)", data, re.DOTALL)
        order, machine = start.groups() if start else (b"", b"")
        del start  # A match would keep the file mapped.
    return _ELF_MACHINES.get(int.from_bytes(machine, "big" if order == b"\2" else "little"))
