"""The checks that may stand for one of upstream's tests, whichever tool ran it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bzconf.importer.findings import Entry

# Any other header or library is a dependency's, which another machine may have in part.
_SYSTEM_HEADER = re.compile(
    r"(sys|net|netinet6?|arpa|linux|mach)/.*|(afunix|alloca|assert|ctype|direct|dirent|dlfcn|errno"
    r"|fcntl|float|grp|ifaddrs|inttypes|io|iphlpapi|langinfo|libgen|limits|locale|malloc|math"
    r"|memory|netdb|paths|poll|port|process|pthread|pwd|regex|sched|setjmp|signal|spawn|std\w+"
    r"|strings?|stropts|syslog|termios?|time|unistd|utime|wchar|wctype|windows|winsock2|ws2tcpip)\.h"
)
_SYSTEM_LIBRARIES = ("dl", "m", "network", "nsl", "pthread", "resolv", "rt", "socket", "ws2_32")
# On some systems, other headers take these for granted.
_PREREQUISITES = ("sys/types.h", "sys/socket.h", "netinet/in.h", "winsock2.h")
_PROVIDED_FOR_TYPES = ("stddef.h", "stdint.h", "stdio.h", "stdlib.h", "string.h", "sys/types.h")
_LENIENT = """#if __clang__ ? __clang_major__ < 16 : __GNUC__ < 14
#pragma GCC diagnostic ignored "-Wimplicit-function-declaration"
#endif
"""
_MOST_LINES = 400


class Command(NamedTuple):
    """What bears on a test, of the compiler's and the linker's arguments."""

    language: str = "c"
    defines: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()

    @classmethod
    def of(cls, words: Sequence[str]) -> "Command":
        def after(pattern: str) -> tuple[str, ...]:
            matches = filter(None, (re.fullmatch(pattern, word) for word in words))
            return tuple(dict.fromkeys(match[match.lastindex or 0] for match in matches))

        return cls(
            defines=after(r"-D([A-Za-z_]\w*(?:=.*)?)"),
            flags=after(r"-Werror.*|-std=.*|-m.*|-f(?!no-builtin|PI[CE]$|omit-frame).*"),
            libraries=after(r"-l(\w[\w.+-]*)|-(pthread)|/.*/lib(\w[\w.+-]*?)\.(?:so|a|dylib|tbd)"),
            folders=after(r"-I(.+)"),
        )


class Headers(NamedTuple):
    required: tuple[str, ...] = ()
    if_present: tuple[str, ...] = ()
    elsewhere: tuple[str, ...] = ()  # Upstream would include these on a system that has them.


def is_of_system(header: str) -> bool:
    return bool(_SYSTEM_HEADER.fullmatch(header))


def entries(asked: Entry, command: Command, headers: Headers = Headers()) -> list[Entry]:  # noqa: B008
    """First the check that needs least of this machine, then those nearer to upstream's test."""
    text = str(asked.get("compiles", ""))
    if text.count("\n") > _MOST_LINES:
        return []
    words = set(re.findall(r"\w+", text))
    defines = [
        define
        for define in command.defines
        if "HAVE_" not in define or define.partition("=")[0] in words
    ]
    links = asked.keys() & {"symbol", "function", "compiles"} and "library" not in asked
    libraries = list(command.libraries) if links else []
    flags = list(command.flags) if text else []
    exact = {
        **asked,
        "header": list(headers.required),
        "header-if-present": list(headers.if_present),
        "library-if-needed": libraries,
        "flag": flags,
        "language": command.language,
        "defines": defines,
    } | asked
    usual = [name for name in headers.if_present if is_of_system(name)]
    if not asked and len(usual) > len(_PREREQUISITES):
        usual = [name for name in usual if name in _PREREQUISITES]
    elif (
        asked
        and not links
        and set(usual)
        <= {*_PROVIDED_FOR_TYPES, "inttypes.h", "strings.h", "sys/stat.h", "unistd.h"}
    ):
        usual = []
    least = exact | {"header-if-present": usual}
    portable = least | {
        # Upstream may have tuned all its compiles to this machine's CPU.
        "flag": [flag for flag in flags if not flag.startswith(("-m", "-f"))],
        "header-if-present": [*usual, *(headers.elsewhere if asked else ())],
        "library-if-needed": [name for name in libraries if name in _SYSTEM_LIBRARIES],
    }
    found = [portable, least, exact]
    found = [one | asked for one in found]
    if text and command.language == "c":  # Upstream may count on a warning that is now an error.
        found.append(exact | {"compiles": _LENIENT + text})
    stated = [{key: value for key, value in one.items() if value} for one in found]
    return [one for number, one in enumerate(stated) if one not in stated[:number]]


def in_library(function: str, library: str, command: Command) -> list[Entry]:
    """The second is for a function that the C library has too, where upstream wants the library."""
    return [
        *entries({"function": function, "library-if-needed": [library]}, command),
        *entries({"function": function, "library": [library]}, command),
    ]
