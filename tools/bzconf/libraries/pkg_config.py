"""Finds a library by asking pkg-config."""

import itertools
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bzconf.base import process
from bzconf.base.process import Completed
from bzconf.base.textfile import read_system_file
from bzconf.base.version import Version
from bzconf.libraries import from_flags, linking, names
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.search import Found, Search, install_root, listed
from bzconf.state import stamp

_SECONDS = 120  # pkgconf 1.8 takes ten for a package that needs much of Abseil.
_PROGRAMS = ("pkg-config", "pkgconf")
_MOST_REQUIRED = 50


def find(search: Search, package: str, first_folders: Sequence[str] = ()) -> Found:
    """Each install of `package`, which is a name, perhaps with a version: `zlib >= 1.2`."""
    name = package.split()[0]
    places = where(search, name, first_folders)
    if isinstance(places, NotFound):
        yield places
        return
    folders = [*places.chosen, *places.system]
    files = [path for folder in folders for path in search.host.glob(f"{name}.pc", Path(folder))]
    for file in {os.path.realpath(path): path for path in files}.values():
        yield described_by(search, places, package, file)
    if not files:
        yield places.lack(name, search)


class Places(NamedTuple):
    tool: list[str]  # With the arguments that PKG_CONFIG gives it.
    chosen: list[str]  # The folders of the user's prefixes and variables.
    system: list[str]  # Empty if only one prefix will do.
    for_needs: list[str]  # Where the packages that one requires may be.

    def lack(self, name: str, search: Search) -> NotFound:
        existing = list(filter(os.path.isdir, [*self.chosen, *self.system]))
        folders = listed(existing or [search.prefix or "its folders"])
        return NotFound(f"pkg-config has no {name}.pc in {folders}")


def where(search: Search, name: str, first_folders: Sequence[str] = ()) -> Places | NotFound:
    """Where a package that is spelled like `name` may be."""
    host, own_tool = search.host, _own_tool(search)
    if isinstance(own_tool, NotFound):
        return own_tool
    on_path = [path for program in _PROGRAMS if (path := host.which(program))]
    tool = own_tool or (on_path or [p for one in _PROGRAMS for p in search.programs(one)])[:1]
    if not tool:
        return NotFound("pkg-config is not installed", missing_tool="pkg-config")
    ours = [*first_folders, *(str(f) for p in search.prefixes() for f in _below(search, p))]
    stated = list(map(str, search.folders("PKG_CONFIG_PATH")))
    system = _system_folders(search, tool, name, is_for_target=bool(own_tool))
    host.cache.watch([*ours, *stated, *system])
    if search.prefix:
        return Places(tool, ours, [], list(dict.fromkeys([*ours, *stated, *system])))
    chosen = list(dict.fromkeys([*stated, *ours]))
    system = [folder for folder in dict.fromkeys(system) if folder not in chosen]
    return Places(tool, chosen, system, [*chosen, *system])


def _below(search: Search, prefix: Path) -> list[Path]:
    folders = [*search.library_dirs(prefix), prefix / "share"]
    return [*(folder / "pkgconfig" for folder in folders), prefix]


def _own_tool(search: Search) -> list[str] | NotFound:
    """The pkg-config that the user names, or that of a cross compiler."""
    host, compiler = search.host, search.compiler
    if not (named := host.variable("PKG_CONFIG")):
        found = host.which(f"{compiler.triple.multiarch}-pkg-config") if compiler.cross else None
        return [found] if found else []
    program, *arguments = [named] if os.path.isfile(named) else from_flags.split(named) or [named]
    paths = replace(search, prefix=None).programs(program)
    if not paths:
        return NotFound(f"PKG_CONFIG names {program}, which is no program", is_broken=True)
    return [paths[0], *arguments]


def _system_folders(
    search: Search, tool: Sequence[str], name: str, *, is_for_target: bool
) -> list[str]:
    if search.compiler.cross and not is_for_target and not _has_libdir(search):
        triple = search.compiler.triple.multiarch
        return [f"/usr/{part}/pkgconfig" for part in (f"lib/{triple}", f"{triple}/lib", "share")]
    with open(tool[0], "rb") as program:
        is_script = program.read(2) == b"#!"
    if is_script:  # It may set a search path of its own, which it tells in no other way.
        return _folders_of_wrapper(search, tool, name)
    if _has_libdir(search):
        return list(map(str, search.folders("PKG_CONFIG_LIBDIR")))
    said = search.host.ask([*tool, "--variable=pc_path", "pkg-config"]).stdout.strip()
    return [folder for folder in said.split(os.pathsep) if folder]


def _has_libdir(search: Search) -> bool:
    return search.host.variable("PKG_CONFIG_LIBDIR") is not None


def _folders_of_wrapper(search: Search, tool: Sequence[str], name: str) -> list[str]:
    """The folder in which it finds the package, and then those of what that one may require."""
    env = stamp.matching(search.host.env, ("PKG_CONFIG*", "PATH"))

    def ask(*words: str) -> list[str]:
        # What the wrapper searches is not known, so nothing could tell that an answer is stale.
        return process.run([*tool, *words], env=env, timeout=_SECONDS).stdout.splitlines()

    best = names.best(name, [line.split()[0] for line in ask("--list-all") if line.strip()])
    packages = [best] if best else []
    for package in packages:  # The list grows.
        lines = ask("--print-requires", "--print-requires-private", package)
        required = dict.fromkeys(line.split()[0] for line in lines if line.strip())
        packages += [one for one in required if one not in packages]
    search.host.cache.watch(tool[:1])
    search.host.cache.is_repeatable &= bool(best)
    lines = [line for package in packages for line in ask("--variable=pcfiledir", package)]
    return [" ".join(from_flags.split(line)) for line in lines]  # It escapes a space.


def described_by(search: Search, places: Places, package: str, file: Path) -> Dependency | NotFound:
    env = stamp.matching(search.host.env, ("PKG_CONFIG*", "PATH")) | {
        "PKG_CONFIG_PATH": str(file.parent),
        "PKG_CONFIG_LIBDIR": os.pathsep.join(places.for_needs),
        # This compiler may have a system of its own, and this file may have left its system.
        "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1",
        "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1",
    }
    texts = _with_required(file, places.for_needs)

    def ask(question: str) -> Completed:
        argv = [*places.tool, "--print-errors", "--short-errors", *question.split(), package]
        is_own = question.startswith(("--modversion", "--variable"))
        depth = {"PKG_CONFIG_MAXIMUM_TRAVERSE_DEPTH": "1"} if is_own else {}
        return search.host.ask(argv, lambda _: [*texts, *places.for_needs], env | depth, _SECONDS)

    for_libs = "--libs --static" if search.static else "--libs"
    for_cflags = "--cflags --static" if search.static else "--cflags"
    cflags, libs, version = process.parallel(ask, [for_cflags, for_libs, "--modversion"])
    if failed := [answer for answer in (cflags, libs) if not answer.ok]:
        return NotFound(f"pkg-config cannot use {file}: {failed[0].complaint}", is_broken=True)

    def words(result: Completed) -> list[str]:
        return _with_dropped_options(from_flags.split(result.stdout), "\n".join(texts.values()))

    folder = file.parent.parent
    root = search.home or (folder.parent if folder.name == "share" else install_root(folder))
    is_private = str(file.parent) in places.chosen
    old_root = " ".join(from_flags.split(ask("--variable=prefix").stdout)) if is_private else ""
    if not search.prefix and not _has_library(search, words(libs), old_root, root):
        old_root = ""
    base = Dependency(
        package.split()[0],
        Version.find(version.stdout),
        "pkg-config",
        str(file),
        files=(str(file),),
    )

    def build(libs: Completed) -> Dependency | NotFound:
        compile_flags = [_moved(word, old_root, root) for word in words(cflags)]
        link_flags = [_moved(word, old_root, root) for word in words(libs)]
        if is_private and file.parent.name == "pkgconfig":
            # A file that was written for /usr may leave out the folders that are searched there.
            link_flags.append(f"-L{folder}")
            if not any(word.startswith(("-I", "-isystem")) for word in compile_flags):
                compile_flags += [f"-I{path}" for path in search.host.glob("include", root)]
        return from_flags.build(search, base, compile_flags, link_flags)

    found = build(libs)
    if isinstance(found, Dependency) and any(path.endswith(".a") for path in found.libraries):
        whole = ask("--libs --static")  # An archive does not bring along what it needs.
        return build(whole) if whole.ok else found
    return found


def is_slow(file: Path, places: Places) -> bool:
    """pkgconf 1.8 visits a package once for each way in which others require it."""
    return len(_with_required(file, places.for_needs)) > _MOST_REQUIRED


def _with_required(file: Path, folders: Sequence[str]) -> dict[str, str]:
    """The text of the file, and of each that it requires, by path."""
    texts: dict[str, str] = {}
    pending: list[Path] = [file]
    seen: set[str] = set()
    while pending:
        path = pending.pop()
        texts[str(path)] = read_system_file(path)
        required = " ".join(re.findall(r"(?m)^Requires(?:\.private)?:(.*)", texts[str(path)]))
        for name in set(re.findall(r"[A-Za-z][\w.+-]*", required)) - seen:
            seen.add(name)
            paths = (Path(folder, f"{name}.pc") for folder in (str(file.parent), *folders))
            pending += [found for found in paths if os.path.isfile(found)][:1]
    return texts


def _with_dropped_options(words: list[str], described: str) -> list[str]:
    """pkgconf takes the first `-U` of `-U A -U B` for a duplicate, and drops it."""
    options = "|".join(from_flags.WITH_VALUE)
    option_of = {
        value: option for option, value in re.findall(rf"\s({options})\s+(\S+)", described)
    }
    mended = []
    for before, word in itertools.pairwise(["", *words]):
        if word in option_of and before not in from_flags.WITH_VALUE:
            mended.append(option_of[word])
        mended.append(word)
    return mended


def _has_library(search: Search, libs: Sequence[str], old_root: str, root: Path) -> bool:
    """Whether its library came along to `root`. If not, the file only points elsewhere."""
    name = next((word[2:] for word in libs if word.startswith("-l")), "")
    folders = [_moved(word, old_root, root)[2:] for word in libs if word.startswith("-L")]
    inside = [folder for folder in folders if Path(folder).is_relative_to(root)]
    return bool(old_root and name and linking.find(search, name, inside))


def _moved(word: str, old_root: str, root: Path) -> str:
    """A file that was copied into another prefix still names the place that it came from."""
    start, is_below, rest = word.partition(f"{old_root}/")
    if not old_root or not is_below or "/" in start:
        return word
    return f"{start}{root / rest}" if (root / rest).exists() else word
