"""The names that options and checks take up, and the settings that they become."""

import graphlib
from collections.abc import Mapping, Sequence

from bzconf.answers.option import CONTROLS, Option
from bzconf.base.errors import suggest
from bzconf.base.yamlfile import Node
from bzconf.workspace.project import conditions, keys
from bzconf.workspace.project.model import Check, Header, Need, choice_setting
from bzconf.workspace.settings import Setting, switch

Item = Option | Check | Need

# A setting repeats each condition above it, so a chain of `when`s grows with its length squared.
_MOST_CONDITIONS = 50_000

# The built-in names of format 1. These lists never grow: a project may have any other name, and
# its own then shadows the built-in one.
_OPTIONS = """cc cpu cuda cuda-path cuda-archs cuda-compiler cudnn-path nccl-path tensorrt-path copt
    jobs disk-cache remote-cache remote-executor machine"""
_VARIABLES = "CC CUDA_HOME CUDA_PATH"
_SETTINGS = """debug optimized linux macos windows x86_64 arm aarch64 gcc clang msvc sse4_2 avx avx2
    fma avx512 neon sve cuda cuda_nvcc cuda_clang cuda_min_sm_50 cuda_min_sm_60 cuda_min_sm_70
    cuda_min_sm_75 cuda_min_sm_80 cuda_min_sm_86 cuda_min_sm_89 cuda_min_sm_90 cuda_min_sm_100
    cuda_min_sm_120 monolithic target"""
LIBRARIES = ("config_h", "cuda_toolchain", "cudart", "cudnn", "nccl", "tensorrt")


def reserved() -> dict[str, str]:
    """Each name that no project may take, as `kind name`, with what holds it."""
    options = _OPTIONS.split()
    flags = [*CONTROLS, *keys.PROFILE, "no-cuda", *options]
    variables = [*_VARIABLES.split(), *(f"BZCONF_{o.upper().replace('-', '_')}" for o in options)]
    return {
        **{f"flag --{name}": "a built-in flag" for name in flags},
        **{f"variable {name}": "a built-in variable" for name in variables},
        **{f"setting :{name}": "a built-in setting" for name in _SETTINGS.split()},
        **{f"library :{name}": "a built-in library" for name in LIBRARIES},
    }


def _command_line_names(option: Option) -> list[str]:
    names = [f"flag --{option.name}"]
    if option.kind == "bool":
        names.append(f"flag --no-{option.name}")
    return names + [f"variable {name}" for name in dict.fromkeys(option.variables)]


def shadow(builtin: Sequence[Option], own: Sequence[Option]) -> tuple[Option, ...]:
    """The built-in options, each marked if one of the project's has its flag or its variable."""
    taken = {name for option in own for name in _command_line_names(option)}
    return tuple(
        option._replace(shadowed=not taken.isdisjoint(_command_line_names(option)))
        for option in builtin
    )


def claim(taken: dict[str, str], key: Node, item: Item) -> None:
    """Record the names of an option, a check or a dependency, refusing one that is in use."""
    if isinstance(item, Need):
        names = [f"setting :{item.setting}", f"flag --with {item.identifier}"]
        names += [f"library :{item.name}"] if item.check_name else []
    elif isinstance(item, Check):
        names = [f"setting :{item.name}"]
        names += [f"library :{item.name}"] if item.libraries_if_needed else []
    else:
        names = [*_command_line_names(item), f"setting :{item.identifier}"]
        names += [f"setting :{choice_setting(item, choice)}" for choice in item.choices]
    for name in names:
        if name in taken:
            raise key.error(
                f"{key.text()} would define the {name}, which collides with {taken[name]}.",
                f"rename one of them, as in my_{key.text()}.",
            )
        taken[name] = f"{key.text()} on line {key.line}"


def claim_macros(
    header: Header, items: Sequence[tuple[Node, Item]], builtin: Mapping[str, Setting]
) -> None:
    """Refuses a `macro` that something else has. No other two macros can be the same."""
    stated = {item.macro for _, item in items if isinstance(item, Check)}
    stated |= {item.usage.macro for _, item in items if isinstance(item, Need)}
    own = {setting.name for _, item in items for setting in own_settings(item)}
    taken = {header.macro(name): "a built-in setting" for name in builtin if name not in own}
    for key, item in items:
        if isinstance(item, Option):
            settings = {item.identifier, *(setting.name for setting in own_settings(item))}
            macros = [header.macro(name) for name in settings]
        else:
            macros = [header.macro_of(item)]
        for macro in macros:
            if macro in taken and macro in stated:
                raise key.error(
                    f"{key.text()} would define the macro {macro}, as {taken[macro]} does.",
                    "give one of them another `macro`.",
                )
            taken[macro] = f"{key.text()} on line {key.line}"


def own_settings(item: Item) -> list[Setting]:
    if isinstance(item, Need):
        return [switch(item.setting, f"_check_{item.setting}")]
    if isinstance(item, Check):
        return [switch(item.name, f"_passes_{item.name}")]
    if item.kind == "choice":
        return [Setting(choice_setting(item, c), ((item.identifier, c),)) for c in item.choices]
    flag = item.identifier if item.kind == "bool" else f"_set_{item.identifier}"
    return [switch(item.identifier, flag)]


def nested_settings(
    items: list[tuple[Node, Item]], builtin: Mapping[str, Setting]
) -> tuple[Setting, ...]:
    """The project's settings, each after those that its `when` names, and within them."""
    own = {
        setting.name: (setting, key, item) for key, item in items for setting in own_settings(item)
    }
    known = {*own, *builtin}
    needs = {}
    for name, (_, key, item) in own.items():
        named = list(conditions.names_in(item.when))
        for unknown in (one for one in named if one not in known):
            raise key.error(
                f"`when: {unknown}` names no setting, option or check.",
                suggest(f"have_{unknown}" if f"have_{unknown}" in known else unknown, known),
            )
        needs[name] = [one for one in named if one in own]
    try:
        order = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        loop = error.args[1]
        raise own[loop[0]][1].error(
            f"`when` goes in a circle: {' -> '.join(loop)}.", "remove one of them."
        ) from None
    nested = dict(builtin)
    count = 0
    for name in order:
        setting, key, item = own[name or ""]
        inner = setting
        for outer in conditions.implied_by(item.when):
            inner = inner.within(nested[outer])
        nested[setting.name] = inner
        count += len(nested[setting.name].flags) - len(setting.flags)
        if count > _MOST_CONDITIONS:
            raise key.error(
                f"by here, `when` has put over {_MOST_CONDITIONS:,} conditions on the settings.",
                "shorten the chains: each setting counts every `when` above it.",
            )
    return tuple(setting for name, setting in nested.items() if name in own)
