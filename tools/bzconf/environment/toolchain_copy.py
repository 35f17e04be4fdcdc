"""Copies a prefix's compiler into a folder that has the same bytes on every machine.

The copy has no symlink, as a remote worker's inputs have none. So a proof that runs it shows that
those inputs are enough. Most of its files are hard links, which must never be edited.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from bzconf.base import elf
from bzconf.environment.store import Store
from bzconf.machine.environment import ToolchainCopy
from bzconf.state.cache import digest

_RECIPE = 1  # A change to what this module makes needs a new number.
_SHARED = r"(binutils_impl|ld_impl|libgcc-devel|libstdcxx-devel|sysroot|kernel-headers)_{0}|lld"
_OWN = {
    "gcc": r"(gcc|gxx)_impl_{0}|libsanitizer",
    "clang": r"clang(-\d+)?|compiler-rt\d*(_{0})?",
}
_UNUSED = re.compile(
    r"(share|etc|include)/.*|.*/(plugin|install-tools|ldscripts|finclude|cmake|gconv|locale|audit)/.*"
    r"|.*/sysroot/(etc|s?bin|var|usr/(s?bin|share|libexec))/.*|.*/cc1obj(plus)?|.*\.py|.*[ :].*"
)
# Without its shared library, the linker takes the archive. No binary then needs the environment.
_RUNTIMES = re.compile(r"lib(stdc\+\+|gomp|atomic|quadmath|itm|(a|hwa|l|t|ub)san)\.so[.\d]*")
_NO_PREFIX = b"/_"


def families(prefix: Path, cpu_family: str) -> list[str]:
    """Those of which the prefix has a whole C++ compiler."""
    triple = _triple(cpu_family)
    drivers = {"gcc": f"{triple}-g++", "clang": "clang++"}
    has_rest = (prefix / triple / "sysroot").is_dir() and (prefix / f"bin/{triple}-ar").exists()
    return [name for name in drivers if has_rest and (prefix / "bin" / drivers[name]).exists()]


def _triple(cpu_family: str) -> str:
    return f"{cpu_family}-conda-linux-gnu"


def of(
    store: Store, folder: Path, prefix: Path, family: str, cpu_family: str, platform: str
) -> ToolchainCopy:
    """The copy below `folder`, which is made if need be."""
    pattern = re.compile(rf"({_SHARED}|{_OWN[family]})-[^-]+-[^-]+\.json".format(platform))
    records = sorted(filter(pattern.fullmatch, os.listdir(prefix / "conda-meta")))
    identity, triple = digest(_RECIPE, records), _triple(cpu_family)
    root = store.filled(
        folder / f"{family}-{identity}", lambda staging: _copy(prefix, records, triple, staging)
    )
    return ToolchainCopy(root, identity, family, triple)


def _copy(prefix: Path, records: list[str], triple: str, root: Path) -> None:
    listed = ["lib/libgcc_s.so", "lib/libgcc_s.so.1"]
    for name in records:
        listed += json.loads((prefix / "conda-meta" / name).read_bytes())["files"]
    sources = {name: os.path.realpath(prefix / name) for name in _files(prefix, listed)}
    for name in list(sources):
        if "/sysroot/" not in name and re.search("(^|/)(bin|libexec)/", name):
            _add_libraries(prefix, name, sources)

    for name, source in sources.items():
        (target := root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".cfg"):  # clang reads it unasked.
            target.write_text(f"--sysroot=<CFGDIR>/../{triple}/sysroot\n")
        elif _is_linker_script(name, source) or _names_prefix(name, source, prefix):
            target.write_bytes(_portable(Path(source).read_bytes(), prefix, name))
            shutil.copymode(source, target)
        else:
            try:
                os.link(source, target)
            except OSError:  # It is on another file system, or another user's.
                shutil.copy(source, target)


def _files(prefix: Path, listed: list[str]) -> Iterator[str]:
    """A link to a folder, as the sysroot's `lib`, stands for the files below it."""
    for entry in listed:
        names = [entry]
        if (prefix / entry).is_dir():
            names = [f"{entry}/{name}" for name in os.listdir(prefix / entry)]
        for name in names:
            is_unused = _UNUSED.fullmatch(name) or _RUNTIMES.fullmatch(os.path.basename(name))
            if not is_unused and (prefix / name).is_file():
                yield name


def _add_libraries(prefix: Path, name: str, sources: dict[str, str]) -> None:
    """Put what a program needs where its run path leads from its place in the copy."""
    needs = elf.read(sources[name])
    for entry in needs.run_path[:1]:
        folder = os.path.normpath(entry.replace("$ORIGIN", os.path.dirname(name)))
        for library in needs.needed if not folder.startswith(("/", "..")) else ():
            if (prefix / "lib" / library).exists() and f"{folder}/{library}" not in sources:
                sources[f"{folder}/{library}"] = os.path.realpath(prefix / "lib" / library)
                _add_libraries(prefix, f"{folder}/{library}", sources)


def _is_linker_script(name: str, source: str) -> bool:
    if "/sysroot/" not in name or not name.endswith((".so", ".a")):
        return False
    with open(source, "rb") as file:
        return file.read(2) == b"/*"


def _names_prefix(name: str, source: str, prefix: Path) -> bool:
    """Not every installer records the files into which it has written the prefix."""
    if "/sysroot/" in name or "/include/" in name or name.endswith(".a"):
        return False
    content = Path(source).read_bytes()
    return any(spelling in content for spelling in _spellings(prefix))


def _spellings(prefix: Path) -> list[bytes]:
    return list(dict.fromkeys([os.fsencode(os.path.realpath(prefix)), os.fsencode(prefix)]))


def _portable(content: bytes, prefix: Path, name: str) -> bytes:
    """Without the prefix, which the installer has written into it."""
    if "/sysroot/" in name:  # In a sandbox, ld does not see that a script is inside the sysroot.
        return re.sub(rb"(?<=[ (])/(?=(usr/)?lib)", b"=/", content)
    for spelling in _spellings(prefix):
        start = re.escape(spelling)
        if b"\0" in content:  # Each text of a program keeps its place, and is padded.
            for text in set(re.findall(start + rb"[^\0]*", content)):
                shorter = text.replace(spelling, _NO_PREFIX).ljust(len(text), b"\0")
                content = content.replace(text + b"\0", shorter + b"\0")
        else:
            content = re.sub(rb"-rpath " + start + rb"/lib", b"", content)
            content = content.replace(spelling, _NO_PREFIX)
    return content
