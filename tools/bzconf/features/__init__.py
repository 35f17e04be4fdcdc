"""The subjects that bzconf configures. Each is a folder here, and one line in NAMES.

| In its folder | Holds |
| --- | --- |
| `declaration.py` | DECLARATION: its options, settings and configs |
| `planner.py` | PLANNER: its candidates, with their proofs and rc lines |
| `hardware.py` | optional: finds its devices on this machine, or in a snapshot |
| `templates/package/` | optional: its part of the committed package |
"""

import functools
import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bzconf.engine.declaration import Declaration
    from bzconf.engine.feature import Feature
    from bzconf.machine.machine import Hardware
    from bzconf.workspace.project.model import BuiltIns

# In the order of their questions and rc lines. A feature may read the choices of those above it.
NAMES = (
    "compiler",
    "cpu",
    "flags",
    "cuda",
    "hip",
    "modes",
    "sanitizers",
    "project",
    "execution",
    "gpu_tests",
)


def _module(feature: str, part: str) -> Any:
    return importlib.import_module(f"{__name__}.{feature}.{part}")


def folder(feature: str) -> str:
    return os.path.join(os.path.dirname(__file__), feature)


def declarations() -> "dict[str, Declaration]":
    return {name: _module(name, "declaration").DECLARATION for name in NAMES}


def hardware() -> "dict[str, Hardware]":
    having = [name for name in NAMES if os.path.exists(os.path.join(folder(name), "hardware.py"))]
    return {name: _module(name, "hardware") for name in having}


def load(*names: str) -> "list[Feature]":
    """These features, or all of them."""
    from bzconf.engine.feature import Feature

    return [
        Feature(name, declaration, _module(name, "planner").PLANNER)
        for name, declaration in declarations().items()
        if name in names or not names
    ]


@functools.cache
def builtins() -> "BuiltIns":
    """All that the features declare, as a project file sees it."""
    from bzconf.workspace.project.model import BuiltIns

    declared = declarations().values()
    groups = [group for d in declared for group in d.settings.values()]
    return BuiltIns(
        tuple(option for d in declared for option in d.options),
        {setting.name: setting for group in groups for setting in group},
        {name: limit for d in declared for name, limit in d.limits.items()},
        {name: values for d in declared for name, values in d.config_answers.items()},
    )
