"""Has Bazel run a short script before each build, as its workspace status command.

Bazel cannot see that a compiler or a system library was replaced, nor that `bzconf.yaml` was edited
and the package not written again. The script can. The other half of the guard is in the package.
"""

import json
import os
import sys

import yaml

import bzconf
from bzconf.base.paths import PACKAGE_RC, PROJECT_FILE
from bzconf.base.render import render
from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Contribution, Decision, Line
from bzconf.engine.selection import Selection
from bzconf.state.cache import content_digest
from bzconf.state.machine_package import MachinePackage
from bzconf.workspace import settings

_FLAG = "workspace_status_command"
# Bazel starts to compile beside the script, and a compile that fails first would hide its advice.
# This package is the same on every machine, so shared caches still hit.
_WAIT = MachinePackage(
    "An empty header, which makes a compile wait for the guard",
    "features/guard/templates/wait.BUILD",
)


def configure(selection: Selection) -> Contribution:
    request = selection.request
    is_proved = selection.is_complete and request.facts.machine.os != "windows"
    if not is_proved:
        return Contribution()
    if theirs := request.given.last(_FLAG):
        remark = "only the hook in tools/bazel notices a changed compiler or library"
        return Contribution(decisions=[Decision("guard", "partial", theirs.cited, (remark,))])
    project = request.project
    paths = [path for part in selection.parts_of_both_compilers for path in part.watched]
    paths += [template.source for template in project.templates]
    files = [path for path in dict.fromkeys(paths) if os.path.isfile(request.workspace / path)]
    request.host.cache.watch(request.workspace / path for path in files)
    awaited = [path for part in selection.parts.values() for path in part.awaited]
    absent = [path for path, state in request.host.cache.watch(awaited).items() if not state]
    proved = {
        "project": project.digest,
        "files": {path: content_digest(str(request.workspace / path)) for path in files},
    }
    # Where this run found bzconf and its libraries, which `./configure.py` does not install.
    search_path = [os.path.dirname(module.__path__[0]) for module in (bzconf, yaml)]
    script = render(
        "features/guard/templates/guard.sh",
        files=[*([PROJECT_FILE] if project.has_file else []), PACKAGE_RC, *files],
        absent=absent,
        unborn=None if project.has_file else PROJECT_FILE,
        python=sys.executable,
        search_path=os.pathsep.join(search_path),
    )
    texts = {"guard": script, "proved.json": json.dumps(proved, indent=1) + "\n"}
    package = MachinePackage("The check that runs before each build", texts=texts)
    flags = (
        f"--{_FLAG}=/bin/sh {package.folder}/guard",
        settings.flag("_guard_has_passed", _WAIT.label("mark")),
    )
    reason = "Stop a build when the project file, a compiler or a library has changed."
    return Contribution(
        lines=[Line(flags, reason, "guard", proved=False)],
        packages=[package, _WAIT],
        decisions=[Decision("guard", "on", "bzconf", is_minor=True)],
    )


FEATURE = Feature(only(configure))
