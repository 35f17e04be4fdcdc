"""Every key of the project file: the reader, the JSON Schema and the manual share these."""

from typing import NamedTuple


class Key(NamedTuple):
    """`shape` is text, texts (one or a list), bool, int or any."""

    shape: str
    help: str


TYPES = ("bool", "choice", "string", "int", "path")
_WHEN = Key(
    "any",
    'A setting that must match, such as `avx2`, `allocator=je` or `"!have_mpi"`; a list of '
    "conditions that must all hold; or a mapping with `not`, `all` or `any`.",
)

TOP = (
    *("version", "requires", "uses", "defaults", "variables", "options", "check-defaults"),
    *("have", "checks", "dependencies", "profiles", "templates", "install", "modules", "header"),
    "environment",
)
ENVIRONMENT = {
    "gcc": Key("text", "The version of gcc, such as 14. Default: the newest that fits the rest."),
    "clang": Key("text", "The version of clang, in place of gcc."),
    "glibc": Key("text", "The oldest glibc that binaries start on. Default: 2.28."),
    "cuda": Key("text", "The version of CUDA, such as 12.9. It is fetched only where it is on."),
    "packages": Key("texts", "conda-forge's packages, perhaps with versions, as in `fmt >=11`."),
}
HEADER = {
    "path": Key("text", "As an `#include` names it. Default: `bzconf/config.h`."),
    "prefix": Key(
        "text",
        'Starts every macro; `""` is none. Default: `BZCONF_`, and none for checks and '
        "dependencies.",
    ),
}
OPTION = {
    "type": Key(
        "text", "bool, choice, string, int or path. Default: choice with `choices`, else bool."
    ),
    "default": Key(
        "any",
        "One value, or one for each CPU family. Default: false, the first choice, 0, or empty.",
    ),
    "required": Key(
        "bool", "Whether configure fails until somebody gives a value. Default: false."
    ),
    "help": Key("text", "Shown by `--help`, and as the question."),
    "choices": Key("texts", "The values of a choice."),
    "min": Key("int", "The least value of an int."),
    "max": Key("int", "The greatest value of an int."),
    "when": _WHEN,
    "env": Key("texts", "Older variables that also set the option."),
    "bazelrc": Key(
        "any",
        "rc lines for when it is on or not empty, or a mapping from choices to lines. "
        "`{value}` stands for the value, and `{cuda.path}` and the like for the JSON plan's texts.",
    ),
    "prompt": Key("bool", "Whether a person is asked. Default: true."),
}
CHECK = {
    "header": Key("texts", "Headers that must be found."),
    "header-if-present": Key("texts", "Headers to include ahead of those, where they exist."),
    "defines": Key("texts", "Macros to define ahead of the headers, each NAME or NAME=VALUE."),
    "symbol": Key(
        "text", "A function, variable or macro that the headers declare, and that links."
    ),
    "function": Key("text", "A function that links. With `header`, that must declare it too."),
    "type": Key("text", "A complete type."),
    "member": Key("text", "A member of a type, such as `struct stat.st_mtim`."),
    "library": Key("texts", "Libraries that must link, named as for `-l`."),
    "library-if-needed": Key(
        "texts", "Libraries to try one by one, if the check does not link without them."
    ),
    "flag": Key("texts", "Compiler flags that must be accepted with no warning."),
    "pkg-config": Key("text", "A package, perhaps with a version, such as `zlib >= 1.2`."),
    "compiles": Key("text", "Source code that must compile and link. It need not have a `main`."),
    "sizeof": Key("text", "A type. The check's macro is its size in bytes."),
    "alignof": Key("text", "A type. The check's macro is its alignment in bytes."),
    "value": Key("text", "An integer constant expression. The check's macro is its value."),
    "macro": Key("text", "The macro's whole name. Default: the prefix, and the check's name."),
    "language": Key("text", "c or c++. Default: c++."),
    "required": Key("bool", "Whether configure fails without it. Default: false."),
    "when": _WHEN,
    "help": Key("text", "Advice to show when a required check fails."),
}
CHECK_DEFAULTS = {
    name: CHECK[name]
    for name in ("language", "defines", "header", "header-if-present", "flag", "required", "when")
}
HAVE = {
    "headers": Key("texts", "Each is a `header` check, such as `have_sys_mman_h`."),
    "functions": Key("texts", "Each is a `function` check, such as `have_strlcat`."),
    "types": Key("texts", "Each is a `type` check, such as `have_ssize_t`."),
    "members": Key("texts", "Each is a `member` check, such as `have_struct_stat_st_mtim`."),
    "sizes": Key("texts", "Each is a `sizeof` check, such as `sizeof_void_p`."),
}
# The key of a check that each of those lists stands for, and the start of the check's name.
HAVE_KINDS = {
    "headers": ("header", "have_"),
    "functions": ("function", "have_"),
    "types": ("type", "have_"),
    "members": ("member", "have_"),
    "sizes": ("sizeof", "sizeof_"),
}
DEPENDENCY = {
    "version": Key("texts", "The versions that will do, such as `>=1.2, <2`."),
    "required": Key("bool", "Whether configure fails without it. Default: true."),
    "when": _WHEN,
    "help": Key("text", "Advice to show when it is missing."),
    "pkg-config": Key("text", "Its name for pkg-config."),
    "cmake": Key("text", "Its name for CMake's `find_package`."),
    "target": Key(
        "texts", "The CMake targets to use. Default: the one named like it, or else all."
    ),
    "components": Key("texts", "The components to ask CMake for."),
    "cflags-from": Key("text", "A command that prints its compiler flags."),
    "libs-from": Key("text", "A command that prints its linker flags."),
    "header": Key("texts", "Headers that must compile. With no other key, it is found by them."),
    "library": Key("texts", "Libraries to find it by, named as for `-l`."),
    "symbol": Key("text", "A function or variable that must link."),
    "language": Key("text", "c or c++, for the proof. Default: c++."),
    "static": Key("bool", "Link its archive and what that needs, and never its shared library."),
    "fallback": Key(
        "text", "A label to build where the machine lacks it, or where bzconf has not run."
    ),
    "program": Key("text", "The name of a program, where it is one and no library."),
    "embed": Key("bool", "For `python`: link libpython, as a program that embeds it must."),
}

PRESET = {"configs": Key("texts", "Configs to turn on by default, such as opt.")}
PROFILE = {
    "extends": Key("text", "The profile to start from."),
    "help": Key("text", "Shown by `bzconf profiles`."),
    **PRESET,
}
