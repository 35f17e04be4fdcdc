"""Asks Bazel where other repositories are."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bzconf.base.paths import PACKAGE
from bzconf.bazel.scratch import Run, ScratchBazel
from bzconf.workspace.rc.effective import Flag

# The flags that decide which repositories there are, and how they are fetched.
_OF_FETCHING = re.compile(
    r"\w*(repo_|repositor|module|registry|bzlmod|enable_workspace|vendor|distdir|downloader"
    r"|credential|lockfile|yanked|dependenc|compatibility|autoload|http_)\w*"
)
_LOCATION = re.compile(
    rf"(?m)^(.*)/{PACKAGE}/(?:\w+/)?BUILD:\d+:\d+: .* @{{1,2}}([\w.+~-]+)//{PACKAGE}[/:]"
)


class Repository(NamedTuple):
    repo: str  # As a label of this workspace's names it, with its @ signs.
    folder: Path


class Queried(NamedTuple):
    repositories: list[Repository]  # The workspace itself is not among them.
    run: Run


class Repositories:
    """`written` are the workspace's flags, and `applied` those of a plain build."""

    def __init__(
        self, bazel: ScratchBazel, written: Sequence[Flag], applied: Sequence[Flag]
    ) -> None:
        self._bazel = bazel
        self.rows = [["startup", *flag.words] for flag in written if flag.line.head == "startup"]
        # A query does not read `build` lines, and an override is often on one.
        self.rows += [["common", *f.words] for f in applied if _OF_FETCHING.fullmatch(f.name)]

    def holding(self, expression: str) -> Queried:
        """The repositories whose generated package has a target that this query gives."""
        own = ("--output=location", "--keep_going", "--noimplicit_deps")
        run = self._bazel.query(self.rows, *own, expression)
        found = {}
        for folder, name in _LOCATION.findall(run.result.stdout):
            is_canonical = name == os.path.basename(folder) and re.search("[~+]", name)
            found[folder] = Repository(f"@@{name}" if is_canonical else f"@{name}", Path(folder))
        return Queried(list(found.values()), run)
