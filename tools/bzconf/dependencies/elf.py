"""What a shared library says of itself and of its needs."""

import os
import re
from typing import Any, NamedTuple

# The parts of the C library. They work only with the loader of their own system.
_LIBC = (
    r"(ld-linux.*|ld64|ld-musl.*|libc\.musl.*|lib(c|m|mvec|dl|rt|pthread|util|resolv|anl|nss_\w+"
    r"|BrokenLocale|thread_db|c_malloc_debug))\.so(\.\d+)?|libnsl\.so\.1"
)


class Shared(NamedTuple):
    soname: str
    needed: tuple[str, ...] = ()
    has_runpath: bool = False  # Then the program's run path does not serve for its needs.
    run_path: tuple[str, ...] = ()
    has_soname: bool = False  # Without one, `soname` is its file's name.


def is_libc(name: str) -> bool:
    return bool(re.fullmatch(_LIBC, name))


def read(path: str) -> Shared:
    """An archive or a linker script has its file's name, and no needs."""
    from elftools.common.exceptions import ELFError  # It is slow to import, and seldom needed.
    from elftools.elf.elffile import ELFFile

    reader: Any = ELFFile
    name = os.path.basename(path)
    try:
        with open(path, "rb") as file:
            sections = reader(file).iter_sections("SHT_DYNAMIC")
            tags = [tag for section in sections for tag in section.iter_tags()]
    except (OSError, ELFError):
        return Shared(name)
    texts = [getattr(tag, "runpath", None) or getattr(tag, "rpath", "") for tag in tags]
    return Shared(
        next((tag.soname for tag in tags if tag.entry.d_tag == "DT_SONAME"), name),
        tuple(tag.needed for tag in tags if tag.entry.d_tag == "DT_NEEDED"),
        any(tag.entry.d_tag == "DT_RUNPATH" for tag in tags),
        tuple(entry for text in texts if text for entry in text.split(":")),
        any(tag.entry.d_tag == "DT_SONAME" for tag in tags),
    )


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
