"""What a compiler is, asked of the compiler itself."""

import hashlib
import os
import platform
import re
import shlex
from pathlib import Path

from bzconf.cache import digest
from bzconf.model.cpu import FAMILY_NAMES, family_of
from bzconf.model.tools import Compiler, Unusable
from bzconf.model.version import Version
from bzconf.probe.host import Host
from bzconf.process import Result

_QUESTION = str(Path(__file__).with_name("identify.h"))
_ANSWER = re.compile(r"^bzconf_(\w+) +(.*?)\s*$", re.MULTILINE)
_LARGEST_HASHED = 8 << 20
# Installing any package touches one of these, and may bring a header or a runtime library.
_PACKAGE_RECORDS = ("var/lib/dpkg/status", "var/lib/rpm", "etc/ld.so.cache")
_NO_CXX = "install its C++ half (such as the g++ package of its version), or choose another."


def identify(host: Host, path: str, target: str | None = None) -> Compiler | Unusable:
    """Identify the driver at `path`; with `target`, as a clang that builds for that triple."""
    if Path(path).stem.lower() == "cl" or "clang-cl" in Path(path).name:
        return _identify_cl(host, path)
    flags = (f"--target={target}",) if target else ()
    question = [path, *flags, "-v", "-E", "-P", "-x", "c++", _QUESTION]
    here = family_of(platform.machine())
    named = FAMILY_NAMES.get(Path(path).name.partition("-")[0], here)
    native = ["-march=native"] if named == here == "x86_64" and not target else []
    result = host.ask([*question, *native], _programs)
    if native and result.code and "cc1plus" not in result.complaint:  # A cross compiler refuses it.
        result = host.ask(question, _programs)
    said = dict(_ANSWER.findall(result.stdout))
    triple = re.search(r"^Target: (\S+)", result.stderr, re.MULTILINE)
    if "cc1plus" in result.complaint and not result.ok:
        return Unusable(path, "compiles C but not C++", _NO_CXX)
    version = Version.find(said.get("version", "").replace(" ", "."))
    if not result.ok or not triple or not version:
        reason = "is not gcc, clang or MSVC" if result.ok else f"does not run: {result.complaint}"
        return Unusable(path, reason, "repair it, or name another compiler with --cc.")
    if "library" not in said:
        return Unusable(path, "finds no C++ standard library", _NO_CXX)
    listing = result.stderr.partition("#include <...>")[2].partition("End of search list")[0]
    include_dirs = [
        line.strip().removesuffix(" (framework directory)") for line in listing.splitlines()[1:]
    ]
    banner = re.search(r"^.*(?:gcc|clang) version .*", result.stderr, re.MULTILINE)
    programs = [path, *_programs(result)]
    tune = re.search(r"(?:-mtune=|-target-cpu )(\w[\w.-]*)", _front_end_line(result))
    return Compiler(
        path,
        said["family"],
        version,
        triple[1],
        digest(banner and banner[0], said, flags, [_content(program) for program in programs]),
        apple="apple" in said,
        cross=family_of(triple[1]) != here,
        target_flags=flags,
        known_features=frozenset(
            re.findall(r"(?: -m(?:no-)?|-target-feature [+-])([\w.-]+)", _front_end_line(result))
        ),
        tune=tune[1] if tune else None,
        linkers=_linkers(host, path, said["family"], triple[1]),
        include_dirs=tuple(include_dirs),
        files=(*programs, *include_dirs, *(str(host.root / name) for name in _PACKAGE_RECORDS)),
    )


def _identify_cl(host: Host, path: str) -> Compiler | Unusable:
    result = host.ask([path, "/nologo", "/EP", f"/Tp{_QUESTION}"])
    said = dict(_ANSWER.findall(result.stdout))
    version = Version.find(said.get("version", "").replace(" ", "."))
    if not result.ok or not version:
        return Unusable(
            path,
            f"does not run: {result.complaint}",
            "run bzconf from a Visual Studio developer prompt.",
        )
    if said["family"] == "msvc":  # _MSC_FULL_VER has the form MMmmbbbbb.
        version = Version((version[0] // 10**7, version[0] // 10**5 % 100, version[0] % 10**5))
    triple = f"{family_of(said.get('machine', 'x86'))}-pc-windows-msvc"
    fingerprint = digest(said, _content(path))
    return Compiler(path, said["family"], version, triple, fingerprint, cl=True, files=(path,))


def _front_end_line(result: Result) -> str:
    lines = (line for line in result.stderr.splitlines() if re.search(r'cc1plus"? | -cc1 ', line))
    return next(lines, "")


def _programs(result: Result) -> list[str]:
    """The programs that really ran, behind any wrapper script."""
    line = _front_end_line(result).strip()
    front_end = shlex.split(line.partition('" ')[0] + '"') if line.startswith('"') else []
    named = re.findall(r"^COLLECT_GCC=(/.*)", result.stderr, re.MULTILINE)
    return [*named[:1], *(front_end or re.findall(r"^/.*?cc1plus", line))]


def _content(path: str) -> str:
    """Stands for a program's content. Dates would differ between machines that are alike."""
    try:
        size = os.path.getsize(path)
        if size > _LARGEST_HASHED:
            return str(size)
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    except OSError:
        return ""


def _linkers(host: Host, path: str, family: str, triple: str) -> tuple[str, ...]:
    if "linux" not in triple:
        return ()
    beside = Path(os.path.realpath(path)).parent
    return (
        *(
            linker
            for linker in ("lld", "mold", "gold")
            if host.which(f"ld.{linker}")
            or (family == "clang" and host.glob(f"ld.{linker}", beside))
        ),
        "bfd",
    )
