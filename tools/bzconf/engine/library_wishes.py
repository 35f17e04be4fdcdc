"""What a user has said of each library, and the search that follows from it."""

from pathlib import Path

from bzconf.answers import wishes
from bzconf.answers.answers import Answer
from bzconf.answers.option import FALLBACK
from bzconf.base.errors import Malformed
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.libraries import in_environment
from bzconf.libraries.from_flags import ABI_MACRO
from bzconf.libraries.resolve import Result
from bzconf.libraries.search import Search, as_accepted


def wish(request: Request, name: str) -> Answer:
    """True or a prefix after `--with`, False after `--without`, FALLBACK, or else None."""
    own = request.answers[wishes.option_for(name).key]
    for need in request.project.needs if request.project.modules else ():
        if need.name == name:  # What is said of zlib holds for a module's zlib too.
            general = request.answers[wishes.option_for(need.own_name).key]
            return general if general.origin < own.origin else own
    return own


def search_for(selection: Selection, name: str | None) -> Search:
    """`name` is one that `--with` takes, if there is one."""
    request = selection.request
    stated = wish(request, name).value if name else None
    words = [word for _, word in selection.flags.passed_by("copt", "cxxopt")]
    abis = [word for word in words if word.startswith(f"-D{ABI_MACRO}=")]
    search = Search(
        as_accepted(request.host),
        selection.toolchain,
        request.workspace,
        Path(stated) if isinstance(stated, str) else None,
        selection.provided.prefixes,
        stated_python(request),
        tuple(word[2:] for _, word in selection.flags.passed_by("linkopt") if word[:3] == "-L/"),
        # The other compiler proves libraries together, and so cannot say whose header it read.
        has_old_abi=abis[-1:] == [f"-D{ABI_MACRO}=0"] and not selection.default,
    )
    return in_environment.confined(search)


def stated_python(request: Request) -> str:
    """The value of `--python`, or of `--with python=`, which means the same."""
    need, program = request.project.need("python"), request.answers.text("python")
    prefix = wish(request, need.name) if need else None
    if not prefix or not isinstance(prefix.value, str):
        return program
    if program and not Path(program).is_relative_to(prefix.value):
        raise Malformed(
            f"the Python {program}{request.answers.source_note('python')} is not in "
            f"{prefix.value} (from {prefix.source}).",
            "pass --python auto, or --with python=auto.",
        )
    return program or prefix.value


def turned_off(request: Request, name: str) -> Result | None:
    """The result, if the machine's install is not to be sought."""
    stated = wish(request, name)
    if stated.value is False:
        return Result(misses=(f"it is turned off (from {stated.source})",))
    if stated.value == FALLBACK:
        return Result(misses=(f"the machine's was not sought (from {stated.source})",))
    return None
