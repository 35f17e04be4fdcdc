"""What features prove with, and the record of each candidate that lost."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from bzconf.base import process
from bzconf.base.errors import Impossible
from bzconf.engine.records import Rejection
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.program import Program, Verdict

_T = TypeVar("_T")
_R = TypeVar("_R")


class Trial:
    """`wants_configs` is false where the default alone is asked for, as by a question."""

    def __init__(self, request: Request, *, wants_configs: bool) -> None:
        self.request = request
        self.wants_configs = wants_configs
        self.rejections: list[Rejection] = []

    def reject(self, option: str, candidate: object, why: Impossible | str) -> None:
        reason, fix = (why, None) if isinstance(why, str) else (why.summary, why.fix)
        if (rejection := Rejection(option, candidate, reason, fix)) not in self.rejections:
            self.rejections.append(rejection)

    def prove_all(
        self, selection: Selection, programs: Sequence[Program], flags: FlagsInForce | None = None
    ) -> list[Verdict]:
        """`flags` stand in for the selection's own. In a cross build, prove a tool on its own."""
        is_for_tools = all(program.as_tool for program in programs)
        toolchain = selection.tools if is_for_tools and selection.tools else selection.toolchain
        return self.request.provers.prove(
            toolchain, flags or selection.flags, selection.packages, programs
        )

    def prove(
        self, selection: Selection, program: Program, flags: FlagsInForce | None = None
    ) -> Verdict:
        return self.prove_all(selection, [program], flags)[0]

    def start(self, selection: Selection, programs: Sequence[Program]) -> None:
        """Begin proofs that will be asked for later. Bazel would only run them one by one."""
        if self.request.provers.method(selection.compiler, selection.flags).name != "bazel":
            process.start(self.prove_all, selection, programs)


def first(candidates: Iterable[_T], attempt: Callable[[_T], _R], if_none: Impossible) -> _R:
    """The first result that holds; or else the refusal of the best candidate."""
    refusals = []
    for candidate in candidates:
        try:
            return attempt(candidate)
        except Impossible as refusal:
            refusals.append(refusal)
    raise refusals[0] if refusals else if_none
