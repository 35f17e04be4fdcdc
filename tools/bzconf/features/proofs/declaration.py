"""The options that the engine itself reads."""

from bzconf.answers.option import Option
from bzconf.engine.declaration import Declaration

DECLARATION = Declaration(
    options=(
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
            default_help="none where the hook will run, and else all",
            metavar="CONFIG",
            suggestions=("all", "none"),
        ),
    ),
)
