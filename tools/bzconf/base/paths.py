"""Where a Bazel workspace is, and the files that bzconf keeps in it."""

import os
from pathlib import Path

from bzconf.base.errors import Malformed

PROJECT_FILE = "bzconf.yaml"
PACKAGE = "third_party/bzconf"
PACKAGE_RC = f"{PACKAGE}/bazelrc"
HOOK = "tools/bazel"
LOCK_FILE = "bzconf.lock"
PIN_FOLDER = "third_party/bzconf-pin"
PIN = f"{PIN_FOLDER}/pin.txt"
PIN_RUNNER = f"{PIN_FOLDER}/run"
LOCAL = ".bzconf"
RC = f"{LOCAL}/bazelrc"
LATE_RC = f"{LOCAL}/late.bazelrc"
ANSWERS = f"{LOCAL}/answers.yaml"
ACCEPTED = f"{LOCAL}/accepted.json"
LAST_RUN = f"{LOCAL}/last-run.json"
LOG = f"{LOCAL}/config.log"
CACHE = f"{LOCAL}/cache"
# Starts the name of a folder in LOCAL that exists only while Bazel builds a proof.
PROOF_PREFIX = "proof-"
STAMP = f"{LOCAL}/stamp"
JOURNAL = f"{LOCAL}/journal"
STAGING = f"{LOCAL}/staging"
PROVED_FLAGS = f"{LOCAL}/proved-flags"
CREDENTIAL_HELPER = f"{LOCAL}/credential-helper"

# The variable that hands the finders of libraries the PATH under which a person accepted them.
ACCEPTED_PATH = "_BZCONF_ACCEPTED_PATH"
EDITOR_FLAGS = "editor.json"  # Beside a script that compiles: its own flags, in clang's terms.
WORKSPACE_FILES = ("WORKSPACE.bazel", "WORKSPACE")
MARKERS = ("MODULE.bazel", "REPO.bazel", *WORKSPACE_FILES)


def project_rc(digest: str) -> str:
    """The rc file whose flags hold only for the project file with this digest."""
    return f"{LOCAL}/project-{digest}.bazelrc"


def enclosing(start: Path) -> Path | None:
    folders = (start, *start.parents)
    return next((f for f in folders if any(os.path.isfile(f / name) for name in MARKERS)), None)


def locate(stated: str | None) -> Path:
    """The workspace that `--workspace` names, or else the one around the current folder."""
    start = Path(os.path.realpath(os.path.expanduser(stated or ".")))
    if not os.path.isdir(start):
        raise Malformed(f"the workspace {stated} is not a folder.", "check the path.")
    found = enclosing(start)
    if not found or (stated and found != start):
        raise Malformed(
            f"{start} is not {'' if stated else 'in '}a Bazel workspace: "
            "it has no MODULE.bazel or WORKSPACE.",
            "pass --workspace with the workspace's top folder, or start one with `bzconf init`.",
        )
    return found
