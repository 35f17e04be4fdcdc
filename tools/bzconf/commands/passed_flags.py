"""Follows the flags on Bazel's command line that bear on a macro, a setting or a check.

Such a build gets a configuration of its own, in an rc file that Bazel reads in place of the usual
ones. The checkout's configuration stays as it is. The hook imports this module, so it is light.
"""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bzconf.base.paths import LOCAL, PROVED_FLAGS, STAMP
from bzconf.bazel import command_line
from bzconf.state import cache

if TYPE_CHECKING:
    from bzconf.answers.resolve import Inputs

# Once any flag is followed, these are proved with it.
_COMPANIONS = re.compile(r"--((c|cxx|conly|link)opt|config|compilation_mode)=.*")
# A build for another platform may have no C++ at all. The package stops one that needs bzconf.
_OF_ANOTHER_PLATFORM = ("--platforms=", "--cpu=", "--crosstool_top=")


def to_follow(workspace: Path, arguments: Sequence[str]) -> tuple[str, ...]:
    """Those of Bazel's arguments for which the checkout's configuration does not hold."""
    flags, rc_options = command_line.flags(arguments), command_line.rc_options(arguments)
    if not (flags or rc_options) or any(flag.startswith(_OF_ANOTHER_PLATFORM) for flag in flags):
        return ()
    try:
        pattern = (workspace / PROVED_FLAGS).read_text(encoding="utf-8").splitlines()[1]
    except (FileNotFoundError, IndexError):  # One of the stand-ins has configured the workspace.
        return ()
    followed = [flag for flag in flags if re.fullmatch(pattern, flag)]
    if not (followed or rc_options):
        return ()
    return (*rc_options, *(f for f in flags if f in followed or _COMPANIONS.fullmatch(f)))


def startup_options(
    workspace: Path,
    followed: tuple[str, ...],
    inputs: Callable[[], "Inputs"],
    warn: Callable[[Sequence[str]], None],
) -> list[str]:
    """The options that give Bazel the configuration for `followed`, which is made if need be."""
    if not followed:
        return []
    folder = f"{LOCAL}/{cache.digest(followed, os.getcwd())}"  # A --bazelrc may be relative.
    record, stamp = str(workspace / folder / "files"), str(workspace / STAMP)
    known = cache.load(record)
    if not (known and known.get(stamp) and cache.unchanged(known)):
        import dataclasses

        from bzconf.commands import configure, replay

        given = dataclasses.replace(replay.replay(inputs())[0], passed=followed)
        files, warnings = configure.for_passed_flags(given, f"{folder}/bazelrc")
        cache.store(record, files | {stamp: cache.fingerprint(stamp)})
        warn(warnings)
    os.environ.pop("BAZELRC", None)  # The new file has its lines.
    return ["--noworkspace_rc", "--nohome_rc", f"--bazelrc={workspace / folder}/bazelrc"]
