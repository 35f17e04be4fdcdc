"""Holds a wheel that is tagged `abi3` to Python's stable ABI."""

import sys
import sysconfig

from bzconf.base import elf
from bzconf.base.errors import Impossible
from bzconf.shipping.tree import Tree

_MOST_NAMED = 8


def bazel_flags(minor: int) -> list[str]:
    """With this macro, Python's headers offer nothing that a later Python may change."""
    if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise Impossible(
            f"{sys.executable} cannot build an abi3 wheel, which is for CPython with its lock.",
            "build with such a Python, or remove `abi3` from pyproject.toml.",
        )
    if sys.version_info.minor < minor:
        raise Impossible(
            f"the wheel is for Python 3.{minor} and later, and {sys.executable} is older.",
            "build with a newer Python, or lower `abi3` in pyproject.toml.",
        )
    return [f"--copt=-DPy_LIMITED_API=0x03{minor:02X}0000"]


def check(tree: Tree, minor: int) -> None:
    import abi3info

    stable = (*abi3info.FUNCTIONS.values(), *abi3info.DATAS.values())
    since = {one.symbol.name: one.added.minor for one in stable}
    for path, item in tree:
        if not item.is_elf or not item.source:
            continue
        for library in elf.read(item.source).needed:
            if library.startswith(("libpython3.", "libtorch_python")):
                raise Impossible(
                    f"{path} needs {library}, which serves only one version of Python.",
                    "remove the code that uses it, or remove `abi3` from pyproject.toml.",
                )
        used = sorted(n for n in elf.symbols(item.source).needed if n.startswith(("Py", "_Py")))
        faults = [
            f"{name} is in it from 3.{since[name]} on."
            if name in since
            else f"{name} is not in it."
            for name in used
            if since.get(name, minor + 1) > minor
        ]
        if faults:
            raise Impossible(
                f"{path} uses more than the stable ABI of Python 3.{minor}.",
                "do without these; or raise `abi3` in pyproject.toml, or remove it.",
                details=faults[:_MOST_NAMED],
            )
