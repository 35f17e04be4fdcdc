"""Keeps the libraries of a project's dependencies and checks from hiding one another."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from bzconf.dependencies import together
from bzconf.dependencies.dependency import Dependency
from bzconf.dependencies.resolve import Prove, Result
from bzconf.dependencies.search import Search
from bzconf.toolchain.program import Program


class Party(NamedTuple):
    """A dependency or a check that brings a library."""

    search: Search
    program: Callable[[int, Dependency], Program]  # Its proof of this number, with this library.
    is_required: bool


def settled(
    prove: Prove, parties: Mapping[str, Party], results: Mapping[str, Result]
) -> dict[str, Result]:
    """Each library's own files are pinned where another's prefix would hide them.

    Of two libraries that cannot share a program, one is given up: the optional one, if possible.
    """
    members = []
    for name, party in parties.items():
        result = results[name]
        if result.dependency:
            proof = partial(party.program, result.proof)
            members.append(
                together.Member(name, party.search, result.dependency, proof, result.passed)
            )
    pinned, clashes = together.settle(members, prove)
    if not clashes:
        changed = {name: results[name]._replace(dependency=one) for name, one in pinned.items()}
        return {**results, **changed}
    name, others, reason = clashes[0]
    described = ", ".join(str(results[other].dependency) for other in others[:3])
    miss = f"{results[name].dependency} clashes with the copy that comes with {described}: {reason}"
    lost = Result(
        misses=(miss,),
        broken=(miss,),
        fix=f"take {name} and {others[0]} from one prefix, with --with NAME=PREFIX",
    )
    is_optional = not any(parties[other].is_required for other in others)
    losers = others if parties[name].is_required and is_optional else (name,)
    return settled(prove, parties, {**results, **dict.fromkeys(losers, lost)})
