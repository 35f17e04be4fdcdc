"""The Python environment in which a frontend runs the backend.

An isolated one has a new path for each build. Bazel would see that path in PATH and in the folders
of headers, and run every action again. So it is reached through a link that keeps its name.
"""

import contextlib
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# As pip, build and uv name one.
_ISOLATED = re.compile(r"/.*/((pip-)?build-env-[^/]+|builds-v\d+/\.tmp[^/]+)(?=/)")
_VARIABLES = ("PATH", "PYTHONPATH", "VIRTUAL_ENV")


@contextlib.contextmanager
def steady(workspace: Path) -> Iterator[str]:
    """Sets the variables that lead to the environment, and gives the path of its Python.

    The caller holds the workspace's lock for shipping.
    """
    match = next(filter(None, map(_ISOLATED.match, [*sys.path, sys.executable])), None)
    if not match:
        yield sys.executable
        return
    variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    # pip's is no virtual environment, so only this tells a search where its wheels are.
    sites = [f for f in sys.path if f.startswith(match[0]) and f.endswith("site-packages")]
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [variables.get("PYTHONPATH"), *sites]))
    with _linked(match[0], workspace) as link:
        before = dict(os.environ)
        os.environ.update({name: text.replace(match[0], link) for name, text in variables.items()})
        try:
            yield sys.executable.replace(match[0], link)
        finally:
            del os.environ["PYTHONPATH"]
            os.environ.update(before)


def nvcc_root() -> str | None:
    """The CUDA toolkit that this environment has as NVIDIA's wheels."""
    found = (nvcc for site in sys.path for nvcc in sorted(Path(site).glob("nvidia/cu*/bin/nvcc")))
    return next((str(nvcc.parents[1]) for nvcc in found), None)


@contextlib.contextmanager
def _linked(environment: str, workspace: Path) -> Iterator[str]:
    """The link lies beside the environment, so that a sandbox shows either both or neither."""
    digest = hashlib.sha256(os.fsencode(f"{os.getuid()} {workspace}")).hexdigest()[:12]
    link = Path(environment).with_name(f"bzconf-env-{digest}")
    try:
        link.unlink(missing_ok=True)  # A run that was killed may have left it.
        link.symlink_to(environment)
    except OSError:  # Another user has taken the name. That costs only time.
        yield environment
        return
    try:
        yield str(link)
    finally:
        link.unlink(missing_ok=True)
