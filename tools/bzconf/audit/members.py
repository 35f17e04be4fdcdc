"""The ELF files in an executable, a library, an archive or a wheel."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple

ELF = b"\x7fELF"
ARCHIVE = b"!<arch>\n"
BITCODE = b"BC\xc0\xde"
_BITCODE = "LLVM bitcode (-flto), which holds no machine code yet"
_LARGEST_WHEEL = 16 << 30  # Unpacked.


class Unreadable(Exception):
    """The file is truncated, damaged or foreign. The message completes "FILE is ..."."""


class NoCode(Unreadable):
    """The file is whole, but what would run is not in it."""


class Unit(NamedTuple):
    """ELF files that are linked together, and so share any run-time check of the CPU."""

    name: str  # Within a wheel, or else empty.
    path: Path
    members: Iterator[tuple[str, BinaryIO]]
    top_folders: frozenset[str] = frozenset()  # Those of its wheel, and `.` for the top itself.


def units(path: Path) -> Iterator[Unit]:
    if path.exists() and not path.is_file():  # Opening a pipe would wait for a writer.
        raise Unreadable("a folder" if path.is_dir() else "a pipe or a device, and no plain file")
    with path.open("rb") as file:
        head = file.read(8)
    if head.startswith((ELF, ARCHIVE)):
        yield Unit("", path, _members(path))
    elif head.startswith(b"PK"):
        yield from _wheel(path)
    elif head.startswith(BITCODE):
        raise NoCode(_BITCODE)
    else:
        raise Unreadable("not an ELF file, an archive of them or a wheel")


def _wheel(path: Path) -> Iterator[Unit]:
    with zipfile.ZipFile(path) as wheel, tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
        entries = wheel.infolist()
        if not any(".dist-info/" in entry.filename for entry in entries):
            raise Unreadable("a zip file, but not a wheel")
        if sum(entry.file_size for entry in entries) > _LARGEST_WHEEL:
            raise Unreadable(f"larger than the limit of {_LARGEST_WHEEL >> 30} GB when unpacked")
        tops = frozenset({".", *(entry.filename.split("/")[0] for entry in entries)})
        for entry in entries:
            with wheel.open(entry) as source:
                head = source.read(8)
                if head.startswith((ELF, ARCHIVE)):
                    with (copy := Path(folder, "member")).open("wb") as target:
                        target.write(head)
                        shutil.copyfileobj(source, target)
                    yield Unit(entry.filename, copy, _members(copy), tops)
                elif (
                    PurePosixPath(entry.filename).suffix in (".so", ".pyd", ".dylib")
                    and b"\0" in head
                ):
                    raise Unreadable(f"a wheel for another system: {entry.filename} is not ELF")


def _members(path: Path) -> Iterator[tuple[str, BinaryIO]]:
    with path.open("rb") as file:
        if file.read(8) != ARCHIVE:
            yield "", file
            return
        long_names = b""
        while header := file.read(60):
            size = int(header[48:58]) if header.endswith(b"`\n") else -1
            if len(data := file.read(max(size, 0))) != size:
                raise Unreadable("a truncated archive")
            file.read(size % 2)
            name = header[:16].rstrip()
            if name == b"//":
                long_names = data
            elif name not in (b"/", b"/SYM64/"):  # The symbol index.
                if name.startswith(b"/"):
                    name = long_names[int(name[1:]) :].partition(b"\n")[0]
                title = name.rstrip(b"/").decode(errors="replace")
                if data.startswith(BITCODE):
                    raise NoCode(f"an archive whose member {title} is {_BITCODE}")
                if not data.startswith(ELF):
                    raise Unreadable(f"an archive whose member {title} is not an ELF object")
                yield title, io.BytesIO(data)
