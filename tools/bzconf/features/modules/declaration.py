"""The one option by which a module's own options are answered."""

from bzconf.answers.option import Option
from bzconf.engine.declaration import Declaration

_SET = Option(
    "set",
    "words",
    "Answer an option of a module that the project lists.",
    metavar="MODULE.OPTION=VALUE",
)
DECLARATION = Declaration(options=(_SET,))
