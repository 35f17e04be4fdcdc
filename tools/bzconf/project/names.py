"""The names that options and checks take up, and the settings that they become."""

import graphlib
import re

from bzconf.answers import builtin
from bzconf.answers.option import Option
from bzconf.errors import suggest
from bzconf.model import settings
from bzconf.model.settings import Setting, switch
from bzconf.project import keys
from bzconf.project.model import Check, choice_setting
from bzconf.yamlfile import Node

_LIBRARIES = ("config_h", "cuda_toolchain", "cudart", "cudnn", "nccl", "tensorrt")


def reserved() -> dict[str, str]:
    """Each built-in name, as `kind name`, with what holds it."""
    flags = [*builtin.CONTROLS, *keys.PROFILE, "no-cuda", *(o.name for o in builtin.OPTIONS)]
    variables = [name for o in builtin.OPTIONS for name in (*o.variables, *o.ambient_variables)]
    return {
        **{f"flag --{name}": "a built-in flag" for name in flags},
        **{f"variable {name}": "a built-in variable" for name in variables},
        **{f"setting :{name}": "a built-in setting" for name in (*settings.BUILTIN, "target")},
        **{f"library :{name}": "a built-in library" for name in _LIBRARIES},
    }


def claim(taken: dict[str, str], key: Node, item: Option | Check) -> None:
    """Record the names of an option or a check, refusing one that is in use."""
    if isinstance(item, Check):
        names = [f"setting :{item.name}", *[f"library :{item.name}"] * item.links]
    else:
        names = [f"flag --{item.name}", *[f"flag --no-{item.name}"] * (item.kind == "bool")]
        names += [f"setting :{item.identifier}"]
        names += [f"setting :{choice_setting(item, choice)}" for choice in item.choices]
        names += [f"variable {name}" for name in dict.fromkeys(item.variables)]
    for name in names:
        if name in taken:
            raise key.error(
                f"{key.text()} would define the {name}, which collides with {taken[name]}.",
                f"rename one of them, as in my_{key.text()}.",
            )
        taken[name] = f"{key.text()} on line {key.line}"


def condition(when: str) -> str:
    """The setting that a `when` names: `:a`, `a-b` and `a = b` are `a`, `a_b` and `a_b`."""
    return re.sub("[^a-z0-9]", "_", re.sub(" ?==? ?", "_", when.lower().replace("+", "x"))).lstrip(
        "_"
    )


def own_settings(item: Option | Check) -> list[Setting]:
    if isinstance(item, Check):
        return [switch(item.name, f"_check_{item.name}")]
    if item.kind == "choice":
        return [Setting(choice_setting(item, c), ((item.identifier, c),)) for c in item.choices]
    flag = item.identifier if item.kind == "bool" else f"_set_{item.identifier}"
    return [switch(item.identifier, flag)]


def nested_settings(items: list[tuple[Node, Option | Check]]) -> tuple[Setting, ...]:
    """The project's settings, each within the one that its `when` names, and after it."""
    own = {
        setting.name: (setting, key, item) for key, item in items for setting in own_settings(item)
    }
    known = {*own, *settings.BUILTIN}
    needs = {}
    for name, (_, key, item) in own.items():
        if item.when and item.when not in known:
            raise key.error(
                f"`when: {item.when}` names no setting, option or check.", suggest(item.when, known)
            )
        needs[name] = [item.when] if item.when in own else []
    try:
        order = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        loop = error.args[1]
        raise own[loop[0]][1].error(
            f"`when` goes in a circle: {' -> '.join(loop)}.", "remove one of them."
        ) from None
    nested = dict(settings.BUILTIN)
    for name in order:
        setting, _, item = own[name or ""]
        nested[setting.name] = setting.within(nested.get(item.when or ""))
    return tuple(setting for name, setting in nested.items() if name in own)
