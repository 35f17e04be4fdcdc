"""The flags that choose a toolchain, and the workspace's files that may define it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from bzconf.base.paths import LOCAL
from bzconf.base.textfile import read_system_file
from bzconf.toolchain.flags import FlagsInForce
from bzconf.toolchain.variables import NO_DETECTION
from bzconf.workspace.modules import Modules
from bzconf.workspace.rc.effective import Flag

_CHOOSING = (
    *("extra_toolchains", "platforms", "host_platform", "extra_execution_platforms", "cpu"),
    *("crosstool_top", "host_crosstool_top", "host_cpu", "compiler", "host_compiler", "grte_top"),
)
_MOST_FILES = 500
# A label, as a whole string or as a flag's value: its repository, its package and its name.
_LABEL = re.compile(
    r"""(?:^|["',])(?:@{1,2}([\w.+~-]*))?(?://([\w./+-]*))?(?::([\w./+-]+))?(?=$|["',])"""
)


def toolchain_flags(flags: FlagsInForce) -> list[Flag]:
    """The flags of people's own that may put another toolchain in the automatic one's place."""
    found = [flag for flag in flags.named(*_CHOOSING) if flag.line.is_given and flag.value]
    switch = flags.variable(NO_DETECTION)
    return found + (
        [switch] if switch and switch.line.is_given and flags.value_of(switch) == "1" else []
    )


def named_by(flag: Flag, workspace: Path) -> list[Path]:
    """The workspace's files that a compiler flag names, as in `-Wl,--version-script=a.map`."""
    parts = [part for part in re.split("[=,@]", flag.value) if not part.startswith(("-", "/"))]
    paths = [workspace / part for part in parts if part]
    return [path for path in paths if os.path.isfile(path)]


def behind(workspace: Path, modules: Modules, flags: FlagsInForce) -> list[str]:
    """The module files, and what labels lead to from them and from the flags.

    Labels are followed into the repositories that are folders of this machine.
    """
    roots = modules.local_repositories(workspace)
    for flag in flags.named("override_module", "override_repository"):
        name, _, folder = flag.value.replace("%workspace%", str(workspace)).partition("=")
        roots[modules.repo(name)] = workspace / folder
    found = dict.fromkeys(modules.paths, workspace)  # Each with its repository's folder.
    found |= {root / "MODULE.bazel": root for root in roots.values()}
    for flag in toolchain_flags(flags):
        found |= _labelled(flag.value, workspace, workspace, roots)
    paths = list(found)
    for path in paths:  # It grows as labels are followed.
        if len(paths) < _MOST_FILES and re.search(r"BUILD|WORKSPACE|\.bazel$|\.bzl$", path.name):
            labelled = _labelled(read_system_file(path), found[path], path.parent, roots)
            paths += [new for new in labelled if new not in found]
            found = labelled | found
    for flag in flags.given_to_tools():
        paths += named_by(flag, workspace)
    return [str(path) for path in paths if not path.is_relative_to(workspace / LOCAL)]


def _labelled(text: str, root: Path, folder: Path, roots: Mapping[str, Path]) -> dict[Path, Path]:
    """The files that the labels in a text lead to, each with its repository's folder."""
    found = {}
    for match in _LABEL.finditer(text):
        repo, package, name = match.groups()
        top = roots.get(repo) if repo else root
        if top and (package is not None or name):
            home = folder if package is None else top / package.removesuffix("...")
            for path in (home / "BUILD", home / "BUILD.bazel", *([home / name] if name else [])):
                found[path] = top
    return {path: top for path, top in found.items() if os.path.isfile(path)}
