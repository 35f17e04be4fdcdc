"""The flags that choose a toolchain, and the workspace's files that may define it."""

import os
import re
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
# A label in the main repository, as a whole string or as a flag's value.
_LABEL = re.compile(r"""(?:^|["',])@{0,2}(?://([\w./+-]*))?(?::([\w./+-]+))?(?=$|["',])""")


def toolchain_flags(flags: FlagsInForce) -> list[Flag]:
    """The flags of people's own that may put another toolchain in the automatic one's place."""
    found = [flag for flag in flags.named(*_CHOOSING) if flag.line.is_given and flag.value]
    switch = flags.variable(NO_DETECTION)
    return found + ([switch] if switch and flags.value_of(switch) == "1" else [])


def named_by(flag: Flag, workspace: Path) -> list[Path]:
    """The workspace's files that a compiler flag names, as in `-Wl,--version-script=a.map`."""
    parts = [part for part in re.split("[=,@]", flag.value) if not part.startswith(("-", "/"))]
    paths = [workspace / part for part in parts if part]
    return [path for path in paths if os.path.isfile(path)]


def behind(workspace: Path, modules: Modules, flags: FlagsInForce) -> list[str]:
    """The module files, and what labels lead to from them and from the flags."""
    found = list(modules.paths)
    for flag in toolchain_flags(flags):
        found += _labelled(flag.value, workspace, workspace)
    for path in found:  # It grows as labels are followed.
        if len(found) < _MOST_FILES and re.search(r"BUILD|WORKSPACE|\.bazel$|\.bzl$", path.name):
            text = read_system_file(path)
            found += [new for new in _labelled(text, workspace, path.parent) if new not in found]
    for flag in flags.given_to_tools():
        found += named_by(flag, workspace)
    return [str(path) for path in found if not path.is_relative_to(workspace / LOCAL)]


def _labelled(text: str, workspace: Path, folder: Path) -> list[Path]:
    paths = []
    for match in _LABEL.finditer(text):
        package, name = match.groups()
        if package is not None or name:
            home = folder if package is None else workspace / package.removesuffix("...")
            paths += [home / "BUILD", home / "BUILD.bazel", *([home / name] if name else [])]
    return [path for path in dict.fromkeys(paths) if os.path.isfile(path)]
