"""The guard's script runs this once a file has been touched, to learn whether it has changed."""

import json
import sys
from pathlib import Path

from bzconf import features
from bzconf.base.errors import BzconfError
from bzconf.base.paths import PACKAGE, PACKAGE_RC, PROJECT_FILE, project_rc
from bzconf.base.textfile import read_system_file
from bzconf.state.content import content_digest
from bzconf.workspace.project import loader


def change(workspace: Path, record: Path) -> str | None:
    """What is no longer as it was proved, if anything."""
    proved = json.loads(record.read_bytes())
    try:
        if loader.load(workspace, features.builtins()).digest != proved["project"]:
            return f"this configuration was made for another {PROJECT_FILE}."
    except BzconfError as error:
        return error.cause
    if project_rc(proved["project"]) not in read_system_file(workspace / PACKAGE_RC):
        return f"this configuration was made for another {PACKAGE}."
    for path, digest in proved["files"].items():
        if content_digest(str(workspace / path)) != digest:
            return f"{path} has changed since bzconf proved this configuration."
    return None


def main() -> None:
    if cause := change(Path.cwd(), Path(sys.argv[1])):
        sys.exit(f"error: {cause} Fix: run bzconf.")
