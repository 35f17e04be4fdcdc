"""Makes a Dependency of the compiler and linker flags that a finder was told."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence

from bzconf.dependencies import headers, linking
from bzconf.dependencies.dependency import Dependency, NotFound
from bzconf.dependencies.search import Search
from bzconf.machine.host import Host
from bzconf.state.cache import content_digest, digest
from bzconf.toolchain import standards

ABI_MACRO = "_GLIBCXX_USE_CXX11_ABI"
_WITH_FOLDER = ("-isystem", "-idirafter", "-iquote", "-I")
# How the library itself was built, which is the workspace's to decide for its own code.
_NOT_PASSED_ON = re.compile(
    r"-O.*|-g.*|-w|-W(?!p,).*|-(Wp,)?[DU]-?(NDEBUG|_FORTIFY_SOURCE).*|-Wp,-D_FORTIFY.*|-pipe|-std=.*"
    r"|-pedantic.*|-m(64|tune=.*)|-specs=.*|-f(no-)?(PI[CE]|pi[ce]|lto.*|fat-lto-objects|stack-.*"
    r"|\w+-prefix-map=.*|omit-frame-pointer|plt|cf-protection.*|(function|data)-sections"
    r"|diagnostics-.*|color-diagnostics|visibility.*|semantic-interposition)|-[lL].*"
)


def split(text: str) -> list[str]:
    """The words of a tool's answer. Many tools do not quote a folder that has a space."""
    try:
        words = shlex.split(text)
    except ValueError:
        words = text.split()
    joined: list[str] = []
    start = 0
    while start < len(words):
        stop = start + 1
        while stop < len(words) and not words[stop].startswith(("-", "/")):
            stop += 1
        for end in range(stop, start, -1):
            whole = " ".join(words[start:end])
            if end == start + 1 or os.path.exists(whole[whole.find("/") :]):
                break
        joined.append(whole)
        start = end
    return joined


def build(
    search: Search, base: Dependency, cflags: Sequence[str], libs: Sequence[str]
) -> Dependency | NotFound:
    """`base` says what was found, and where."""
    found = _with_compile_flags(base, cflags)
    reached = headers.reach(search, found.include_dirs)
    if isinstance(reached, NotFound):
        return NotFound(f"{base}: {reached.reason}")
    # These two must be given to the link as well, and many descriptions forget that.
    runtime = [word for word in cflags if word.startswith(("-fopenmp", "-pthread"))]
    linked = linking.settle(search, [*libs, *(word for word in runtime if word not in libs)])
    if isinstance(linked, NotFound):
        return NotFound(f"{base}: {linked.reason}")
    found = found._replace(
        links=reached.links,
        includes=reached.includes,
        linkopts=linked.linkopts,
        libraries=linked.files,
    )
    return with_digest(search.host, found, linked.files)


def with_digest(host: Host, found: Dependency, more_files: Iterable[str] = ()) -> Dependency:
    files = tuple(dict.fromkeys([*found.files, *more_files]))
    host.cache.watch(files)
    return found._replace(files=files, digest=digest(found.version, [*map(content_digest, files)]))


def _with_compile_flags(base: Dependency, cflags: Sequence[str]) -> Dependency:
    folders, defines, copts = [], [], []
    standard, abi = base.standard, base.cxx11_abi
    words = iter(cflags)
    for word in words:
        year = standards.named_by(word)
        if option := next((name for name in _WITH_FOLDER if word.startswith(name)), None):
            folders.append(os.path.normpath(word.removeprefix(option) or next(words, ".")))
        elif year and (not standard or standards.is_older(standard, year)):
            standard = year
        elif year or _NOT_PASSED_ON.fullmatch(word):
            continue
        elif word.startswith("-D"):
            defines.append(word.removeprefix("-D") or next(words, ""))
            if defines[-1].startswith(f"{ABI_MACRO}="):
                abi = defines[-1].partition("=")[2]
        elif word == "-pthread":  # To a compiler it means no more than this.
            defines.append("_REENTRANT")
        else:
            copts.append(word)
    return base._replace(
        include_dirs=tuple(dict.fromkeys(folders)),
        defines=tuple(dict.fromkeys(defines)),
        copts=tuple(copts),
        standard=standard,
        cxx11_abi=abi,
    )
