"""Keeps the search for libraries inside the environment, where there is one."""

import copy
import os
from dataclasses import replace
from pathlib import Path

from bzconf.libraries import declared_links
from bzconf.libraries.dependency import Dependency, NotFound
from bzconf.libraries.search import Search
from bzconf.machine.environment import Environment
from bzconf.machine.host import Host


def confined(search: Search) -> Search:
    """With the environment as the first prefix, and with no variable that leads out of it."""
    environment = search.host.environment
    if not environment:
        return search
    host = copy.copy(search.host)
    host.env = environment.variables_for_finders(host.env)
    # The packages that need a GPU's toolkit are in the prefix that has it, above `targets`.
    above = [p.parents[1] for p in search.toolkits if p.parent.name == "targets"]
    toolkits = (*search.toolkits, *filter(environment.holds, above))
    return replace(search, host=host, toolkits=toolkits)


def admitted(search: Search, found: Dependency | NotFound) -> Dependency | NotFound:
    """Programs may be the system's, and so may the Python that is to import what is built."""
    environment = search.host.environment
    if not environment or isinstance(found, NotFound) or found.via == "program":
        return found
    if not _outside(environment, found):
        return declared(search.host, found)
    if search.prefix or found.via == "python":
        return found
    return NotFound(f"{found} is not in {environment}")


def _outside(environment: Environment, found: Dependency) -> bool:
    paths = filter(os.path.isabs, (*found.paths, *found.files))
    return not all(map(environment.holds, paths))


def declared(host: Host, found: Dependency) -> Dependency:
    """As one whose files Bazel gets as inputs, if they are all in the environment."""
    environment = host.environment
    if not environment or _outside(environment, found):
        return found

    def is_compilers(word: str) -> bool:
        return Path(word).is_relative_to(environment.toolchain.root)

    # The compiler finds its own libraries, and a run path to its glibc would be fatal.
    words = declared_links.without_run_path(found.linkopts, is_compilers)
    return found._replace(
        site=environment.site,
        digest=found.digest and environment.site.identity,  # Some of its files name their prefix.
        linkopts=tuple(f"-l:{os.path.basename(w)}" if is_compilers(w) else w for w in words),
        base=found.base and declared(host, found.base),
    )
