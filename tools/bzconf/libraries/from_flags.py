"""Makes a Dependency of the compiler and linker flags that a finder was told."""

import functools
import os
import re
from collections.abc import Iterable, Sequence

from bzconf.base import system
from bzconf.libraries import conditional_flags, cxx_runtime, headers, linking
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.search import Search
from bzconf.machine.host import Host
from bzconf.state.cache import digest, fingerprint
from bzconf.state.content import content_digest
from bzconf.toolchain import standards

ABI_MACRO = "_GLIBCXX_USE_CXX11_ABI"
_WITH_FOLDER = ("-isystem", "-idirafter", "-iquote", "-I")
_WITH_FILE = ("-include", "-imacros")
_JOINABLE = ("-D", "-U", *_WITH_FOLDER)
# The options whose value may be the next word.
WITH_VALUE = (
    *(*_JOINABLE, *_WITH_FILE, "-L", "-l", "-u", "-x", "-arch", "-isysroot", "-framework"),
    *("-mllvm", "--param", "-Xassembler", "-Xclang", "-Xlinker", "-Xpreprocessor"),
)
# How the library itself was built, which is the workspace's to decide for its own code.
_NOT_PASSED_ON = re.compile(
    r"-O.*|-g.*|-w|-W(?!p,).*|-(Wp,)?[DU]-?(NDEBUG|_FORTIFY_SOURCE).*|-Wp,-D_FORTIFY.*|-pipe|-std=.*"
    r"|-pedantic.*|-m(64|tune=.*)|-specs=.*|-f(no-)?(PIE|pie|lto.*|fat-lto-objects|stack-.*"
    r"|\w+-prefix-map=.*|omit-frame-pointer|plt|cf-protection.*|(function|data)-sections"
    r"|diagnostics-.*|color-diagnostics|visibility.*|semantic-interposition)|-fno-(PIC|pic)|-[lL].*"
)


def split(text: str) -> list[str]:
    """The words of a tool's answer. Many tools do not quote a folder that has a space."""
    try:
        words = system.split(text)
    except ValueError:
        words = text.split()
    joined: list[str] = []
    start = 0
    while start < len(words):
        stop = start + 1
        while "/" in words[start] and stop < len(words) and words[stop][:1] not in ("-", "/"):
            stop += 1
        for end in range(stop, start, -1):
            whole = " ".join(words[start:end])
            if end == start + 1 or os.path.exists(whole[whole.find("/") :]):
                break
        joined.append(whole)
        start = end
    return joined


def grouped(words: Sequence[str]) -> list[tuple[str, ...]]:
    """Each flag with its value. `-D X` becomes `-DX`."""
    flags: list[tuple[str, ...]] = []
    rest = iter(words)
    for word in rest:
        if word in _JOINABLE:
            flags.append((word + next(rest, ""),))
        elif word in WITH_VALUE:
            flags.append((word, next(rest, "")))
        elif match := re.fullmatch(r"-(-?include|-?imacros)=?(/.*)", word):
            flags.append((f"-{match[1].lstrip('-')}", match[2]))
        else:
            flags.append((word,))
    return flags


def build(
    search: Search,
    base: Dependency,
    cflags: Sequence[str],
    libs: Sequence[str],
    c_flags: Sequence[str] | None = None,
) -> Dependency | NotFound:
    """`base` says what was found, and where. `c_flags` are for C, if they differ from `cflags`."""
    found = _with_compile_flags(base, cflags, c_flags)
    flags = grouped([*found.copts, *found.cxx_copts])
    forced = [flag[1] for flag in flags if flag[0] in _WITH_FILE and os.path.isabs(flag[1])]
    reached = headers.reach(search, found.include_dirs, forced)
    if isinstance(reached, NotFound):
        return NotFound(f"{base}: {reached.reason}", is_broken=True)
    # These two must be given to the link as well, and many descriptions forget that.
    runtime = [word for word in cflags if word.startswith(("-fopenmp", "-pthread"))]
    linked = linking.settle(search, [*libs, *(word for word in runtime if word not in libs)])
    if isinstance(linked, NotFound):
        return linked._replace(reason=f"{base}: {linked.reason}")
    found = found._replace(
        links=reached.links,
        includes=reached.includes,
        copts=tuple(reached.forced.get(word, word) for word in found.copts),
        cxx_copts=tuple(reached.forced.get(word, word) for word in found.cxx_copts),
        linkopts=linked.linkopts,
        is_for_cl=search.compiler.cl,
        libraries=linked.files,
        run_path=linked.run_path,
        device_code=tuple(filter(linking.needs_device_link, linked.files)),
    )
    return for_compiler(search, with_digest(search.host, found, [*linked.files, *forced]))


def for_compiler(search: Search, found: Dependency) -> Dependency:
    """`found`, which may have been found for another compiler, as this one needs it."""
    family = search.compiler.family if found.cxx_copts else ""
    return cxx_runtime.settled(search, found._replace(family=family))


def with_digest(host: Host, found: Dependency, more_files: Iterable[str] = ()) -> Dependency:
    files = tuple(dict.fromkeys([*found.files, *more_files]))
    host.cache.watch(files)
    return found._replace(files=files, digest=digest(found.version, [*map(content_digest, files)]))


def with_headers_read(search: Search, found: Dependency, read: Iterable[str]) -> Dependency:
    """Bazel takes the compiler's own folders for constant, and a system's libraries are there."""
    folders = tuple(os.path.normpath(folder) + os.sep for folder in search.compiler.include_dirs)
    unseen = sorted(path for path in map(os.path.normpath, read) if path.startswith(folders))
    if found.headers_digest or not unseen:  # Both compilers share one package.
        return found
    contents = [_header_digest(path, fingerprint(path)) for path in unseen]
    return found._replace(headers_digest=digest(contents))


@functools.cache
def _header_digest(path: str, _identity: str) -> str:
    """Every library's proof reads much the same standard headers."""
    return content_digest(path)


def _with_compile_flags(
    base: Dependency, cflags: Sequence[str], c_flags: Sequence[str] | None
) -> Dependency:
    folders, defines, copts, cxx_copts = list[str](), list[str](), list[str](), list[str]()
    standard, abi = base.standard, base.cxx11_abi
    for_c = grouped(cflags if c_flags is None else c_flags)
    for flag in grouped(cflags):
        word, year = flag[0], standards.named_by(flag[0])
        if word.startswith(f"-D{ABI_MACRO}="):
            abi = word.partition("=")[2]
        if option := next((name for name in _WITH_FOLDER if word.startswith(name)), None):
            folders.append(os.path.normpath(word.removeprefix(option)))
        elif year and (not standard or standards.is_older(standard, year)):
            standard = year
        elif year or _NOT_PASSED_ON.fullmatch(word):
            continue
        elif flag not in for_c or conditional_flags.FOR_CXX.fullmatch(word):
            cxx_copts += flag
        elif word.startswith("-D"):
            defines.append(word.removeprefix("-D"))
        elif word == "-pthread":  # To a compiler it means no more than this.
            defines.append("_REENTRANT")
        elif word.startswith("-U"):  # Bazel puts `defines` later, where they would undo it.
            defines = [macro for macro in defines if macro.partition("=")[0] != word[2:]]
            copts.append(word)
        else:
            copts += flag
    return base._replace(
        include_dirs=tuple(dict.fromkeys(folders)),
        defines=tuple(dict.fromkeys(defines)),
        copts=tuple(copts),
        cxx_copts=tuple(cxx_copts),
        standard=standard,
        cxx11_abi=abi,
    )
