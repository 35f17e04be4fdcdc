"""Has Bazel run a short script before each build, as its workspace status command.

Bazel cannot see that a compiler or a system library was replaced, nor that `bzconf.yaml` was edited
and the package not written again. The script can. The other half of the guard is in the package.
"""

import json
import os
import sys
from collections.abc import Iterator

import yaml

import bzconf
from bzconf.base.paths import PACKAGE_RC, PROJECT_FILE
from bzconf.base.render import render
from bzconf.engine.feature import Feature, only
from bzconf.engine.records import Contribution, Decision, Line, Replacement, each
from bzconf.engine.request import Request
from bzconf.engine.selection import Selection
from bzconf.features.guard import status_command
from bzconf.features.guard.status_command import FLAG
from bzconf.state.cache import digest
from bzconf.state.content import content_digest
from bzconf.state.files import PRIVATE, File
from bzconf.state.machine_package import MachinePackage
from bzconf.workspace import settings
from bzconf.workspace.settings import FLAGS

# Bazel starts to compile beside the script, and a compile that fails first would hide its advice.
# This package is the same on every machine, so shared caches still hit.
_WAIT = MachinePackage(
    "An empty header, which makes a compile wait for the guard",
    "features/guard/templates/wait.BUILD",
)
_EXCLUSION = "experimental_exclude_starlark_flags_from_exec_config"
_REASON = "Stop a build when the project file, a compiler or a library has changed"


def configure(selection: Selection) -> Contribution:
    request = selection.request
    if not selection.is_complete or request.facts.machine.os == "windows":
        return Contribution(lines=list(_lines_for_tools(request)))
    package = _package(selection)
    guard = f"/bin/sh {package.folder}/guard"
    flags = (f"--{FLAG}={guard}", settings.flag("_guard_has_passed", _WAIT.label("mark")))
    lines = [Line(flags, f"{_REASON}.", "guard", proved=False), *_lines_for_tools(request)]
    files: dict[str, File] = {}

    def ahead_of(text: str) -> str:
        """Their command goes in a file, where no tidying of the flag's value can change it."""
        name = f"{package.folder}/theirs-{digest(text)}"
        files[name] = File.of(f"{text}\n", PRIVATE)
        return f"{guard} && /bin/sh {name}"

    cases = status_command.in_workspace(request)
    for command, config, theirs in cases:
        flag = f"--{FLAG}={ahead_of(status_command.shell_text(theirs))}"
        reason = f"{_REASON}, and then run the command of {theirs.line.file}."
        lines.append(Line((flag,), reason, "guard", config, command, late=True, proved=False))
    replacements = []
    if theirs_at_home := status_command.in_later_files(request):
        both = ahead_of(status_command.shell_text(theirs_at_home))
        replacements.append(Replacement("build", FLAG, theirs_at_home.value, both))
    return Contribution(
        lines=lines,
        replacements=replacements,
        packages=[package, _WAIT],
        files=files,
        needs_late_import=bool(cases),
        follows=[f"--{_EXCLUSION}=.*"] if request.given.bazel.major == 8 else [],
        decisions=[Decision("guard", "on", "bzconf", is_minor=True)],
    )


def _package(selection: Selection) -> MachinePackage:
    request, project = selection.request, selection.request.project
    paths = [path for part in selection.parts_of_both_compilers for path in part.watched]
    paths += [template.source for template in project.templates]
    paths = [path.removeprefix(f"{request.workspace}/") for path in paths]  # It may be moved.
    files = [path for path in dict.fromkeys(paths) if os.path.isfile(request.workspace / path)]
    request.host.cache.watch(request.workspace / path for path in files)
    awaited = [path for part in selection.parts.values() for path in part.awaited]
    absent = [path for path, state in request.host.cache.watch(awaited).items() if not state]
    proved = {
        "project": project.digest,
        "files": {path: content_digest(str(request.workspace / path)) for path in files},
    }
    script = render(
        "features/guard/templates/guard.sh",
        files=[*([PROJECT_FILE] if project.has_file else []), PACKAGE_RC, *files],
        absent=absent,
        unborn=None if project.has_file else PROJECT_FILE,
        python=sys.executable,
        # Where this run found bzconf and its libraries, which `./configure.py` does not install.
        search_path=[os.path.dirname(module.__path__[0]) for module in (bzconf, yaml)],
    )
    texts = {"guard": script, "proved.json": json.dumps(proved, indent=1) + "\n"}
    return MachinePackage("The check that runs before each build", texts=texts)


def _lines_for_tools(request: Request) -> Iterator[Line]:
    """Bazel 8 can keep Starlark flags from tools, and ignores the `scope` that would stop it."""
    if request.given.bazel.major == 8 and request.given.is_on(_EXCLUSION):
        repos = ["", *(module.repo for module in request.project.modules)]
        flags = each("experimental_propagate_custom_flag", (f"{r}{FLAGS}/..." for r in repos))
        yield Line(flags, "Tools get the same options and libraries.", "guard", proved=False)


FEATURE = Feature(only(configure))
