"""What a static library asks of those who link it."""

import mmap
import os
import re
import tempfile
from collections.abc import Sequence

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.base.triple import family_of
from bzconf.shipping.targets import Build

# A mangled name, but for those of libmvec; a part of the C++ runtime; or LLVM's bitcode, whose
# names cannot be read.
_OF_CXX = re.compile(
    rb"\0(?:_Z(?!GV[a-z])[A-Za-z\d]\w{2}|__gxx_personality|__cxa_(?!atexit|finalize))|`\nBC\xc0\xde"
)
_NOT_PIC = re.compile(r"(?m)^.*(?:with -fPIC|read-only segment has dynamic|text relocation).*$")
_SECONDS = 3600


def has_cxx(path: str) -> bool:
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return bool(_OF_CXX.search(data))


def refuse_unless_pic(archives: Sequence[str], label: str, build: Build) -> None:
    """The linker is the judge. Any other complaint of its is not about this."""
    compiler, family = build.configured.plan["cc"], build.configured.plan["cpu"]["family"]
    argv = [compiler["path"], "-shared", "-nostdlib", "-Wl,-z,text,-z,muldefs,-S"]
    if compiler["family"] == "clang" and family != family_of(os.uname().machine):
        argv.append(f"--target={family}-linux-gnu")
    with tempfile.TemporaryDirectory(prefix="bzconf-") as folder:
        argv += ["-o", f"{folder}/a.so", "-Wl,--whole-archive", *archives]
        result = process.run(argv, timeout=_SECONDS, cwd=build.exec_root)
    if not result.ok and (complaint := _NOT_PIC.search(result.stderr)):
        raise Impossible(
            f"{label} has code that is not position-independent, so its users could not link it "
            "into a shared library.",
            "build that code with -fPIC; a prebuilt archive must be built again.",
            details=[re.sub(r"^.*?\.a\((.*?)\)", r"\1", complaint[0])[:300]],
        )
