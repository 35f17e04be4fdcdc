"""Makes one project of a workspace's own and its modules', so that all is proved together.

What a module declares is named `MODULE.NAME` in that project.
"""

from collections.abc import Sequence

from bzconf.answers import wishes
from bzconf.answers.answers import Preset
from bzconf.answers.option import Option
from bzconf.base.errors import Impossible
from bzconf.base.paths import PROJECT_FILE
from bzconf.base.version import Requirement
from bzconf.workspace.project import conditions
from bzconf.workspace.project.model import Module, Need, Project


def joined(root: Project, modules: Sequence[Module]) -> Project:
    whole = root._replace(modules=tuple(modules), defaults=_defaults(modules))
    for module in modules:
        theirs = _renamed(module)
        whole = whole._replace(
            own_options=(*whole.own_options, *theirs.own_options),
            checks=(*whole.checks, *theirs.checks),
            needs=(*whole.needs, *theirs.needs),
            settings=(*whole.settings, *theirs.settings),
        )
    return _with_requirements(whole)._replace(needs=_with_libraries_shared(whole.needs))


def _defaults(modules: Sequence[Module]) -> Preset:
    """The values under `modules`, and else each option's own for the CPU's family."""
    values, by_family = {}, {}
    for module in modules:
        for option in module.project.own_options:
            key = _renamed_option(option, module).key
            if option.name in module.values:
                values[key] = module.values[option.name]
            elif option.key in module.project.defaults.by_family:
                by_family[key] = module.project.defaults.by_family[option.key]
    return Preset(values, by_family=by_family)


def _renamed(module: Module) -> Project:
    project = module.project
    return project._replace(
        own_options=tuple(_renamed_option(option, module) for option in project.own_options),
        checks=tuple(
            check._replace(name=module.qualified(check.name), when=_when(check.when, module))
            for check in project.checks
        ),
        needs=tuple(
            need._replace(
                name=module.qualified(need.name),
                when=_when(need.when, module),
                module=module.identifier,
                fallback_target=module.repo + need.fallback_target,
            )
            for need in project.needs
        ),
        settings=tuple(one._replace(name=module.qualified(one.name)) for one in project.settings),
    )


def _renamed_option(option: Option, module: Module) -> Option:
    """Only `--set` gives it a value, so it has no flag, variable or question."""
    name = module.qualified(option.name).replace("_", "-")
    return option._replace(
        name=name,
        flag_names=(f"--set {module.name}.{option.name}=VALUE",),
        shadowed=True,
        own_variables=(),
        question="",
        bazelrc=(),
        when=_when(option.when, module),
    )


def _when(when: str | None, module: Module) -> str | None:
    if not when:
        return None
    own = {setting.name for setting in module.project.settings}
    return conditions.of(when).renamed(lambda name: module.qualified(name) if name in own else name)


def _with_requirements(whole: Project) -> Project:
    """Each limit holds for the whole build, and the newest C++ standard is that of all."""
    requires, cxx = dict(whole.requires), whole.cxx
    sources = {name: [PROJECT_FILE] for name in (*requires, *(["cxx"] if cxx else []))}
    for module in whole.modules:
        for name, theirs in module.project.requires.items():
            ours, source = requires.get(name, Requirement()), f"the module {module.name}"
            requires[name] = ours.joined(theirs)
            if not requires[name].can_be_met:
                raise Impossible(
                    f"{source} requires {name} {theirs}, and no version is that and {ours} too.",
                    f"relax `requires` in {' or '.join([*sources.get(name, []), source])}.",
                )
            sources.setdefault(name, []).append(source)
        if module.project.cxx and int(module.project.cxx) > int(cxx or 0):
            cxx, sources["cxx"] = module.project.cxx, [f"the module {module.name}"]
    required_by = {name: " with ".join(names) for name, names in sources.items()}
    return whole._replace(requires=requires, cxx=cxx, required_by=required_by)


def _with_libraries_shared(needs: Sequence[Need]) -> tuple[Need, ...]:
    """The entries for one library ask for the same install, and have the same fallback."""
    groups: list[list[Need]] = []
    for need in needs:
        alike = (group for group in groups if all(_is_same_library(need, n) for n in group))
        if group := next(alike, None):
            group.append(need)
        else:
            groups.append([need])
    shared = {need.name: _in_group(need, group) for group in groups for need in group}
    return tuple(shared[need.name] for need in needs)


def _is_same_library(one: Need, other: Need) -> bool:
    if one.check_name or other.check_name:  # Only a dependency may take another's fallback.
        return False
    if one.module == other.module or bool(one.program) != bool(other.program):
        return False
    for ours, theirs in zip(_ways(one), _ways(other), strict=True):
        if ours and theirs:  # Two projects may each call another library `tls`.
            return ours == theirs
    return bool({one.identifier, *_ways(one)} & {other.identifier, *_ways(other)} - {""})


def _ways(need: Need) -> list[str]:
    """Its name for pkg-config, for CMake, for the linker and on PATH, where it states them."""
    package = (need.usage.package or "").partition(" ")[0]
    names = [package, need.cmake, next(iter(need.usage.libraries), ""), need.program]
    return [wishes.identifier(name) for name in names]


def _in_group(need: Need, group: Sequence[Need]) -> Need:
    """An entry that the build can do without does not narrow the others' choice."""
    binding = [other for other in group if other.required and not other.when and other != need]
    version = Requirement()
    for other in binding:
        if need.required and not need.when and not need.version.joined(other.version).can_be_met:
            raise Impossible(
                f"{need.name} must be {need.version} and {other.name} must be {other.version}, "
                "and one program can have only one of them.",
                "use releases of these modules that agree on a version.",
            )
        version = version.joined(other.version)
    first = next((other for other in group if other.fallback), need)
    return need._replace(
        version_for_others=version,
        static=need.static or any(other.static for other in binding),
        fallback=first.fallback,
        fallback_target=first.fallback_target,
        same_as=tuple(other.name for other in group if other != need),
    )
