"""Every key of the project file: the reader, the JSON Schema and the manual share these."""

from typing import NamedTuple


class Key(NamedTuple):
    """`shape` is text, texts (one or a list), bool, int or any."""

    shape: str
    help: str


TYPES = ("bool", "choice", "string", "int", "path")
_WHEN = Key("text", "A setting that must match, such as `avx2`, `allocator=je` or `have_mpi`.")

TOP = (
    *("version", "requires", "uses", "defaults", "variables", "options", "checks"),
    *("dependencies", "profiles", "templates", "install", "modules", "header"),
)
HEADER = {
    "path": Key("text", "As an `#include` names it. Default: `bzconf/config.h`."),
    "prefix": Key(
        "text", "Starts every macro. Default: `BZCONF_`, and none for checks and dependencies."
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
    "symbol": Key(
        "text", "A function, variable or macro that the headers declare, and that links."
    ),
    "library": Key("texts", "Libraries that must link, named as for `-l`."),
    "flag": Key("texts", "Compiler flags that must be accepted with no warning."),
    "pkg-config": Key("text", "A package, perhaps with a version, such as `zlib >= 1.2`."),
    "compiles": Key("text", "Source code that must compile."),
    "sizeof": Key("text", "A type. The check's macro is its size in bytes."),
    "language": Key("text", "c or c++. Default: c++."),
    "required": Key("bool", "Whether configure fails without it. Default: false."),
    "when": _WHEN,
    "help": Key("text", "Advice to show when a required check fails."),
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
