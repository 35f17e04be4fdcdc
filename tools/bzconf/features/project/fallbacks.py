"""Leaves to the build each dependency that takes its fallback, and the checks that need one."""

from collections.abc import Mapping

from bzconf.answers.answers import Origin
from bzconf.answers.option import FALLBACK
from bzconf.base.errors import Malformed
from bzconf.base.paths import PROJECT_FILE
from bzconf.dependencies.resolve import Result
from bzconf.engine import searching
from bzconf.engine.request import Request
from bzconf.workspace.project.model import Project


def taken(request: Request, needed: Mapping[str, Result]) -> dict[str, Result]:
    """`needed`, with the fallback of each that the machine lacks or that was not sought."""
    results = dict(needed)
    for need in request.project.needs:
        stated = searching.wish(request, need.name)
        if stated.value == FALLBACK and not need.fallback:
            is_saved = stated.origin == Origin.SAVED
            raise Malformed(
                f"{need.name} has no fallback to take (from {stated.source}).",
                f"pass --unset {need.name}."
                if is_saved
                else f"give it a `fallback` in {PROJECT_FILE}, or use the machine's.",
            )
        may_fall_back = stated.value in (None, True, FALLBACK)  # Not off, and no prefix.
        if need.fallback and may_fall_back and not needed[need.name].dependency:
            results[need.name] = needed[need.name]._replace(left_to_build=True)
    return results


def waiting_checks(project: Project, needed: Mapping[str, Result]) -> dict[str, Result]:
    """The checks whose `when` leads to a library that is not built yet."""
    waiting = {need.setting: need.name for need in project.needs if needed[need.name].left_to_build}
    checks = {check.name: check for check in project.checks if not check.links}
    results = {}
    for setting in project.settings:  # Each comes after its condition.
        check = checks.get(setting.name)
        if check and check.when in waiting:
            waiting[check.name] = library = waiting[check.when]
            reason = f"the build answers it, once it has built {library}"
            results[check.name] = Result(misses=(reason,), left_to_build=True)
    return results
