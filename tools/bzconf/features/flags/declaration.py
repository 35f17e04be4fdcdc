"""The options that add compiler flags."""

from bzconf.answers.option import Option
from bzconf.engine.declaration import Declaration
from bzconf.toolchain.variables import SHAPING_VARIABLES

DECLARATION = Declaration(
    options=(
        Option("copt", "words", "An extra compiler flag, proved like the rest.", metavar="FLAG"),
        Option("cxxopt", "words", "An extra flag for C++ sources alone.", metavar="FLAG"),
        Option("linkopt", "words", "An extra linker flag.", metavar="FLAG"),
    ),
    search_variables=SHAPING_VARIABLES,
)
