"""Runs bzconf on the Windows side, with the variables that a test asks for.

Wine sets PATH and Windows' own variables itself, so those come in DEVENV_VARIABLES, as JSON.
Wine 8 makes no symlinks, as Windows does not until Developer Mode is on. DEVENV_SYMLINKS stands
in for that mode, with copies.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from bzconf.__main__ import main


def _symlink_to(link: Path, target: str) -> None:
    if os.path.isdir(target):
        shutil.copytree(target, link, copy_function=shutil.copyfile)
    else:
        shutil.copyfile(target, link)


if __name__ == "__main__":
    os.environ.update(json.loads(os.environ["DEVENV_VARIABLES"]))
    if os.environ.get("DEVENV_SYMLINKS"):
        setattr(Path, "symlink_to", _symlink_to)  # noqa: B010
    sys.exit(main())
