"""Finds a library by asking pkg-config."""

import os
from collections.abc import Sequence
from pathlib import Path

from bzconf.base.process import Completed
from bzconf.base.version import Version
from bzconf.dependencies import from_flags
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.dependencies.search import Found, Search, install_root, listed
from bzconf.state import stamp


def find(search: Search, package: str, first_folders: Sequence[str] = ()) -> Found:
    """Each install of `package`, which is a name, perhaps with a version: `zlib >= 1.2`."""
    host, name = search.host, package.split()[0]
    own_tool = search.compiler.cross and host.which(
        f"{search.compiler.triple.multiarch}-pkg-config"
    )
    tool = own_tool or host.which("pkg-config") or host.which("pkgconf")
    if not tool:
        yield NotFound("pkg-config is not installed")
        return
    ours = [
        *first_folders,
        *(str(f) for prefix in search.prefixes() for f in _below(search, prefix)),
    ]
    stated = list(map(str, search.folders("PKG_CONFIG_PATH")))
    everywhere = [*ours, *stated] if search.prefix else [*stated, *ours]
    everywhere += _system_folders(search, tool, is_for_target=bool(own_tool))
    everywhere = list(dict.fromkeys(everywhere))
    host.cache.watch(everywhere)
    folders = ours if search.prefix else everywhere
    files = [path for folder in folders for path in host.glob(f"{name}.pc", Path(folder))]
    for file in {os.path.realpath(path): path for path in files}.values():
        yield _described_by(search, tool, package, file, everywhere)
    if not files:
        existing = list(filter(os.path.isdir, folders)) or [str(search.prefix or "its folders")]
        yield NotFound(f"pkg-config has no {name}.pc in {listed(existing)}")


def _below(search: Search, prefix: Path) -> list[Path]:
    folders = [*search.library_dirs(prefix), prefix / "share"]
    return [*(folder / "pkgconfig" for folder in folders), prefix]


def _system_folders(search: Search, tool: str, *, is_for_target: bool) -> list[str]:
    if search.host.variable("PKG_CONFIG_LIBDIR") is not None:
        return list(map(str, search.folders("PKG_CONFIG_LIBDIR")))
    if search.compiler.cross and not is_for_target:
        triple = search.compiler.triple.multiarch
        return [f"/usr/{part}/pkgconfig" for part in (f"lib/{triple}", f"{triple}/lib", "share")]
    said = search.host.ask([tool, "--variable=pc_path", "pkg-config"]).stdout.strip()
    return [folder for folder in said.split(os.pathsep) if folder]


def _described_by(
    search: Search, tool: str, package: str, file: Path, folders: list[str]
) -> Dependency | NotFound:
    env = stamp.matching(search.host.env, ("PKG_CONFIG*", "PATH")) | {
        "PKG_CONFIG_PATH": str(file.parent),
        "PKG_CONFIG_LIBDIR": os.pathsep.join(folders),
        "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1",  # This compiler may have a system of its own.
    }

    def ask(*question: str) -> Completed:
        argv = [tool, "--print-errors", "--short-errors", *question, package]
        return search.host.ask(argv, lambda _: [str(file), *folders], env)

    cflags = ask("--cflags")
    if not cflags.ok:
        return NotFound(f"pkg-config cannot use {file}: {cflags.complaint}")
    old_prefix = (
        " ".join(from_flags.split(ask("--variable=prefix").stdout)) if search.prefix else ""
    )

    def words(result: Completed) -> list[str]:
        return [_moved(word, old_prefix, search) for word in from_flags.split(result.stdout)]

    version = Version.find(ask("--modversion").stdout)
    base = Dependency(package.split()[0], version, "pkg-config", str(file), files=(str(file),))
    found = from_flags.build(search, base, words(cflags), words(ask("--libs")))
    if isinstance(found, Dependency) and any(path.endswith(".a") for path in found.libraries):
        whole = ask("--libs", "--static")  # An archive does not bring along what it needs.
        return from_flags.build(search, base, words(cflags), words(whole)) if whole.ok else found
    return found


def _moved(word: str, old_prefix: str, search: Search) -> str:
    """A file that was copied into the user's prefix still names the place that it came from."""
    start, is_below, rest = word.partition(f"{old_prefix}/")
    if not search.prefix or not old_prefix or not is_below or "/" in start:
        return word
    moved = install_root(search.prefix) / rest
    return f"{start}{moved}" if moved.exists() else word
