"""The options that steer the search for a project's dependencies."""

from bzconf.answers.option import Option, tidy_program
from bzconf.base.paths import PACKAGE
from bzconf.engine.declaration import Declaration, KnownFailure, PackagePart

DECLARATION = Declaration(
    options=(
        Option(
            "with",
            "words",
            "Require this dependency of the project's; with a prefix, take it from there alone.",
            metavar="NAME[=PREFIX]",
        ),
        Option("without", "words", "Leave this optional dependency out.", metavar="NAME"),
        Option(
            "fallback",
            "words",
            "Build this dependency's fallback, although the machine may have the library.",
            metavar="NAME",
        ),
        Option(
            "python",
            "string",
            "The Python to build for, where the project depends on one.",
            default_help="the active environment's",
            metavar="PROGRAM",
            tidy=tidy_program,
            question="Python",
            explanation="Give the program that will import what you build.",
        ),
    ),
    package=PackagePart(rules=("python_extension",), rules_file="python"),
    failures=(
        KnownFailure(
            rf"//{PACKAGE}/cc:(?P<name>\w+) .*\n(.*\n)?.*:_not_found",
            "the target needs the library {name}, which was not found on this machine.",
            "`bzconf explain {name}` says why.",
        ),
        KnownFailure(
            rf"//{PACKAGE}/deps:(?P<name>[\w.+-]+) .*\n(.*\n)?.*:_not_found",
            "the target needs the dependency {name}, which is absent or turned off.",
            "`bzconf explain {name}` says why.",
        ),
        KnownFailure(
            r"undefined (reference to `|symbol: )__kmpc_",
            "clang compiled OpenMP code, as in a GPU source, and the link has gcc's runtime.",
            "move that code to a C++ source, or build with --config=clang.",
        ),
    ),
)
