"""Holds a toolkit to the CUDA that the project's frameworks were built with."""

from bzconf.base.errors import Impossible
from bzconf.base.version import Version
from bzconf.dependencies import python
from bzconf.engine import searching
from bzconf.engine.request import Request
from bzconf.features.cuda.toolkits import Toolkit
from bzconf.workspace.project.model import FRAMEWORKS


def check(toolkit: Toolkit, request: Request) -> None:
    """Two major versions of CUDA's libraries cannot serve one process."""
    project = request.project
    passed = [*(c.name for c in project.checks), *(need.setting for need in project.needs)]
    on = request.matching_settings(["cuda", request.facts.machine.os], passed)
    own = {setting.name for setting in project.settings}
    for need in filter(None, map(project.need, FRAMEWORKS)):
        if searching.turned_off(request, need.name) or (need.when in own and need.when not in on):
            continue
        said = python.ask(request.host, searching.stated_python(request), need.identifier)
        theirs = Version.find(said.get("cuda") or "") if isinstance(said, dict) else None
        if theirs and theirs.major != toolkit.version.major:
            raise Impossible(
                f"{need.name} was built with CUDA {theirs}, and cannot work with {toolkit}.",
                f"use a CUDA {theirs.major} toolkit (--cuda-path), install a {need.name} for CUDA "
                f"{toolkit.version.major}, or pass --no-cuda.",
                option="cuda-path",
            )
