"""Every key of the project file: the reader, the JSON Schema and the manual share these."""

from typing import NamedTuple


class Key(NamedTuple):
    """`shape` is text, texts (one or a list), bool, int or any."""

    shape: str
    help: str


TYPES = ("bool", "choice", "string", "int", "path")
_WHEN = Key("text", "A setting, option or check that must hold, such as `avx2` or `allocator=je`.")

TOP = ("version", "requires", "defaults", "options", "checks", "profiles", "templates")
OPTION = {
    "type": Key(
        "text", "bool, choice, string, int or path. Default: choice with `choices`, else bool."
    ),
    "default": Key("text", "Default: false, the first choice, 0, or empty."),
    "help": Key("text", "Shown by `--help`, and as the question."),
    "choices": Key("texts", "The values of a choice."),
    "min": Key("int", "The least value of an int."),
    "max": Key("int", "The greatest value of an int."),
    "when": _WHEN,
    "env": Key("texts", "Older variables that also set the option."),
    "bazelrc": Key(
        "any",
        "rc lines for when it is on or not empty, or a mapping from choices to lines. "
        "`{value}` stands for the value.",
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
    "language": Key("text", "c or c++. Default: c++."),
    "required": Key("bool", "Whether configure fails without it. Default: false."),
    "when": _WHEN,
    "help": Key("text", "Advice to show when a required check fails."),
}
PRESET = {"configs": Key("texts", "Configs to turn on by default, such as opt.")}
PROFILE = {
    "extends": Key("text", "The profile to start from."),
    "help": Key("text", "Shown by `bzconf profiles`."),
    **PRESET,
}
