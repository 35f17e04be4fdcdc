"""Runs bzconf on the Windows side, with the variables that a test asks for.

Wine sets PATH and Windows' own variables itself, so those come in DEVENV_VARIABLES, as JSON.
Wine 8 makes no symlinks, as Windows does not until Developer Mode is on. DEVENV_SYMLINKS stands
in for that mode: Linux makes the link, and Wine follows it.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path, PureWindowsPath

from bzconf.__main__ import main


def _on_linux(path: object) -> str:
    parts = PureWindowsPath(str(path)).parts
    return "/".join([os.environ["WINEPREFIX"], "dosdevices", parts[0][:2].lower(), *parts[1:]])


def _symlink_to(link: Path, target: str) -> None:
    subprocess.Popen(
        ["cmd", "/c", "start", "/unix", "/bin/ln", "-s", _on_linux(target), _on_linux(link)]
    )
    deadline = time.monotonic() + 30
    while not link.exists() and time.monotonic() < deadline:  # Wine cannot wait for Linux.
        time.sleep(0.02)


if __name__ == "__main__":
    os.environ.update(json.loads(os.environ["DEVENV_VARIABLES"]))
    if os.environ.get("DEVENV_SYMLINKS"):
        setattr(Path, "symlink_to", _symlink_to)  # noqa: B010
    sys.exit(main())
