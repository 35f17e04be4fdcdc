"""The compiler's options, settings and configs."""

import re
from pathlib import Path

from bzconf.answers.option import Option, tidy_program
from bzconf.base.errors import Malformed
from bzconf.engine.declaration import Declaration, PackagePart
from bzconf.workspace.project.model import Limit
from bzconf.workspace.settings import Setting


def _tidy_glibc(text: str, _base: Path) -> str:
    """A manylinux tag names a glibc too."""
    match = re.fullmatch(
        r"(?:glibc|manylinux)?[-_ ]?2[._]([1-9]\d?)(?:\.0|_[a-z]\w+)?", text.lower()
    )
    if not match or int(match[1]) < 5:
        raise Malformed(
            f"{text[:60]!r} is not a version of glibc from 2.5 on.", "write it like 2.28."
        )
    return f"2.{match[1]}"


DECLARATION = Declaration(
    options=(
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
        Option(
            "glibc",
            "string",
            "The oldest glibc that binaries must start on, such as 2.28. Linux only.",
            default_help="that of each --machine, if a compiler can; or else any",
            metavar="VERSION",
            suggestions=("2.17", "2.28", "2.34"),
            tidy=_tidy_glibc,
        ),
        Option(
            "proof",
            "choice",
            "What proves the build: the compiler, run directly, or Bazel.",
            default_help="Bazel, where the workspace has what only Bazel can judge",
            choices=("direct", "bazel"),
            metavar="auto|direct|bazel",
        ),
        Option(
            "offer",
            "words",
            "The configs to prove at once: their names, none, or all. Any other is proved when a "
            "build first names it.",
            default_help="all",
            metavar="CONFIG",
            suggestions=("all", "none"),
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
            "Operating system": [
                Setting(name, constraints=(f"os:{name}",)) for name in ("linux", "macos", "windows")
            ],
            "Compiler": [
                Setting(name, (("_compiler", name),)) for name in ("gcc", "clang", "msvc")
            ],
        },
    ),
    plan_names=("glibc.glibc", "glibc.glibcxx", "glibc.cxxabi"),
    search_variables=("AR",),
)
