"""The one reader of ELF files: what a binary says of itself and of its needs."""

import contextlib
import mmap
import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

# The parts of the C library. They work only with the loader of their own system.
_LIBC = (
    r"(ld-linux.*|ld64|ld-musl.*|libc\.musl.*|lib(c|m|mvec|dl|rt|pthread|util|resolv|anl|nss_\w+"
    r"|BrokenLocale|thread_db|c_malloc_debug))\.so(\.\d+)?|libnsl\.so\.1"
)

_FAMILIES = {
    3: "x86",
    21: "ppc64le",
    22: "s390x",
    40: "arm",
    62: "x86_64",
    183: "aarch64",
    243: "riscv64",
}
_WEAK = 2
_TAGS_WITH_NAME = ("DT_NEEDED", "DT_SONAME", "DT_RPATH", "DT_RUNPATH", "DT_AUXILIARY", "DT_FILTER")


class Shared(NamedTuple):
    soname: str
    needed: tuple[str, ...] = ()
    has_runpath: bool = False  # Then the program's run path does not serve for its needs.
    run_path: tuple[str, ...] = ()
    has_soname: bool = False  # Without one, `soname` is its file's name.
    versions: tuple[
        tuple[str, str], ...
    ] = ()  # Each symbol version that it needs, after its library.
    has_auditor: bool = False  # It names a library that the loader runs even to list the others.

    def run_path_from(self, home: str) -> list[str]:
        """The folders of its run path, where the file lies in `home`."""
        return [re.sub(r"\$\{?ORIGIN\}?", lambda _: home, entry) for entry in self.run_path]


class Symbols(NamedTuple):
    """Those that the loader sees. A version of symbols counts as one, with `@` before its name."""

    defined: set[str]
    needed: set[str]


def is_libc(name: str) -> bool:
    return bool(re.fullmatch(_LIBC, name))


def read(path: str) -> Shared:
    """An archive or a linker script has its file's name, and no needs."""
    from elftools.common.exceptions import ELFError

    try:
        with _opened(path) as file:
            return describe(file, os.path.basename(path))
    except (OSError, ELFError):
        return Shared(os.path.basename(path))


def describe(file: Any, name: str = "") -> Shared:
    """`file` is what `parse` gave."""
    tags = [tag for section in file.iter_sections("SHT_DYNAMIC") for tag in section.iter_tags()]

    def texts(attribute: str) -> list[str]:
        return [getattr(tag, attribute) for tag in tags if hasattr(tag, attribute)]

    versions = []
    for section in file.iter_sections("SHT_GNU_verneed"):
        for library, entries in section.iter_versions():
            versions += [
                (library.name, one.name) for one in entries if not one["vna_flags"] & _WEAK
            ]
    # The loader ignores the older `rpath` where there is a `runpath`.
    run_path = [
        one for text in texts("runpath") or texts("rpath") if text for one in text.split(":")
    ]
    return Shared(
        soname=next(iter(texts("soname")), name),
        needed=tuple(texts("needed")),
        has_runpath=bool(texts("runpath")),
        run_path=tuple(run_path),
        has_soname=bool(texts("soname")),
        versions=tuple(versions),
        has_auditor=any(tag["d_tag"] in ("DT_AUDIT", "DT_DEPAUDIT") for tag in tags),
    )


def has_executable_stack(path: str) -> bool:
    """On x86, that is also what a file gets which says nothing of its stack."""
    with _opened(path) as file:
        flags = [segment["p_flags"] for segment in file.iter_segments("PT_GNU_STACK")]
        return bool(flags[0] & 1) if flags else file["e_machine"] in ("EM_386", "EM_X86_64")


def symbols(path: str) -> Symbols:
    found = Symbols(set(), set())
    with _opened(path) as file:
        for table in file.iter_sections("SHT_DYNSYM"):
            for symbol in table.iter_symbols():
                if symbol["st_shndx"] != "SHN_UNDEF":
                    found.defined.add(symbol.name)
                elif symbol.name and symbol["st_info"]["bind"] != "STB_WEAK":
                    found.needed.add(symbol.name)
        for table in file.iter_sections("SHT_GNU_verdef"):
            found.defined.update(f"@{next(names).name}" for _, names in table.iter_versions())
        for table in file.iter_sections("SHT_GNU_verneed"):
            found.needed.update(
                f"@{one.name}" for _, names in table.iter_versions() for one in names
            )
    return found


def blank_unused_name(path: str, text: str) -> None:
    """Overwrites `text` among the loader's names, but for any tail of it that is still in use."""
    with _opened(path) as file:
        table = next(file.iter_sections("SHT_DYNAMIC"))
        names = file.get_section(table["sh_link"])
        start = names.data().find(b"\0" + os.fsencode(text) + b"\0") + 1
        if not start:
            return
        used = [tag["d_val"] for tag in table.iter_tags() if tag["d_tag"] in _TAGS_WITH_NAME]
        used += [
            s["st_name"] for one in file.iter_sections("SHT_DYNSYM") for s in one.iter_symbols()
        ]
        for kind, field in (("SHT_GNU_verdef", "vda_name"), ("SHT_GNU_verneed", "vna_name")):
            versions = (pair for one in file.iter_sections(kind) for pair in one.iter_versions())
            used += [name[field] for _, its_names in versions for name in its_names]
    end = min([start + len(os.fsencode(text)), *(offset for offset in used if offset >= start)])
    with open(path, "r+b") as raw:
        raw.seek(names["sh_offset"] + start)
        raw.write(b"X" * (end - start))


@contextlib.contextmanager
def _opened(path: str) -> Iterator[Any]:
    with open(path, "rb") as file:
        yield parse(file)


def parse(stream: BinaryIO) -> Any:
    from elftools.elf.elffile import ELFFile  # It is slow to import, and seldom needed.

    reader: Any = ELFFile
    return reader(stream)


def family_of(file: Any) -> str:
    """The CPU family of what `parse` gave."""
    from elftools.elf.enums import ENUM_E_MACHINE

    name = str(file["e_machine"])
    family = _FAMILIES.get(ENUM_E_MACHINE.get(name, 0), name.removeprefix("EM_").lower())
    return f"riscv{file.elfclass}" if family == "riscv64" else family


def built_for(path: str) -> str | None:
    """The CPU family of a shared library, or of an archive's first object."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        return None
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = re.search(rb"(?:\A|`\n)\x7fELF.(.).{12}(..)", data, re.DOTALL)
        order, machine = start.groups() if start else (b"", b"")
        del start  # A match would keep the file mapped.
    return _FAMILIES.get(int.from_bytes(machine, "big" if order == b"\2" else "little"))


def needs_beside(path: str) -> dict[str, str]:
    """All that it needs from its own folder, directly or not, by the names that it asks for."""
    found: dict[str, str] = {}
    pending = [path]
    while pending:
        for name in read(pending.pop()).needed:
            neighbour = os.path.join(os.path.dirname(path), name)
            if name not in found and os.path.exists(neighbour):
                found[name] = neighbour
                pending.append(neighbour)
    return found
