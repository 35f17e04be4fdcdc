"""Linker flags that mean the same files whatever else is linked, and again at run time."""

import itertools
import mmap
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base import elf
from bzconf.libraries.dependency import NotFound
from bzconf.libraries.search import Search

# The compiler's own must be linked, even if a prefix such as conda's holds another.
_RUNTIME = ("c", "m", "dl", "rt", "pthread", "util", "stdc++", "c++", "gcc", "gcc_s", "atomic")
_LOADER_SEARCHES = re.compile(r"(/usr)?/lib(64)?(/\w+-linux-gnu\w*)?|/usr/\w+-linux-gnu\w*/lib")
_RUN_PATH_OPTIONS = ("-rpath", "--rpath", "-R")
# How the library itself was linked.
_NOT_PASSED_ON = re.compile(r"-O.*|-g|-[ID].*|-f(lto.*|fat-lto-objects)|-specs=.*")
_NOT_FOR_LINKER = re.compile(r"-O\d|--(no-)?as-needed|--(en|dis)able-new-dtags|-Bsymbolic.*")


class Linked(NamedTuple):
    linkopts: tuple[str, ...]
    files: tuple[str, ...]
    run_path: tuple[str, ...] = ()


def settle(search: Search, libs: Sequence[str]) -> Linked | NotFound:
    """Replace `-L` and `-l` with paths: one library's folder must not supply another's file."""
    if search.compiler.cl:
        return _for_cl(search, libs)
    words, folders, run_path = _sorted_out(libs)
    folders = [folder for folder in folders if not is_systems(folder)]
    linkopts, files, is_static = list[str](), list[str](), False
    for before, word in itertools.pairwise(["", *words]):
        is_static = word == "-Wl,-Bstatic" or (is_static and word != "-Wl,-Bdynamic")
        file, flag = (
            (None, word) if before == "-Xlinker" else _file(search, word, folders, is_static)
        )
        if not file and not files and search.static and _names_library(word):
            return NotFound(f"there is no lib{word[2:]}.a, which `static: true` needs")
        linkopts.append(flag)
        files += [file] if file else []

    search.host.cache.watch(files)
    for file in dict.fromkeys(files):
        if problem := _problem(search, file, is_own=file == files[0]):
            return problem
        if not elf.built_for(file) and file in linkopts:  # A linker script may name its neighbours.
            linkopts.append(f"-L{os.path.dirname(file)}")
        if not file.endswith((".a", ".tbd")) and "/gcc" not in os.path.dirname(file):
            run_path.append(os.path.dirname(file))
    run_path = [path for path in map(os.path.normpath, run_path) if not is_systems(path)]
    return Linked(
        (*linkopts, *run_path_flags(run_path, search.compiler.triple.os)),
        tuple(dict.fromkeys(files)),
        tuple(dict.fromkeys(run_path)),
    )


def _for_cl(search: Search, libs: Sequence[str]) -> Linked:
    """In MSVC's spelling, with the files that must be watched for an upgrade."""
    folders = [word[2:] for word in libs if word.startswith("-L")]
    linkopts, files = [f"-LIBPATH:{folder}" for folder in folders], list[str]()
    for word in libs:
        if word.startswith("-l"):
            linkopts.append(search.compiler.library_flag(word[2:]))
            files += filter(None, [find(search, word[2:], folders)])
        elif not word.startswith("-L"):
            linkopts.append(word)
            files += [word] if os.path.isfile(word) else []
    return Linked(tuple(linkopts), tuple(files))


def is_systems(folder: str) -> bool:
    """Whether the loader searches it unasked."""
    return bool(_LOADER_SEARCHES.fullmatch(folder))


def usual_folders(search: Search) -> list[str]:
    # On macOS, the system's libraries are text files in the SDK, beside its headers.
    sdks = [f for f in search.compiler.include_dirs if re.search(r"\.sdk/usr/include$", f)]
    in_sdks = [os.path.join(os.path.dirname(folder), "lib") for folder in sdks]
    return [*search.toolchain.binutils.library_dirs, *in_sdks, "/usr/local/lib", "/usr/local/lib64"]


def _names_library(word: str) -> bool:
    return word.startswith("-l") and word[2:] not in _RUNTIME


def _file(
    search: Search, word: str, folders: Sequence[str], is_static: bool
) -> tuple[str | None, str]:
    """The file that a word links, and the word to write. The system's shared ones keep `-l`."""
    if os.path.isabs(word):
        archive = os.path.join(os.path.dirname(word), f"lib{stem(word)}.a")
        is_swapped = search.static and stem(word) not in _RUNTIME and os.path.exists(archive)
        search.host.cache.watch([archive] if search.static else [])
        file = archive if is_swapped else word
        return file, file
    if not _names_library(word):
        return None, word
    for places in (folders, usual_folders(search)):
        found = find(search, word[2:], places, static=True) if search.static else None
        if found := found or find(search, word[2:], places, static=is_static):
            return found, found if places is folders or found.endswith(".a") else word
    return None, word


def _problem(search: Search, file: str, *, is_own: bool) -> NotFound | None:
    if not os.path.exists(file):
        return NotFound(f"{file} is missing", is_broken=True)
    family, home = elf.built_for(file), search.home
    if family and family != search.compiler.triple.family:
        return NotFound(f"{file} is for {family}, not for {search.compiler.triple.family}")
    if is_own and search.static and not file.endswith(".a"):
        return NotFound(f"there is no lib{stem(file)}.a beside {file}, which `static: true` needs")
    if is_own and home and home.is_dir() and _is_systems_own(file) and not _is_system(home):
        return NotFound(f"it would link the system's {os.path.realpath(file)}, not one in {home}")
    return None


def _is_system(prefix: Path) -> bool:
    return is_systems(os.path.realpath(prefix / "lib"))


def _is_systems_own(file: str) -> bool:
    return is_systems(os.path.dirname(os.path.realpath(file)))


def stem(path: str) -> str:
    """`z` for /usr/lib/libz.so.1."""
    return re.sub(r"^lib|(\.\d+)*\.(so|a|dylib|tbd)(\..*)?$", "", os.path.basename(path))


def _sorted_out(libs: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """The other words, the `-L` folders, and the run path's folders."""
    words, folders, run_path = list[str](), list[str](), list[str]()
    rest, awaits_folder = iter(libs), False
    for word in rest:
        if word == "-Xlinker" or word.startswith("-Wl,"):
            kept = []
            is_scoped = word.startswith("-Wl,--push-state,")  # It holds for a few libraries alone.
            for part in word.split(",")[1:] or [next(rest, "")]:
                option, _, value = part.partition("=")
                if awaits_folder or (option in _RUN_PATH_OPTIONS and value):
                    # A relative folder, or one by $ORIGIN, was meant for another program.
                    run_path += filter(os.path.isabs, (part if awaits_folder else value).split(":"))
                elif option not in _RUN_PATH_OPTIONS and (
                    is_scoped or not _NOT_FOR_LINKER.fullmatch(part)
                ):
                    kept.append(part)
                awaits_folder = part in _RUN_PATH_OPTIONS
            if kept and kept not in (["-z", "relro"], ["-z", "now"]):
                words += [word, *kept] if word == "-Xlinker" else [",".join(["-Wl", *kept])]
        elif word.startswith("-L"):
            folders.append(os.path.normpath(word[2:] or next(rest, ".")))
        elif word == "-l":
            words.append(word + next(rest, ""))
        elif not _NOT_PASSED_ON.fullmatch(word):
            words.append(os.path.normpath(word) if os.path.isabs(word) else word)
    return words, folders, run_path


def run_path_flags(folders: Sequence[str], system: str = "linux") -> list[str]:
    flags: list[str] = []
    if system == "windows":  # A program finds its DLLs on PATH.
        return flags
    for folder in dict.fromkeys(map(os.path.normpath, folders)):
        if not is_systems(folder):
            flags += ["-Xlinker", "-rpath", "-Xlinker", folder]  # `-Wl,` would split at a comma.
            if system == "linux":  # A linker with a sysroot, as conda's, seeks a run path below it.
                flags += ["-Xlinker", "-rpath-link", "-Xlinker", folder]
    if flags and system == "linux":
        # The older kind of run path also serves for what those libraries need in their turn.
        flags.append("-Wl,--disable-new-dtags")
    return flags


def find(search: Search, name: str, folders: Sequence[str], *, static: bool = False) -> str | None:
    """The file that `-lNAME` stands for. A wheel has no link beside its `libNAME.so.1`."""
    names = [
        f"lib{name}.so",
        f"lib{name}.tbd",
        f"lib{name}.dylib",
        f"lib{name}.a",
        f"lib{name}.so.*",
    ]
    if search.compiler.is_for_windows:
        names = [] if search.compiler.cl else [f"lib{name}.dll.a", f"lib{name}.a"]
        names.append(f"{name}.lib")
    if static or name.startswith(":"):
        names = [name[1:] if name.startswith(":") else f"lib{name}.a"]
    for folder in folders:
        for pattern in names:
            if "*" in pattern and is_systems(folder):
                continue  # There it means that the development package is not installed.
            if "*" not in pattern and (moved := _in_unpacked_tree(search, Path(folder, pattern))):
                return moved
            for path in search.host.glob(pattern, Path(folder)):
                if not _leads_to_system(search, path):
                    return str(path)
    return None


def _in_unpacked_tree(search: Search, link: Path) -> str | None:
    """A package's absolute link, such as to /lib/libz.so.1, means a file of the same tree."""
    if not link.is_symlink() or not link.readlink().is_absolute():
        return None
    tree = next((folder.parent for folder in link.parents if folder.name == "usr"), Path("/"))
    moved = search.host.glob(str(link.readlink())[1:], tree) if tree != Path("/") else []
    return str(moved[0]) if moved else None


def _leads_to_system(search: Search, path: Path) -> bool:
    home = search.home
    is_inside = home and path.is_relative_to(home) and not _is_system(home)
    return bool(is_inside and _is_systems_own(str(path)))


def needs_device_link(path: str) -> bool:
    """Whether it is an archive of relocatable CUDA code, whose device link is left to its user."""
    return path.endswith(".a") and stem(path) != "cudadevrt" and _has_name(path, b"__nv_relfatbin")


def is_allocator(path: str) -> bool:
    """Whether it may replace malloc. Such a library defines valloc too, which few others name."""
    return _has_name(path, b"valloc")


def _has_name(path: str, name: bytes) -> bool:
    if not elf.built_for(path):
        return False
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(name + b"\0") >= 0
