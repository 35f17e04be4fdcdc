"""The compiler's options, settings and configs."""

from pathlib import Path

from bzconf.answers.option import Option, absolute, tidy_program
from bzconf.engine.declaration import Declaration, PackagePart
from bzconf.workspace.project.model import Limit
from bzconf.workspace.settings import SYSTEMS, Setting


def _tidy_environment(text: str, base: Path) -> str:
    return text.lower() if text.lower() in ("locked", "system") else absolute(text, base)


DECLARATION = Declaration(
    options=(
        Option(
            "environment",
            "string",
            "Where the compiler, CUDA and the libraries come from: bzconf.lock, this system, or "
            "the conda or pixi environment in a folder.",
            default_help="locked if the project has an `environment`, else system",
            metavar="locked|system|DIR",
            suggestions=("locked", "system"),
            tidy=_tidy_environment,
        ),
        Option(
            "cc",
            "string",
            "The C and C++ compiler: gcc, clang, a program name or a path.",
            default_help="the workspace's own, or else the best one that works with the rest",
            metavar="COMPILER",
            suggestions=("gcc", "clang"),
            tidy=tidy_program,
            ambient_variables=("CC",),
            question="Compiler",
            explanation="Give gcc, clang, a program name or a path.",
            names_tool=True,
        ),
        Option(
            "linker",
            "choice",
            "The linker.",
            default_help="the workspace's own, or else the first of these that works",
            choices=("lld", "mold", "bfd", "gold"),
            names_tool=True,
        ),
    ),
    configs={name: {"cc": name} for name in ("gcc", "clang")},
    limits={
        "bazel": Limit("Bazel's version."),
        "gcc": Limit("gcc's version, where gcc is used."),
        "clang": Limit("clang's version, where clang is used."),
        "msvc": Limit("MSVC's version, where MSVC is used."),
    },
    package=PackagePart(
        settings={
            "Operating system": [Setting(name, constraints=(f"os:{name}",)) for name in SYSTEMS],
            "Compiler": [Setting(name, (("_family", name),)) for name in ("gcc", "clang", "msvc")],
        },
    ),
    search_variables=("AR",),
)
