"""The cache folder, and steps that fill a part of it once."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bzconf-dev"
NO_DOWNLOADS = "DEVENV_NO_DOWNLOADS"  # Set for the quick tests.


def run(*command: object, cwd: Path | None = None) -> str:
    """Run a set-up command, and stop with its output if it fails."""
    done = subprocess.run(
        [str(word) for word in command], cwd=cwd, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def once(name: str, recipe: object, fill: Callable[[Path], None]) -> Path:
    """Return the folder `name`, calling `fill` unless it was filled from this same recipe."""
    if os.environ.get(NO_DOWNLOADS):
        raise RuntimeError(f"a quick test may not need {name}; take its `quick` mark away")
    folder, stamp = ROOT / name, ROOT / f"{name}.done"
    ROOT.mkdir(parents=True, exist_ok=True)
    with (ROOT / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder.exists() and stamp.exists() and stamp.read_text() == repr(recipe)):
            print(f"Setting up {name} in {folder}", file=sys.stderr)
            stamp.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            stamp.write_text(repr(recipe))
    return folder
