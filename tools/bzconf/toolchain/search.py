"""Where compilers are, and which program a name such as `g++` or `ccache gcc` stands for."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from bzconf.base import system
from bzconf.base.errors import Change, Fix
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


def defaults(host: Host) -> list[str]:
    """The compilers that PATH gives for a name with no version. On Windows MSVC comes first."""
    names = ("clang-cl", "gcc") if host.os == "windows" else ("cc", "gcc", "clang")
    on_path = [_settle(path) for name in names if (path := _on_path(host, name))]
    return [*_msvc(host)[:1], *on_path]


def _msvc(host: Host) -> list[str]:
    if host.os != "windows":
        return []
    from bzconf.toolchain import visual_studio

    return [toolset.compiler for toolset in visual_studio.toolsets(host)]


def _off_path_on_windows(host: Host) -> list[str]:
    """No installer of MSVC or of clang-cl puts it on PATH unasked."""
    llvm = host.folders("BAZEL_LLVM") + [base / "LLVM" for base in host.program_folders()]
    clang_cl = [str(path) for root in llvm for path in host.glob("bin/clang-cl.exe", root)]
    return [*_msvc(host), *clang_cl]


def candidates(host: Host, more_folders: Iterable[Path] = ()) -> list[str]:
    """Each distinct compiler driver, the ones that PATH gives by default first."""
    paths = defaults(host)
    if host.os == "windows":
        paths += _off_path_on_windows(host)
    folders = [
        *host.folders(),
        *(prefix / "bin" for prefix in host.conda_prefixes()),
        *more_folders,
        *(folder for pattern in _FOLDERS for folder in host.glob(pattern)),
    ]
    host.cache.watch(folders)
    # `/bin` is often a link to `/usr/bin`, which is long.
    different = {os.path.realpath(folder): folder for folder in reversed(folders)}.values()
    for folder in dict.fromkeys(folders):
        if folder in different:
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
            words = system.split(stated) or words
        except ValueError:
            words = stated.split()
    while len(words) > 1 and Path(words[0]).stem in LAUNCHERS:
        del words[0]
    name, *flags = words
    if flags and flags[0].startswith("-"):
        fix = f"name the compiler alone, and pass --copt={flags[0]}."
        return Unusable(stated, "holds compiler flags", fix)
    name = " ".join(words)
    path = _named(host, name)
    host.cache.watch([path] if path else [])
    if path and is_launcher(path):
        path = _on_path(host, os.path.basename(path))
        if not path:
            return Unusable(stated, "is a compiler cache, not a compiler", "name the compiler.")
    if not path or not os.path.isfile(path):
        reason = "is a folder" if path and os.path.isdir(path) else "was not found"
        return Unusable(
            stated, reason, Fix("install it, or name another compiler", Change("cc"), ".")
        )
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


def _named(host: Host, name: str) -> str | None:
    """The file that a path or a bare name stands for, with or without Windows' `.exe`."""
    file = host.program_names(name)[0]
    if os.path.dirname(name):
        return os.path.abspath(name if os.path.isdir(name) else file)
    if host.os == "windows" and file.lower() in ("cl.exe", "clang-cl.exe"):
        paths = (path for path in candidates(host) if Path(path).name.lower() == file.lower())
        return next(paths, None)
    return _on_path(host, name)


def _on_path(host: Host, name: str) -> str | None:
    paths = (str(folder / host.program_names(name)[0]) for folder in host.folders())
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
    if system.NAME == "windows":
        return path
    real = Path(os.path.realpath(path))
    for step in map(Path, _links(path)):
        if "clang" in real.name and "clang-cl" not in path:
            if step.parent.resolve() == real.parent and "clang" in step.name:
                return str(step)
        elif step.name != "cc" and (is_awkward(str(step)) or not is_awkward(str(real))):
            return str(step)
    return str(real)
