"""The subjects that bzconf configures. Each is a folder here.

| In its folder | Holds |
| --- | --- |
| `declaration.py` | DECLARATION: its options, configs and names in the committed package |
| `feature.py` | FEATURE, if it has something to configure; for a GPU language, LANGUAGE too |
| `hardware.py` | for a GPU language: finds its devices on this machine, or in a snapshot |
| `package/` | files that are copied into the committed package |

A repeat imports this module, so all else is imported only when it is asked for.
"""

import functools
import importlib
import os
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bzconf.engine.declaration import Declaration
    from bzconf.engine.feature import Feature
    from bzconf.engine.request import Trial
    from bzconf.engine.selection import Choice
    from bzconf.gpu.language import Language
    from bzconf.machine.machine import Hardware
    from bzconf.workspace.project.model import BuiltIns, Project


def folder(feature: str) -> str:
    return os.path.join(os.path.dirname(__file__), feature)


def _has(feature: str, part: str) -> bool:
    return os.path.exists(os.path.join(folder(feature), f"{part}.py"))


GPU_LANGUAGES = tuple(sorted(name for name in os.listdir(folder("")) if _has(name, "hardware")))
# In the order of their questions and rc lines. A feature may read what those above it contribute.
NAMES = (
    "compiler",
    "proofs",
    "cpu",
    "dispatch",
    "flags",
    *GPU_LANGUAGES,
    "modes",
    "sanitizers",
    "dependencies",
    "checks",
    "options",
    "modules",
    "glibc",
    "execution",
    "gpu_tests",
    "guard",
)
# These have nothing to do, and are not imported, unless one of these options has a value.
_ON_DEMAND = {"glibc": ("glibc", "machine")}


def _module(feature: str, part: str) -> Any:
    return importlib.import_module(f"{__name__}.{feature}.{part}")


@functools.cache
def declarations() -> "dict[str, Declaration]":
    having = [name for name in NAMES if _has(name, "declaration")]
    return {name: _module(name, "declaration").DECLARATION for name in having}


def hardware(unused: Collection[str] = ()) -> "dict[str, Hardware]":
    return {name: _module(name, "hardware") for name in GPU_LANGUAGES if name not in unused}


def language(name: str) -> "Language":
    found: Language = _module(name, "feature").LANGUAGE
    return found


def load(project: "Project", names: Collection[str] = NAMES) -> "dict[str, Feature]":
    """These features, less those for which the project has nothing to do.

    One that `uses` leaves out is not imported, and refuses to be turned on.
    """
    from bzconf.engine import unused

    subjects = {
        "dependencies": project.needs,
        "checks": project.checks,
        "options": project.own_options,
        "modules": project.modules,
    }
    return {
        name: unused.feature(name) if name in project.unused else _feature(name)
        for name in NAMES
        if name in names and _has(name, "feature") and subjects.get(name, True)
    }


def _feature(name: str) -> "Feature":
    from bzconf.engine.feature import Feature, only
    from bzconf.engine.records import Contribution

    def choices(trial: "Trial") -> "Sequence[Choice]":
        if any(trial.request.answers[option].value for option in _ON_DEMAND[name]):
            feature: Feature = _module(name, "feature").FEATURE
            return feature.choices(trial)
        return only(lambda selection: Contribution(json={name: None}))(trial)

    return Feature(choices) if name in _ON_DEMAND else _module(name, "feature").FEATURE


@functools.cache
def builtins() -> "BuiltIns":
    """All that the features declare, as a project file sees it."""
    from bzconf.workspace.project.model import BuiltIns

    declared = declarations().values()
    groups = [group for one in declared for group in one.package.settings.values()]
    return BuiltIns(
        options=tuple(option for one in declared for option in one.options),
        settings={setting.name: setting for group in groups for setting in group},
        limits={name: limit for one in declared for name, limit in one.limits.items()},
        config_answers={
            n: values for one in declared for n, values in one.configs.items() if values
        },
        optional=tuple(name for name, one in declarations().items() if one.is_optional),
    )
