"""What a compiler is, asked of the compiler itself."""

import dataclasses
import os
import platform
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from bzconf.base import system
from bzconf.base.errors import Change, Fix
from bzconf.base.process import Completed
from bzconf.base.triple import FAMILY_NAMES, Triple, family_of
from bzconf.base.version import Version
from bzconf.machine.host import Host
from bzconf.state.cache import digest
from bzconf.state.content import content_digest
from bzconf.toolchain.compiler import Compiler, Unusable

QUESTION = str(Path(__file__).with_name("identify.h"))
QUESTION_FLAGS = ("-v", "-E", "-P", "-x", "c++")
_ANSWER = re.compile(r"^bzconf_(\w+) +(.*?)\s*$", re.MULTILINE)
# Installing any package touches one of these, and may bring a header or a runtime library.
_PACKAGE_RECORDS = ("var/lib/dpkg/status", "var/lib/rpm", "etc/ld.so.cache")
_NO_LIBRARY = system.advice(
    "install libstdc++'s headers for the newest gcc on this machine, "
    "such as the package libstdc++-14-dev.",
    macos="run `xcode-select --install`.",
    windows="install MinGW's C++ library, or choose another compiler.",
)
_NO_CXX = system.advice(
    "install its C++ half (such as the g++ package of its version), or choose another.",
    macos="reinstall it with C++, or choose another.",
    windows="reinstall it with C++, or choose another.",
)
_REPAIR = Fix("repair it, or name another compiler", Change("cc"), ".")


def identify(
    host: Host, path: str, env: Mapping[str, str], target: Triple | None = None
) -> Compiler | Unusable:
    """Identify the driver at `path`; with `target`, as a clang that builds for that triple."""
    if _is_cl(path):
        return _identify_cl(host, path, env)
    own_env = {"PATH": os.path.dirname(path)} if host.os == "windows" else {}  # As under Bazel.
    env = {**env, **own_env}
    flags = (f"--target={target.multiarch}",) if target else ()
    question = [path, *flags, *QUESTION_FLAGS, QUESTION]
    here = family_of(platform.machine())
    named = family_in_name(path) or here
    native = ["-march=native"] if named == here == "x86_64" and not target else []
    result = host.ask([*question, *native], _programs, env)
    if native and result.code and "cc1plus" not in result.complaint:  # A cross compiler refuses it.
        result = host.ask(question, _programs, env)
    found = from_answer(host, path, flags, result)
    if isinstance(found, Compiler) and (folder := _hidden_from_bazel(host, found, result, env)):
        return Unusable(
            path,
            f"is a wrapper that adds {folder} only where Bazel cannot see it",
            "name the compiler behind it with --cc, and for MPI add `mpi:` to `dependencies`.",
        )
    if isinstance(found, Unusable) or not own_env:
        return found
    if "msvc" in found.triple.text:
        fix = f"name {os.path.join(os.path.dirname(path), 'clang-cl.exe')} in its place."
        return Unusable(path, "builds for MSVC's libraries, for which Bazel needs clang-cl", fix)
    return dataclasses.replace(found, env=tuple(own_env.items()))


def _identify_cl(host: Host, path: str, env: Mapping[str, str]) -> Compiler | Unusable:
    from bzconf.toolchain import visual_studio

    own_env = visual_studio.environment(host, path) if host.os == "windows" else {}
    if isinstance(own_env, Unusable):
        return own_env
    question = [path, "/nologo", "/EP", f"/Tp{QUESTION}"]
    found = _from_cl(path, host.ask(question, env={**env, **own_env}))
    if isinstance(found, Unusable):
        return found
    folders = list(filter(None, own_env.get("INCLUDE", "").split(";")))
    if found.family == "clang":
        folders += map(str, host.glob("lib/clang/*/include", Path(path).parents[1]))
    libraries = filter(None, own_env.get("LIB", "").split(";"))
    return dataclasses.replace(
        found,
        env=tuple(own_env.items()),
        include_dirs=tuple(folders),
        files=(path, found.cl_linker, *folders, *libraries),
    )


def _hidden_from_bazel(
    host: Host, compiler: Compiler, result: Completed, env: Mapping[str, str]
) -> str | None:
    """Bazel asks for a compiler's folders with no file named. Open MPI's wrappers then add none."""
    added = re.findall(r" -I ?(/\S+)", _front_end_line(result))
    if not added:
        return None
    as_bazel = host.ask([compiler.path, *compiler.own_flags, "-E", "-xc++", "-", "-v"], env=env)
    searched = [folder for folder in added if folder in compiler.include_dirs]
    return next((folder for folder in searched if folder not in as_bazel.stderr), None)


def family_in_name(path: str) -> str | None:
    """The CPU family of a name such as `aarch64-linux-gnu-gcc`."""
    return FAMILY_NAMES.get(Path(path).name.partition("-")[0])


def _is_cl(path: str) -> bool:
    return Path(path).stem.lower() == "cl" or "clang-cl" in Path(path).name.lower()


def from_answer(
    host: Host, path: str, flags: tuple[str, ...], result: Completed
) -> Compiler | Unusable:
    """The compiler that gave `result` when it preprocessed the question with `flags`."""
    if _is_cl(path):
        return _from_cl(path, result)
    said = dict(_ANSWER.findall(result.stdout))
    triple = re.search(r"^Target: (\S+)", result.stderr, re.MULTILINE)
    if "cc1plus" in result.complaint and not result.ok:
        return Unusable(path, "compiles C but not C++", _NO_CXX)
    version = Version.find(said.get("version", "").replace(" ", "."))
    if not result.ok or not triple or not version:
        reason = "is not gcc, clang or MSVC" if result.ok else f"does not run: {result.complaint}"
        return Unusable(path, reason, _REPAIR)
    if "library" not in said:
        return Unusable(path, "finds no C++ standard library", _NO_LIBRARY)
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
        Triple(triple[1]),
        digest(
            banner and banner[0], said, flags, [content_digest(program) for program in programs]
        ),
        apple="apple" in said,
        cross=family_of(triple[1]) != family_of(platform.machine()),
        own_flags=flags,
        known_features=frozenset(
            re.findall(r"(?: -m(?:no-)?|-target-feature [+-])([\w.-]+)", _front_end_line(result))
        ),
        tune=tune[1] if tune else None,
        include_dirs=tuple(include_dirs),
        programs=tuple(programs),
        files=(*programs, *include_dirs, *(str(host.root / name) for name in _PACKAGE_RECORDS)),
    )


def _from_cl(path: str, result: Completed) -> Compiler | Unusable:
    said = dict(_ANSWER.findall(result.stdout))
    version = Version.find(said.get("version", "").replace(" ", "."))
    if not result.ok or not version:
        return Unusable(path, f"does not run: {result.complaint}", _REPAIR)
    if said["family"] == "msvc":  # _MSC_FULL_VER has the form MMmmbbbbb.
        version = Version((version[0] // 10**7, version[0] // 10**5 % 100, version[0] % 10**5))
    triple = Triple.of(family_of(said.get("machine", "x86")), "windows")
    fingerprint = digest(said, content_digest(path))
    return Compiler(path, said["family"], version, triple, fingerprint, cl=True, files=(path,))


def _front_end_line(result: Completed) -> str:
    lines = (
        line for line in result.stderr.splitlines() if re.search(r'cc1plus(\.exe)?"? | -cc1 ', line)
    )
    return next(lines, "")


def _programs(result: Completed) -> list[str]:
    """The programs that really ran, behind any wrapper script."""
    line = _front_end_line(result).strip()
    front_end = shlex.split(line.partition('" ')[0] + '"') if line.startswith('"') else []
    named = re.findall(r"^COLLECT_GCC=((?:/|\w:).*?)\r?$", result.stderr, re.MULTILINE)
    return [*named[:1], *(front_end or re.findall(r"^(?:/|\w:).*?cc1plus(?:\.exe)?", line))]
