"""Stand-ins for other projects' configure scripts. Each project has a module of its own."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from bzconf.base.paths import LOCAL, RC

if TYPE_CHECKING:
    from bzconf.upstream.script import Script

TITLES = {
    "tensorflow": "TensorFlow's configure.py",
    "xla": "XLA's configure.py",
    "jax": "JAX's `build.py build --configure_only`",
}


def load(name: str) -> "Script":
    script: Script = importlib.import_module(f"bzconf.upstream.{name}").SCRIPT
    return script


def answers_file(name: str) -> str:
    return f"{LOCAL}/{name}.yaml"


def last_used(workspace: Path) -> "Script | None":
    """The stand-in that configured this workspace, if plain `bzconf` did not."""
    used = [name for name in TITLES if (workspace / answers_file(name)).exists()]
    if not used or (workspace / RC).exists():
        return None
    return load(max(used, key=lambda name: (workspace / answers_file(name)).stat().st_mtime))
