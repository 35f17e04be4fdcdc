"""Where compilers are, and which program a name such as `g++` or `ccache gcc` stands for."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from bzconf.machine.host import Host
from bzconf.toolchain.compiler import Unusable, is_awkward

_NAME = re.compile(
    r"(?:(?P<triple>\w+(?:-[\w.]+){1,3})-)?(?P<driver>gcc|clang)(?P<version>-?\d+(?:\.\d+)*)?"
    r"(?:\.exe)?"
)
LAUNCHERS = {"ccache", "sccache", "distcc", "icecc", "buildcache"}
_FOLDERS = (
    "usr/lib/llvm-*/bin",
    "usr/lib/llvm/*/bin",
    "usr/lib64/llvm*/bin",
    "opt/rh/gcc-toolset-*/root/usr/bin",
    "opt/rh/devtoolset-*/root/usr/bin",
    "opt/homebrew/opt/llvm*/bin",
)
_VISUAL_STUDIO = "Program Files*/Microsoft Visual Studio/*/*/VC/Tools/MSVC/*/bin/Hostx64/x64/cl.exe"


def defaults(host: Host) -> list[str]:
    """The compilers that PATH gives for a name with no version."""
    names = ("cl", "clang-cl") if host.os == "windows" else ("cc", "gcc", "clang")
    return [_settle(path) for name in names if (path := _on_path(host, name))]


def candidates(host: Host, more_folders: Iterable[Path] = ()) -> list[str]:
    """Each distinct compiler driver, the ones that PATH gives by default first."""
    paths = defaults(host)
    if host.os == "windows":
        paths += map(str, host.glob(_VISUAL_STUDIO))
    folders = [
        *host.folders(),
        *(prefix / "bin" for prefix in host.conda_prefixes()),
        *more_folders,
        *(folder for pattern in _FOLDERS for folder in host.glob(pattern)),
    ]
    host.cache.watch(folders)
    # `/bin` is often a link to `/usr/bin`, which is long.
    different = {os.path.realpath(folder): folder for folder in reversed(folders)}.values()
    for folder in (
        [f for f in dict.fromkeys(folders) if f in different] if host.os != "windows" else ()
    ):
        paths += _drivers_in(folder)
    return distinct(paths)


def distinct(paths: Iterable[str]) -> list[str]:
    """The first path to each driver."""
    found: dict[str, str] = {}
    for path in dict.fromkeys(paths):
        identity = _identity(path)
        if identity not in found and os.access(path, os.X_OK) and not is_launcher(path):
            found[identity] = _settle(path)
    return list(found.values())


def resolve(host: Host, stated: str) -> str | Unusable:
    """The C driver that a user means by a name, a path or a launcher's command line."""
    words = [stated]
    if not os.path.exists(stated):
        try:
            words = shlex.split(stated) or words
        except ValueError:
            words = stated.split()
    while len(words) > 1 and Path(words[0]).stem in LAUNCHERS:
        del words[0]
    name, *flags = words
    if flags and flags[0].startswith("-"):
        fix = f"name the compiler alone, and pass --copt={flags[0]}."
        return Unusable(stated, "holds compiler flags", fix)
    name = " ".join(words)
    path = os.path.abspath(name) if os.path.dirname(name) else _on_path(host, name)
    host.cache.watch([path] if path else [])
    if path and is_launcher(path):
        path = _on_path(host, os.path.basename(path))
        if not path:
            return Unusable(stated, "is a compiler cache, not a compiler", "name the compiler.")
    if not path or not os.path.isfile(path):
        reason = "is a folder" if path and os.path.isdir(path) else "was not found"
        return Unusable(stated, reason, "install it, or name another compiler with --cc.")
    driver = _c_driver(path)
    if not driver:
        return Unusable(
            stated,
            "is a C++ driver with no C driver beside it",
            "name the C driver (gcc or clang): Bazel compiles both languages with it.",
        )
    return _settle(driver)


def _drivers_in(folder: Path) -> list[str]:
    try:
        names = [name for name in os.listdir(folder) if "gcc" in name or "clang" in name]
    except OSError:
        return []
    drivers = sorted(filter(_NAME.fullmatch, names), key=lambda name: (len(name), name))
    return [str(folder / name) for name in drivers]


def _on_path(host: Host, name: str) -> str | None:
    suffix = ".exe" if host.os == "windows" and not name.endswith(".exe") else ""
    paths = (str(folder / (name + suffix)) for folder in host.folders())
    runnable = (path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK))
    return next((path for path in runnable if not is_launcher(path)), None)


def is_launcher(path: str) -> bool:
    return Path(os.path.realpath(path)).stem in LAUNCHERS


def _identity(path: str) -> str:
    """clang takes its target from the name that it is called by."""
    match = _NAME.fullmatch(os.path.basename(path))
    triple = match["triple"] if match and match["driver"] == "clang" else None
    return f"{os.path.realpath(path)} {triple}"


def _links(path: str) -> Iterator[str]:
    """`path`, and each step of the chain of symlinks that starts there."""
    yield path
    while os.path.islink(path):
        folder = os.path.realpath(os.path.dirname(path))
        path = os.path.normpath(os.path.join(folder, os.readlink(path)))
        yield path


def _c_driver(path: str) -> str | None:
    """Under `CC=g++`, Bazel would compile C files as C++."""
    if "++" not in os.path.basename(path):
        return path
    for step in _links(path):
        folder, name = os.path.split(step)
        for cxx, c in (("clang++", "clang"), ("g++", "gcc"), ("c++", "cc")):
            sibling = os.path.join(folder, name.replace(cxx, c))
            alias = cxx == "c++" and os.path.islink(step)  # `cc` may lead somewhere else.
            if cxx in name and not alias and os.path.isfile(sibling):
                return sibling
    return None


def _settle(path: str) -> str:
    """Follow `cc` to a name that says what it is, and clang to its own folder.

    Bazel passes `-no-canonical-prefixes`, under which clang seeks its headers beside the symlink.
    A plain link to an awkward path is followed too, since the headers' paths will be awkward.
    """
    real = Path(os.path.realpath(path))
    for step in map(Path, _links(path)):
        if "clang" in real.name and "clang-cl" not in path:
            if step.parent.resolve() == real.parent and "clang" in step.name:
                return str(step)
        elif step.name != "cc" and (is_awkward(str(step)) or not is_awkward(str(real))):
            return str(step)
    return str(real)
